"""A verifier of your own: the answer must carry a unit of speed."""

import re

from autogen_core.models import ChatCompletionClient

from thinkpause import Case, Finding, Orchestrator, RunResult, Verifier, final_only
from thinkpause.scenarios.stage import play, watch

PROBLEM = "A train covers 180 km in 2 hours. What is its speed?"
SCRIPT = ["180 / 2 = 90\nFinal Answer: 90 km", "Final Answer: 90 km/h"]


async def units_checker(case: Case) -> list[Finding]:
    if re.search(r"\w ?(/|per) ?(h|s|min)|kph|mph", case.answer or ""):
        return []
    evidence = f"'{case.answer}' is not a speed"
    return [Finding(code="unit", evidence=evidence, hint="A speed is a distance per unit of time.")]


async def story(client: ChatCompletionClient) -> RunResult:
    verifiers = [Verifier(), Verifier(units_checker, trigger=final_only)]
    return await watch(Orchestrator(client, verifiers), PROBLEM)


if __name__ == "__main__":
    play(__doc__, SCRIPT, story)
