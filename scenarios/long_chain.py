"""A long chain forces summaries, and its last step needs its first definition."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

DAYS = 20
PROBLEM = (
    f"A tank starts with 100 litres and gains 17 litres on each of {DAYS} days. First define k as "
    f"the number of days in a week. Then work out the tank's level after each of the {DAYS} days, "
    "and last multiply the final level by k."
)
LEVEL = 100 + 17 * DAYS
SCRIPT = [
    "Let k = 7.",
    *(
        f"On day {day + 1} the tank gains its usual amount of water, so its level in litres "
        f"rises to {100 + 17 * day} + 17 = {117 + 17 * day}."
        for day in range(DAYS)
    ),
    f"Since k = 5, the result is {LEVEL} * 5 = {LEVEL * 5}.",
    f"Since k = 7, the result is {LEVEL} * 7 = {LEVEL * 7}.\nFinal Answer: {LEVEL * 7}",
]


SCENARIO = Scenario(
    problem=PROBLEM,
    team=CHECKER | {"run": {"context_tokens": 800, "max_steps": 80}},
    replies=SCRIPT,
    expect={"answer": LEVEL * 7, "scripted": {"codes": ["variable"], "shows": ["k = 7"]}},
)

if __name__ == "__main__":
    show(__file__)
