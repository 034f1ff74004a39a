"""Append-only collections that can be wound back together, at the cost of what is undone."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Journal:
    def __init__(self) -> None:
        self._appended: list[list[Any]] = []

    def append(self, target: list[V], item: V) -> None:
        target.append(item)
        self._appended.append(target)

    def mark(self) -> int:
        return len(self._appended)

    @contextmanager
    def back_at(self, mark: int) -> Iterator[None]:
        """Visit an earlier state. Whatever is added there is dropped, and the present returns."""
        undone = [(target, target.pop()) for target in reversed(self._appended[mark:])]
        del self._appended[mark:]
        try:
            yield
        finally:
            self.rewind(mark)
            for target, item in reversed(undone):
                self.append(target, item)

    def rewind(self, mark: int) -> None:
        while len(self._appended) > mark:
            self._appended.pop().pop()


class History(Generic[K, V]):
    """Everything recorded under each key, oldest first."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._items: dict[K, list[V]] = {}

    def add(self, key: K, item: V) -> None:
        self._journal.append(self._items.setdefault(key, []), item)

    def __getitem__(self, key: K) -> Sequence[V]:
        return self._items.get(key, ())

    def __contains__(self, key: K) -> bool:
        return bool(self._items.get(key))

    def has_any(self, keys: Iterable[K]) -> bool:
        return any(map(self._items.get, keys))

    def latest(self, key: K) -> V | None:
        items = self._items.get(key)
        return items[-1] if items else None
