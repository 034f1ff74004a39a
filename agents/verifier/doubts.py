"""What the tally of independent attempts says of a solution, as a review."""

from thinkpause.agents.case import Case
from thinkpause.agents.verifier.ballot import Ballot
from thinkpause.agents.verifier.contracts import Decision, Evidence, Parting
from thinkpause.agents.verifier.seats import Seat, cause_of
from thinkpause.events import Disagreement, Note, Review
from thinkpause.findings import Finding


async def tally_review(
    seat: Seat, case: Case, ballot: Ballot, evidence: Evidence, decision: Decision, asking: bool
) -> Review:
    own, verdict = str(evidence.answer), evidence.backing(decision.answer, decision.state)
    if verdict == "pass":
        last = (len(case.steps) - 1,)
        return Review(verdict="pass", verifier=seat.name, checked=last, evidence="agreement")
    others = tuple(answer for answer, _ in evidence.tally.most_common() if answer != own)
    disagreement = Disagreement(solver=own, verifier=others)
    review = Review(verdict=verdict, verifier=seat.name, disagreement=disagreement)
    if verdict == "unchecked":
        return review.model_copy(update={"detail": str(disagreement)})
    best = str(decision.answer)
    parting, workings = Parting(0), ballot.workings(best)
    if asking and workings and seat.locator and not evidence.sent_back:  # there is one retry
        try:
            parting = await seat.locator.locate(seat.voiced(case), workings)
            if not 0 <= parting.step < len(case.steps):
                raise ValueError(f"it chose step {parting.step}, which doesn't exist")
        except Exception as error:
            parting = Parting(0)
            case.log(Note(kind="role_failed", text=seat.failed(cause_of(error)).detail))
    if len(workings) < 2:  # the retry breaks a tie, so it is shown nothing of the other side
        parting = Parting(parting.step)
    return review.model_copy(update={"findings": (_doubt(parting, evidence, best),)})


def _doubt(parting: Parting, evidence: Evidence, best: str) -> Finding:
    count = evidence.tally[best]
    who = f"{count} independent solutions reach" if count > 1 else "An independent solution reaches"
    facts, hint = [f"{who} {best}, not {evidence.answer}."], [f"{who} another answer."]
    if parting.value:
        facts.append(f"They part here: none of them reaches {parting.value}.")
        hint.append(f"Your step gave {parting.value}, which none of them has.")
    if parting.instead:
        hint.append(f'At this point one of them has: "{parting.instead[:400]}"')
    return Finding(
        step=parting.step,
        code="logic",
        evidence=" ".join(facts),
        hint=" ".join([*hint, "Read the problem again."]),
        basis="opinion",
    )
