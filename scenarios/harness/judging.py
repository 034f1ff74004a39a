"""Holds a run against what was expected of it, and says in words what missed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from thinkpause.checking.grading import grade
from thinkpause.events import Call, Event
from thinkpause.orchestration.result import RunResult
from thinkpause.scenarios.harness.scenario import Expect


@dataclass(frozen=True)
class Check:
    key: str
    """The expectation's name."""
    held: bool
    miss: str
    """What to say if it did not hold."""
    turn: int | None = None

    def __str__(self) -> str:
        return ("" if self.turn is None else f"turn {self.turn + 1}, ") + f"{self.key}: {self.miss}"


def tokens_of(runs: Sequence[RunResult]) -> int:
    return sum(u.prompt_tokens + u.completion_tokens for run in runs for u in run.usage.values())


def checks(expect: Expect, runs: Sequence[RunResult]) -> Iterator[Check]:
    """The outcome is that of the last run. What must occur may occur in any."""
    last, pauses = runs[-1], [pause for run in runs for pause in run.pauses]
    why = f" ({last.detail})" if last.detail else ""
    if last.scripted and any(_is_opinion(event) for event in last.events) and "run out" in why:
        why += '; replies such as APPROVE are for a verifier with method = "review"'
    ended = f"expected {expect.status}, and the run ended as {last.status}{why}"
    yield Check("status", last.status == expect.status, ended)
    if (wanted := expect.answer) is not None:
        same = last.answer is not None and bool(grade(wanted, last.answer))
        got = "there was none" if last.answer is None else f"got {last.answer}"
        yield Check("answer", same, f"expected {wanted}, and {got}")
    if expect.verdict is not None:
        got = f"{last.verdict}{why or f' ({last.coverage})'}"
        yield Check(
            "verdict", last.verdict == expect.verdict, f"expected {expect.verdict}, and got {got}"
        )
    elif last.verdict == "error" and expect.status == "answered":
        yield Check("verdict", False, f"a verifier or another role failed{why}")
    if expect.support is not None:
        missed = f"expected {expect.support}, and the answer is {last.support}"
        yield Check("support", last.support.state == expect.support, missed)
    if expect.codes is not None:
        findings = [found for pause in pauses for found in pause.findings if not found.carried]
        errors = [found for found in findings if found.severity == "error"]
        said = [f"{f.code} in step {f.step + 1} ({f.evidence})" for f in errors]
        seen = [found.code for found in (findings if expect.codes else errors)]
        yield _occurs("codes", expect.codes, seen, "; ".join(dict.fromkeys(said)) or "no fault")
    if expect.triggers is not None:
        fired = [pause.trigger for pause in pauses]
        yield _occurs(
            "triggers", expect.triggers, fired, ", ".join(dict.fromkeys(fired)) or "no pause"
        )
    if (cap := expect.max_tokens) is not None:
        used = tokens_of(runs)
        yield Check("max_tokens", used <= cap, f"expected at most {cap:,}, and {used:,} were used")
    if expect.shows:
        shown = "\n".join(m.to_text() for run in runs for m in run.messages if m.metadata)
        absent = [repr(text) for text in expect.shows if text not in shown]
        yield Check("shows", not absent, f"the run never shows {' or '.join(absent)}")


def _is_opinion(event: Event) -> bool:
    return isinstance(event, Call) and event.reply.startswith(("APPROVE", "REJECT"))


def _occurs(key: str, wanted: Sequence[str], seen: Sequence[str], what: str) -> Check:
    absent = [name for name in wanted if name not in seen]
    held = not absent if wanted else not seen
    return Check(key, held, f"expected {', '.join(absent) or 'none'}, and there was {what}")
