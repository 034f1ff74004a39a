"""The hint for a fault, from the table in hints.toml."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib import resources

from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.tree import Node

_LOOK_AT = (" Look at {}.", "请看 {}。")


@cache
def _hints() -> dict[str, list[str]]:
    return tomllib.loads(resources.files(__package__).joinpath("hints.toml").read_text("utf-8"))


def hint_for(key: str, chinese: bool, look_at: str = "", value: str | None = None) -> str:
    """The place is left out where quoting it would give the value away."""
    hint = _hints()[key][chinese]
    if not look_at or (value and (value in look_at or figures(look_at) >= figures(value) != set())):
        return hint
    return hint + _LOOK_AT[chinese].format(look_at)


def sign_hint(worked: Sequence[Node], term: Node) -> str:
    """The row of the hints that fits what was being worked on: one side, or an equation's two."""
    nodes = [node for side in worked for node in side.walk()]
    for node in nodes:
        if node.op == "neg" and any(p.bare.op == "add" for p in (*node.args, *node.args[0].args)):
            return "bracket"
    if len(worked) == 2 and (term.args[0] if term.op == "neg" else term) in nodes:
        return "moved"
    factors = (arg for node in nodes if node.op in ("mul", "div", "pow") for arg in node.args)
    return "negatives" if any(factor.bare.op == "neg" for factor in factors) else "sign"
