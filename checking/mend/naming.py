"""The last stage: a ruling becomes a finding, with its code, its hint and perhaps a patch."""

from thinkpause.checking.mend.hints import hint_for, sign_hint
from thinkpause.checking.mend.patches import figure_for, patched, sign_edit, value_edit
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.tree import Exact, Node
from thinkpause.checking.rules.gate import Ruling
from thinkpause.findings import Finding


def finding_for(ruling: Ruling, claim: Claim, given: set[Exact]) -> Finding:
    """Only an exact finding patches, and only if all readings give the same replacement."""
    fault = ruling.fault
    code, evidence, at, look_at = fault.code, fault.evidence, fault.at, fault.look_at
    hint, value, edit = fault.hint or code, fault.value, None
    if isinstance(at, Node) and len(fault.values) == 1:
        value, edit = figure_for(at, fault.values[0]), value_edit(claim, at, fault.values[0])
    if ruling.slip:
        suspect, slip = ruling.slip
        owner = suspect.claim or claim
        code, hint, look_at = "sign", sign_hint(fault.worked, slip.term), owner.quote(slip.term)
        evidence += f"; the sign of {look_at} is wrong"
        if owner is claim and (suspect.side.free or not edit) and not suspect.side.others:
            value = str(slip.mended) if suspect.side.free or not value else value
            at, edit = slip.term, sign_edit(claim, slip.term)
    place = at if at is not None and at.end > at.start else claim
    return Finding(
        code=code,
        evidence=evidence,
        step=claim.step.index,
        severity=ruling.severity,
        basis=ruling.basis,
        rule=ruling.kind,
        span=(place.start, place.end),
        hint=hint_for(hint, claim.step.chinese, look_at, value),
        value=value,
        patch=patched(claim, edit, given) if edit and ruling.basis == "exact" else None,
    )


def placed(finding: Finding, claim: Claim) -> Finding:
    """A finding of a user's check, with what it may leave out filled in."""
    span = finding.span if finding.span != (0, 0) else (claim.start, claim.end)
    hint = finding.hint or hint_for(finding.code, claim.step.chinese)
    patch = finding.patch if finding.basis == "exact" else None
    return finding.model_copy(
        update={"step": claim.step.index, "span": span, "hint": hint, "patch": patch}
    )


def carried(claim: Claim) -> Finding:
    return Finding(
        code="algebra" if claim.kind in ("equation", "inequality") else "arithmetic",
        evidence=f"{claim.line} is right only given an earlier error",
        step=claim.step.index,
        severity="warning",
        span=(claim.start, claim.end),
        hint=hint_for("carried", claim.step.chinese),
        carried=True,
    )


def withdrawn(finding: Finding) -> Finding:
    evidence = f"{finding.evidence}; the writer takes this back"
    weakened = {"severity": "warning", "basis": "inferred", "patch": None}
    return finding.model_copy(update={**weakened, "evidence": evidence})
