"""Checking a solution with no model: all at once with `check`, or step by step with `Checker`.

Each claim goes through four stages, one package each: `reader`, `interpret`, `rules` and `mend`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import get_args

from thinkpause.checking import limits
from thinkpause.checking.formulas import FormulaFile, load_formulas
from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.entries import Entries
from thinkpause.checking.interpret.ledger import Ledger, Status
from thinkpause.checking.interpret.sentences import is_taken_back
from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.mend.naming import carried, finding_for, placed, withdrawn
from thinkpause.checking.reader.claims import Claim, Step
from thinkpause.checking.reader.reading import read_step
from thinkpause.checking.reader.statements import notation_of
from thinkpause.checking.reader.tree import Node
from thinkpause.checking.reasons import Reason
from thinkpause.checking.rules.decide import Decision, decide
from thinkpause.checking.rules.gate import of_figure
from thinkpause.checking.rules.outcomes import Confirmed, applies, reads
from thinkpause.checking.rules.solution_sets import has_every_root
from thinkpause.checking.steps import solution_steps
from thinkpause.errors import InputError
from thinkpause.findings import CheckResult, Finding, LedgerEntry, Signal, StepReport, Unjudged

__all__ = [
    "Check",
    "Checker",
    "Claim",
    "Confirmed",
    "Finding",
    "Ledger",
    "Node",
    "check",
    "claims",
    "reads",
    "value_of",
]

Check = Callable[[Claim, Ledger], Iterable[Finding | Confirmed | Signal] | None]
"""A user's check of one claim against what is known before it. Yielding nothing is no opinion."""

_LONGEST_QUOTE = 300
_COSTLY = ("sum", "product", "integral", "limit")
_SIGNALS = frozenset(get_args(Signal))


def check(
    problem: str,
    steps: Sequence[str] | str,
    background: str = "",
    *,
    checks: Iterable[Check] = (),
    formulas: Iterable[FormulaFile] = (),
) -> CheckResult:
    """Check a solution, given as its steps or as one text.

    `background` is what was said before the problem, such as a system message and earlier turns.
    `checks` run after the built-in ones, and `formulas` are TOML files that extend the table.
    Raises `InputError` if the solution is past the limits on size.
    """
    texts = _texts(steps)
    checker = Checker(problem, background, checks=checks, formulas=formulas)
    reports = [checker.add(text, final=at == len(texts)) for at, text in enumerate(texts, 1)]
    return summed([checker._revised(report) for report in reports])


def summed(reports: Sequence[StepReport]) -> CheckResult:
    """The verdict on a solution or a conversation, from the reports on its steps or messages."""
    findings = tuple(finding for report in reports for finding in report.findings)
    first_error = next((f.step for f in findings if f.severity == "error"), None)
    checked = sum(report.checked for report in reports)
    return CheckResult(
        verdict="fail" if first_error is not None else "pass" if checked else "unchecked",
        first_error=first_error,
        findings=findings,
        steps=len(reports),
        steps_checked=sum(report.checked > 0 for report in reports),
        claims_checked=checked,
        claims_unchecked=sum(report.unchecked for report in reports),
        notes=tuple(note for report in reports for note in report.notes),
        unjudged=tuple(claim for report in reports for claim in report.unjudged),
        figures=tuple(figure for report in reports for figure in report.figures),
    )


def claims(text: str) -> list[str]:
    """The equations, calculations and other relations of a step as written, without its prose."""
    step = Step(0, text[: limits.STEP_CHARACTERS])
    found = read_step(step, notation_of(step.text))
    return [claim.text for claim in found if claim.relations and claim.echo is None]


def _texts(steps: Sequence[str] | str) -> list[str]:
    texts = (
        [steps]
        if isinstance(steps, str)
        else list(steps)
        if isinstance(steps, Iterable)
        else [steps]
    )
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"A step must be text, not {type(text).__name__}")
    if (size := sum(map(len, texts))) > limits.SOLUTION_CHARACTERS:
        raise InputError(
            f"The solution has {size:,} characters; the limit is {limits.SOLUTION_CHARACTERS:,}"
        )
    texts = solution_steps(steps if isinstance(steps, str) else texts)
    if len(texts) > limits.STEPS:
        raise InputError(f"The solution has {len(texts):,} steps; the limit is {limits.STEPS:,}")
    return texts


