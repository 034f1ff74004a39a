"""A cheap verifier passes its doubt up to a dear one, which has the last word."""

from autogen_core.models import ChatCompletionClient as Client

from thinkpause import Case, Orchestrator, Scenario, Verifier, final_only
from thinkpause.scenarios.stage import show


async def cheap(case: Case) -> str:
    return "REJECT: that looks too large." if len(case.answer or "") > 4 else "APPROVE"


def team(client: Client, dear: Client) -> Orchestrator:
    first = Verifier(cheap, trigger=final_only, cost=0)
    last = Verifier(dear, name="dear", method="review", cost=10)
    return Orchestrator(client, [first, last], rule="escalate")


SCENARIO = Scenario(
    problem="A hall has 48 rows of 236 seats. How many seats has it?",
    team=team,
    plant=["48 * 236 = 11328", "Final Answer: 11328"],
    replies={"solver": [], "dear": ["APPROVE"]},
    expect={"answer": 11328, "verdict": "pass", "codes": []},
)

if __name__ == "__main__":
    show(__file__)
