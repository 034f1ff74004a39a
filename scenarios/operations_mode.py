"""An equation solved one named operation at a time, each with its own validator."""

import json

from autogen_core.models import ChatCompletionClient

from thinkpause import Orchestrator, Scenario, Solver
from thinkpause.scenarios.stage import show

PROBLEM = "Solve (3x+5)/2 = 7."
SCRIPT = [
    json.dumps({"operation": operation, "argument": argument, "result": result, "reason": reason})
    for operation, argument, result, reason in [
        ("multiply", "2", "3x + 5 = 7", "clear the fraction"),
        ("multiply", "2", "3x + 5 = 14", "clear the fraction"),
        ("subtract", "5", "3x = 9", "move the constant"),
        ("divide", "3", "x = 3", "isolate x"),
    ]
]


def team(client: ChatCompletionClient) -> Orchestrator:
    return Orchestrator(solver=Solver(client, protocol="operations"))


SCENARIO = Scenario(
    problem=PROBLEM,
    team=team,
    replies=SCRIPT,
    expect={"answer": "x = 3", "verdict": "pass", "scripted": {"shows": ["Retracted from step 1"]}},
)

if __name__ == "__main__":
    show(__file__)
