"""`check`, `check_draft` and `grade` as tools of an MCP server."""

import json
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

import thinkpause
from thinkpause import CheckResult, InputError
from thinkpause.checking.figures.messages import check_messages

Answer = str | int | float
Source = str | dict[str, Any]


class Grade(BaseModel):
    same: bool | None = Field(description="Null when an answer can't be read.")


def check(
    problem: Annotated[str, Field(description="The problem as it was set. It may be empty.")],
    steps: Annotated[list[str] | str, Field(description="The steps, or the solution as one text.")],
) -> CheckResult:
    """Find the first wrong step of a worked solution in mathematics, without a model.

    Write each calculation out with its result. `first_error` counts from 0, and each finding has
    its evidence. `pass` means that what could be checked is true, not that the method is right.
    """
    try:
        return thinkpause.check(problem, steps)
    except InputError as error:
        raise ToolError(str(error)) from None


def check_draft(
    draft: Annotated[str, Field(description="The text that you mean to send.")],
    sources: Annotated[
        list[Source] | Source,
        Field(description="The tool results, tables or passages that it rests on, unchanged."),
    ],
    question: Annotated[str, Field(description="What the draft answers.")] = "",
) -> CheckResult:
    """Trace each figure of a draft to its sources, and check its calculations, without a model.

    `figures` says where each one was given or how it is worked out. One that has no source, or
    contradicts its source, is a finding, whose `span` is within the draft.
    """
    listed = sources if isinstance(sources, list) else [sources]
    if not any(listed):
        raise ToolError("There are no sources. Give them, or use `check` for a calculation.")
    texts = (one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in listed)
    messages = [
        {"role": "user", "content": question},
        *({"role": "tool", "name": "the sources", "content": text} for text in texts),
        {"role": "assistant", "content": draft},
    ]
    try:
        return check_messages(messages)
    except InputError as error:
        raise ToolError(str(error)) from None


def grade(
    expected: Annotated[Answer, Field(description="The right answer.")],
    given: Annotated[Answer, Field(description="An answer, or a solution that states one.")],
) -> Grade:
    """Say whether two answers are mathematically the same, such as 1/2 and 0.5."""
    return Grade(same=thinkpause.grade(expected, given))


def create_server() -> MCPServer:
    server = MCPServer("thinkpause", version=version("thinkpause"), log_level="WARNING")
    harmless = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
    for tool in (check, check_draft, grade):
        server.add_tool(tool, annotations=harmless)
    return server
