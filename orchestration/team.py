"""Puts a team together. Every default that depends on who takes part is chosen here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from autogen_core.models import ChatCompletionClient

from thinkpause.agents.reader.agent import Reader
from thinkpause.agents.responder import Responder, Speaker
from thinkpause.agents.roles import Role
from thinkpause.agents.solver.agent import Solver
from thinkpause.agents.summarizer.agent import Summarizer
from thinkpause.agents.verifier.agent import SLOW_ROLE_SECONDS, Verifier
from thinkpause.agents.verifier.contracts import Policy, plugged
from thinkpause.agents.verifier.seats import Seat
from thinkpause.errors import InputError
from thinkpause.models import catalogue
from thinkpause.orchestration import triggers
from thinkpause.orchestration.person import Person
from thinkpause.settings import RunSettings

SummarizerChoice = Summarizer | Speaker | Literal["usual", "ledger"] | None

# Measured on the embedded model; see docs/results.md.
_EMBEDDED = {"prefill": True, "ladder": ("patch",), "warnings": False, "max_steps": 40}


@dataclass(frozen=True)
class Members:
    """Who takes part. Runs share it and never change it."""

    solver: Solver
    seats: Sequence[Seat]
    policy: Policy
    summarizer: Summarizer | None
    roles: Sequence[Role]
    person: Person | None
    settings: RunSettings
    checks: Sequence[Any]
    formulas: Sequence[str | Path]
    reader: Reader | None = None

    @property
    def responders(self) -> dict[str, Responder]:
        roles: list[Any] = [self.solver, *self.seats, self.summarizer, self.reader, *self.roles]
        return {role.name: role.responder for role in roles if role and role.responder}


def usual_verifier(client: ChatCompletionClient | None) -> Verifier:
    """The checker, and a second agent where the team has a model that can solve."""
    model = Responder(client) if client else None
    known = catalogue.find(model.label) if model and model.embedded else None
    able = model and not model.scripted and (known is None or known[0].verifies)
    return Verifier(client if able else None)


def usual_summarizer(client: ChatCompletionClient | None, prompt: str | None = None) -> Summarizer:
    """A small model's summaries are seldom kept, and cost as much as its steps."""
    model = Responder(client) if client else None
    able = model and not (model.scripted or model.embedded)
    return Summarizer(client if able else None, prompt=prompt)


def assemble(
    solver: Solver,
    verifiers: Sequence[Verifier | Speaker] | None,
    summarizer: SummarizerChoice,
    roles: Sequence[Role | Speaker],
    person: Person | None,
    settings: RunSettings,
    changes: dict[str, Any],
    reader: Reader | Speaker | None = None,
) -> Members:
    """`changes` are fields of `settings`, of which `rule` and `policy` may be objects."""
    client = solver.responder.client
    given = [usual_verifier(client)] if verifiers is None else verifiers
    chosen = [entry if isinstance(entry, Verifier) else Verifier(entry) for entry in given]
    seats = _seats(chosen)
    objects = {k: changes[k] for k in ("rule", "policy") if not isinstance(changes.get(k, ""), str)}
    settings = settings.merged(changes | {key: _path_of(one) for key, one in objects.items()})
    usual: dict[str, Any] = dict(_EMBEDDED) if solver.responder.embedded else {}
    if any(seat.solves and seat.responder and seat.responder.embedded for seat in seats):
        usual["role_timeout"] = SLOW_ROLE_SECONDS  # a study's other runs share the engine
    settings = RunSettings.parse(usual).merged(settings.model_dump(exclude_unset=True))
    return Members(
        solver=solver,
        seats=seats,
        policy=_policy(settings, objects, solver, seats),
        summarizer=_summarizer(summarizer, client),
        roles=[role if isinstance(role, Role) else Role(role) for role in roles],
        person=person,
        settings=settings,
        checks=[check for verifier in chosen for check in verifier.checks],
        formulas=[path for verifier in chosen for path in verifier.formulas],
        reader=reader if reader is None or isinstance(reader, Reader) else Reader(reader),
    )


def _seats(verifiers: Sequence[Verifier]) -> list[Seat]:
    """With names that differ, since reviews and usage are filed by name."""
    named: dict[str, list[Seat]] = {}
    for verifier in verifiers:
        name = f"{verifier.name}_{len(named) + 1}" if verifier.name in named else verifier.name
        named[name] = verifier.seats(name)
    seats = (seat for own in named.values() for seat in own)
    return [replace(seat, trigger=triggers.for_seat(seat)) for seat in seats]


def _policy(
    settings: RunSettings, objects: dict[str, Any], solver: Solver, seats: Sequence[Seat]
) -> Policy:
    options = settings.model_dump(include={"rule", "calibration", "risk"}, exclude_defaults=True)
    options |= {"rule": objects["rule"]} if "rule" in objects else {}
    policy: Policy = plugged("policy", objects.get("policy", settings.policy), options)
    if calibration := getattr(policy, "calibration", None):
        voters = [seat.responder.label for seat in seats if seat.solves and seat.responder]
        calibration.require(solver.responder.label, voters)
    return policy


def _summarizer(given: SummarizerChoice, client: ChatCompletionClient | None) -> Summarizer | None:
    if not isinstance(given, str):
        return given if given is None or isinstance(given, Summarizer) else Summarizer(given)
    if given not in ("usual", "ledger"):
        raise InputError("summarizer should be a Summarizer, an agent, 'ledger' or None")
    return usual_summarizer(client) if given == "usual" else Summarizer()


def _path_of(value: object) -> str:
    own = getattr(value, "__qualname__", type(value).__name__)
    return f"{getattr(value, '__module__', '')}.{own}"
