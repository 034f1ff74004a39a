"""The one place where a refutation is given its rights.

SymPy can prove that a tree is false, and not that the tree is what the writer meant. So rights
follow from how often a class of finding is true, which benchmarks/finding_classes.py measures.
"""

from collections.abc import Callable
from typing import NamedTuple

from thinkpause.checking.interpret import standing
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.rescues import rescue
from thinkpause.checking.interpret.rewording import holds_as_reworded
from thinkpause.checking.maths.signs import Slip, sign_slip
from thinkpause.checking.reader.tree import Unreadable, has_decimals
from thinkpause.checking.rules.outcomes import Refuted, Suspect, Undecided
from thinkpause.findings import Basis, Finding, Severity

RIGHTS: dict[str, Basis] = {
    **dict.fromkeys(("arithmetic, near", "algebra, one sign", "own equation"), "exact"),
    **dict.fromkeys(
        (
            *("arithmetic, far", "arithmetic, other", "comparison", "congruence", "fact"),
            *(
                "identity",
                "series",
                "equation",
                "equation, next in line",
                "equation, from several",
                "consequence",
            ),
            *("inequality", "reversed inequality", "lost root", "changed value", "substitution"),
            *(
                "formula",
                "constraint",
                "answer",
                "figure, after a tool",
                "figure, against a calculation",
            ),
        ),
        "inferred",
    ),
}
"""The most that each class may be granted. Any other class is a warning."""

_OF_ALGEBRA = ("identity", "equation", "own equation")


class Ruling(NamedTuple):
    fault: Refuted
    kind: str
    basis: Basis
    severity: Severity
    slip: tuple[Suspect, Slip] | None
    """The one sign whose change would mend the claim."""


def rule_on(fault: Refuted, context: Context) -> Ruling | Undecided:
    """What a refutation may do, or why it may do nothing."""
    if standing.is_mentioned(context):
        return Undecided("quoted")
    if standing.drops_tokens(context, fault.at, fault.worked):
        return Undecided("incomplete")
    excuse = rescue(context, fault.link) if fault.link else None
    if excuse == "ordinary" or (fault.code in ("variable", "algebra") and _is_reworded(context)):
        return Undecided("convention")
    slips = ((each, sign_slip(each.side, each.is_right)) for each in fault.suspects)
    slip = next(((suspect, found) for suspect, found in slips if found), None)
    algebra = fault.kind in _OF_ALGEBRA and not has_decimals(*context.claim.sides)
    kind = "algebra, one sign" if slip and algebra else fault.kind
    basis = RIGHTS.get(kind, "inferred")
    if basis == "exact":
        if excuse or fault.proof is None or not standing.is_read_whole(context):
            basis = "inferred"
        elif (proved := _attempt(fault.proof)) is None:
            basis = "numeric"
        elif not proved:
            return Undecided("unconfirmed")
    return Ruling(fault, kind, basis, "error" if kind in RIGHTS else "warning", slip)


def of_figure(finding: Finding, known: Ledger) -> Finding:
    """A finding of the trace of figures, with the rights of its class."""
    kind = "figure, after a tool" if known.observed else finding.rule
    severity = finding.severity if kind in RIGHTS else "warning"
    granted = {"rule": kind, "basis": "inferred", "severity": severity, "patch": None}
    return finding.model_copy(update=granted)


def _is_reworded(context: Context) -> bool:
    return bool(_attempt(lambda: holds_as_reworded(context)))


def _attempt(test: Callable[[], bool | None]) -> bool | None:
    try:
        return test()
    except (Unreadable, ArithmeticError):
        return None
