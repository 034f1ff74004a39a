"""Moved to `thinkpause.plugins`."""

from thinkpause.plugins import load, look_in

__all__ = ["load", "look_in"]
