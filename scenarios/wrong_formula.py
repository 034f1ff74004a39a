"""The circumference's formula is misremembered as the area's."""

from thinkpause.scenarios.stage import play

PROBLEM = "A circle has radius 5. Find its area."
SCRIPT = [
    "The radius is r = 5.\nThe area of the circle is A = 2πr = 10π.\nFinal Answer: 10π",
    "The area of the circle is A = πr^2 = 25π.\nFinal Answer: 25π",
]

if __name__ == "__main__":
    play(__doc__, SCRIPT, PROBLEM)
