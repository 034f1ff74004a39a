"""Two verifiers differ, the Solver answers, and the objector is won over."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import show

JUDGES = [{"name": name, "layers": "model", "method": "review"} for name in ("doubter", "ally")]

SCENARIO = Scenario(
    problem="A box holds 13 rows of 6 eggs. How many eggs are there?",
    team={"verifiers": JUDGES, "run": {"debate_rounds": 2}},
    plant=["13 * 6 = 78", "Final Answer: 78"],
    replies={
        "solver": ["Each of the 13 rows has 6 eggs, so they multiply."],
        "doubter": ['REJECT: "13 * 6" should be a sum.', "APPROVE"],
        "ally": ["APPROVE", "APPROVE"],
    },
    always_scripted=["doubter"],
    expect={"answer": 78, "codes": [], "shows": ["should be a sum", "the Solver:"]},
)

if __name__ == "__main__":
    show(__file__)
