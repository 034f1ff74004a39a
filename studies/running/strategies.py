"""How an arm uses its team: one run, a vote, a tree search, or the checks alone.

Nothing here is given the gold answer.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from autogen_core.models import ChatCompletionClient

from thinkpause.agents.prompting import built_in, posed
from thinkpause.agents.verifier.agent import Verifier
from thinkpause.checking.checker import check
from thinkpause.checking.grading import final_answer
from thinkpause.checking.steps import split_steps
from thinkpause.events import Call, Coverage, End, Pause, Review, Start, Step, Usage
from thinkpause.findings import CheckResult
from thinkpause.models.cache import Account, CachedClient, ReplyCache
from thinkpause.orchestration.config import build_team
from thinkpause.orchestration.orchestrator import Orchestrator
from thinkpause.settings import Config, ModelSettings
from thinkpause.studies.critics import objector
from thinkpause.studies.data.problems import Plant
from thinkpause.studies.data.results import Attempt, Trace, charged, ending, standing
from thinkpause.studies.data.tasks import Task
from thinkpause.studies.running.arms import Arm
from thinkpause.studies.running.task_setup import OWN_TOOLS
from thinkpause.studies.running.voting import counted

OpenClient = Callable[[ModelSettings], ChatCompletionClient]
MOST_MATCHED_SAMPLES = 40
_OWN_WORK = (
    "You wrote the steps below. Pause, and review your own work without tools: its logic, signs, "
    "variables, formulas and arithmetic. An unfinished solution is not a fault."
)


def team_config(arm: Arm) -> Config:
    """The arm's config, with what its strategy needs."""
    config, strategy = arm.config, arm.search.strategy
    own_model = config.solver.model and config.solver.model.model_dump(exclude_unset=True)
    if strategy == "self-check":
        prompt = _OWN_WORK + "\n\n" + built_in("verifier").partition("\n\n")[2]
        first = next((v for v in config.verifiers or () if not v.agent), None)
        pacing = (
            first.model_dump(include={"trigger", "threshold"}, exclude_unset=True) if first else {}
        )
        review: dict[str, Any] = {"name": "self_check", "layers": "model", "method": "review"}
        review |= {"prompt": prompt, "model": own_model}
        return config.merged({"verifiers": [review | pacing]})
    if strategy in ("vote", "verified-vote", "tree"):
        config = config.merged({"solver": {"model": {"temperature": arm.search.temperature}}})
    if strategy == "tree":
        config = config.merged({"run": {"retries": 0, "backtracks": 0, "warnings": False}})
    return config


def team_of(
    config: Config,
    open_client: OpenClient,
    own_tools: object = None,
    critics: Sequence[Verifier] = (),
) -> Orchestrator:
    """The team, with the problem's own tools where `config` asks for them."""
    named = [name for name in config.solver.tools if name != OWN_TOOLS]
    tools = [own_tools] if own_tools and OWN_TOOLS in config.solver.tools else []
    config = config.merged({"solver": {"tools": named}})
    return build_team(config, open_client=open_client, tools=tools, verifiers=critics)


