"""A term crosses the equals sign and keeps its sign."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

SCENARIO = Scenario(
    problem="Solve (3x+5)/2 = 7.",
    team=CHECKER,
    plant=[
        "Multiply both sides by 2: 3x + 5 = 14",
        "Move the 5 across: 3x = 14 + 5",
        "Final Answer: 19/3",
    ],
    replies=["Subtract 5 from both sides: 3x = 14 - 5 = 9\nx = 3\nFinal Answer: 3"],
    expect={"answer": "3", "verdict": "pass", "codes": ["sign"]},
)

if __name__ == "__main__":
    show(__file__)
