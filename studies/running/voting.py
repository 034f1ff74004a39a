"""A plain vote over a Solver's samples."""

from collections import Counter

from thinkpause.events import End, Start, Usage
from thinkpause.studies.data.results import Attempt, Sample, Trace, ending
from thinkpause.studies.data.tasks import Task, matches
from thinkpause.support import State, Support, Vote

_LEAD = 2


def counted(traces: list[Trace], task: Task) -> Attempt:
    """Answers of equal value vote together, and the earliest wins a tie."""
    votes: list[Vote] = []
    samples: list[Sample] = []
    first: dict[str, End] = {}
    for trace in traces:
        end, answer = ending(trace), None
        if (given := end.answer) is not None and end.verdict != "fail":
            answer = next((a for a in first if a == given or matches(task, a, given)), given)
            first.setdefault(answer, end)
            model = trace[0].models.get("solver", "") if isinstance(trace[0], Start) else ""
            written = end.usage.get("solver", Usage()).completion_tokens
            votes.append(Vote(answer=answer, role="solver", model=model, tokens=written))
        samples.append(Sample(answer=answer, tokens=Attempt(end, [trace]).tokens))
    if not votes:
        end = ending(traces[0]).model_copy(update={"answer": None, "support": Support()})
        return Attempt(end, traces, samples=tuple(samples))
    (winner, most), *others = counts = Counter(vote.answer for vote in votes).most_common()
    lead = most - (others[0][1] if others else 0)
    state: State = "confirmed" if lead >= _LEAD else "disputed" if others else "unconfirmed"
    tally = {answer: ("solver",) * count for answer, count in counts}
    support = Support(state=state, tally=tally, votes=tuple(votes))
    end = first[winner].model_copy(update={"support": support})
    return Attempt(end, traces, votes=most, samples=tuple(samples))
