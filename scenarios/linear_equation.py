"""A term crosses the equals sign and keeps its sign."""

from thinkpause.scenarios.stage import play

PROBLEM = "Solve (3x+5)/2 = 7."
SCRIPT = [
    "Multiply both sides by 2: 3x + 5 = 14\nMove the 5 across: 3x = 14 + 5\nFinal Answer: 19/3",
    "Subtract 5 from both sides: 3x = 14 - 5 = 9\nx = 3\nFinal Answer: 3",
]

if __name__ == "__main__":
    play(__doc__, SCRIPT, PROBLEM)
