"""True arithmetic answers the wrong question, and independent solutions settle on another."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import show

RIGHT = "3 * 12 = 36\n36 - 5 = 31\nFinal Answer: 31"
SCENARIO = Scenario(
    problem="Ana buys 3 boxes of 12 eggs, and 5 eggs break. How many whole eggs has she?",
    plant=["3 * 12 = 36", "36 + 5 = 41", "Final Answer: 41"],
    replies={"solver": ["36 - 5 = 31\nFinal Answer: 31"], "verifier": [RIGHT] * 3},
    expect={"answer": 31, "support": "confirmed", "codes": ["logic"]},
)

if __name__ == "__main__":
    show(__file__)
