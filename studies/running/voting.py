"""A plain vote over a Solver's samples."""

from collections import Counter
from collections.abc import Sequence

from thinkpause.events import End, Start, Usage
from thinkpause.studies.data.results import Trace, ending
from thinkpause.studies.data.tasks import Task, matches
from thinkpause.support import State, Support, Vote

_LEAD = 2


def counted(samples: Sequence[Trace], task: Task) -> tuple[End, int]:
    """The end of the first sample with the commonest answer, and how many had that answer.

    Answers of equal value vote together, and the earliest wins a tie.
    """
    votes: list[Vote] = []
    first: dict[str, End] = {}
    for trace in samples:
        end = ending(trace)
        given = str(end.answer)
        answer = next((a for a in first if a == given or matches(task, a, given)), given)
        first.setdefault(answer, end)
        model = trace[0].models.get("solver", "") if isinstance(trace[0], Start) else ""
        tokens = end.usage.get("solver", Usage()).completion_tokens
        votes.append(Vote(answer=answer, role="solver", model=model, tokens=tokens))
    (winner, most), *others = counts = Counter(vote.answer for vote in votes).most_common()
    lead = most - (others[0][1] if others else 0)
    state: State = "confirmed" if lead >= _LEAD else "disputed" if others else "unconfirmed"
    tally = {answer: ("solver",) * count for answer, count in counts}
    support = Support(state=state, tally=tally, votes=tuple(votes))
    return first[winner].model_copy(update={"support": support}), most