@dataclass
class _Tally:
    findings: list[Finding] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)
    signals: set[Signal] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    checked: int = 0
    errors: int = 0
    unjudged: list[Unjudged] = field(default_factory=list)

    def leave(self, step: int, text: str, reason: Reason) -> None:
        self.unjudged.append(Unjudged(step=step, claim=text[:_LONGEST_QUOTE], reason=reason))


class Checker:
    """Checks the steps of one solution as they come, and can take them back."""

    def __init__(
        self,
        problem: str,
        background: str = "",
        *,
        checks: Iterable[Check] = (),
        formulas: Iterable[FormulaFile] = (),
    ) -> None:
        for name, text in (("problem", problem), ("background", background)):
            if not isinstance(text, str):
                raise InputError(f"The {name} must be text, not {type(text).__name__}")
        if len(problem) > limits.STEP_CHARACTERS:
            raise InputError(
                f"The problem has {len(problem):,} characters; "
                f"the limit is {limits.STEP_CHARACTERS:,}"
            )
        self._ledger = Ledger(problem, load_formulas(formulas), background)
        self._entries = Entries(self._ledger)
        self._marks: list[int] = []
        self._extra = tuple(checks)

    def __len__(self) -> int:
        return len(self._marks)

    def entries(self) -> list[LedgerEntry]:
        """What has been given and established. Refuted claims never enter."""
        return self._entries.current()

    def rewind(self, n: int) -> None:
        """Keep only the first `n` steps."""
        if n < 0:
            raise InputError(f"Can't keep {n} steps")
        if n < len(self._marks):
            self._ledger.journal.rewind(self._marks[n])
            del self._marks[n:]

    def add(
        self,
        step: str,
        *,
        action: str | None = None,
        observation: str | None = None,
        final: bool = False,
    ) -> StepReport:
        """Check one more step. If a check raises, so does this, and the step is not added."""
        ledger, mark = self._ledger, self._ledger.journal.mark()
        chinese = bool(not step.isascii() and cues.CHINESE.search(step)) or (
            ledger.chinese and not cues.ENGLISH.search(step)
        )
        whole = Step(len(self), step, final, action, observation, chinese)
        try:
            tally = self._judge(whole)
            if any(finding.patch is not None for finding in tally.findings):
                tally.findings = self._with_sound_patches(tally, whole, mark)
            readable = step if len(step) <= limits.STEP_CHARACTERS else ""
            traced = ledger.trace.add(readable, action, observation, final=final)
            # What the trace finds in a step that is already refuted would be the same slip again.
            tally.findings += (
                [] if tally.errors else [of_figure(f, ledger) for f in traced.findings]
            )
        except BaseException:
            ledger.journal.rewind(mark)
            raise
        self._marks.append(mark)
        return StepReport(
            findings=tuple(dict.fromkeys(self._without_second_thoughts(tally.findings))),
            checked=tally.checked + traced.checked,
            figures=tuple(traced.figures),
            unchecked=len(tally.unjudged),
            unjudged=tuple(tally.unjudged),
            settled=tuple(tally.settled),
            signals=frozenset(tally.signals),
            notes=tuple(tally.notes),
        )

    def _with_sound_patches(self, tally: _Tally, step: Step, mark: int) -> list[Finding]:
        """Keep a patch only if it mends the step's first error, and the step is then confirmed."""
        first = next((f for f in tally.findings if f.severity == "error"), None)
        sound = False
        if first is not None and first.patch is not None:
            with self._ledger.journal.back_at(mark):
                again = self._judge(Step(step.index, first.patch, step.final))
                sound = not again.errors and (again.checked >= tally.checked or not first.rule)
        return [
            finding if finding is first and sound else finding.model_copy(update={"patch": None})
            for finding in tally.findings
        ]

    def _judge(self, step: Step) -> _Tally:
        tally, ledger = _Tally(), self._ledger
        if len(step.text) > limits.STEP_CHARACTERS:
            tally.leave(step.index, step.text, "too_large")
            tally.notes.append(
                f"Step {step.index} was not read: it has {len(step.text):,} characters, "
                f"and the limit is {limits.STEP_CHARACTERS:,}"
            )
            step = Step(step.index, "", False, step.action, step.observation)
        found = ledger.read(step)
        skipped = _past_limits(found) if len(found) > limits.SERIES else set()
        if skipped:
            tally.notes.append(
                f"Step {step.index} has too many claims: {len(skipped)} were left out"
            )
        for context in [Context(claim, ledger) for claim in found]:
            if context.claim in skipped:
                tally.leave(step.index, context.claim.text, "too_large")
            else:
                self._take(context, tally)
        if tally.errors:
            ledger.journal.append(ledger.refuted_steps, step.index)
        if step.observation is not None:
            ledger.observe(step)
        return tally

    def _take(self, context: Context, tally: _Tally) -> None:
        claim = context.claim
        self._ledger.enter(claim)
        heard = tally.errors < limits.FINDINGS
        decision = decide(context) if heard else Decision(reason="too_large")
        faults = [*decision.warnings, decision.refuted] if decision.refuted else decision.warnings
        findings = [finding_for(fault, claim, self._ledger.givens) for fault in faults]
        for outcome in self._users_outcomes(claim) if heard and self._extra else ():
            if isinstance(outcome, Finding):
                findings.append(placed(outcome, claim))
            elif isinstance(outcome, Confirmed):
                decision.confirm(outcome)
            elif isinstance(outcome, str) and outcome in _SIGNALS:
                decision.signals.add(outcome)
            else:
                raise TypeError(
                    f"A check must yield a Finding, Confirmed() or a signal, not {outcome!r}"
                )
        holds = decision.holds
        status: Status = "open" if holds is None else "carried" if holds.carried else "confirmed"
        for finding in findings:
            if finding.severity == "error":
                status, tally.errors = "refuted", tally.errors + 1
        if status == "carried" and not any(finding.carried for finding in tally.findings):
            findings.append(carried(claim))
        tally.findings += findings
        tally.signals |= decision.signals
        tally.checked += status != "open"
        if claim.kind != "text":
            self._ledger.record(claim, status)
        if status == "open" and decision.reason:
            tally.leave(claim.step.index, claim.text, decision.reason)
        # A false calculation that the step itself calls false is sound reasoning, but not settled.
        if status == "confirmed" and claim.kind != "text" and not _is_rejected(claim):
            tally.settled.append(claim.text)

    def _users_outcomes(self, claim: Claim) -> Iterator[Finding | Confirmed | Signal]:
        for extra in self._extra:
            if applies(extra, claim.kind):
                result = extra(claim, self._ledger) or ()
                yield from [result] if isinstance(result, Finding | Confirmed) else result

    def _revised(self, report: StepReport) -> StepReport:
        """A step's report in the light of the steps after it."""
        if not report.findings:
            return report
        findings = tuple(self._without_second_thoughts(report.findings))
        return report.model_copy(update={"findings": findings})

    def _without_second_thoughts(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """A slip that the writer takes back, in the steps so far, is only a warning."""
        for finding in findings:
            step = self._ledger.steps[finding.step]
            slips = (c for c in step.claims if c.start <= finding.span[0] < c.end)
            undone = finding.severity == "error" and any(
                is_taken_back(c, self._ledger) for c in slips
            )
            later = finding.code == "lost_root" and step is not self._ledger.steps[-1]
            if not (later and has_every_root(self._ledger)):
                yield withdrawn(finding) if undone else finding


def _past_limits(claims: list[Claim]) -> set[Claim]:
    costly = [claim for claim in claims if any(side.has(*_COSTLY) for side in claim.sides)]
    return {*claims[limits.CLAIMS : -1], *costly[limits.SERIES :]}


def _is_rejected(claim: Claim) -> bool:
    unequal = claim.kind == "calculation" and value_of(claim.sides[0]) != value_of(claim.sides[-1])
    return unequal and claim.mood == "doubted"
