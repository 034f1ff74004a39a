"""What checking produces: findings, a report for each step, and the result for a solution."""

from typing import Literal

from pydantic import Field

from thinkpause.figures import Figure
from thinkpause.records import Record
from thinkpause.support import Support

Verdict = Literal["pass", "fail", "unchecked", "error"]
Severity = Literal["error", "warning"]
Code = Literal[
    "sign",
    "variable",
    "formula",
    "arithmetic",
    "algebra",
    "lost_root",
    "extra_root",
    "inequality",
    "constraint",
    "unit",
    "ungrounded",
    "answer_mismatch",
    "skipped_step",
    "circular",
    "unused_given",
    "notation",
    "syntax",
    "logic",
]
Basis = Literal["exact", "numeric", "inferred", "opinion"]
"""What stands behind a finding.

`exact`: its whole sentence was read, no ordinary convention makes it true, exact arithmetic or
SymPy confirmed it, and findings of its class are nearly always true. `numeric`: the same, but SymPy
did not finish. `inferred`: it rests on a reading of the text that is usually right.
`opinion`: a model or a person says so.
"""
Signal = Literal[
    "rebound", "two_readings", "far_from_estimate", "formula", "substitution", "conflict"
]


class Finding(Record):
    """One objection to one step."""

    code: Code
    evidence: str
    """Why the step is wrong: both values, a counterexample or the missing root."""
    step: int = 0
    """The step's position, from 0."""
    severity: Severity = "error"
    span: tuple[int, int] = (0, 0)
    """Start and end of the faulty text within the step."""
    hint: str = ""
    """The kind of fault and where to look, without the right value."""
    value: str | None = None
    """The checker's own result, where it has one."""
    patch: str | None = None
    """The step with the one right replacement written in, and no other change."""
    carried: bool = False
    """True when the step only carries an earlier error forward."""
    basis: Basis = "inferred"
    rule: str = ""
    """For a finding of the built-in checks, its class, as the manual's table names them."""

    @property
    def disputable(self) -> bool:
        """Whether the Solver may answer it, since it is a doubt and not a proof."""
        return self.basis != "exact"


class Unjudged(Record):
    """A claim that was neither confirmed nor refuted."""

    step: int
    claim: str
    """The claim as written."""
    reason: str
    """Why, as one of the names that the manual lists, such as `unknown_value`."""


class StepReport(Record):
    """What the symbolic checks made of one step."""

    findings: tuple[Finding, ...] = ()
    checked: int = 0
    """Claims that were confirmed or refuted."""
    unchecked: int = 0
    """Claims that were unreadable, undecidable or too costly."""
    settled: tuple[str, ...] = ()
    """The confirmed claims, as written."""
    signals: frozenset[Signal] = frozenset()
    """What the pause triggers listen for."""
    notes: tuple[str, ...] = ()
    """Limits that were hit, such as a time-out."""
    unjudged: tuple[Unjudged, ...] = ()
    """Each of the unchecked claims, with the reason."""
    figures: tuple[Figure, ...] = ()
    """Each figure that the step stated, with its source."""


class LedgerEntry(Record):
    """One thing that the solution so far has been given or has established."""

    kind: Literal["given", "definition", "assumption", "result", "observation"]
    text: str
    """Short and self-contained, such as `a = 4` or `14 * 12 = 168 seats`."""
    step: int | None = None
    """None for what the problem states."""
    last_used: int | None = None
    """The latest step that referred to it."""


class CheckResult(Record):
    """The verdict on a whole solution. `pass` means that what could be checked had no fault."""

    verdict: Verdict
    first_error: int | None = None
    findings: tuple[Finding, ...] = ()
    steps: int = 0
    steps_checked: int = 0
    claims_checked: int = 0
    claims_unchecked: int = 0
    notes: tuple[str, ...] = ()
    unjudged: tuple[Unjudged, ...] = ()
    """Each of the unchecked claims, with the reason."""
    support: Support = Field(default_factory=Support)
    """What else reached the answer. With no model, nothing has."""
    figures: tuple[Figure, ...] = ()
    """Each figure that was stated, with its source."""
