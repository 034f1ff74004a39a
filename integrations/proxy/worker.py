"""The inside of a checking process. Only the process that workers are forked from imports this."""

import asyncio
import gc
import json
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from thinkpause.agents.verifier.given import VerifierResult
from thinkpause.checking.figures.messages import check_messages
from thinkpause.checking.grading import final_answer
from thinkpause.errors import InputError
from thinkpause.integrations.proxy.workers import Checked, Job
from thinkpause.models import embedded
from thinkpause.orchestration.config import build_team
from thinkpause.orchestration.orchestrator import Orchestrator
from thinkpause.redaction import redact
from thinkpause.settings import Config

_SAMPLE = "There are 12 legs of 300 m.\n12 * 300 m = 3.5 km\nThe answer is 3.5 km."

# The checker builds its tables at first use. Built here, they are shared by every worker.
check_messages(
    [
        {"role": "user", "content": "How long are 12 legs of 300 m?"},
        {"role": "tool", "content": '{"leg_m": 300}'},
        {"role": "assistant", "content": _SAMPLE},
    ]
)
final_answer(_SAMPLE)
gc.freeze()  # or each worker's first collection would copy them all


def serve(
    pipe: Connection,
    config: Config,
    environment: dict[str, str],
    engines: dict[str, tuple[str, str]],
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgid(0, 0)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    embedded.adopt(engines)
    team = build_team(config)
    with asyncio.Runner() as runner, suppress(EOFError, ConnectionError):
        while True:
            pipe.send(runner.run(_check(team, pipe.recv())))


async def _check(team: Orchestrator, job: Job) -> Checked:
    try:
        messages = json.loads(job.messages)
        result = await team.check_messages(messages, start=len(messages) - 1, votes=job.votes)
        return Checked(result, final_answer(messages[-1]["content"]))
    except InputError as error:
        return Checked(VerifierResult(verdict="unchecked", notes=(redact(str(error)),)))
    except Exception as error:
        cause = f"the check failed with {type(error).__name__}: {error}"
        return Checked(VerifierResult(verdict="error", notes=(redact(cause),)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
