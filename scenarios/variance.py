"""A sign slip makes Var(2X - 3Y) 208. It is 112."""

from thinkpause.scenarios.stage import play

PROBLEM = "Var(X) = 4, Var(Y) = 16, and X and Y have correlation 0.5. Find Var(2X - 3Y)."
SCRIPT = [
    "Cov(X, Y) = 0.5 * 2 * 4 = 4\n"
    "Var(2X - 3Y) = 2^2 * 4 + 3^2 * 16 + 2 * 2 * 3 * 4 = 208\n"
    "Final Answer: 208",
    "Var(2X - 3Y) = 2^2 * 4 + 3^2 * 16 - 2 * 2 * 3 * 4 = 112\nFinal Answer: 112",
]

if __name__ == "__main__":
    play(__doc__, SCRIPT, PROBLEM)
