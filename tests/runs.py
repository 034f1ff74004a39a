"""Helpers for tests of whole runs."""

from thinkpause import Orchestrator, ScriptedClient, Verifier

PROBLEM = "A box holds 13 rows of 6 eggs. How many eggs are there?"
WRONG = "13 * 6 = 76\nFinal Answer: 76"
RIGHT = "13 * 6 = 78\nFinal Answer: 78"


async def solve(replies, problem=PROBLEM, **options):
    """The result of a scripted run, and the Solver's client."""
    client = ScriptedClient(replies)
    return await Orchestrator(client, **options).run(task=problem), client


def reviewer(model, **options):
    return Verifier(model, method="review", **options)


def events(result, kind):
    return [event for event in result.events if event.type == kind]


def kinds(result, kind):
    return [event.kind for event in events(result, kind)]


def text_of(prompt):
    return "\n".join(message["content"] for message in prompt)
