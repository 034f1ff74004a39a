"""A tool call that a model wrote in its text, in the markup that it was trained on."""

import re
from typing import Any

from thinkpause.agents.loose_json import find_object

OPENING = (
    r"<(?:\w+:)?tool_call>|<(?:｜DSML｜ ?)?(?:function_calls|tool_calls|invoke name=)|<function="
    r"""|\[TOOL_CALLS\]|^to=functions\.|^\{\s*"(?:name|action|tool)"\s*:"""
)
"""A pattern for how such a call begins."""

_NAME = re.compile(
    r"""<function=([\w.-]+)|invoke name=["']([\w.-]+)|\[TOOL_CALLS\]\s*([\w.-]+)"""
    r"|^to=functions\.([\w.-]+)|<tool_call>\s*([\w.-]+)\s*(?=<arg_key>|</tool_call>)"
)
_ARGUMENT = re.compile(
    r"""(?:<parameter=(\w+)>|parameter name=["'](\w+)["'][^>]{0,40}>"""
    r"|<arg_key>(\w+)</arg_key>\s*<arg_value>)"
    r"(.*?)(?=</(?:｜DSML｜ ?)?parameter>|</arg_value>|<parameter=|\Z)",
    re.DOTALL,
)
_END = re.compile(r"</function>|</(?:｜DSML｜ ?)?invoke>|</(?:\w+:)?tool_call>|\Z")


def read_call(text: str) -> dict[str, Any]:
    """The first call in `text`, as the JSON object that it stands for. Empty if there is none."""
    text = _END.split(text, maxsplit=1)[0] + "</tool_call>"
    if not (name := _NAME.search(text)):
        return find_object(text) or {}
    rest = text[name.end() :].removesuffix("</tool_call>")
    named = {a or b or c: value.strip() for a, b, c, value in _ARGUMENT.findall(rest)}
    return {"name": name[name.lastindex or 0], "arguments": named or find_object(rest) or ""}
