"""In a text game with state, editing one thought rescues a failing run."""

from collections.abc import Callable

from autogen_core.models import ChatCompletionClient

from thinkpause import Intervention, Orchestrator, RunResult, Scenario, Solver, ToolError
from thinkpause.scenarios.stage import show

PROBLEM = "You are in a room with a drawer and a locked chest. What word is inside the chest?"
EXAMPLES = """Example:
Thought: I will try the door.
Action: act[open door]"""
OPENING = "Thought: I will start with the drawer.\nAction: act[open drawer]"
SCRIPT = [
    "Thought: I have the key now.\nAction: act[open chest]",
    *["Action: act[open chest]"] * 3,
    "Thought: Now I hold the key.\nAction: act[open chest]",
    "Final Answer: lantern",
]
EDIT = "Thought: I have seen the key, but I must take it first.\nAction: act[take key]"


class Room:
    """A tool set: each run, and each fork, gets the room as its standing steps left it."""

    def fresh(self) -> list[Callable[..., str]]:
        done: set[str] = set()

        def act(command: str) -> str:
            """Do one of: open drawer, take key, open chest."""
            needs, outcome = {
                "open drawer": (None, "The drawer holds a key."),
                "take key": ("open drawer", "You take the key."),
                "open chest": ("take key", "The chest opens. The word inside is lantern."),
            }.get(command.lower(), ("something else", ""))
            if needs and needs not in done:
                raise ToolError("failed", "nothing happens", "try another command")
            done.add(command.lower())
            return outcome

        return [act]


async def story(client: ChatCompletionClient) -> list[RunResult]:
    team = Orchestrator(solver=Solver(client, tools=[Room()], examples=EXAMPLES), max_steps=8)
    result = await team.run(task=PROBLEM, opening=OPENING)
    failed = next((step for step in result.steps if step.failure), None)
    if failed is None:
        return [result]
    edit = Intervention(kind="edit", step=failed.index, text=EDIT)
    return [result, await team.run(intervention=edit)]


SCENARIO = Scenario(
    story=story,
    replies=SCRIPT,
    expect={"answer": "lantern", "scripted": {"shows": ["No answer (loop)", "You take the key."]}},
)

if __name__ == "__main__":
    show(__file__)
