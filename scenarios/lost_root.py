"""Taking the square root of x^2 = 9 loses -3."""

from thinkpause.scenarios.stage import play

PROBLEM = "Solve x^2 = 9 over the reals."
SCRIPT = [
    "x^2 = 9\nx = 3\nFinal Answer: x = 3",
    "x = 3 or x = -3\nFinal Answer: x = 3 or x = -3",
]

if __name__ == "__main__":
    play(__doc__, SCRIPT, PROBLEM)
