"""A sign slip makes Var(2X - 3Y) 208. It is 112."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

SCENARIO = Scenario(
    problem="Var(X) = 4, Var(Y) = 16, and X and Y have correlation 0.5. Find Var(2X - 3Y).",
    team=CHECKER,
    plant=[
        "Cov(X, Y) = 0.5 * 2 * 4 = 4",
        "Var(2X - 3Y) = 2^2 * 4 + 3^2 * 16 + 2 * 2 * 3 * 4 = 208",
        "Final Answer: 208",
    ],
    replies=["Var(2X - 3Y) = 2^2 * 4 + 3^2 * 16 - 2 * 2 * 3 * 4 = 112\nFinal Answer: 112"],
    expect={"answer": "112", "verdict": "pass", "support": "unconfirmed", "codes": ["sign"]},
)

if __name__ == "__main__":
    show(__file__)
