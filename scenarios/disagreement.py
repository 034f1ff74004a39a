"""Verifiers disagree. A veto sends the Solver back, and a majority lets its answer stand."""

import re

from autogen_core.models import ChatCompletionClient

from thinkpause import Case, Orchestrator, RunResult, Verifier, final_only, grade
from thinkpause.scenarios.stage import play, watch

PROBLEM = "Four friends share 3 pizzas equally. How much pizza does each get?"
SOLUTION = "3 / 4 = 0.75\nFinal Answer: 0.75"
SCRIPT = [SOLUTION, "Final Answer: 3/4", SOLUTION]


async def adds_up(case: Case) -> bool:
    return bool(grade("3/4", case.answer or ""))


async def shows_working(case: Case) -> bool:
    return any("=" in step.text for step in case.steps)


async def wants_fractions(case: Case) -> str:
    decimal = re.search(r"\d\.\d", case.answer or "")
    return "REJECT: give the answer as a fraction." if decimal else "APPROVE"


async def story(client: ChatCompletionClient) -> RunResult:
    judges = (adds_up, shows_working, wants_fractions)
    verifiers = [Verifier(), *(Verifier(judge, trigger=final_only) for judge in judges)]
    for rule in ("veto", "majority"):
        print(f"\nRule: {rule}")
        result = await watch(Orchestrator(client, verifiers, rule=rule, backtracks=0), PROBLEM)
    return result


if __name__ == "__main__":
    play(__doc__, SCRIPT, story)
