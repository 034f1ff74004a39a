"""What real models send, over HTTP: whole, and streamed in pieces of every size."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from autogen_core.models import RequestUsage
from mock_endpoint import Raw, Say
from runs import solve

from thinkpause import Orchestrator, ScriptedClient, Verifier, open_model, read_trace
from thinkpause.models import refusals
from thinkpause.models.base import Reply

LINES = (Path(__file__).parent / "cases" / "replies.jsonl").read_text("utf-8").splitlines()


def scripted(reply):
    if isinstance(reply, str):
        return reply
    if "status" in reply:
        return Raw(reply["status"], reply["body"])
    return Say(reply["content"], reply["finish_reason"])


async def run(server, problem="Find it.", **options):
    team = Orchestrator(open_model("m", base_url=server.url), [Verifier()], **options)
    result = await team.run(task=problem)
    await team.close()
    return result


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["kind"])
async def test_case(endpoint, monkeypatch, case, stream):
    monkeypatch.setattr(refusals, "wait_before", lambda *_: 0)
    server = endpoint(list(map(scripted, case["replies"])))
    result = await run(server, case["problem"], stream=stream)
    assert re.findall(r"-?\d+", result.answer) == case["answer"]
    assert len(server.requests) == len(case["replies"])
    assert result.steps[0].observation == case.get("observed")


class ByCharacter(ScriptedClient):
    """Lets the Solver read the reply again after each character."""

    async def respond(self, request):
        *_, whole = [part async for part in super().respond(request)]
        for character in whole.content:
            yield character
            await asyncio.sleep(0)
            await asyncio.sleep(0)
        yield whole


ENDINGS = [
    ("Final Answer:\nx = 4\ny = 3\n\nI hope that this helps!", "x = 4, y = 3"),
    ("Final Answer: x = 4\ny = 3", "x = 4, y = 3"),
    ("Final Answer: x = 4,\nand y = 3", "x = 4, y = 3"),
    ("**Final Answer:**\n\n- $x = 4$\n- $y = 3$\n- $z = 9$", "x = 4, y = 3, z = 9"),
    ("### Final Answer\n1. 12 apples\n2. 7 pears", "12 apples, 7 pears"),
    ("Final Answer: The roots are:\n* 4\n* -3", "4, -3"),
    ("Final Answer:\n\\[\nx = 4\n\\]\n\\[\ny = 3\n\\]", "x = 4, y = 3"),
    ("Final Answer:\nWidth: 4 m\nLength: 7 m", "Width: 4 m, Length: 7 m"),
    ("Final Answer:\nAnn has 4 pens.\nBob has 3 pens.", "Ann has 4 pens, Bob has 3 pens"),
    ("The answer is:\nx = 4\ny = 3\nz = 9\nw = 1", "x = 4, y = 3, z = 9, w = 1"),
    ("最终答案：\nx = 4\ny = 3", "x = 4, y = 3"),
    ("Final Answer: 78\nCheck: 78 / 6 = 13", "78"),
    ("Final Answer:\n78\n\nThis took 2 steps in all.", "78"),
    ("Final Answer: x = 4\nSubstituting gives 2 * 4 = 8.", "x = 4"),
    ("x = \\boxed{4}\ny = \\boxed{3}", "x = 4, y = 3"),
    ("(a) The sum is \\boxed{7}.\n(b) The product is \\boxed{12}.", "7, 12"),
    ("Final Answer: $\\boxed{1}$, $\\boxed{2}$ and $\\boxed{5}$", "1, 2, 5"),
    ("I get \\boxed{12}.\nWait, I dropped a term.\nThe answer is \\boxed{15}.", "15"),
    ("2x = \\boxed{8}\nx = \\boxed{4}", "4"),
    ("### Final Answer\nThe area $A$ is:\n\\[ A = 7 * 2 \\]\nSo it is \\boxed{14}.", "14"),
    (
        "Final Answer:\nAdults in all = 8\nChildren = 13 - 8 = 5",
        "Adults in all = 8, Children = 13 - 8 = 5",
    ),
    ("Final Answer:\nThe width is 5.\n\nThe length is 8.", "The width is 5, The length is 8"),
    ("Final Answer:\n```\nx = 4\ny = 3\n```", "x = 4, y = 3"),
    ("\\boxed{x = 4}\n\\boxed{y = 3}", "x = 4, y = 3"),
    ("\\boxed{2x = 8}\n\\boxed{x = 4}", "x = 4"),
    ("The width is \\boxed{5}. The length is \\boxed{8}.", "5, 8"),
    ("The cost is \\boxed{5}. As 2 * 5 = 10, the total is \\boxed{10}.", "10"),
    ("final answer - 322 [end of text]", "322"),
    ("The answer is 322. Next question: What is 2 + 3? The answer is 5.", "322"),
    ("<answer>\n322\n</answer>", "322"),
    ("<answer>\nx = 4\ny = 3\n</answer>", "x = 4, y = 3"),
    ("The result is <|begin_of_box|>322<|end_of_box|>.", "322"),
    ("FINAL_ANSWER: 322</s>", "322"),
    ("Final-Answer: 322<end_of_turn>\nmodel\nFinal Answer: 5", "322"),
    ("Final Answer: 322<｜end▁of▁sentence｜>", "322"),
    ("The answer is 322.\n\nQ: What is 2 + 3?\nA: 5", "322"),
    ("\\boxed{322}\n\n**Problem 2:** What is 2 + 3?\n\\boxed{5}", "322"),
    ("◁think▷Final Answer: 1◁/think▷Final Answer: 322", "322"),
    ("<seed:think>Final Answer: 1</seed:think>Final Answer: 322", "322"),
    ("<|channel>thought\nFinal Answer: 1<channel|>Final Answer: 322", "322"),
    ("The sum\u2028is large.\u2029\x85\nFinal Answer: 322", "322"),
]


@pytest.mark.parametrize(("ending", "answer"), ENDINGS)
async def test_the_whole_answer_is_taken_from_one_reply(endpoint, ending, answer):
    reply = f"Let us look at the problem.\n{ending}"
    server = endpoint([reply], chunk=3)
    assert ((await run(server, warnings=False)).answer, len(server.requests)) == (answer, 1)
    slowly = await Orchestrator(ByCharacter([reply]), warnings=False).run(task="Find it.")
    assert slowly.answer == answer


@pytest.mark.parametrize(
    "call",
    [
        "<function=calculate>\n<parameter=expression>14*5</parameter>\n</function>",
        '<function=calculate>{"expression": "14*5"}</function>',
        "<tool_call>calculate\n<arg_key>expression</arg_key>\n<arg_value>14*5</arg_value></tool_call>",
        '<function_calls>\n<invoke name="calculate">\n<parameter name="expression">14*5'
        "</parameter>\n</invoke>\n</function_calls>",
        '<｜DSML｜tool_calls><｜DSML｜invoke name="calculate"><｜DSML｜parameter name="expression" '
        'string="true">14*5</｜DSML｜parameter></｜DSML｜invoke>',
        '[TOOL_CALLS]calculate[ARGS]{"expression": "14*5"}',
        '[TOOL_CALLS][{"name": "calculate", "arguments": {"expression": "14*5"}}]',
        '<|python_tag|>{"name": "calculate", "parameters": {"expression": "14*5"}}<|eom_id|>',
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary "
        'to=functions.calculate <|constrain|>json<|message|>{"expression": "14*5"}<|call|>',
    ],
)
async def test_calls_in_a_models_own_markup(call):
    result, _ = await solve([call, "Final Answer: 70"], "What is 14 times 5?")
    assert (result.steps[0].observation, result.answer) == ("70", "70")


def ended(text, reason):
    return Reply(finish_reason=reason, content=text, usage=RequestUsage(9, 9), cached=False)


async def test_an_answer_cut_between_its_lines_is_no_answer():
    whole = "Final Answer:\nx = 4\ny = 3"
    result, _ = await solve([ended("Final Answer:\nx = 4\ny =", "length"), whole], "Find them.")
    assert result.answer == "x = 4, y = 3"


async def test_an_answer_stands_though_the_invented_sequel_is_cut():
    result, _ = await solve(
        [ended("The answer is 78.\n\nQuestion: What", "length")], warnings=False
    )
    assert result.answer == "78"


async def test_another_clients_unknown_ending_is_doubted_once():
    replies = [ended("Final Answer: 7", "unknown"), ended("Final Answer: 78", "unknown")]
    assert (await solve(replies, warnings=False))[0].answer == "78"


def test_a_line_separator_survives_a_trace(endpoint, command, tmp_path):
    server, trace = endpoint(["13\u2028rows\n13 * 6 = 78\nFinal Answer: 78"]), tmp_path / "run"
    options = ["--model", "m", "--base-url", server.url, "--verifier", "symbolic", "--trace", trace]
    assert command("solve", "What is 13 times 6?", *options).returncode == 0
    assert next(e.text for e in read_trace(trace) if e.type == "step") == "13\u2028rows"
