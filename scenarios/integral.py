"""A definite integral has no constant: "8 + C" becomes 8."""

from thinkpause.scenarios.stage import play

PROBLEM = "Evaluate the integral of 2x + 2 from 0 to 2."
SCRIPT = [
    "An antiderivative is x^2 + 2x + C.\n$\\int_0^2 (2x + 2)\\,dx = 8 + C$\nFinal Answer: 8 + C",
    "$\\int_0^2 (2x + 2)\\,dx = (2^2 + 2 \\cdot 2) - 0 = 8$\nFinal Answer: 8",
]

if __name__ == "__main__":
    play(__doc__, SCRIPT, PROBLEM)
