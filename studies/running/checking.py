"""Checking many solutions in order: on this machine's cores, on a Ray cluster, or with a model."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from thinkpause.checking.checker import check
from thinkpause.checking.figures.messages import check_messages
from thinkpause.errors import InputError
from thinkpause.findings import CheckResult
from thinkpause.messages import Message
from thinkpause.settings import MethodName
from thinkpause.studies.running.pool import core_map

Item = TypeVar("Item")
Layers = Literal["model", "both"]
_REVIEWS = 4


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


Work = tuple[str, list[str]] | tuple[str, list[str], str] | Conversation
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
            return check_messages(work.messages, formulas=formulas)
        return check(work[0], work[1], background="".join(work[2:]), formulas=formulas)
    except InputError as error:
        return Refusal(str(error))
    except Exception as error:  # One row must not cost the rest of a file its verdicts.
        return Refusal(f"the checker failed: {type(error).__name__}: {error}", 3)


def review_all(
    items: Iterable[Item],
    work: Callable[[Item], Work | Refusal],
    model: str,
    base_url: str | None,
    layers: Layers,
    *,
    formulas: tuple[str, ...] = (),
    jobs: int | None = None,
    method: MethodName | None = None,
    cache: bool = True,
) -> Iterator[tuple[Item, CheckResult | Refusal]]:
    """As `check_all`, by the Verifier with a model, with `jobs` reviews in flight."""
    from thinkpause.agents.verifier.agent import Verifier
    from thinkpause.models.cache import with_user_cache
    from thinkpause.models.clients import open_model
    from thinkpause.settings import ModelSettings

    client = open_model(ModelSettings(model=model, base_url=base_url))
    verifier = Verifier(
        with_user_cache(client) if cache else client,
        layers=layers,
        formulas=formulas,
        method=method,
    )
    jobs = jobs or _REVIEWS
    slots = asyncio.Semaphore(jobs)

    async def review(task: Work | Refusal) -> CheckResult | Refusal:
        try:
            if isinstance(task, Refusal | Conversation):
                return _check_one(task, formulas)
            async with slots:
                return await verifier.check(task[0], task[1])
        except InputError as error:
            return Refusal(str(error))

    pending: deque[tuple[Item, asyncio.Task[CheckResult | Refusal]]] = deque()
    with asyncio.Runner() as runner:

        def oldest() -> tuple[Item, CheckResult | Refusal]:
            item, task = pending.popleft()
            runner.run(asyncio.wait([task]))
            return item, task.result()

        try:
            for item in items:
                pending.append((item, runner.get_loop().create_task(review(work(item)))))
                # Reading ahead keeps the slots busy while one slow review holds up the order.
                if len(pending) > 3 * jobs:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            for _, task in pending:
                task.cancel()
            runner.run(client.close())
