"""A variable changes its value midway."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

SCENARIO = Scenario(
    problem="Let a = 4 and b = 3. Find a*b + a.",
    team=CHECKER,
    plant=["a * b = 4 * 3 = 12", "Since a = 6, a * b + a = 12 + 6 = 18", "Final Answer: 18"],
    replies=["Since a = 4, a * b + a = 12 + 4 = 16\nFinal Answer: 16"],
    expect={"answer": "16", "verdict": "pass", "codes": ["variable"]},
)

if __name__ == "__main__":
    show(__file__)
