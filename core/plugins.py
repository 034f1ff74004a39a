"""Loads users' code by built-in name, entry point or dotted path."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pkgutil import resolve_name
from typing import Any

from thinkpause.errors import InputError
from thinkpause.settings import unknown


def load(name: str, kind: str, built_in: Mapping[str, Any], noun: str = "") -> Any:
    """The object called `name`. Entry points are in the group `thinkpause.KIND`."""
    if name in built_in:
        return built_in[name]
    registered = _registered(kind, tuple(sys.path))
    if name not in registered.names and "." not in name and ":" not in name:
        known = [*built_in, *sorted(registered.names)] or ["a dotted path such as my_package.name"]
        raise InputError(unknown(noun or kind.removesuffix("s"), name, known))
    # An installed command doesn't look in the current folder, where a first plug-in usually is.
    look_in(os.getcwd())
    try:
        return registered[name].load() if name in registered.names else resolve_name(name)
    except Exception as error:
        raise InputError(f"can't load '{name}': {type(error).__name__}: {error}") from None


@cache
def _registered(kind: str, path: tuple[str, ...]) -> EntryPoints:
    """Finding them reads every installed package, so it is done once for each search path."""
    return entry_points(group=f"thinkpause.{kind}")


def look_in(folder: str) -> None:
    """Let dotted paths find modules in `folder`, after every installed one."""
    if folder not in sys.path:
        sys.path.append(folder)
