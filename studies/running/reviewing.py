"""A configured team's verdicts on many solutions, several at a time, with its replies kept."""

import asyncio
import tempfile
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import ExitStack
from contextvars import ContextVar
from itertools import islice

from thinkpause.errors import InputError
from thinkpause.findings import CheckResult
from thinkpause.models import clients
from thinkpause.models.base import Reply, Request
from thinkpause.models.cache import Account, CachedClient, ReplyCache
from thinkpause.models.progress import stage
from thinkpause.models.weights import cache_folder
from thinkpause.orchestration.config import build_team
from thinkpause.orchestration.orchestrator import Orchestrator
from thinkpause.redaction import redact
from thinkpause.settings import Config, ModelSettings
from thinkpause.studies.running.checking import Conversation, Item, Refusal, Work
from thinkpause.studies.running.replay import names_a_solver, without_solver

_AT_ONCE = 4
_AHEAD = 50
"""Rows read ahead for each job, which keep the others busy while a slow one holds up the order."""
_account: ContextVar[Account] = ContextVar("account")


class _ForEachRow(CachedClient):
    """One team serves every row. Each counts its own requests, so equal rows share replies."""

    def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        return CachedClient(self.inner, self.cache, _account.get()).respond(request)


def review_all(
    items: Iterable[Item],
    work: Callable[[Item], Work | Refusal],
    config: Config,
    *,
    title: str,
    total: int | None = None,
    jobs: int | None = None,
    cache: bool = True,
    whole: bool = False,
) -> Iterator[tuple[Item, CheckResult | Refusal]]:
    """As `check_all`, by the verifiers of `config`. A row is counted under `title` when it ends.

    A team decides on what it has when a model fails. With `whole`, such a row is refused instead.
    """
    jobs = jobs or _AT_ONCE
    slots = asyncio.Semaphore(jobs)
    with ExitStack() as stack:
        folder = cache_folder() if cache else stack.enter_context(tempfile.TemporaryDirectory())
        replies, runner = ReplyCache(folder), stack.enter_context(asyncio.Runner())

        def opened(settings: ModelSettings) -> CachedClient:
            client = clients.open_model(settings)
            stack.callback(lambda: runner.run(client.close()))
            return _ForEachRow(client, replies)

        config = config if names_a_solver(config) else without_solver(config)
        team = build_team(config, open_client=opened)
        tally = stack.enter_context(stage(title, "rows"))
        tally.total = total

        async def review(number: int, given: Work | Refusal) -> CheckResult | Refusal:
            _account.set(account := Account(draw=() if cache else (number,)))
            async with slots:
                result = await _review(team, given)
            tally.advance(1)
            for failure in account.failures if whole else ():
                return Refusal(redact(str(failure) or repr(failure)), 3)
            return result

        start = runner.get_loop().create_task
        tasks = ((item, start(review(at, work(item)))) for at, item in enumerate(items))
        pending = deque[tuple[Item, asyncio.Task[CheckResult | Refusal]]]()
        try:
            pending.extend(islice(tasks, _AHEAD * jobs))
            while pending:
                runner.run(asyncio.wait([pending[0][1]]))
                item, task = pending.popleft()
                yield item, task.result()
                pending.extend(islice(tasks, 1))
        finally:
            for _, task in pending:
                task.cancel()


async def _review(team: Orchestrator, given: Work | Refusal) -> CheckResult | Refusal:
    if isinstance(given, Refusal):
        return given
    try:
        if isinstance(given, Conversation):
            return await team.check_messages(given.messages)
        return await team.check(*given)
    except InputError as error:
        return Refusal(str(error))
