"""What the scenarios share: their options, their model and their printing."""

import argparse
import asyncio
import io
import sys
from collections.abc import Awaitable, Callable, Sequence

from autogen_core.models import ChatCompletionClient

from thinkpause import (
    Intervention,
    ModelError,
    Orchestrator,
    RunResult,
    ScriptedClient,
    ThinkpauseError,
    open_model,
)

Story = Callable[[ChatCompletionClient], Awaitable[RunResult]]


async def watch(
    team: Orchestrator, problem: str | None, intervention: Intervention | None = None
) -> RunResult:
    """Print a run as it goes."""
    async for item in team.run_stream(task=problem, intervention=intervention):
        if isinstance(item, RunResult):
            result = item
        else:
            print(f"[{item.source}] {item.to_text()}", flush=True)
    return result


def play(about: str | None, script: Sequence[str], story: Story | str) -> None:
    """Run `story`, or solve it if it is a problem, on the model that the command line names."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--scripted", action="store_true", help="replay a known mistake")
    parser.add_argument("--model", help="default: the embedded model")
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint")
    options = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    async def run() -> RunResult:
        client: ChatCompletionClient = ScriptedClient(script)
        if not options.scripted:
            client = open_model(options.model, base_url=options.base_url)
        try:
            if isinstance(story, str):
                return await watch(Orchestrator(client), story)
            return await story(client)
        finally:
            await client.close()

    try:
        result = asyncio.run(run())
    except ThinkpauseError as error:
        parser.exit(3 if isinstance(error, ModelError) else 2, f"error: {error}\n")
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(result.exit_status)
