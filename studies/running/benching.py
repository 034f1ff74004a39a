"""A configured team's verdicts on many solutions, several at a time, with its replies kept."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import AsyncExitStack
from contextvars import ContextVar

from thinkpause.errors import InputError
from thinkpause.findings import CheckResult
from thinkpause.models import clients
from thinkpause.models.base import Reply, Request
from thinkpause.models.cache import Account, CachedClient, ReplyCache
from thinkpause.models.weights import cache_folder
from thinkpause.orchestration.config import build_team
from thinkpause.redaction import redact
from thinkpause.settings import Config, ModelSettings
from thinkpause.studies.data.bench_sets import Labelled
from thinkpause.studies.running.checking import Refusal
from thinkpause.studies.running.replay import names_a_solver, without_solver

_AT_ONCE = 4
_account: ContextVar[Account] = ContextVar("account")


class _ForEachSolution(CachedClient):
    """One team serves every solution, and each of them counts its own requests."""

    def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        return CachedClient(self.inner, self.cache, _account.get()).respond(request)


async def examine_all(
    solutions: Iterable[Labelled],
    config: Config,
    on_result: Callable[[Labelled, CheckResult | Refusal], None],
    *,
    on_done: Callable[[], None] = lambda: None,
    jobs: int | None = None,
    cache: bool = True,
) -> None:
    """`on_result` gets the solutions in order, and `on_done` is called as soon as any is done."""
    numbered, delivered = enumerate(solutions), 0
    finished: dict[int, tuple[Labelled, CheckResult | Refusal]] = {}
    async with AsyncExitStack() as stack:
        folder = cache_folder() if cache else stack.enter_context(tempfile.TemporaryDirectory())
        replies = ReplyCache(folder)

        def opened(settings: ModelSettings) -> CachedClient:
            client = clients.open_model(settings)
            stack.push_async_callback(client.close)
            return _ForEachSolution(client, replies)

        config = config if names_a_solver(config) else without_solver(config)
        team = build_team(config, open_client=opened)

        async def examine(number: int, solution: Labelled) -> CheckResult | Refusal:
            _account.set(account := Account(draw=() if cache else (number,)))
            try:
                result = await team.check(solution.problem, solution.steps)
            except InputError as error:
                return Refusal(str(error))
            # A team decides on what it has when a model fails, but that is not the team's score.
            for failure in account.failures:
                return Refusal(redact(str(failure) or repr(failure)), 3)
            return result

        async def work() -> None:
            nonlocal delivered
            for number, solution in numbered:
                finished[number] = solution, await examine(number, solution)
                on_done()
                while delivered in finished:
                    on_result(*finished.pop(delivered))
                    delivered += 1

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(jobs or _AT_ONCE):
                    group.create_task(work())
        except ExceptionGroup as failed:
            raise failed.exceptions[0] from None
