import json

import pytest
from mock_endpoint import Say
from runs import PROBLEM, events, text_of

from thinkpause import InputError, Orchestrator, ScriptedClient, Solver, Verifier, open_model


def call(arguments, name="calculate"):
    return {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("arguments", ['{"expression": "13*6"}', {"expression": "13*6"}])
async def test_native_calls(endpoint, arguments, stream):
    extra = {"tool_calls": [call(arguments), call("{}", "solve")], "reasoning_content": "Hmm, 1=2"}
    server = endpoint([Say("I will multiply.", "tool_calls", extra=extra), "Final Answer: 78"])
    solver = Solver(open_model("m", base_url=server.url), protocol="tools")
    result = await Orchestrator(solver=solver, verifiers=[Verifier()], stream=stream).run(
        task=PROBLEM
    )
    assert result.answer == "78"
    first, second = server.requests
    assert first["tools"][0]["function"]["name"] == "calculate"
    asked, told = second["messages"][-2:]
    assert (asked["content"], asked["reasoning_content"]) == ("I will multiply.", "Hmm, 1=2")
    assert asked["tool_calls"] == [call('{"expression": "13*6"}')]
    assert told == {"role": "tool", "tool_call_id": "c1", "content": "78"}


async def test_json_actions_use_constrained_decoding(endpoint):
    server = endpoint(
        [
            '```json\n{"thought": "Multiply.", "action": "calculate", '
            '"arguments": {"expression": "13 \\times 6"}}\n```',
            "no JSON here",
            '{"thought": "13 * 6 = 76", "answer": 76}',
            '{"thought": "13 * 6 = 78", "answer": 78}',
        ]
    )
    solver = Solver(open_model("m", base_url=server.url), protocol="json")
    result = await Orchestrator(solver=solver, verifiers=[Verifier()]).run(task=PROBLEM)
    assert (result.steps[0].observation, result.answer) == ("78", "78")
    assert [told.kind for told in events(result, "feedback")] == ["format", "hint"]
    assert server.requests[0]["response_format"]["type"] == "json_schema"


def op(operation, argument, result):
    return json.dumps(
        {"operation": operation, "argument": argument, "result": result, "reason": ""}
    )


async def operate(replies, problem="Solve 2x + 3 = 11.", **options):
    client = ScriptedClient(replies)
    team = Orchestrator(solver=Solver(client, protocol="operations"), **options)
    return await team.run(task=problem), client


@pytest.mark.parametrize(
    "slip",
    [
        op("subtract", "3", "2x = 11"),
        op("multiply", "0", "0 = 0"),
        op("teleport", "", "x = 4"),
        op("subtract", "3", "2x = = 8"),
        op("finish", "", "2x + 3 = 11"),
    ],
)
async def test_each_layer_of_operations_mode_objects(slip):
    result, client = await operate(
        [slip, op("subtract", "3", "2x = 8"), op("divide", "2", "x = 4")]
    )
    assert (result.answer, result.verdict) == ("x = 4", "pass")
    edges = [(step.operation.before, step.operation.result) for step in events(result, "step")]
    assert edges[1:] == [(edges[0][0], "2x = 8"), ("2x = 8", "x = 4")]
    assert "Aim:" in client.prompts[2][-1]["content"]


async def test_an_operation_is_patched():
    replies = [op("subtract", "3", "2x = 9"), op("divide", "2", "x = 4")]
    result, _ = await operate(replies, ladder=["patch"])
    assert (result.steps[0].author, result.answer) == ("patch", "x = 4")


async def test_operations_backtrack():
    wrong = op("divide", "2", "x = 5")
    replies = [op("add", "1", "2x + 4 = 12"), wrong, wrong, op("subtract", "3", "2x = 8")]
    result, _ = await operate([*replies, op("divide", "2", "x = 4")], retries=1)
    assert [event.reason for event in events(result, "retraction")] == ["fault", "backtrack"]
    assert result.answer == "x = 4"


async def test_operations_need_an_equation():
    with pytest.raises(InputError, match="one equation"):
        await operate([], "How many eggs?")


async def test_prompts_and_examples_can_be_replaced():
    client = ScriptedClient(["Final Answer: 1"])
    solver = Solver(client, prompt="Use {tool_names}. Keep {braces}.", examples="Like so.")
    await Orchestrator(solver=solver, verifiers=[]).run(task="Go.")
    assert text_of(client.prompts[0]).startswith("Use calculate, solve,")
    assert "Keep {braces}.\n\nLike so." in text_of(client.prompts[0])
