"""The forms that models' replies take, through the whole loop."""

import pytest
from autogen_core.models import RequestUsage
from hypothesis import given, settings
from hypothesis import strategies as st
from runs import RIGHT, events, kinds, solve, text_of

from thinkpause import Case, ScriptedClient, Solver, Step
from thinkpause.agents.loose_json import find_object
from thinkpause.agents.solver.replies import read_text
from thinkpause.models.base import Reply


def cut_off(text):
    return Reply(finish_reason="length", content=text, usage=RequestUsage(9, 9), cached=False)


async def test_an_invented_observation_is_cut_and_recorded():
    reply = "Action: calculate\nAction Input: 13*6\nObservation: 76\nFinal Answer: 76"
    result, client = await solve([reply, "Final Answer: 78"])
    assert result.answer == "78"
    assert client.prompts[1][-1]["content"] == "Observation: 78"
    assert "76" not in text_of(client.prompts[1])
    assert [(n.kind, n.text) for n in events(result, "note")] == [
        ("invented_observation", "Observation: 76")
    ]


async def test_only_the_first_action_runs():
    result, _ = await solve(["Action: calculate[13*6]\nAction: calculate[1+1]", "Final Answer: 78"])
    assert [step.observation for step in result.steps] == ["78", None]
    assert kinds(result, "note") == ["extra_action"]


async def test_labels_in_a_fence_are_not_labels():
    fenced = "The format is:\n```\nAction: calculate[1+1]\nFinal Answer: 2\n```\n"
    result, _ = await solve([fenced + RIGHT])
    assert result.answer == "78"
    assert not any(step.action for step in result.steps)


@pytest.mark.parametrize(
    "reply",
    [
        "**Action:** calculate[14*5]",
        "**Action**: `calculate`[14*5]",
        "Action: `calculate[14*5]`",
        'Action: calculate("14*5")',
        'Action: calculate({"expression": "14*5"})',
        "Action: calculate(expression='14*5')",
        "Action 1: Calculate[(7+7)*5]",
        'Action: calculate\nAction Input: {"expression": "14*5"}',
        'Action: calculate\nAction Input:\n```json\n{"input": "14*5"}\n```',
        'Action:\n```json\n{"action": "calculate", "action_input": "14*5"}\n```',
        "Thought: I need a product. Action: calculate[14*5]",
        "Action: calculate[14*5]\r\n",
        "Action: calculate[14*5]\nThat will give [something].",
        "Action: calculate[14*5] and calculate[1+1]",
        "Action: calculate((7+7)*5), then calculate(1+1)",
        "Action: calculate(max(abs(14), abs(2))*5)",
        "calculate[14*5]",
        "思考：先算乘法\n行动：calculate\n行动输入：（9+5）×5",
        '<tool_call>\n{"name": "calculate", "arguments": {"expression": "14*5"}}\n</tool_call>',
        '{"name": "calculate", "arguments": "{\\"expression\\": \\"14*5\\"}"}',
    ],
)
async def test_action_forms(reply):
    result, _ = await solve([reply, "最终答案：70"], "What is 14 times 5?")
    assert result.steps[0].observation == "70"
    assert result.answer == "70"


@pytest.mark.parametrize(
    "ending",
    [
        "So there are \\boxed{78} eggs.",
        "The answer is 78.",
        "The answer is 78.\nI hope that this helps!",
        "**Final Answer:** **78**",
        "**Final Answer: 78**",
        "### Final Answer\n\\[\n\\boxed{78}\n\\]",
        "Final Answer:\n78",
        "Thought: I know it now. Final Answer: 78",
        "Action: finish[78]",
        "Action: None\nFinal Answer: 78",
        "Action: Final Answer\nAction Input: 78",
    ],
)
async def test_answer_forms(ending):
    result, _ = await solve([f"Thought: 13*6 = 78, no tool needed\n{ending}"])
    assert (result.status, result.answer, result.verdict) == ("answered", "78", "pass")


async def test_an_answer_that_the_work_goes_on_from_is_not_final():
    result, _ = await solve(["For one row the answer is 6.\n13 * 6 = 78\nThe answer is 78."])
    assert result.answer == "78"


