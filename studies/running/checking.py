"""Checking many solutions in order: on this machine's cores, on a Ray cluster, or with a model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from thinkpause.checking.checker import check
from thinkpause.errors import InputError
from thinkpause.findings import CheckResult
from thinkpause.messages import Message
from thinkpause.settings import Config, ModelSettings
from thinkpause.studies.running.pool import core_map

if TYPE_CHECKING:
    from thinkpause.models.base import ModelClient

Item = TypeVar("Item")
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
            from thinkpause.checking.figures.messages import check_messages

            return check_messages(work.messages, formulas=formulas)
        return check(work[0], work[1], background="".join(work[2:]), formulas=formulas)
    except InputError as error:
        return Refusal(str(error))
    except Exception as error:  # One row must not cost the rest of a file its verdicts.
        return Refusal(f"the checker failed: {type(error).__name__}: {error}", 3)


def review_all(
    items: Iterable[Item],
    work: Callable[[Item], Work | Refusal],
    config: Config,
    *,
    jobs: int | None = None,
    cache: bool = True,
) -> Iterator[tuple[Item, CheckResult | Refusal]]:
    """As `check_all`, by the verifiers of `config`, with `jobs` reviews in flight."""
    import asyncio

    from thinkpause.models.cache import with_user_cache
    from thinkpause.models.clients import open_model
    from thinkpause.orchestration.config import build_team

    def opened(settings: ModelSettings) -> "ModelClient":
        client = open_model(settings)
        return with_user_cache(client) if cache else client

    team = build_team(config, open_client=opened)
    jobs = jobs or _REVIEWS
    slots = asyncio.Semaphore(jobs)

    async def review(task: Work | Refusal) -> CheckResult | Refusal:
        if isinstance(task, Refusal):
            return task
        try:
            async with slots:
                if isinstance(task, Conversation):
                    return await team.check_messages(task.messages)
                return await team.check(*task)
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
            runner.run(team.close())
