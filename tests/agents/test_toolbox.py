import asyncio

import pytest
from autogen_core.tools import FunctionTool
from runs import kinds, text_of

from thinkpause import InputError, Orchestrator, ScriptedClient, Solver, ToolError
from thinkpause.agents.solver.toolbox import Toolbox
from thinkpause.events import Action


async def run(replies, tools=None, **options):
    client = ScriptedClient(replies)
    team = Orchestrator(solver=Solver(client, tools=tools), verifiers=[], **options)
    return await team.run(task="Do it."), client


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@pytest.mark.parametrize("tool", [add, FunctionTool(add, description="Adds.")])
@pytest.mark.parametrize(
    "call",
    [
        *["add[2, 3]", 'add({"a": 2, "b": 3})', "add(a=2, b=3)"],
        *["tool[add[2, 3]]", "Tool[add(2, 3)]", "tool[2, 3]"],
    ],
)
async def test_typed_functions_and_autogen_tools(tool, call):
    result, _ = await run([f"Action: {call}", "Final Answer: 5"], [tool])
    assert result.steps[0].observation == "5"


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ("add[2, many]", "bad_arguments", "b: "),
        ("add[2]", "bad_arguments", "add[a, b]"),
        ('add({"a": 2, "c": 3})', "bad_arguments", "'c'"),
        ("addd[2, 3]", "unknown_tool", "did you mean 'add'"),
        ("tool[input]", "unknown_tool", "write Action: add[...]"),
    ],
)
async def test_a_failure_is_code_reason_suggestion(call, code, words):
    result, _ = await run([f"Action: {call}", "Final Answer: 5"], [add])
    observation = result.steps[0].observation
    assert observation.split(" | ")[0] == code
    assert len(observation.split(" | ")) == 3
    assert words in observation


async def test_model_text_is_never_executed(tmp_path):
    call = f"Action: calculate[__import__('os').mkdir('{tmp_path}/made')]"
    result, _ = await run([call, "Final Answer: 5"])
    assert result.steps[0].failure
    assert not list(tmp_path.iterdir())


async def test_a_long_result_is_clipped_for_the_model_and_whole_in_the_trace():
    def shout(text: str) -> str:
        return text * 5000

    result, client = await run(["Action: shout[a]", "Final Answer: 5"], [shout])
    assert result.steps[0].full_observation == "a" * 5000
    assert "[clipped: 5000 characters in all]" in text_of(client.prompts[1])
    assert "a" * 1001 not in text_of(client.prompts[1])


async def test_a_repeated_failing_call_is_blocked_then_stops_the_run():
    calls = []

    def probe(text: str) -> str:
        calls.append(text)
        raise ToolError("nope", "it failed", "stop")

    result, client = await run(lambda _: "Action: probe[x]", [probe])
    assert (result.status, calls) == ("loop", ["x"])
    assert [step.failure for step in result.steps[:2]] == ["nope", "repeated_call"]
    assert "Change course" not in text_of(client.prompts[1])
    assert "Change course" in client.prompts[2][-1]["content"]


async def test_a_time_out_may_be_retried_once():
    async def slow(text: str) -> str:
        await asyncio.Event().wait()

    replies = [*["Action: slow[x]"] * 3, "Final Answer: 5"]
    result, _ = await run(replies, [slow], tool_timeout=0.01)
    assert [step.failure for step in result.steps] == ["timeout", "timeout", "repeated_call", None]
    assert "course" in kinds(result, "feedback")


async def test_a_tool_that_raises_leaks_no_key(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "hunter2hunter2")

    def shop(text: str) -> str:
        raise RuntimeError("bad key hunter2hunter2")

    result, _ = await run(["Action: shop[x]", "Final Answer: 5"], [shop])
    assert result.steps[0].observation.startswith("tool_error | RuntimeError: bad key [hidden]")


async def test_a_retraction_rewinds_a_tool_set():
    class Counter:
        def fresh(self):
            seen = []

            def count() -> int:
                seen.append(1)
                return len(seen)

            return [count]

    replies = ["Action: count", "2 * 3 = 7\nAction: count", "Action: count", "Final Answer: 2"]
    result = await Orchestrator(solver=Solver(ScriptedClient(replies), tools=[Counter()])).run(
        task="Count twice."
    )
    assert [step.observation for step in result.steps] == ["1", "2", None]


async def test_bad_tools_are_refused_by_name():
    with pytest.raises(InputError, match="two tools are named add"):
        await run([], [add, add])
    with pytest.raises(InputError, match="can't use"):
        await run([], [lambda untyped: 1])


@pytest.mark.parametrize(("longest", "seen"), [(20, "a" * 20 + " [clipped"), (5000, "a" * 5000)])
async def test_how_much_of_a_result_the_solver_sees_is_a_setting(longest, seen):
    def shout(text: str) -> str:
        return text * 5000

    toolbox = Toolbox([shout], longest_observation=longest)
    fields = await toolbox.observe(Action(tool="shout", arguments="a"), [])
    assert fields["observation"].startswith(seen)
    assert fields.get("full_observation", fields["observation"]) == "a" * 5000
