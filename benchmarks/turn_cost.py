"""The cost of a turn against an instant mock, beside AutoGen's own two-agent group chat.

Run it as `python benchmarks/turn_cost.py`. The replies are scripted: it measures no model.
"""

import asyncio
import itertools
import time
from statistics import median

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat

from thinkpause import Orchestrator, ScriptedClient

PROBLEM = "Keep a running total from 100, adding 17 each day."
REPEATS = 5


def mock(times):
    """A client that writes the chain's next step, and notes when it was asked."""
    days = itertools.count()

    def reply(messages):
        times.append(time.perf_counter())
        day = next(days)
        return f"Thought: The running total is now {100 + 17 * day} + 17 = {117 + 17 * day}."

    return ScriptedClient(reply)


def gaps(times):
    return [1000 * (after - before) for before, after in itertools.pairwise(times)]


async def ours(turns, **settings):
    times = []
    result = await Orchestrator(mock(times), max_steps=turns, **settings).run(task=PROBLEM)
    assert result.coverage.steps_checked == turns
    return gaps(times)[:-1], result


async def autogen(turns):
    times = []
    client = mock(times)
    agents = [AssistantAgent(name, client) for name in ("solver", "critic")]
    stop = MaxMessageTermination(turns + 1)
    await RoundRobinGroupChat(agents, termination_condition=stop).run(task=PROBLEM)
    return gaps(times)


def mean(values):
    return sum(values) / len(values)


async def main():
    await ours(5), await autogen(5)
    pairs = [(mean((await ours(40))[0]), mean(await autogen(40))) for _ in range(REPEATS)]
    own, peer = (median(column) for column in zip(*pairs, strict=True))
    print(f"40 turns: thinkpause {own:.2f} ms a turn, group chat {peer:.2f} ms ({own / peer:.2f}x)")

    runs = [(await ours(400, context_tokens=1500))[0] for _ in range(REPEATS)]
    quarters = [median(mean(run[at : at + 100]) for run in runs) for at in range(0, 400, 100)]
    print("400 steps with summaries, ms a turn by quarter:", *(f"{q:.2f}" for q in quarters))

    _, short = await ours(60, context_tokens=1500)
    _, full = await ours(60, summarizer=None)
    longest = max(event.usage.prompt_tokens for event in short.events if event.type == "call")
    sent, unbounded = (run.usage["solver"].prompt_tokens for run in (short, full))
    print(
        f"60 steps in 1500 tokens: longest prompt {longest}, {sent} sent, "
        f"against {unbounded} without summaries ({sent / unbounded:.0%})"
    )


if __name__ == "__main__":
    asyncio.run(main())
