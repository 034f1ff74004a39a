"""Verifiers disagree. A veto sends the Solver back, and a majority lets its answer stand."""

import re

from autogen_core.models import ChatCompletionClient

from thinkpause import Case, Orchestrator, RunResult, Scenario, Verifier, final_only, grade
from thinkpause.scenarios.stage import show

PROBLEM = "Four friends share 3 pizzas equally. How much pizza does each get?"
SOLUTION = "3 / 4 = 0.75\nFinal Answer: 0.75"


async def adds_up(case: Case) -> bool:
    return bool(grade("3/4", case.answer or ""))


async def shows_working(case: Case) -> bool:
    return any("=" in step.text for step in case.steps)


async def wants_fractions(case: Case) -> str:
    decimal = re.search(r"\d\.\d", case.answer or "")
    return "REJECT: give the answer as a fraction." if decimal else "APPROVE"


async def story(client: ChatCompletionClient) -> list[RunResult]:
    judges = (adds_up, shows_working, wants_fractions)
    verifiers = [Verifier(), *(Verifier(judge, trigger=final_only) for judge in judges)]
    teams = [Orchestrator(client, verifiers, rule=r, backtracks=0) for r in ("veto", "majority")]
    return [await team.run(task=PROBLEM, opening=SOLUTION) for team in teams]


SCENARIO = Scenario(
    story=story,
    replies=["Final Answer: 3/4"],
    expect={"answer": "0.75", "shows": ["give the answer as a fraction"]},
)

if __name__ == "__main__":
    show(__file__)
