"""A question that needs two documents, answered with search and lookup."""

from pathlib import Path

from autogen_core.models import ChatCompletionClient

from thinkpause import Documents, Orchestrator, Scenario, Solver, maths_tools
from thinkpause.scenarios.stage import show

PROBLEM = "How many years after its town was founded was the Selwater Bridge opened?"
EXAMPLES = """Example:
Thought: I need the page on the mill.
Action: search[Old Mill]
Observation: The Old Mill is in Ashby.
Thought: Now I need to know when Ashby was flooded.
Action: search[Ashby]
Observation: Ashby is a village.
Thought: The start of the page doesn't say.
Action: lookup[flooded]"""
SCRIPT = [
    "Thought: I need the bridge's town and year.\nAction: search[Selwater Bridge]",
    "Thought: It is in Orlow.\nAction: search[Orlow]",
    "Thought: The start of the page gives no year.\nAction: lookup[founded]",
    "Thought: 1871 - 1642 = 239\nAction: finish[239]",
    "Thought: 1871 - 1642 = 229\nAction: finish[229]",
]


def team(client: ChatCompletionClient) -> Orchestrator:
    documents = Documents(Path(__file__).parent / "documents")
    tools = [documents, *(tool for tool in maths_tools() if tool.__name__ == "calculate")]
    return Orchestrator(solver=Solver(client, tools=tools, examples=EXAMPLES), max_steps=12)


SCENARIO = Scenario(
    problem=PROBLEM,
    team=team,
    replies=SCRIPT,
    expect={"answer": "229", "shows": ["1642"], "scripted": {"codes": ["arithmetic"]}},
)

if __name__ == "__main__":
    show(__file__)
