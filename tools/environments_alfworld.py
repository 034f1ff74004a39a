"""ALFWorld's household games as an `Environment`. It needs the extra `alfworld`."""

import re
import threading
from typing import Any

from thinkpause.errors import InputError

# The planner and the grammar's parser keep global state.
_ONE_AT_A_TIME = threading.Lock()

# Games from ALFWorld 0.4 on say `move`. Earlier ones say `put`, and take only `in/on`.
_MOVE, _PUT = "move {o} to {r}", "put {o} in/on {r}"
_PLACING = re.compile(r"(?:move|put) (?P<o>.+?) (?:to|in/on|in|on) (?P<r>.+)")


class Alfworld:
    """The game in a `game.tw-pddl` file. Its reward is 1 for the command that completes it."""

    def __init__(self, game: str) -> None:
        try:
            from alfworld.agents.environment.alfred_tw_env import AlfredDemangler
            from textworld.envs.pddl import PddlEnv
        except ImportError:
            raise InputError(
                "ALFWorld needs an extra, which needs a C++ compiler and CMake: "
                "pip install 'thinkpause[alfworld]'"
            ) from None
        self._placing = _MOVE
        with _ONE_AT_A_TIME:
            self._game: Any = AlfredDemangler(PddlEnv())
            try:
                self._game.load(game)
            except (Exception, SystemExit) as error:  # the planner exits on PDDL it can't read
                cause = f"{type(error).__name__}: {error}"[:200]
                raise InputError(f"{game} is not an ALFWorld game ({cause})") from None

    def reset(self) -> str:
        """The room, the task, and the forms of the commands, as the current release has them."""
        with _ONE_AT_A_TIME:
            state = self._game.reset()
        room = re.sub(r"-= .* =-", "", state.feedback).strip()
        # The domain also has commands for portable containers, which no published game uses.
        usable = [form for form in state["command_templates"] if "{outer" not in form]
        self._placing = _PUT if _PUT in usable else _MOVE
        forms = dict.fromkeys(_in_words(_MOVE if form == _PUT else form) for form in usable)
        return f"{room}\nCommands: {'; '.join(forms)}"

    def step(self, command: str) -> tuple[str, float, bool]:
        command = command.lower().rstrip(".")
        if placing := _PLACING.fullmatch(command):
            command = self._placing.format_map(placing.groupdict())
        with _ONE_AT_A_TIME:
            state, score, done = self._game.step(command)
        return str(state.feedback), float(score), bool(done)


def _in_words(template: str) -> str:
    """`take {o} from {r}` as `take OBJECT from PLACE`."""
    return re.sub(r"\[?\{([^{}]*)\}[^ ]*", lambda slot: _slot(slot[1]), template)


def _slot(name: str) -> str:
    return "PLACE" if name.lstrip().startswith(("r", "l")) else "OBJECT"
