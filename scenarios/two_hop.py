"""A question that needs two documents, answered with search and lookup."""

from pathlib import Path

from autogen_core.models import ChatCompletionClient

from thinkpause import Documents, Orchestrator, RunResult, Solver
from thinkpause.scenarios.stage import play, watch

PROBLEM = "How many years after its town was founded was the Selwater Bridge opened?"
EXAMPLES = """Example:
Thought: I need the page on the mill.
Action: search[Old Mill]
Observation: The Old Mill is in Ashby.
Thought: Now I need the page on Ashby.
Action: search[Ashby]"""
SCRIPT = [
    "Thought: I need the bridge's town and year.\nAction: search[Selwater Bridge]",
    "Thought: It is in Orlow.\nAction: search[Orlow]",
    "Thought: The start of the page gives no year.\nAction: lookup[founded]",
    "Thought: 1871 - 1642 = 239\nAction: finish[239]",
    "Thought: 1871 - 1642 = 229\nAction: finish[229]",
]


async def story(client: ChatCompletionClient) -> RunResult:
    documents = Documents(Path(__file__).parent / "documents")
    solver = Solver(client, tools=[documents], examples=EXAMPLES)
    return await watch(Orchestrator(solver=solver, max_steps=12), PROBLEM)


if __name__ == "__main__":
    play(__doc__, SCRIPT, story)
