"""Reads a model's, an agent's or a function's review. What is unclear is never a pass."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any, get_args

from thinkpause.agents.case import Case, step_text
from thinkpause.agents.solver.replies import split_reasoning
from thinkpause.agents.verifier.quotes import meaning, own_json
from thinkpause.agents.verifier.views import worth_review
from thinkpause.agents.verifier.voice import Unusable
from thinkpause.events import Review
from thinkpause.findings import Code, Finding

_YES = r"approved?|pass(?:ed)?|correct|ok|true|valid|yes|lgtm|正确|通过"
_NO = r"reject(?:ed)?|fail(?:ed)?|incorrect|wrong|false|invalid|错误|不正确|不通过"
_APPROVAL = re.compile(rf"[\W_]*(?:verdict[\W_]+)?(?:{_YES})[\s.!*_`。]*", re.IGNORECASE)
_REFUSAL = re.compile(
    rf"\b(?:{_NO})\b|(?:cannot|can't|not|don't) approve|错误|不正确", re.IGNORECASE
)
_OPENS_REFUSING = re.compile(rf"[\W_]*(?:verdict[\W_]+)?(?:{_NO})(?![a-z])", re.IGNORECASE)
_BOXED = re.compile(r"\\boxed\s*\{\s*(-?\d{1,6})\s*\}")
_ABSTENTION = re.compile(r"[\W_]*(?:verdict[\W_]+)?(?:abstain|弃权)(?![a-z])", re.IGNORECASE)


USUAL_MARK, USUAL_SCORE = 8, 0.5
"""The thresholds for marks out of 10, and for scores from 0 to 1."""


def read_opinion(
    reply: Any, case: Case, threshold: float | None, of_a_model: bool = False, boxed: bool = False
) -> Review:
    """`reply` as a review of the case's new steps.

    A model's low mark must quote its step. Its `\\boxed{}` is a step only if that was asked for.
    """
    reply = reply.tolist() if hasattr(reply, "tolist") else reply  # an array or a tensor
    if isinstance(reply, Review):
        review = reply
    elif isinstance(reply, Finding):
        review = _review([reply], case)
    elif isinstance(reply, list | tuple) and all(isinstance(item, Finding) for item in reply):
        review = _review(reply, case)
    elif isinstance(reply, list | tuple) and all(isinstance(item, Real) for item in reply):
        review = _scored([float(score) for score in reply], case, threshold)
    elif isinstance(reply, bool):
        review = _review([] if reply else [_objection({}, case, False)], case)
    elif isinstance(reply, str):
        text, mark = (
            split_reasoning(reply)[1].strip(),
            USUAL_MARK if threshold is None else threshold,
        )
        box = _BOXED.findall(text) if boxed or not of_a_model else None
        plain = not boxed and any(p.match(text) for p in (_APPROVAL, _OPENS_REFUSING, _ABSTENTION))
        if box and not plain:
            review = _indexed(int(box[-1]), text, case)
        else:
            review = _read_text(text, case, mark, of_a_model)
    else:
        raise Unusable(f"it returned {type(reply).__name__}, not a verdict")
    findings = tuple(_placed(finding, case) for finding in review.findings)
    if any(finding.severity == "error" for finding in findings):
        return review.model_copy(update={"findings": findings, "verdict": "fail"})
    if review.verdict == "fail":
        findings += (_objection({"reason": review.detail}, case, False),)
    checked = review.checked or (under_review(case) if review.verdict == "pass" else ())
    return review.model_copy(update={"findings": findings, "checked": checked})


def under_review(case: Case) -> tuple[int, ...]:
    return tuple(step.index for step in case.new_steps if worth_review(step))


def _placed(finding: Finding, case: Case) -> Finding:
    """A finding that names no step is about the latest."""
    step = finding.step if "step" in finding.model_fields_set else len(case.steps) - 1
    if not 0 <= step < len(case.steps):
        raise Unusable(f"it objects to step {step}, which doesn't exist")
    return finding.model_copy(update={"step": step, "basis": "opinion"})


def _review(findings: Sequence[Finding], case: Case) -> Review:
    errors = any(finding.severity == "error" for finding in findings)
    return Review(verdict="fail" if errors else "pass", findings=tuple(findings))


def _scored(scores: Sequence[float], case: Case, threshold: float | None) -> Review:
    if len(scores) != len(case.steps):
        raise Unusable(f"it gave {len(scores)} scores for {len(case.steps)} steps")
    if strays := [score for score in scores if not 0 <= score <= 1]:
        raise Unusable(f"a score is not from 0 to 1: {strays[0]:g}")
    least = USUAL_SCORE if threshold is None else threshold / 10 if threshold > 1 else threshold
    findings = [
        Finding(
            step=step,
            code="logic",
            evidence=f"The step scores {score:.3g}, which is under {least:g}.",
            hint="A reviewer doubts this step.",
        )
        for step, score in enumerate(scores)
        if score < least
    ]
    return _review(findings, case).model_copy(update={"scores": dict(enumerate(scores))})


def _indexed(step: int, text: str, case: Case) -> Review:
    """As ProcessBench asks: the first wrong step from 0, or -1."""
    reason = _BOXED.split(text)[-3].strip()[-600:] or "The reviewer did not accept this step."
    return _review([] if step == -1 else [Finding(step=step, code="logic", evidence=reason)], case)


def _read_text(text: str, case: Case, threshold: float, must_quote: bool) -> Review:
    if not text:
        raise Unusable("its reply was empty")
    if _ABSTENTION.match(text):
        return Review(verdict="unchecked")
    data = own_json(text, "\n".join([case.question, case.dispute, *map(step_text, case.steps)]))
    if isinstance(data, dict) and not isinstance(data.get("steps"), list):
        return _read_whole(data, case, threshold, must_quote)
    if data is not None:
        overall = _says_yes(data) if isinstance(data, dict) else None
        entries = data["steps"] if isinstance(data, dict) else data
        review = _read_scores(entries, case, threshold, must_quote)
        if overall is False and review.verdict != "fail":
            raise Unusable("it refuses the work but faults no step")
        return review
    lines = text.splitlines()
    ends = (lines[0], lines[-1], re.split(r"[:：]|(?<=[.!]) ", lines[0])[0])
    if any(map(_APPROVAL.fullmatch, ends)) and not _REFUSAL.search(text):
        return _review([], case)
    if any(map(_OPENS_REFUSING.match, ends)):
        quote = re.search(r'["“`]([^"”`]+)["”`]', text)
        step = re.search(r"\bstep (\d{1,6})\b", text, re.IGNORECASE)
        entry = {"reason": text, "quote": quote and quote[1], "step": step and step[1]}
        return _review([_objection(entry, case, False)], case)
    raise Unusable(f"its reply is not a verdict: {text[:120]!r}")


def _says_yes(data: dict[str, Any]) -> bool | None:
    keys = ("ok", "verdict", "approved", "correct", "valid", "pass")
    said = [bool(_APPROVAL.fullmatch(str(data[key]))) for key in keys if key in data]
    return all(said) if said else None


def _read_whole(data: dict[str, Any], case: Case, threshold: float, must_quote: bool) -> Review:
    """One verdict or score for all the new steps."""
    approves = _says_yes(data)
    if "score" in data and approves is not False:
        approves = _score(data) >= threshold
    if approves is None:
        raise Unusable("its JSON has neither scores nor a verdict")
    return _review([] if approves else [_objection(data, case, must_quote)], case)


def _read_scores(entries: list[Any], case: Case, threshold: float, must_quote: bool) -> Review:
    scores: dict[int, float] = {}
    findings, dismissed = [], None
    for entry in entries:
        if not isinstance(entry, dict):
            raise Unusable("its list of steps holds something other than objects")
        score, index = _score(entry), _index(entry)
        if score < threshold:
            try:
                findings.append(_objection(entry, case, must_quote))
            except Unusable as reason:
                dismissed = reason
                continue
            index = findings[-1].step
        if index is not None and 0 <= index < len(case.steps):
            scores[index] = min(score / 10, scores.get(index, 1))
    checked = tuple(index for index in under_review(case) if index in scores)
    if not findings and (dismissed or not checked):
        raise dismissed or Unusable("it scored none of the steps under review")
    return _review(findings, case).model_copy(update={"scores": scores, "checked": checked})


def _score(entry: dict[str, Any]) -> float:
    written = re.fullmatch(r"(\d{1,2}(?:\.\d+)?)(?: ?/ ?10)?", str(entry.get("score")))
    if not written or float(written[1]) > 10:
        raise Unusable(f"a score is not from 0 to 10: {str(entry.get('score'))[:20]}")
    return float(written[1])


def _index(entry: dict[str, Any]) -> int | None:
    """Models count steps from 1."""
    number = re.fullmatch(r"\d{1,6}", str(entry.get("step")))
    return int(number[0]) - 1 if number else None


def _objection(entry: dict[str, Any], case: Case, must_quote: bool) -> Finding:
    """An objection is placed where its quote is, since models miscount steps."""
    index, span = _index(entry), (0, 0)
    written = str(entry.get("quote") or "")
    quote, meant = "".join(written.split())[:200], meaning(written[:2000])[:200]
    pattern = re.compile(r"\s*".join(map(re.escape, quote)))
    named = [step for step in case.steps if step.index == index]
    for step in [*named, *case.new_steps, *reversed(case.steps)] if quote else ():
        if pattern.search(step_text(step)) or (meant and meant in meaning(step_text(step))):
            found = pattern.search(step.text)
            index, span = step.index, found.span() if found else span
            break
    else:
        if must_quote:
            raise Unusable("its objection doesn't quote a step")
    if index is None or not 0 <= index < len(case.steps):
        index = len(case.steps) - 1
    reason = str(entry.get("reason") or "The reviewer did not accept this step.")[:600]
    kind: Any = entry.get("kind") if entry.get("kind") in get_args(Code) else "logic"
    return Finding(step=index, code=kind, span=span, evidence=reason, hint=reason, basis="opinion")
