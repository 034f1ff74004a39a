"""What roles remember during one run."""

from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Lasts for the run, so that a role shared between runs needs no state of its own."""

    def __init__(self) -> None:
        self._kept: dict[tuple[type, object], Any] = {}

    def of(self, kind: type[T], key: object = "") -> T:
        """This run's instance of `kind`, made with no arguments on first use."""
        if (kind, key) not in self._kept:
            self._kept[kind, key] = kind()
        kept: T = self._kept[kind, key]
        return kept
