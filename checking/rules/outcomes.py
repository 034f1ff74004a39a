"""What a rule can say about a claim: it holds, it is refuted, or it is undecided for a reason."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.reader.claims import Claim, Kind
from thinkpause.checking.reader.tree import Node
from thinkpause.checking.reasons import Reason
from thinkpause.findings import Code, Signal


@dataclass(frozen=True, slots=True)
class Confirmed:
    """The check found the claim true. `carried` means true only given an earlier error."""

    carried: bool = False


class Undecided(NamedTuple):
    reason: Reason


class Suspect(NamedTuple):
    """A side in which one wrong sign may be the whole fault."""

    side: Node
    is_right: Callable[[Node], bool]
    claim: Claim | None = None
    """The claim in which it stands, if that is an earlier one."""


@dataclass(slots=True)
class Refuted:
    """A witness against a claim. It only proposes: the gate says what the finding may do."""

    code: Code
    evidence: str
    at: Node | Claim | None = None
    kind: str = ""
    """Its class, as `gate.RIGHTS` names them."""
    proof: Callable[[], bool | None] | None = None
    """Exact arithmetic or SymPy on what a search found. False withdraws it; None is no answer."""
    hint: str = ""
    look_at: str = ""
    values: Sequence[Number] = ()
    """What `at` should be, once for each reading that differs."""
    value: str | None = None
    """The right form as text, where it is no number."""
    link: Link | None = None
    """The two values that differ, for the conventions to try."""
    suspects: Sequence[Suspect] = ()
    worked: Sequence[Node] = ()
    """The sides that were being worked on."""


Verdict = tuple[bool, str] | None
"""Whether a computed claim is true, and what the computation gave. None if it gave nothing."""
Outcome = Confirmed | Refuted | Undecided | Signal
Rule = Callable[[Context], Iterable[Outcome]]
"""Judges one claim in its context. It changes nothing, so the order of the rules is free."""

_C = TypeVar("_C", bound=Callable[..., object])


def reads(*kinds: Kind) -> Callable[[_C], _C]:
    """Call a check only for claims of these kinds. Without this it gets every claim."""

    def mark(check: _C) -> _C:
        vars(check)["kinds"] = frozenset(kinds)
        return check

    return mark


def applies(check: object, kind: Kind) -> bool:
    return kind in getattr(check, "kinds", (kind,))