@dataclass
class Trial:
    """One repeat of one problem, for one arm."""

    problem: str
    plant: Plant | None
    repeat: int
    open_client: OpenClient
    cache: ReplyCache
    scope: str
    recorded: Sequence[str] = ()
    replayed: tuple[str, ...] = ()
    """The steps of a recorded first attempt."""
    task: Task = "maths"
    own_tools: object = None
    images: tuple[str, ...] = ()
    accounts: list[Account] = field(default_factory=list)

    async def attempt(self, arm: Arm) -> Attempt:
        first = await self._attempt(arm)
        if arm.second is None or self._failed(first.traces[-1]) or _convincing(arm, first):
            return first
        second = await self._attempt(arm.second)
        return Attempt(second.end, first.traces + second.traces, fell_back=True)

    async def unverified(self, arm: Arm) -> Trace:
        """The arm's first run with no verifier. Its replies up to an objection are cached."""
        alone = team_config(arm).merged({"verifiers": []})
        return await self._run(Arm(name=arm.name, config=alone), 0, self._planted)

    async def _attempt(self, arm: Arm) -> Attempt:
        match arm.search.strategy:
            case "vote" | "verified-vote":
                return await self._vote(arm)
            case "tree":
                return await self._tree(arm)
            case "checker":
                trace = await self._as_trace(self._planted, checked=True)
            case _:
                trace = await self._run(arm, 0, self._planted)
        return Attempt(ending(trace), [trace])

    @property
    def _planted(self) -> tuple[str, ...]:
        return self.plant.opening if self.plant else self.replayed

    async def _run(self, arm: Arm, sample: int, opening: Sequence[str]) -> Trace:
        account = Account(self.scope, (self.repeat, sample))
        self.accounts.append(account)

        def cached(settings: ModelSettings) -> CachedClient:
            if settings.seed is not None:  # or every sample and repeat would be the same one
                settings = settings.merged({"seed": settings.seed + 1000 * self.repeat + sample})
            return CachedClient(self.open_client(settings), self.cache, account)

        objects = self.plant and self.plant.kind == "objection"
        critics = [objector(arm.search.objection)] if objects else []
        team = team_of(team_config(arm), cached, self.own_tools, critics)
        result = await team.run(
            task=posed(self.problem, self.images), opening=list(opening) or None
        )
        if result.status == "cancelled":
            raise asyncio.CancelledError
        return charged(result.events if account.failures else _out_of_tokens(result.events))

    def _failed(self, trace: Trace) -> bool:
        return ending(trace).status == "model_error" or any(a.failures for a in self.accounts)

    async def _vote(self, arm: Arm) -> Attempt:
        verified = arm.search.strategy == "verified-vote"
        attempt = Attempt(End(status="rejected"))
        if self.recorded:
            # Files list their solutions by model, and the order breaks ties.
            order = Random(f"{self.problem}/{self.repeat}").sample(
                self.recorded, len(self.recorded)
            )
            for text in order[: arm.search.samples]:
                attempt.traces.append(await self._as_trace(split_steps(text), verified))
        else:
            await self._sample(arm, attempt, verified)
        ends = [ending(trace) for trace in attempt.traces]
        failed = [end for end in ends if end.status == "model_error"]
        if failed:
            attempt.end = failed[0]
            return attempt
        return await asyncio.to_thread(counted, attempt.traces, self.task)

    async def _sample(self, arm: Arm, attempt: Attempt, verified: bool) -> None:
        allowance = None
        if arm.matched:
            rival = await self.attempt(arm.matched)
            allowance = rival.tokens
            if rival.end.status == "model_error":
                attempt.traces.append([Start(problem=self.problem, images=self.images), rival.end])
                return
        for sample in range(arm.search.samples if allowance is None else MOST_MATCHED_SAMPLES):
            trace = await self._run(arm, sample, self._planted)
            failed = self._failed(trace)
            attempt.traces.append(await self._judged(trace) if verified and not failed else trace)
            if failed or (allowance is not None and attempt.tokens >= allowance):
                return

    async def _tree(self, arm: Arm) -> Attempt:
        """Depth first. A node is a chain of steps that passed, and a sample extends it."""
        path, expanded = [self._planted], Counter[tuple[str, ...]]()
        traces: list[Trace] = []
        for sample in range(arm.search.samples):
            while len(path) > 1 and expanded[path[-1]] >= arm.search.width:
                path.pop()
            expanded[path[-1]] += 1
            traces.append(await self._run(arm, sample, path[-1]))
            if ending(traces[-1]).status == "answered" or self._failed(traces[-1]):
                break
            sound = _sound_steps(traces[-1])
            path = [node for node in path if node == sound[: len(node)]] or [()]
            path += [sound[:depth] for depth in range(len(path[-1]) + 1, len(sound) + 1)]
        return Attempt(ending(traces[-1]), traces)

    async def _as_trace(self, texts: Sequence[str], checked: bool) -> Trace:
        """Steps that no model writes now, in the form of a run."""
        answer = final_answer("\n".join(texts))
        steps = [Step(index=index, text=text) for index, text in enumerate(texts)]
        steps[-1:] = [step.model_copy(update={"answer": answer}) for step in steps[-1:]]
        end = End(status="rejected" if answer is None else "answered", answer=answer)
        trace: Trace = [Start(problem=self.problem, images=self.images), *steps, end]
        return await self._judged(trace) if checked else trace

    async def _judged(self, trace: Trace) -> Trace:
        """The run, with the symbolic checks' verdict on its whole solution."""
        steps, end = standing(trace), ending(trace)
        started = time.perf_counter()
        found = await asyncio.to_thread(check, self.problem, [step.text for step in steps])
        usage = end.usage | {"verifier": Usage(seconds=time.perf_counter() - started)}
        update: dict[str, object] = {
            "verdict": found.verdict,
            "usage": usage,
            "coverage": _coverage(found),
        }
        if found.verdict == "fail":
            update |= {"status": "rejected", "answer": None, "detail": "A step was refuted."}
        return [*trace[:-1], _pause(found, len(steps) - 1), end.model_copy(update=update)]


def _out_of_tokens(trace: Trace) -> Trace:
    """A Solver that thought up to its limit has no answer. A retry would meet the same replies."""
    calls = [event for event in trace if isinstance(event, Call) and event.role == "solver"]
    if ending(trace).status == "model_error" and calls and calls[-1].finish == "length":
        return [*trace[:-1], ending(trace).model_copy(update={"status": "budget"})]
    return trace


def _pause(found: CheckResult, step: int) -> Pause:
    shared = found.model_dump(include={"verdict", "findings"})
    review = Review(verifier="verifier", layer="symbolic", **shared)
    return Pause(step=step, trigger="final", reviews=(review,), **shared)


def _coverage(found: CheckResult) -> Coverage:
    return Coverage(**found.model_dump(include=set(Coverage.model_fields)))


def _sound_steps(trace: Trace) -> tuple[str, ...]:
    """Those before the first fault or tool call, since an opening is read as one reply."""
    steps = standing(trace)
    faults = (
        finding.step
        for event in trace
        if isinstance(event, Pause) and event.verdict == "fail"
        for finding in event.findings
        if finding.severity == "error"
    )
    stops = (step.index for step in steps if step.action or step.answer is not None)
    return tuple(step.text for step in steps[: min([len(steps), *faults, *stops])])


def _convincing(arm: Arm, attempt: Attempt) -> bool:
    """As in the ReAct paper: an answer within the steps allowed, or half of the samples agreed."""
    if attempt.end.answer is None:
        return False
    if attempt.votes:
        return 2 * attempt.votes >= len(attempt.traces)
    calls = sum(isinstance(event, Step) and bool(event.action) for event in attempt.traces[-1])
    return calls < arm.config.run.max_steps
