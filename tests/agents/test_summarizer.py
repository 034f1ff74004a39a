import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_core import FunctionCall
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    UserMessage,
)
from runs import events, solve, text_of

from thinkpause import Finding, ModelError, ScriptedClient, Summarizer, Verifier, final_only
from thinkpause.models.tokens import estimate_prompt

PROBLEM = "Keep a running total from 100, adding 17 each day."


def chain(steps):
    days = [
        f"Thought: Another day goes by and the usual amount is added to what we had before, "
        f"so the running total is now {100 + 17 * day} + 17 = {117 + 17 * day}."
        for day in range(steps)
    ]
    return ["Thought: Let k = 7.", *days, f"Final Answer: {100 + 17 * steps}"]


async def test_sixty_steps_stay_in_budget_at_under_half_the_tokens():
    options = {"context_tokens": 1500, "max_steps": 70}
    short, client = await solve(chain(60), PROBLEM, **options)
    full, _ = await solve(chain(60), PROBLEM, summarizer=None, **options)
    assert short.answer == full.answer == "1120"
    assert max(map(estimate_prompt, client.prompts)) <= 1500
    assert short.usage["solver"].prompt_tokens < full.usage["solver"].prompt_tokens / 2
    assert all(PROBLEM in text_of(p) and "k = 7" in text_of(p) for p in client.prompts[1:])
    assert "1103 + 17 = 1120" in text_of(client.prompts[-1])
    assert len(short.steps) == 62


async def test_prompts_only_grow_between_summaries():
    result, client = await solve(chain(30), PROBLEM, context_tokens=1500)
    pairs = zip(client.prompts, client.prompts[1:], strict=False)
    restarts = [after for before, after in pairs if after[: len(before)] != before]
    assert len(restarts) == len(events(result, "summary")) > 0


SHORT = ["Let a = 4.", "Let b = 3.", "a * b = 4 * 3 = 12", *["Think on."] * 3, "Final Answer: 12"]


@pytest.mark.parametrize(
    ("summary", "fallback"),
    [
        ("We have a = 4 and b = 3, and 4 * 3 = 12.", ""),
        ("We have a = 4 and b = 3.", "dropped the figure 12"),
        ("We have a = 4 and b = 3, and 4 * 3 = 12, so 99.", "has a figure that the work doesn't"),
        ("We have a = 3 and b = 4, and 4 * 3 = 12.", "changed a = 4"),
        ("We have a = 4 and b = 3, and 4 + 3 = 12.", "false claim"),
        ("", "empty"),
        (ModelError("HTTP 429"), "HTTP 429"),
    ],
)
async def test_a_summary_must_agree_with_the_ledger(summary, fallback):
    summarizer = Summarizer(ScriptedClient([summary]))
    result, client = await solve(SHORT, "Find a product.", summarizer=summarizer, summarize_every=6)
    (made,) = events(result, "summary")
    assert made.source == ("ledger" if fallback else "model")
    assert fallback in made.fallback
    assert all(fact in text_of(client.prompts[-1]) for fact in ("a = 4", "b = 3", "= 12"))
    assert result.verdict == "pass"


async def test_a_call_stays_with_its_observation():
    calls = [f"Action: calculate[{n} * 1001]" for n in range(1, 25)]
    result, client = await solve([*calls, "Final Answer: 24024"], "Go.", context_tokens=600)
    assert events(result, "summary")
    for prompt in client.prompts:
        text = text_of(prompt[1:])
        assert text.count("Action:") == text.count("Observation:")


async def test_a_retracted_step_never_returns_through_a_summary():
    async def objects(case):
        return case.answer == "5" or Finding(code="logic", evidence="Start again.", step=2)

    replies = [*SHORT, *["Think anew."] * 7, "Final Answer: 5"]
    verifier = Verifier(objects, trigger=final_only)
    result, client = await solve(replies, "Go.", verifiers=[verifier], summarize_every=6)
    assert "12" in events(result, "summary")[0].text
    assert len(events(result, "summary")) > 1
    assert not any("12" in text_of(prompt[1:]) for prompt in client.prompts[7:])


async def test_a_problem_too_long_for_the_budget_says_so():
    result, client = await solve(["Final Answer: 1"], "Count. " * 900, context_tokens=500)
    assert (result.status, client.prompts) == ("budget", [])
    assert "--context-tokens" in result.detail


async def test_a_window_keeps_nothing():
    options = {"summarizer": Summarizer(window=True), "context_tokens": 900}
    _, client = await solve(chain(30), PROBLEM, **options)
    assert "k = 7" not in text_of(client.prompts[-1])


async def test_as_the_context_of_a_stock_agent():
    client = ScriptedClient(chain(20))
    agent = AssistantAgent("a", client, model_context=Summarizer().context(400))
    await agent.run(task=PROBLEM)
    for _ in range(20):
        await agent.run(task="Go on.")
    assert max(map(estimate_prompt, client.prompts)) < 450
    assert PROBLEM in text_of(client.prompts[-1])
    assert "k = 7" in text_of(client.prompts[-1])


async def test_a_context_keeps_calls_with_their_results():
    context = Summarizer().context(120)
    await context.add_message(UserMessage(content=PROBLEM, source="user"))
    for n in range(12):
        call = FunctionCall(str(n), '{"expression": "1 + 1"}', "calculate")
        result = FunctionExecutionResult(call_id=str(n), name="calculate", content="2")
        await context.add_message(AssistantMessage(content=[call], source="a"))
        await context.add_message(FunctionExecutionResultMessage(content=[result]))
        shown = [message.type for message in await context.get_messages()]
        assert shown.count("AssistantMessage") == shown.count("FunctionExecutionResultMessage")
    assert len(shown) < 10
