"""A rule of your own: it takes two objections to send the Solver back."""

from collections.abc import Sequence

from autogen_core.models import ChatCompletionClient as Client

from thinkpause import Case, Orchestrator, Review, Scenario, Verifier, final_only
from thinkpause.scenarios.stage import show


async def whole(case: Case) -> bool:
    return "." not in (case.answer or "")


async def short(case: Case) -> bool:
    return len(case.answer or "") < 2


def two_must_object(reviews: Sequence[Review]) -> bool:
    return sum(review.verdict == "fail" for review in reviews) < 2


def team(client: Client) -> Orchestrator:
    judges = [Verifier(judge, trigger=final_only) for judge in (whole, short)]
    return Orchestrator(client, judges, rule=two_must_object)


SCENARIO = Scenario(
    problem="How many buses of 8 seats do 100 people need?",
    team=team,
    plant=["100 / 8 = 12.5", "Final Answer: 12.5"],
    replies=["Final Answer: 13"],
    expect={"answer": 13, "verdict": "pass", "codes": ["logic"]},
)

if __name__ == "__main__":
    show(__file__)