async def test_a_thought_alone_is_a_step():
    result, client = await solve(["Thought: 13*6 = 78, no tool needed", "Final Answer: 78"])
    assert len(result.steps) == 2
    assert [message["role"] for message in client.prompts[1]][-2:] == ["assistant", "user"]


@pytest.mark.parametrize("reply", ["Let me see.\nAction: calculate", "", "Final Answer:", "Pause"])
async def test_an_unusable_reply_is_asked_again_up_to_a_cap(reply):
    result, client = await solve(lambda _: reply)
    assert (result.status, result.answer, len(client.prompts)) == ("loop", None, 3)


@pytest.mark.parametrize("tail", ["Final Answer: 7", "The answer is 7", "Action: calculate[7"])
async def test_a_reply_cut_off_keeps_its_whole_steps(tail):
    result, _ = await solve([cut_off(f"13 * 6 = 78\n{tail}"), "Final Answer: 78"])
    assert [step.text for step in result.steps] == ["13 * 6 = 78", "Final Answer: 78"]


@pytest.mark.parametrize(
    "reply",
    [
        "maybe Final Answer: 40</think>Final Answer: 42",
        "<think>maybe Final Answer: 40</think>Final Answer: 42",
        "<think>\n6 * 7 = 40\nno\nAction: calculate[6*7]\nso\n</think>\n\nFinal Answer: 42",
        "Okay, so\n6 * 7 = 40\nno, that is off\nand so\n</think>\nFinal Answer: 42",
        "First this\nthen that\nand more\nand more\nand yet more\n</think>\nFinal Answer: 42",
    ],
)
async def test_reasoning_is_never_a_step(reply):
    result, client = await solve([reply], "What is 6 times 7?", warnings=False)
    assert [step.text for step in result.steps] == ["Final Answer: 42"]
    assert (result.answer, len(client.prompts)) == ("42", 1)


@pytest.mark.parametrize("request_", ["Pause", "**Pause**", "【思考暂停】"])
async def test_the_solver_can_ask_for_a_pause(request_):
    result, _ = await solve([f"13 * 6 = 78\n{request_}\nFinal Answer: 78"])
    assert [pause.trigger for pause in result.pauses] == ["request", "final"]


@pytest.mark.parametrize("request_", ["Action: Pause[]", "Action: Pause"])
async def test_a_pause_may_be_written_as_an_action(request_):
    result, _ = await solve([f"13 * 6 = 78\n{request_}\n", "Final Answer: 78"])
    assert [pause.trigger for pause in result.pauses] == ["request", "final"]


@pytest.mark.parametrize("latex", [r"\frac{3}{8} \times 16", r"\beta \neq \sqrt{2} \right)"])
def test_latex_survives_in_json(latex):
    assert find_object(f'{{"result": "{latex}"}}') == {"result": latex}
    assert find_object('{"result": "%s"}' % latex.replace("\\", "\\\\")) == {"result": latex}  # noqa: UP031


def test_real_escapes_stay_escapes():
    assert find_object(r'```json {"a": "x = 1\ny = 2 \u00e9 \""} ```') == {"a": 'x = 1\ny = 2 é "'}


PIECES = st.sampled_from(
    [
        *["Thought:", "Action:", "Action Input:", "Observation:", "Final Answer:", "Pause"],
        *["Dispute:", "行动：", "【思考暂停】", "calculate", "finish", "<tool_call>", '{"name":'],
        *["\n", "\n", "\n\n", " ", "[", "]", "(", "{", "}", '"', "```", "$$", "\\[", "1+1", ". "],
    ]
)


@given(st.lists(PIECES | st.text(max_size=4), max_size=25).map("".join), st.booleans())
@settings(max_examples=400, derandomize=True, deadline=None, database=None)
def test_any_reply_is_read_to_its_end(text, truncated):
    for protocol in ("text", "json"):
        moves = list(Solver(ScriptedClient([]), protocol=protocol).parse(text, Case("p")))
        assert all(move.text or move.action for move in moves if isinstance(move, Step))
    parsed = read_text(text, False, truncated)
    assert parsed is None or parsed.length > 0 or parsed.last
