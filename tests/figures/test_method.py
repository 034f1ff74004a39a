"""A Verifier's model rules on the figures that the trace leaves open."""

import json

import pytest
from runs import text_of

from thinkpause import ScriptedClient, Verifier

CALL = {"id": "c", "function": {"name": "stock", "arguments": "{}"}}
ASKED = [
    {"role": "user", "content": "How many bolts are there?"},
    {"role": "assistant", "tool_calls": [CALL]},
    {
        "role": "tool",
        "tool_call_id": "c",
        "content": json.dumps({"note": "x" * 2000, "bolts": 340}),
    },
]


async def ruled(reply, *rulings):
    client = ScriptedClient([json.dumps({"steps": [ruling]}) for ruling in rulings])
    messages = [*ASKED, {"role": "assistant", "content": reply}]
    return await Verifier(client, method="figures").check_messages(messages), client


async def test_the_model_is_not_asked_where_every_figure_has_a_source():
    result, client = await ruled("There are 340 bolts.")
    assert (result.verdict, client.prompts) == ("pass", [])


@pytest.mark.parametrize(("score", "verdict"), [(10, "pass"), (0, "fail")])
async def test_the_model_sees_the_whole_result_and_rules_on_an_open_figure(score, verdict):
    ruling = {"step": 2, "score": score, "quote": "75", "reason": "No tool gave it."}
    result, client = await ruled("There are 340 bolts, and a crate weighs 75 kg.", ruling)
    prompt = text_of(client.prompts[0])
    assert '"bolts": 340' in prompt
    assert "no source was found: 75" in prompt
    found = [(finding.step, finding.code, finding.basis) for finding in result.findings]
    assert (result.verdict, found) == (verdict, [(3, "ungrounded", "opinion")] * (score == 0))
