"""Runs the Solver's tool calls: validated, limited in time, clipped, and never repeated."""

import asyncio
import inspect
import re
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from autogen_core import CancellationToken
from autogen_core.tools import FunctionTool, Tool, ToolSchema
from pydantic import ValidationError

from thinkpause.errors import InputError, ToolError
from thinkpause.events import Action, Step
from thinkpause.redaction import redact
from thinkpause.settings import explain, unknown
from thinkpause.threads import in_daemon_thread
from thinkpause.tools.solver_tools import maths_tools

LONGEST_OBSERVATION = 1000
# The maths tools stop their own worker at the limit, and need a moment to say so.
_GRACE = 5.0
# A small model copies this word from the form `Action: tool[input]`.
_PLACEHOLDER = "tool"
_INNER_CALL = re.compile(r"\s*([\w.-]+)\s*[\[(](.*)[\])]\s*", re.DOTALL)


@runtime_checkable
class ToolSet(Protocol):
    """Tools that share state, such as an open page or a game."""

    def fresh(self) -> Sequence[Callable[..., Any]]:
        """New tools in their starting state. After a retraction the standing calls are replayed."""


def ask_user(question: str) -> str:
    """Ask the user, only if the problem is ambiguous or lacks something."""
    raise ToolError("no_user", "nobody is there to ask", "state your assumption and go on")


@lru_cache(maxsize=16)
def usual_tools(timeout: float, formulas: tuple[str | Path, ...]) -> tuple[Tool, ...]:
    """The maths tools and `ask_user`, made once, since that takes as long as ten turns."""
    return tuple(map(as_tool, [*maths_tools(timeout, formulas), ask_user]))


