"""Runs one arm on one problem, in this process or on another machine."""

import asyncio
import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from autogen_core.models import ChatCompletionClient

from thinkpause.errors import InputError, ModelError
from thinkpause.events import End, Step
from thinkpause.models.cache import ReplyCache, digest, identity_of
from thinkpause.models.clients import open_model
from thinkpause.orchestration.learned import find_risk
from thinkpause.redaction import redact
from thinkpause.settings import ModelSettings
from thinkpause.storage import write_atomically
from thinkpause.studies.data.manifest import distinct
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import (
    Attempt,
    Result,
    Trace,
    ending,
    interrupted,
    standing,
)
from thinkpause.studies.data.scoring import is_natural, score
from thinkpause.studies.running.arms import Arm
from thinkpause.studies.running.replay import opening_of
from thinkpause.studies.running.strategies import OpenClient, Trial, team_config, team_of
from thinkpause.studies.running.task_setup import tools_for
from thinkpause.tools.environments import Episode

Outcome = tuple[Result, Sequence[Trace], Trace | None]
Source = Literal["model", "recorded", "replay"]
"""Where solutions come from: the Solver, the rows' several to vote over, or the rows' one."""
_RELEASE = version("thinkpause")
_FILES = ("prompt_file", "examples_file", "documents", "formulas", "calibration")
_OUT_OF_REACH = ("unavailable", "timeout", "rate_limited", "refused")


def scope_of(problem: Problem) -> str:
    """A problem's replies share a subfolder of the cache, which can travel with the problem."""
    return digest(problem.text)[:16]


class Worker:
    """Holds one client for each model, however many runs use it."""

    def __init__(self, cache: ReplyCache, open_client: OpenClient | None, source: Source) -> None:
        self.cache, self.source = cache, source
        self._open = open_client
        self._clients: dict[str, ChatCompletionClient] = {}

    def client(self, settings: ModelSettings) -> ChatCompletionClient:
        key = settings.model_dump_json(exclude_unset=True)
        if key not in self._clients:
            self._clients[key] = (self._open or open_model)(settings)
        return self._clients[key]

    async def close(self) -> None:
        """A client that the caller opened is the caller's to close."""
        for client in self._clients.values() if self._open is None else ():
            await client.close()

    def describe(self, arm: Arm) -> dict[str, Any]:
        """All that decides the arm's results. Building its team also finds bad settings early."""
        described: dict[str, Any] = {"release": _RELEASE, **arm.search.model_dump()}
        if self.source == "recorded" or arm.search.strategy == "checker":
            return described | {"recorded": self.source == "recorded"}
        opened = []

        def noting(settings: ModelSettings) -> ChatCompletionClient:
            opened.append(self.client(settings))
            return opened[-1]

        config = team_config(arm)
        team = team_of(config, noting)
        models = distinct(identity_of(one) for one in opened if one in team.clients.values())
        described |= _public(config.model_dump(exclude={"study"})) | {"models": models}
        described["run"] = _public(team.settings.model_dump())
        if arm.search.strategy == "self-check":  # its prompt is built in, and so the release's
            described["verifiers"][0]["prompt"] = None
        described["matched"] = arm.matched and self.describe(arm.matched)
        if arm.second:
            described["second"] = self.describe(arm.second)
        if self.source == "replay":
            described["replay"] = True
        return dict(json.loads(json.dumps(described, default=str), object_hook=_redacted))

    async def run(self, problem: Problem, arm: Arm, repeat: int) -> Outcome:
        trial = Trial(
            problem.text,
            problem.plant,
            repeat,
            self.client,
            self.cache,
            scope_of(problem),
            recorded=problem.recorded if self.source == "recorded" else (),
            replayed=opening_of(problem) if self.source == "replay" else (),
            task=problem.task,
            own_tools=tools_for(problem),
            images=problem.images,
        )
        update: dict[str, Any] = {"release": _RELEASE}
        try:
            attempt = await trial.attempt(arm)
            if isinstance(trial.own_tools, Episode):
                steps = standing(attempt.traces[-1])
                update["score"] = await asyncio.to_thread(trial.own_tools.reward, steps)
            _require_tools(problem, attempt)
        except Exception as error:  # a plug-in that trips on one problem must not end the study
            cause = redact(f"{type(error).__name__}: {error}")
            attempt = Attempt(End(status="model_error", detail=cause))
        failures = [failure for account in trial.accounts for failure in account.failures]
        unverified = None
        if (
            attempt.traces
            and not failures
            and is_natural(problem)
            and interrupted(attempt.traces[0])
        ):
            # A recorded solution is whole already, and has no Solver to finish it.
            whole = self.source == "recorded"
            unverified = attempt.traces[0] if whole else await _left_alone(trial, arm)
        author = problem.author if self.source == "replay" else None
        result = score(problem, arm.name, repeat, attempt, unverified, author)
        update["paid_tokens"] = sum(account.paid_tokens for account in trial.accounts)
        if arm.search.strategy == "checker" and result.error is None:
            update |= {"status": "checked", "answer": None}
        # A run outlives the failure of a verifier's model, but is then not the arm as designed.
        for failure in failures:
            if isinstance(failure, InputError) or _on_disk(failure):
                raise failure
            update |= {"status": "model_error", "error": redact(str(failure) or repr(failure))}
        graded = await asyncio.to_thread(result.model_copy(update=update).graded, problem)
        return graded, attempt.traces, unverified


