"""Decides which verifiers to ask at a pause, and settles their disagreements."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thinkpause.agents.case import Case
from thinkpause.agents.verifier import Layer, Verifier, overall
from thinkpause.events import Pause, Review
from thinkpause.findings import Verdict
from thinkpause.orchestration import triggers
from thinkpause.redaction import redact
from thinkpause.settings import RunSettings
from thinkpause.transcript import Transcript


@dataclass(frozen=True)
class Seat:
    """One layer of one verifier."""

    verifier: Verifier
    layer: Layer
    trigger: triggers.Trigger

    @property
    def key(self) -> tuple[str, str]:
        return self.verifier.name, self.layer


def seats_for(verifiers: Sequence[Verifier]) -> list[Seat]:
    """Symbolic layers first, since a proof spares the model calls; then the cheapest."""
    seats = []
    for verifier in verifiers:
        for layer in verifier.layers:
            usual = triggers.usual(1 if layer == "symbolic" else 3)
            if layer == "model" and verifier.view == "blind":
                trigger = triggers.final_only
            else:
                trigger = triggers.as_trigger(verifier.trigger or usual)
            seats.append(Seat(verifier, layer, trigger))
    return sorted(seats, key=lambda seat: (seat.layer == "model", seat.verifier.cost))


class Panel:
    """One run's verifiers."""

    def __init__(
        self, seats: Sequence[Seat], transcript: Transcript, settings: RunSettings
    ) -> None:
        self._seats, self._transcript, self._settings = seats, transcript, settings
        self._objectors: set[tuple[str, str]] = set()

    @property
    def proves(self) -> bool:
        return any(seat.layer == "symbolic" for seat in self._seats)

    async def pause(self, case: Case, broken: dict[int, str]) -> Pause | None:
        """The pause after the latest step, if anything calls for one.

        `broken` holds the steps on which a symbolic check raised.
        """
        reviews: list[Review] = []
        names = ["request"] if case.requested and not case.final else []
        for seat in self._seats:
            seen = replace(case, start=self._transcript.reviewed.get(seat.key, 0))
            # With no symbolic layer, nothing has been settled that a model should be told of.
            shown = seen if self.proves else replace(seen, reports=())
            try:
                if not (name := self._due(seat, seen)):
                    continue
                names.append(name)
                review = await self._ask(seat, shown, broken)
            except Exception as error:
                names.append(seat.trigger.name)
                review = _failed(seat, f"{type(error).__name__}: {error}")
            reviews.append(review)
            if self._settled(review):
                break
        if not names:
            return None
        verdict = self._verdict(reviews)
        findings = [
            finding
            for review in reviews
            for finding in review.findings
            if verdict == "fail" or finding.severity == "warning"
        ]
        self._objectors = {(r.verifier, r.layer) for r in reviews if r.verdict == verdict == "fail"}
        return Pause(
            step=len(case.steps) - 1,
            trigger=next((name for name in names if name != "interval"), "interval"),
            verdict=verdict,
            findings=tuple(sorted(findings, key=lambda f: (f.severity != "error", f.step))),
            reviews=tuple(reviews),
        )

    def _due(self, seat: Seat, case: Case) -> str | None:
        if not case.new_steps:
            return None
        if case.final:
            return "final"
        again = seat.key in self._objectors and seat.verifier.view != "blind"
        return seat.trigger(case) or ("repair" if again else None)

    async def _ask(self, seat: Seat, case: Case, broken: dict[int, str]) -> Review:
        try:
            async with asyncio.timeout(self._settings.role_timeout):
                review = await seat.verifier.review(case, seat.layer)
        except TimeoutError:
            return _failed(seat, f"no answer in {self._settings.role_timeout:g} s")
        overruled = self._transcript.overruled
        if any(finding.step in overruled for finding in review.findings):
            findings = tuple(f for f in review.findings if f.step not in overruled)
            stands = any(finding.severity == "error" for finding in findings)
            verdict = "fail" if stands else "unchecked"
            review = review.model_copy(update={"findings": findings, "verdict": verdict})
        if seat.layer == "symbolic" and broken and review.verdict != "fail":
            return _failed(seat, next(iter(broken.values())))
        return review

    def _settled(self, review: Review) -> bool:
        if review.layer == "symbolic":
            return review.verdict == "fail"
        return self._settings.rule == "cost" and review.verdict in ("pass", "fail")

    def _verdict(self, reviews: Sequence[Review]) -> Verdict:
        proofs = [review.verdict for review in reviews if review.layer == "symbolic"]
        opinions = [review.verdict for review in reviews if review.layer == "model"]
        if self._settings.rule == "majority":
            # A tie is a fault, and a verifier that failed matters only if it could have made one.
            ayes, noes = opinions.count("pass"), opinions.count("fail")
            if ayes > noes:
                opinions = ["pass" if ayes > noes + opinions.count("error") else "error"]
        elif self._settings.rule == "cost" and opinions[-1:] == ["pass"]:
            opinions = ["pass"]
        return overall([*proofs, *opinions])


def _failed(seat: Seat, cause: str) -> Review:
    name = seat.verifier.name
    return Review(
        verdict="error", verifier=name, layer=seat.layer, detail=f"{name} failed: {redact(cause)}"
    )
