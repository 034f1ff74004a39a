"""A run as a stream of typed events, and then the same with no event loop to manage."""

from autogen_core.models import ChatCompletionClient as Client

from thinkpause import Orchestrator, RunResult, Scenario, solve
from thinkpause.scenarios.stage import show

PROBLEM = "What is 13 times 6?"


async def story(client: Client) -> RunResult:
    async for event in Orchestrator(client).stream_events(task=PROBLEM, opening="13 * 6 = 76"):
        if event.type == "finding":
            print(f"The stream gave a finding: {event.finding.evidence}")
    return solve(PROBLEM, client, verifier="symbolic")


SCENARIO = Scenario(
    story=story,
    replies=["13 * 6 = 78\nFinal Answer: 78"] * 2,
    expect={"answer": 78, "verdict": "pass"},
)

if __name__ == "__main__":
    show(__file__)
