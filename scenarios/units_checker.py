"""A verifier of your own: the answer must carry a unit of speed."""

import re

from autogen_core.models import ChatCompletionClient

from thinkpause import Case, Finding, Orchestrator, Scenario, Verifier, final_only
from thinkpause.scenarios.stage import show


async def units_checker(case: Case) -> list[Finding]:
    if re.search(r"\w ?(/|per) ?(h|s|min)|kph|mph", case.answer or ""):
        return []
    evidence = f"'{case.answer}' is not a speed"
    return [Finding(code="unit", evidence=evidence, hint="A speed is a distance per unit of time.")]


def team(client: ChatCompletionClient) -> Orchestrator:
    return Orchestrator(client, [Verifier(), Verifier(units_checker, trigger=final_only)])


SCENARIO = Scenario(
    problem="A train covers 180 km in 2 hours. What is its speed?",
    team=team,
    plant=["180 / 2 = 90", "Final Answer: 90 km"],
    replies=["Final Answer: 90 km/h"],
    expect={"answer": "90 km/h", "codes": ["unit"], "triggers": ["final"]},
)

if __name__ == "__main__":
    show(__file__)
