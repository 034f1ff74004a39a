"""Checking many solutions in order: on this machine's cores, or on a Ray cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import NamedTuple, TypeVar

from thinkpause.checking.checker import check
from thinkpause.errors import InputError
from thinkpause.findings import CheckResult
from thinkpause.messages import Message
from thinkpause.studies.running.pool import core_map

Item = TypeVar("Item")


@dataclass(frozen=True)
class Refusal:
    """Why a row has no verdict."""

    reason: str
    status: int = 2
    """The exit status that it calls for."""


@dataclass(frozen=True)
class Conversation:
    """Messages, of which the assistant's are checked."""

    messages: Sequence[Message]


class Illustrated(NamedTuple):
    """A solution to a problem with pictures, which only `review_all` has a model for."""

    problem: str
    steps: list[str]
    background: str
    images: Sequence[str | PathLike[str] | bytes]


Work = tuple[str, list[str]] | tuple[str, list[str], str] | Illustrated | Conversation
"""A problem and its steps, with what was said before the problem if anything was."""


def check_all(
    items: Iterable[Item],
    work: Callable[[Item], Work | Refusal],
    *,
    formulas: tuple[str, ...] = (),
    jobs: int | None = None,
    ray: str | None = None,
) -> Iterator[tuple[Item, CheckResult | Refusal]]:
    """Each item with its result. `work` gives an item's problem and steps."""
    waiting: deque[Item] = deque()

    def tasks() -> Iterator[Work | Refusal]:
        for item in items:
            waiting.append(item)
            yield work(item)

    function = partial(_check_one, formulas=formulas)
    if ray is None:
        results = core_map(function, tasks(), jobs)
    else:
        from thinkpause.studies.running.cluster import ray_map

        results = ray_map(function, tasks(), ray)
    for result in results:
        yield waiting.popleft(), result


def _check_one(work: Work | Refusal, formulas: tuple[str, ...]) -> CheckResult | Refusal:
    if isinstance(work, Refusal):
        return work
    try:
        if isinstance(work, Conversation):
            from thinkpause.checking.figures.messages import check_messages

            return check_messages(work.messages, formulas=formulas)
        return check(work[0], work[1], background="".join(work[2:3]), formulas=formulas)
    except InputError as error:
        return Refusal(str(error))
    except Exception as error:  # One row must not cost the rest of a file its verdicts.
        return Refusal(f"the checker failed: {type(error).__name__}: {error}", 3)
