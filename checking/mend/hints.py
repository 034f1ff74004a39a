"""The hint for a fault, from the table in hints.toml."""

import tomllib
from functools import cache
from importlib import resources

from thinkpause.checking.numbers import figures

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
