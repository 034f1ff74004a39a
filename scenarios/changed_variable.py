"""A variable changes its value midway."""

from thinkpause.scenarios.stage import play

PROBLEM = "Let a = 4 and b = 3. Find a*b + a."
SCRIPT = [
    "a * b = 4 * 3 = 12\nSince a = 6, a * b + a = 12 + 6 = 18\nFinal Answer: 18",
    "Since a = 4, a * b + a = 12 + 4 = 16\nFinal Answer: 16",
]

if __name__ == "__main__":
    play(__doc__, SCRIPT, PROBLEM)