def _awaitable(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that overruns its time is left behind, and holds up neither checks nor exit."""
    if inspect.iscoroutinefunction(function):
        return function

    @wraps(function)
    async def threaded(**arguments: Any) -> Any:
        return await asyncio.wrap_future(in_daemon_thread(lambda: function(**arguments)))

    return threaded


def as_tool(tool: Any) -> Tool:
    if hasattr(tool, "run_json"):
        return tool  # type: ignore[no-any-return]
    if not callable(tool):
        raise InputError(f"a tool is a function, an AutoGen tool or a tool set, not {tool!r}")
    try:
        return FunctionTool(
            _awaitable(tool), description=(tool.__doc__ or "").strip().partition("\n")[0]
        )
    except (TypeError, AttributeError, KeyError):
        raise InputError(f"can't use {tool!r} as a tool: each parameter needs a type") from None


class Toolbox:
    """One run's tools."""

    def __init__(
        self,
        tools: Sequence[Any],
        timeout: float = 10.0,
        longest_observation: int = LONGEST_OBSERVATION,
    ) -> None:
        self._timeout, self._longest = timeout, longest_observation
        self._sets = [tool for tool in tools if isinstance(tool, ToolSet)]
        plain = [as_tool(tool) for tool in tools if not isinstance(tool, ToolSet)]
        stateful = self._fresh()
        names = [tool.name for tool in (*plain, *stateful)]
        if twice := {name for name in names if names.count(name) > 1}:
            raise InputError(f"two tools are named {min(twice)}")
        self._tools = {tool.name: tool for tool in (*plain, *stateful)}
        self._stateful = {tool.name for tool in stateful}
        self._played: list[Action] = []
        self.schemas: list[ToolSchema] = [
            _known_schema(tool) if isinstance(tool, Hashable) else _schema(tool)
            for tool in self._tools.values()
        ]

    def _fresh(self) -> list[Tool]:
        return [as_tool(tool) for tools in self._sets for tool in tools.fresh()]

    def listing(self) -> str:
        """A line for each tool. The maths tools need only an example, which saves every prompt."""
        lines = []
        for name, tool in self._tools.items():
            if _is_maths(tool) and (
                example := re.search(r"such as (.*?)( or |;|\.$)", tool.description)
            ):
                lines.append(f"{name}[{example[1]}]")
            else:
                needed = ", ".join(_parameters(tool, required=True))
                lines.append(f"{name}[{needed}]: {tool.description}")
        return "\n".join(lines)

    def resolve(self, action: Action) -> Action:
        """`action` with the tool's name as it is registered."""
        names = {name.lower(): name for name in self._tools}
        name = action.tool if action.tool in self._tools else names.get(action.tool.lower())
        wrapped = name is None and action.tool.lower() == _PLACEHOLDER
        if wrapped and (inner := _INNER_CALL.fullmatch(action.text)) and inner[1].lower() in names:
            return Action(tool=names[inner[1].lower()], arguments=inner[2])
        if wrapped and len(self._tools) == 1 and action.text != "input":
            (name,) = self._tools
        return action.model_copy(update={"tool": name or action.tool})

    def has(self, name: str) -> bool:
        return name in self._tools

    def lacks_input(self, action: Action) -> bool:
        tool = self._tools.get(action.tool)
        return bool(tool and not action.arguments and _parameters(tool, required=True))

    async def observe(self, action: Action, earlier: Sequence[Step]) -> dict[str, str | None]:
        """The fields that the call adds to its step. A failure is an observation too."""
        failure = None
        try:
            if action.tool in self._stateful:
                await self._replay(earlier)
            self._refuse_repeat(action, earlier)
            text = await self._call(action)
        except ToolError as error:
            text, failure = str(error), error.code
        if action.tool in self._stateful and failure != "repeated_call":
            self._played.append(action)
        if len(text) <= self._longest:
            return {"observation": text, "failure": failure}
        clipped = f"{text[: self._longest]} [clipped: {len(text)} characters in all]"
        return {"observation": clipped, "full_observation": text, "failure": failure}

    def _refuse_repeat(self, action: Action, earlier: Sequence[Step]) -> None:
        calls = [step for step in earlier if step.action and step.action.tool == action.tool]
        if action.tool in self._stateful:
            # The state moves on, so a repeat is pointless only straight after its own failure.
            calls = [step for step in calls[-1:] if step.failure and step is earlier[-1]]
        key = _key(action)
        same = [step for step in calls if step.action and _key(step.action) == key]
        if same and [step.failure for step in same] != ["timeout"]:
            if result := next((step.observation for step in same if not step.failure), None):
                reason = f"this call already gave {result[:200]}"
                raise ToolError("repeated_call", reason, "use that result")
            raise ToolError("repeated_call", "this call has already failed", "try another way")

    async def _replay(self, earlier: Sequence[Step]) -> None:
        standing = [
            step.action
            for step in earlier
            if step.action and step.action.tool in self._stateful
            if step.failure != "repeated_call"
        ]
        if standing != self._played:
            self._tools |= {tool.name: tool for tool in self._fresh()}
            for action in standing:
                # A call that failed the first time fails again, to the same effect.
                await asyncio.gather(self._call(action), return_exceptions=True)
            self._played = standing

    async def _call(self, action: Action) -> str:
        if (tool := self._tools.get(action.tool)) is None:
            if not self._tools:
                raise ToolError("unknown_tool", "there are no tools", "work it out yourself")
            reason, _, advice = unknown("tool", action.tool, list(self._tools)).partition("; ")
            if action.tool.lower() == _PLACEHOLDER:
                advice = "write " + " or ".join(f"Action: {name}[...]" for name in self._tools)
            raise ToolError("unknown_tool", reason, advice)
        token = CancellationToken()
        arguments = _arguments(tool, action.arguments)
        try:
            async with asyncio.timeout(self._timeout + _GRACE * _is_maths(tool)):
                return str(tool.return_value_as_string(await tool.run_json(arguments, token)))
        except ToolError:
            raise
        except TimeoutError:
            reason = f"no result in {self._timeout:g} s"
            raise ToolError("timeout", reason, "try a simpler input") from None
        except Exception as error:
            reason = redact(f"{type(error).__name__}: {error}")
            raise ToolError("tool_error", reason, "change the input, or try another way") from None
        finally:
            token.cancel()


def _is_maths(tool: Tool) -> bool:
    return getattr(getattr(tool, "_func", None), "__module__", "") == maths_tools.__module__


def _key(action: Action) -> str:
    return "".join(str(action).split())


def _schema(tool: Tool) -> ToolSchema:
    """Without `"strict": false`, which some servers don't know."""
    schema = tool.schema.copy()
    if not schema.get("strict"):
        schema.pop("strict", None)
    return schema


_known_schema = lru_cache(maxsize=256)(_schema)


def _parameters(tool: Tool, required: bool = False) -> list[str]:
    fields = tool.args_type().model_fields
    return [name for name, field in fields.items() if field.is_required() or not required]


def _named_values(text: str) -> dict[str, Any]:
    """The values in text like `a=2, b="x"`."""
    before, *parts = re.split(r"(?:^|,)\s*(\w+)\s*=", text)
    values = (value.strip().strip("\"'") for value in parts[1::2])
    return {} if before.strip() else dict(zip(parts[::2], values, strict=True))


def _arguments(tool: Tool, given: str | dict[str, Any]) -> dict[str, Any]:
    """Values by name, valid for the tool."""
    names, needed = _parameters(tool), _parameters(tool, required=True)
    usage = f"call it as {tool.name}[{', '.join(needed)}]"
    if isinstance(given, str) and (pairs := _named_values(given)) and pairs.keys() <= set(names):
        given = pairs
    if isinstance(given, str):
        values = given.split(",", len(needed) - 1) if len(needed) > 1 else [given]
        if len(needed) > 1:
            values = [value.strip().strip("\"'") for value in values]
        given = dict(zip(names, values, strict=False)) if given else {}
    elif len(given) == 1 and len(needed) == 1 and not given.keys() & set(names):
        given = dict(zip(needed, given.values(), strict=True))
    if strange := [name for name in given if name not in names]:
        raise ToolError("bad_arguments", unknown("argument", strange[0], names), usage)
    fields = tool.args_type().model_fields
    given = {
        name: str(value)
        if isinstance(value, int | float) and fields[name].annotation in (str, str | None)
        else value
        for name, value in given.items()
    }
    try:
        tool.args_type().model_validate(given)
    except ValidationError as error:
        raise ToolError("bad_arguments", explain(error), usage) from None
    return given
