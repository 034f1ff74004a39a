"""Each verifier is asked only about its own subject."""

from autogen_core.models import ChatCompletionClient as Client

from thinkpause import Orchestrator, Scenario, Verifier
from thinkpause.scenarios.stage import show


def team(client: Client, geometer: Client, banker: Client) -> Orchestrator:
    shapes = Verifier(geometer, name="geometer", method="work", subject=["triangle", "circle"])
    money = Verifier(banker, name="banker", layers="model", subject=["interest", "loan"])
    return Orchestrator(client, [shapes, money])


RIGHT = "6 * 4 / 2 = 12\nFinal Answer: 12"
SCENARIO = Scenario(
    problem="A triangle has base 6 and height 4. Find its area.",
    team=team,
    plant=["6 * 4 = 24", "Final Answer: 24"],
    # The banker has no replies, so asking it would be an error.
    replies={"solver": [RIGHT], "geometer": [RIGHT] * 3, "banker": []},
    always_scripted=["banker"],
    expect={"answer": 12, "verdict": "pass", "support": "confirmed", "codes": ["logic"]},
)

if __name__ == "__main__":
    show(__file__)
