"""Taking the square root of x^2 = 9 loses -3."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

SCENARIO = Scenario(
    problem="Solve x^2 = 9 over the reals.",
    team=CHECKER,
    plant=["x^2 = 9", "x = 3", "Final Answer: x = 3"],
    replies=["x = 3 or x = -3\nFinal Answer: x = 3 or x = -3"],
    expect={"answer": "x = 3 or x = -3", "verdict": "pass", "codes": ["lost_root"]},
)

if __name__ == "__main__":
    show(__file__)
