"""The three things that can be plugged into a Verifier: a method, a policy and a locator."""

import inspect
import pkgutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, Protocol

from thinkpause import plugins
from thinkpause.agents.case import Case
from thinkpause.agents.verifier.working import Working
from thinkpause.errors import InputError
from thinkpause.events import Review
from thinkpause.findings import Verdict
from thinkpause.support import State, Vote


class Method(Protocol):
    """Gathers evidence. It keeps no state of its own, since runs share it."""

    async def examine(self, case: Case) -> Any:
        """Anything that a verifier may return: a `Review`, findings, step scores or a bool.

        A method with `solves = True` is shown no steps, and returns a solution of its own.
        """


@dataclass(frozen=True)
class Evidence:
    """All that has been gathered at one pause. The checker has refuted nothing."""

    reviews: Sequence[Review] = ()
    """The checker's, and then those of the verifiers that read the steps, cheapest first."""
    votes: Sequence[Vote] = ()
    """At an answer: the Solver's first, and each independent attempt's."""
    answer: str | None = None
    """The answer under judgement, spelled as in the votes. After a retry it has no vote."""
    unheard: int = 0
    """Verifiers that could still be asked."""
    attempts_left: int = 0
    attempts_lost: int = 0
    """Those that failed, were cut off, gave no answer, or can't be paid for."""
    sent_back: bool = False
    """Whether the Solver has been told already that the attempts differ from it."""

    @property
    def tally(self) -> Counter[str]:
        return Counter(vote.answer for vote in self.votes)

    def backing(self, best: str | None, state: State) -> Verdict:
        """What the attempts say of the steps, if `best` is the best-supported answer."""
        if best not in (None, self.answer):
            return "fail"
        majority = 2 * self.tally[self.answer or ""] > len(self.votes)
        return "pass" if state == "confirmed" or majority else "unchecked"


@dataclass(frozen=True)
class More:
    """Asks for the next verifier's review, or for independent attempts."""

    what: Literal["review", "attempt"]
    count: int = 1
    """Attempts that are made at once."""
    showing: bool = False
    """Whether that verifier is shown the opinions so far, and so rules on their objections."""


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    answer: str | None = None
    """The best-supported answer among the votes. None is the one under judgement."""
    state: State = "unconfirmed"
    """Of that answer, as is the confidence."""
    confidence: float | None = None
    dismissed: Sequence[Review] = ()
    """Reviews whose objections a later verifier has overruled."""


class Policy(Protocol):
    def decide(self, evidence: Evidence) -> Decision | More:
        """What the evidence amounts to. It must decide once nothing more can be had."""


@dataclass(frozen=True)
class Parting:
    """Where a solution leaves those that reach the best-supported answer."""

    step: int
    value: str | None = None
    """What the step has and the other solutions never reach."""
    instead: str | None = None
    """The other solution's line at that point."""


class Locator(Protocol):
    async def locate(self, case: Case, workings: Sequence[Working]) -> Parting:
        """The first wrong step of `case`, given `workings` that agree on another answer."""


_KINDS = {
    "method": ("methods", "methods", "examine"),
    "policy": ("policies", "policies", "decide"),
    "locator": ("locating", "locators", "locate"),
}


def plugged(
    kind: str, given: Any, options: Mapping[str, Any], offered: Mapping[str, Any] | None = None
) -> Any:
    """The method, policy or locator that `given` is or names.

    A class is called with the `options` that are set, and with those `offered` that it takes.
    """
    folder, group, verb = _KINDS[kind]
    package = import_module(f"{__package__}.{folder}")
    name = given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
    if isinstance(given, str):
        built_in: dict[str, Any] = {m.name: None for m in pkgutil.iter_modules(package.__path__)}
        if given in built_in:
            built_in[given] = getattr(import_module(f"{package.__name__}.{given}"), given.title())
        given = plugins.load(given, group, built_in, kind)
    takes = inspect.signature(given).parameters if isinstance(given, type) else {}
    chosen = {key: value for key, value in options.items() if value not in (None, ())}
    if strange := [key for key in chosen if key not in takes]:
        raise InputError(f"the {kind} '{name}' takes no {' and no '.join(strange)}")
    if isinstance(given, type):
        chosen |= {k: v for k, v in (offered or {}).items() if k in takes and v is not None}
        try:
            given = given(**chosen)
        except TypeError as error:
            raise InputError(f"the {kind} '{name}' can't be made: {error}") from None
    if not callable(getattr(given, verb, None)):
        raise InputError(f"'{name}' is no {kind}: it needs a method called {verb}")
    return given
