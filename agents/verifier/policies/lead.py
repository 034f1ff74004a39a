"""The default policy: independent attempts go on until one answer leads by two."""

from pathlib import Path

from thinkpause.agents.verifier import rules
from thinkpause.agents.verifier.calibration import Calibration
from thinkpause.agents.verifier.contracts import Decision, Evidence, More
from thinkpause.errors import InputError
from thinkpause.events import Review
from thinkpause.support import State

_USUAL_RISK = 0.1


class Lead:
    """Settles the answer by a lead of `margin` votes, and joins the opinions by `rule`.

    With a `calibration`, the answer is settled when its chance of being wrong is at most `risk`.
    """

    def __init__(
        self,
        margin: int = 2,
        rule: str | rules.Combine = "veto",
        calibration: Calibration | str | Path | None = None,
        risk: float | None = None,
    ) -> None:
        if risk is not None and calibration is None:
            raise InputError("a risk needs a calibration; fit one with `study --calibrate`")
        if isinstance(calibration, str | Path):
            calibration = Calibration.load(calibration)
        self.calibration = calibration
        self._margin, self._rule = margin, rules.named(rule)
        self._risk = _USUAL_RISK if risk is None else risk

    def decide(self, evidence: Evidence) -> Decision | More:
        best, confidence, wanted = self._weigh(evidence)
        if wanted and evidence.attempts_left:
            return More("attempt", wanted)
        state: State = "disputed" if len(evidence.tally) > 1 else "unconfirmed"
        state = "confirmed" if len(evidence.votes) > 1 and not wanted else state
        proofs = [review.verdict for review in evidence.reviews if review.layer == "symbolic"]
        opinions = [review for review in evidence.reviews if review.layer == "model"]
        if len(evidence.votes) > 1:
            backing = evidence.backing(best, state)
            opinions.append(Review(verdict=backing, verifier=evidence.votes[1].role))
            proofs = [] if backing == "unchecked" else proofs
        else:
            best = None
            confidence = confidence if evidence.answer in evidence.tally else None
        if evidence.unheard and not self._rule.is_settled(opinions):
            return More("review", showing=self._rule.appeals)
        verdict = rules.overall([*proofs, self._rule.apply(opinions)] if opinions else proofs)
        on_appeal = self._rule.appeals and opinions and opinions[-1].verdict == "fail"
        return Decision(verdict, best, state, confidence, opinions[:-1] if on_appeal else [])

    def _weigh(self, evidence: Evidence) -> tuple[str | None, float | None, int]:
        """The best-supported answer, its chance, and the fewest attempts that could settle it."""
        if not evidence.votes:
            return None, None, 0
        if self.calibration:
            best, chance = next(iter(self.calibration.weigh(evidence.votes).items()))
            return best, chance, int(1 - chance > self._risk)
        (best, most), *others = evidence.tally.most_common()
        lead = most - (others[0][1] if others else 0)
        if evidence.tally[evidence.answer or ""] == most:
            best = evidence.answer or best
        elif evidence.sent_back and not lead:
            # Rivals that tie are reason for a retry, but to choose one of them would be a guess.
            best = evidence.votes[0].answer
        # Where one attempt is all that was allowed, its other answer is all the doubt there is.
        alone = len(evidence.votes) == 2 and not (evidence.attempts_lost or evidence.sent_back)
        return evidence.votes[1].answer if alone else best, None, max(self._margin - lead, 0)
