"""Processes that run the verifiers. A check that is no longer wanted is killed with its process."""

import asyncio
import json
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from thinkpause.agents.verifier.given import VerifierResult
from thinkpause.integrations.proxy.chat import Json
from thinkpause.models import embedded
from thinkpause.settings import Config
from thinkpause.support import Vote
from thinkpause.threads import in_daemon_thread

MOST_WORKERS = 64
IDLE_SECONDS = 60.0
_PATIENCE_SECONDS = 0.1
"""When no check ends for this long, the workers are on costly ones, and another is started."""
_WORKER = "thinkpause.integrations.proxy.worker"


class Job(NamedTuple):
    messages: str
    """As JSON, which can be nested deeper than a pickle."""
    votes: tuple[Vote, ...]


class Checked(NamedTuple):
    result: VerifierResult
    answer: str | None = None


def _work(*arguments: object) -> None:
    import_module(_WORKER).serve(*arguments)


class _Worker:
    def __init__(self, config: Config) -> None:
        if sys.platform == "win32":
            context = multiprocessing.get_context("spawn")
        else:
            context = multiprocessing.get_context("forkserver")
            context.set_forkserver_preload([_WORKER])
        self._pipe, theirs = context.Pipe()
        given = (theirs, config, dict(os.environ), embedded.running())
        self.process = context.Process(target=_work, args=given, daemon=True)
        with theirs:
            self.process.start()
        self.retirement: asyncio.TimerHandle | None = None

    def check(self, job: Job) -> Checked:
        self._pipe.send(job)
        checked: Checked = self._pipe.recv()
        return checked

    def kill(self) -> None:
        if sys.platform != "win32" and self.process.pid and self.process.is_alive():
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)  # with its SymPy processes
        self.process.kill()


class Workers:
    """As many as the processors while checks are quick, and more while some are not."""

    def __init__(self, config: Config, seconds: float) -> None:
        self._config, self._seconds = config, seconds
        self._all: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._turn, self._freed = asyncio.Lock(), asyncio.Event()

    def start(self) -> None:
        """Pay for the imports before the first request does."""
        if not self._all:
            self._idle.append(self._new())

    def close(self) -> None:
        for worker in list(self._all):
            self._kill(worker)

    async def check(self, messages: list[Json], votes: tuple[Vote, ...]) -> Checked:
        """The verifiers' result on the last message. Their failure is the verdict `error`."""
        try:
            async with asyncio.timeout(self._seconds):
                return await self._check(Job(json.dumps(messages), votes))
        except TimeoutError:
            cause = f"the check did not finish in {self._seconds:g} s"
        except (OSError, EOFError):
            cause = "the process that was checking the reply ended"
        return Checked(VerifierResult(verdict="error", notes=(cause,)))

    async def _check(self, job: Job) -> Checked:
        worker = await self._take()
        try:
            checked = await asyncio.wrap_future(in_daemon_thread(lambda: worker.check(job)))
        except BaseException:
            self._kill(worker)
            raise
        self._idle.append(worker)
        self._freed.set()
        worker.retirement = asyncio.get_running_loop().call_later(
            IDLE_SECONDS, self._retire, worker
        )
        return checked

    async def _take(self) -> _Worker:
        async with self._turn:
            patient = len(self._all) >= (os.cpu_count() or 1)
            while True:
                while self._idle:
                    worker = self._idle.pop()
                    if worker.retirement:
                        worker.retirement.cancel()
                    if worker.process.is_alive():
                        return worker
                    self._kill(worker)
                if not patient and len(self._all) < MOST_WORKERS:
                    return self._new()
                self._freed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        await self._freed.wait()
                patient = False

    def _new(self) -> _Worker:
        worker = _Worker(self._config)
        self._all.add(worker)
        return worker

    def _retire(self, worker: _Worker) -> None:
        if len(self._idle) > 1:
            self._kill(worker)

    def _kill(self, worker: _Worker) -> None:
        worker.kill()
        self._all.discard(worker)
        self._idle = [other for other in self._idle if other is not worker]
