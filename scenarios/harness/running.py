"""Runs scenarios, and gives what held."""

import asyncio
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter

from thinkpause.errors import InputError
from thinkpause.orchestration.config import load_config
from thinkpause.orchestration.conversation import Conversation
from thinkpause.orchestration.result import Message, RunResult
from thinkpause.redaction import redact
from thinkpause.scenarios.harness.judging import Check, checks
from thinkpause.scenarios.harness.loading import Source, load_scenarios
from thinkpause.scenarios.harness.scenario import Scenario
from thinkpause.scenarios.harness.teams import Models, Roles
from thinkpause.settings import Config
from thinkpause.threads import in_daemon_thread

Listener = Callable[[Message], None]


@dataclass
class Play:
    """One repeat of a scenario."""

    runs: list[RunResult] = field(default_factory=list, repr=False)
    checks: list[Check] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return all(check.held for check in self.checks)


@dataclass(frozen=True, repr=False)
class ScenarioResult:
    """True when the scenario passed. `str` of it explains each miss."""

    scenario: Scenario
    plays: Sequence[Play]

    @property
    def name(self) -> str:
        return self.scenario.name

    @property
    def passes(self) -> int:
        return sum(play.passed for play in self.plays)

    @property
    def passed(self) -> bool:
        return self.passes >= self.scenario.pass_rate * len(self.plays) - 1e-9

    @property
    def runs(self) -> list[RunResult]:
        return [run for play in self.plays for run in play.runs]

    @property
    def misses(self) -> list[str]:
        counts = Counter(str(c) for play in self.plays for c in play.checks if not c.held)
        total = len(self.plays)
        return [
            f"{miss} [{n} of {total} runs]" if total > 1 else miss for miss, n in counts.items()
        ]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        head = f"{self.name} {'passed' if self.passed else 'failed'}"
        return "\n  ".join([head, *self.misses])


async def _perform(scenario: Scenario, models: Models, repeat: int, listener: Listener) -> Play:
    """A mistake in the scenario itself is an `InputError`. A plug-in's crash is a miss."""
    play, started = Play(), perf_counter()
    try:
        await _play(scenario, Roles(scenario, models, repeat), play, models.scripted, listener)
    except InputError as error:
        raise InputError(f"{scenario.name}: {error}") from None
    except Exception as error:
        cause = redact(f"{type(error).__name__}: {error}")
        play.checks.append(Check("status", False, f"the run crashed with {cause}"))
    play.seconds = perf_counter() - started
    return play


async def _play(
    scenario: Scenario, roles: Roles, play: Play, scripted: bool, listener: Listener
) -> None:
    def ended(run: RunResult, unheard: bool = True) -> None:
        # A run takes Ctrl-C as its own end, and the scenarios after it must not go on.
        if run.status == "cancelled" and (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
        play.runs.append(run)
        for message in run.messages if unheard else ():
            listener(message)

    if scenario.turns:
        conversation = Conversation(roles.team())
        for number, turn in enumerate(scenario.turns):
            ended(await conversation.ask(turn.problem, opening=turn.plant))
            found = checks(turn.expect.in_mode(scripted), play.runs[-1:])
            play.checks += [replace(check, turn=number) for check in found]
        return
    if scenario.story:
        told = await scenario.story(*roles.clients_for(scenario.story))
        for run in told if told and isinstance(told, list | tuple) else [told]:
            if not isinstance(run, RunResult):
                kind = type(run).__name__
                raise InputError(f"a story should return a RunResult or a list of them, not {kind}")
            ended(run)
    else:
        async for item in roles.team().run_stream(task=scenario.problem, opening=scenario.plant):
            if isinstance(item, RunResult):
                ended(item, unheard=False)
            else:
                listener(item)
    play.checks += checks(scenario.expect.in_mode(scripted), play.runs)


def results_of(
    scenarios: Sequence[Scenario],
    models: Models,
    repeats: int = 1,
    listener: Listener = lambda message: None,
) -> Generator[ScenarioResult, None, None]:
    """One at a time. Every team is built first, so that a mistake in the last costs no run."""
    if repeats < 1:
        raise InputError("repeats must be at least 1")
    for scenario in scenarios:
        try:
            roles = Roles(scenario, models)
            if scenario.story or callable(scenario.team):
                roles.clients_for(scenario.story or scenario.team)
            else:
                roles.team()
        except InputError as error:
            raise InputError(f"{scenario.name}: {error}") from None
    with asyncio.Runner() as runner:
        try:
            for scenario in scenarios:
                plays = [
                    runner.run(_perform(scenario, models, n, listener)) for n in range(repeats)
                ]
                yield ScenarioResult(scenario, plays)
        finally:
            runner.run(models.close())


def run_scenarios(
    *sources: Source,
    scripted: bool = False,
    model: str | None = None,
    base_url: str | None = None,
    config: Config | str | Path | None = None,
    repeats: int = 1,
) -> list[ScenarioResult]:
    """Run `Scenario`s, built-in names, files or folders, as `thinkpause scenario` does.

    They have a thread and an event loop of their own, so this also works in an async test.
    """
    if not sources:
        raise InputError("name a scenario, a file or a folder")
    if not isinstance(config, Config):
        config = load_config(config) if config else Config()
    named = {key: value for key, value in (("model", model), ("base_url", base_url)) if value}
    results = results_of(load_scenarios(sources), Models(scripted, named, config=config), repeats)
    return in_daemon_thread(lambda: list(results)).result()


def assert_scenario(
    *sources: Source,
    scripted: bool = False,
    model: str | None = None,
    base_url: str | None = None,
    config: Config | str | Path | None = None,
    repeats: int = 1,
) -> None:
    """Like `run_scenarios`, raising an `AssertionError` that explains each miss."""
    __tracebackhide__ = True
    results = run_scenarios(
        *sources, scripted=scripted, model=model, base_url=base_url, config=config, repeats=repeats
    )
    if failed := [str(result) for result in results if not result]:
        raise AssertionError("\n".join(failed))
