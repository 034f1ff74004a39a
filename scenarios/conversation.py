"""A follow-up question builds on the checked result of the last."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

SCENARIO = Scenario(
    team=CHECKER,
    turns=[
        {
            "problem": "A box holds 13 rows of 6 eggs. How many eggs are there?",
            "plant": "13 * 6 = 76",
            "replies": ["13 * 6 = 78\nFinal Answer: 78"],
            "expect": {"answer": 78, "codes": ["arithmetic"]},
        },
        {
            "problem": "Half of them break. How many are left?",
            "replies": ["78 / 2 = 39\nFinal Answer: 39"],
            "expect": {"answer": 39, "verdict": "pass"},
        },
    ],
)

if __name__ == "__main__":
    show(__file__)
