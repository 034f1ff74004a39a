"""The third stage: one decision for a claim, from all the rules that apply to it."""

from dataclasses import dataclass, field
from types import FunctionType
from typing import get_args

from thinkpause.checking.interpret.context import Context
from thinkpause.checking.maths.shapes import is_scalar
from thinkpause.checking.reader.claims import ORDERS, Claim, Kind
from thinkpause.checking.reader.tree import Unreadable
from thinkpause.checking.reasons import REASONS, Reason
from thinkpause.checking.rules import (
    analysis,
    answers,
    computed,
    consequences,
    constraints,
    equations,
    formula_use,
    identities,
    inequalities,
    signals,
    solution_sets,
    values,
    variables,
)
from thinkpause.checking.rules.gate import RIGHTS, Ruling, rule_on
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, Rule, Undecided
from thinkpause.findings import Signal

_MODULES = (
    *(analysis, answers, computed, consequences, constraints, equations, formula_use),
    *(identities, inequalities, solution_sets, values, variables, signals),
)
_MARKED = [rule for m in _MODULES for rule in vars(m).values() if isinstance(rule, FunctionType)]
RULES: dict[Kind, list[Rule]] = {
    kind: [rule for rule in _MARKED if kind in vars(rule).get("kinds", ())]
    for kind in get_args(Kind)
}
"""Every function in those modules that is marked with `reads`."""
_JUDGED = frozenset({*"=≈≡", *ORDERS})
_CAUSES = ("constraint", "variable", "formula", "sign", "unit", "algebra", "arithmetic")
"""Where several rules refute the same part, the earliest of these names the cause best."""


@dataclass(slots=True)
class Decision:
    holds: Confirmed | None = None
    refuted: Ruling | None = None
    reason: Reason | None = None
    """Why the claim is undecided, if it is."""
    warnings: list[Ruling] = field(default_factory=list)
    signals: set[Signal] = field(default_factory=set)

    def confirm(self, outcome: Confirmed) -> None:
        """A claim that one rule finds carried stays so."""
        if not (self.holds and self.holds.carried):
            self.holds = outcome


def decide(context: Context) -> Decision:
    """A refutation outranks a confirmation, which may be of another link in the same chain."""
    decision, faults, reasons = Decision(), [], []
    for outcome in _outcomes(context):
        if isinstance(outcome, Refuted):
            faults.append(outcome)
        elif isinstance(outcome, Confirmed):
            decision.confirm(outcome)
        elif isinstance(outcome, Undecided):
            reasons.append(outcome.reason)
        else:
            decision.signals.add(outcome)
    if len(faults) > 1:
        faults.sort(key=lambda fault: _rank(fault, context.claim))
    for fault in faults:
        if decision.refuted and fault.kind in RIGHTS:
            continue
        ruling = rule_on(fault, context)
        if isinstance(ruling, Undecided):
            reasons.append(ruling.reason)
        elif ruling.severity == "warning":
            decision.warnings.append(ruling)
        else:
            decision.refuted = ruling
    if not (decision.refuted or decision.holds) and context.claim.relations:
        decision.reason = min(reasons, key=REASONS.index) if reasons else _reason(context)
    return decision


def _outcomes(context: Context) -> list[Outcome]:
    found: list[Outcome] = []
    for rule in RULES[context.claim.kind]:
        try:
            found += rule(context)
        except (Unreadable, ArithmeticError):
            # The work nested too deep, or left the range of a float.
            found.append(Undecided("too_large"))
    return found


def _rank(fault: Refuted, claim: Claim) -> tuple[int, int, str]:
    """By the side of the claim at fault, then by cause."""
    side = sum(side.start <= fault.at.start for side in claim.sides[2:]) if fault.at else 0
    cause = _CAUSES.index(fault.code) if fault.code in _CAUSES else len(_CAUSES)
    return side, cause, fault.evidence


def _reason(context: Context) -> Reason:
    """Why no rule had anything to say."""
    claim = context.claim
    if not claim.readable:
        return "unreadable"
    if claim.partial:
        return "incomplete"
    if not is_scalar(*claim.sides) or not _JUDGED.issuperset(claim.relations):
        return "no_method"
    if not claim.free:
        return "no_value"
    if claim.subject and claim.subject not in context.known.relations:
        return "definition"
    return "premise" if context.mood == "asserted" else "supposition"
