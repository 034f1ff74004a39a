"""A verifier that has no view abstains, and counts for neither side."""

from autogen_core.models import ChatCompletionClient as Client

from thinkpause import Case, Orchestrator, Review, Scenario, Verifier, final_only
from thinkpause.scenarios.stage import show


async def probability(case: Case) -> Review | bool:
    if "probability" not in case.problem:
        return Review(verdict="unchecked", detail="abstains: this is no probability")
    return not (case.answer or "").startswith("-")


def team(client: Client) -> Orchestrator:
    return Orchestrator(client, [Verifier(probability, trigger=final_only)])


SCENARIO = Scenario(
    problem="What is 6 minus 13?",
    team=team,
    replies=["6 - 13 = -7\nFinal Answer: -7"],
    expect={"answer": -7, "verdict": "unchecked", "shows": ["abstains"]},
)

if __name__ == "__main__":
    show(__file__)
