"""A long chain forces summaries, and its last step needs its first definition."""

from autogen_core.models import ChatCompletionClient

from thinkpause import Orchestrator, RunResult
from thinkpause.scenarios.stage import play, watch

DAYS = 20
PROBLEM = (
    f"A tank starts with 100 litres and gains 17 litres on each of {DAYS} days. First define k as "
    "the number of days in a week. Then work out the tank's level day by day, and last multiply "
    "the final level by k."
)
LEVEL = 100 + 17 * DAYS
SCRIPT = [
    "Let k = 7.",
    *(
        f"On day {day + 1} the tank gains its usual amount of water, so its level in litres "
        f"rises to {100 + 17 * day} + 17 = {117 + 17 * day}."
        for day in range(DAYS)
    ),
    f"Since k = 5, the result is {LEVEL} * 5 = {LEVEL * 5}.",
    f"Since k = 7, the result is {LEVEL} * 7 = {LEVEL * 7}.\nFinal Answer: {LEVEL * 7}",
]


async def story(client: ChatCompletionClient) -> RunResult:
    return await watch(Orchestrator(client, context_tokens=800, max_steps=80), PROBLEM)


if __name__ == "__main__":
    play(__doc__, SCRIPT, story)
