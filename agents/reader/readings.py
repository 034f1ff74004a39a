"""What a check may claim of working that a model has read from a picture."""

import re
import unicodedata
from collections.abc import Sequence

from thinkpause.findings import CheckResult, Finding

_LAYOUT = re.compile(
    r"\\(?:left|right|limits|displaystyle|quad|qquad|text\w*|math\w*|operatorname)(?![a-z])"
    r"|\\(?:begin|end)\{\w+\*?\}|\\[^a-zA-Z%]|[\s${}&]|\*\*"
)
_SPELLINGS = {
    r"\times": "*", r"\cdot": "*", "×": "*", "·": "*", r"\div": "/", "÷": "/", "−": "-", "–": "-",
    r"\dfrac": r"\frac", r"\tfrac": r"\frac", r"\leq": "≤", r"\le": "≤", r"\geq": "≥", r"\ge": "≥",
    r"\%": "%", "²": "^2", "³": "^3",
}  # fmt: skip
_SPELT = re.compile("|".join(map(re.escape, _SPELLINGS)))


def marks(text: str) -> str:
    """What is on the paper, however a reading spaces and spells it."""
    bare = _SPELT.sub(lambda found: _SPELLINGS[found[0]], _LAYOUT.sub("", text))
    return unicodedata.normalize("NFKC", bare).rstrip(".,;")


def as_read(result: CheckResult) -> CheckResult:
    """SymPy can refute a reading, but not show that the reading is what was written."""
    findings = tuple(
        finding.model_copy(update={"basis": "inferred", "patch": None})
        if finding.basis in ("exact", "numeric")
        else finding
        for finding in result.findings
    )
    return result.model_copy(update={"findings": findings})


def on_second_reading(
    result: CheckResult,
    first: Sequence[str],
    second: Sequence[str],
    rechecked: CheckResult,
    same_problem: bool,
) -> CheckResult:
    """`result`, with each error that the `second` reading doesn't bear out made a warning.

    A line can be refuted by a misreading of an earlier one. So it must be read alike, and unless
    nothing else differs, `rechecked`, the check of the second reading, must fault it too.
    """
    ours, theirs = list(map(marks, first)), list(map(marks, second))
    faulted = {theirs[found.step] for found in rechecked.findings if found.severity == "error"}
    borne_out = set(theirs) if same_problem and len(theirs) == 1 else faulted
    if same_problem and "".join(ours) == "".join(theirs):
        return result

    def stands(finding: Finding) -> bool:
        return finding.severity != "error" or ours[finding.step] in borne_out

    doubted = sorted({finding.step for finding in result.findings if not stands(finding)})
    if not doubted:
        return result
    findings = tuple(f if stands(f) else _withdrawn(f) for f in result.findings)
    first_error = next((f.step for f in findings if f.severity == "error"), None)
    if first_error is None:
        findings = tuple(finding for finding in findings if not finding.carried)
    notes = (f"Two readings differ at or before “{first[step]}”." for step in doubted)
    return result.model_copy(
        update={
            "verdict": "unchecked" if first_error is None else "fail",
            "first_error": first_error,
            "findings": findings,
            "notes": (*result.notes, *notes),
        }
    )


def _withdrawn(finding: Finding) -> Finding:
    evidence = f"{finding.evidence} (A second reading did not bear this out.)"
    return finding.model_copy(update={"severity": "warning", "evidence": evidence})
