"""A definite integral has no constant: "8 + C" becomes 8."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

SCENARIO = Scenario(
    problem="Evaluate the integral of 2x + 2 from 0 to 2.",
    team=CHECKER,
    plant=[
        "An antiderivative is x^2 + 2x + C.",
        "$\\int_0^2 (2x + 2)\\,dx = 8 + C$",
        "Final Answer: 8 + C",
    ],
    replies=["$\\int_0^2 (2x + 2)\\,dx = (2^2 + 2 \\cdot 2) - 0 = 8$\nFinal Answer: 8"],
    expect={"answer": "8", "verdict": "pass", "codes": ["constraint"]},
)

if __name__ == "__main__":
    show(__file__)
