"""How a person steps into a run."""

from typing import Protocol

from thinkpause.agents.case import Case
from thinkpause.events import Intervention, Pause


class Person(Protocol):
    """Someone who watches a run. The terminal's `--interactive` is one."""

    async def decide(self, pause: Pause, case: Case) -> Intervention | None:
        """Called at a fault, a requested pause and the final answer. None accepts the verdict."""

    async def reply(self, question: str) -> str | None:
        """Answers the Solver's `ask_user`. None ends the run as `needs_input`."""