async def _left_alone(trial: Trial, arm: Arm) -> Trace | None:
    """None if it fails. The arm's own result stands, and only its first attempt goes uncounted."""
    try:
        trace = await trial.unverified(arm)
    except Exception:
        return None
    return None if ending(trace).status == "model_error" else trace


def _require_tools(problem: Problem, attempt: Attempt) -> None:
    """A service that is down, or an environment that breaks, is not the Solver's wrong answer."""
    faults = ("tool_error", "timeout") if problem.environment else _OUT_OF_REACH
    steps = [event for trace in attempt.traces for event in trace if isinstance(event, Step)]
    for step in steps if problem.task != "maths" else ():
        if step.failure in faults:
            raise ModelError(f"{step.action} failed: {step.observation}")


def _redacted(table: dict[str, Any]) -> dict[str, Any]:
    return {key: redact(value) if isinstance(value, str) else value for key, value in table.items()}


def _on_disk(failure: Exception) -> bool:
    return isinstance(failure, OSError) and failure.filename is not None


def _public(settings: Any) -> Any:
    """Without model tables, which may hold secrets, and with files standing for their contents."""
    if isinstance(settings, list | tuple):
        return [_public(item) for item in settings]
    if not isinstance(settings, dict):
        return settings
    public = {
        key: _contents(value) if key in _FILES and value else _public(_learned(key, value))
        for key, value in settings.items()
        if key not in ("model", "options")
    }
    return public | ({"options": settings["options"]} if "options" in settings else {})


def _learned(key: str, value: Any) -> Any:
    """A trigger that names a file, with a hash of what the file holds."""
    if key != "trigger" or not isinstance(value, str):
        return value
    files = (str(find_risk(name)) for name in re.findall(r"[^\s|&()]+\.json\b", value))
    return " ".join([value, *(_contents(file)[:12] for file in files)])


def _contents(paths: str | Sequence[str]) -> str:
    named = [Path(paths)] if isinstance(paths, str) else map(Path, paths)
    files = (file for path in named for file in (path, *sorted(path.rglob("*"))) if file.is_file())
    return digest([digest(file.read_bytes()) for file in files])


@dataclass(frozen=True)
class Parcel:
    """A problem's arms for another machine, with its cached replies, so no disk need be shared."""

    problem: Problem
    repeat: int
    arms: Sequence[Arm]
    described: Sequence[Mapping[str, Any]]
    replies: Mapping[str, str]
    open_client: OpenClient | None
    source: Source
    base_url: str
    """`OPENAI_BASE_URL` where the study was started. Keys don't travel."""


def read_replies(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text("ascii", "replace") for path in folder.glob("*.json")}


def write_replies(folder: Path, replies: Mapping[str, str]) -> None:
    for name, text in replies.items():
        write_atomically(folder / Path(name).name, text)


def run_parcel(parcel: Parcel) -> tuple[list[Outcome], dict[str, str]]:
    """The outcomes, and the replies that are new."""

    async def run(worker: Worker) -> list[Outcome]:
        try:
            if [worker.describe(arm) for arm in parcel.arms] != list(parcel.described):
                raise InputError("a Ray node has another release, model file or prompt file")
            return [await worker.run(parcel.problem, arm, parcel.repeat) for arm in parcel.arms]
        finally:
            await worker.close()

    os.environ["OPENAI_BASE_URL"] = parcel.base_url
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, scope_of(parcel.problem))
        write_replies(folder, parcel.replies)
        outcomes = asyncio.run(run(Worker(ReplyCache(scratch), parcel.open_client, parcel.source)))
        replies = read_replies(folder).items()
        return outcomes, {name: text for name, text in replies if parcel.replies.get(name) != text}
