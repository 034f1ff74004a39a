"""The circumference's formula is misremembered as the area's."""

from thinkpause import Scenario
from thinkpause.scenarios.stage import CHECKER, show

SCENARIO = Scenario(
    problem="A circle has radius 5. Find its area.",
    team=CHECKER,
    plant=["The radius is r = 5.", "The area of the circle is A = 2πr = 10π.", "Final Answer: 10π"],
    replies=["The area of the circle is A = πr^2 = 25π.\nFinal Answer: 25π"],
    expect={"answer": "25π", "verdict": "pass", "codes": ["formula"]},
)

if __name__ == "__main__":
    show(__file__)
