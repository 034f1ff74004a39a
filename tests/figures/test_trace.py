"""The trace of figures through conversations."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinkpause.checking.figures.messages import check_messages
from thinkpause.checking.figures.trace import Trace

HERE = Path(__file__).parent


def called(name, arguments, result=None, key="c"):
    call = {"id": key, "type": "function", "function": {"name": name, "arguments": arguments}}
    asking = {"role": "assistant", "content": None, "tool_calls": [call]}
    return [asking, {"role": "tool", "tool_call_id": key, "content": result}][
        : 1 + (result is not None)
    ]


def replies():
    messages = []
    for line in (HERE / "replies.txt").read_text("utf-8").splitlines():
        kind, _, text = line.replace("\\n", "\n").partition(" ")
        if kind in ("+", "-"):
            reply = {"role": "assistant", "content": text}
            yield pytest.param([*messages, reply], kind == "+", id=line[:70])
        elif kind == "tool":
            call, _, result = text.partition(" => ")
            messages += called(*call.split(" ", 1), result, f"c{len(messages)}")
        elif kind in ("user", "system"):
            messages.append({"role": kind, "content": text})
        else:
            messages = []


def rows():
    for line in (HERE / "figures.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        yield pytest.param(row["messages"], row["right"], id=row["id"])


@pytest.mark.parametrize(("messages", "right"), [*rows(), *replies()])
def test_a_reply_is_objected_to_exactly_where_it_is_wrong(messages, right):
    result = check_messages(messages)
    assert result.first_error == (None if right else len(messages) - 1), result.figures


QUOTE = [
    {"role": "user", "content": "Refund my order, less the delivery."},
    *called("order", '{"id": "order_7504069"}', '{"total": 184.5, "delivery_fee": 12}'),
]


def said(text):
    return {"role": "assistant", "content": text}


@pytest.mark.parametrize(
    ("arguments", "wrong"),
    [
        ('{"order": 7504069, "amount": 172.5}', None),
        ('{"amount": "184.50", "limit": 150, "page": 20, "timeout": 200}', None),
        ('{"amount": 148.5}', "148.5"),
        ('{"expression": "148.5 - 12"}', "148.5"),
        ('{"body": "Dear Ann,\\nWe have refunded your total of $194.50."}', "$194.50"),
    ],
)
def test_the_amounts_of_a_call_are_traced(arguments, wrong):
    result = check_messages([*QUOTE, *called("refund", arguments)])
    faulty = [figure for figure in result.figures if figure.faulty]
    assert [(f.text, f.call, f.step) for f in faulty] == [(wrong, "refund", 3)] * bool(wrong)
    assert all(arguments[slice(*figure.span)] == figure.text for figure in faulty)


def test_each_figure_is_given_with_its_source_and_place():
    text = "Order 7504069 cost $184.50, so the refund is $172.50. Everest is 8,849 m high."
    result = check_messages([*QUOTE, said(text)])
    assert [str(figure) for figure in result.figures] == [
        "$184.50: total (order_7504069) = 184.5, from order in message 2",
        "$172.50: $184.50 − 12",
        "8,849: not traced",
    ]
    assert [figure.status for figure in result.figures] == ["given", "derived", "open"]
    assert all(text[slice(*figure.span)] == figure.text for figure in result.figures)
    assert (result.verdict, result.claims_checked, result.claims_unchecked) == ("pass", 2, 1)


def test_a_finding_is_inferred_and_shows_the_nearest_source():
    (finding,) = check_messages([*QUOTE, said("The total was $148.50.")]).findings
    assert (finding.step, finding.span, finding.basis) == (3, (14, 21), "inferred")
    assert "the nearest is" in finding.evidence


def test_saying_it_again_gives_no_source_and_start_skips_what_came_before():
    slip, thanks = said("The total was $148.50."), {"role": "user", "content": "Sure?"}
    messages = [*QUOTE, slip, thanks, slip]
    assert [finding.step for finding in check_messages(messages).findings] == [3, 5]
    assert [finding.step for finding in check_messages(messages, start=4).findings] == [5]
    guess = [QUOTE[0], slip, *QUOTE[1:], slip]
    assert check_messages(guess).first_error == 4


@pytest.mark.parametrize(
    "part", [{"type": "image_url", "image_url": {"url": "data:,"}}, {"type": "file", "file": {}}]
)
def test_any_figure_may_come_from_a_picture_or_a_file(part):
    messages = [{"role": "user", "content": [part]}, *QUOTE, said("The total was $148.50.")]
    assert [figure.status for figure in check_messages(messages).figures] == ["open"]


def test_the_checker_gets_the_conversation_and_its_spans_are_within_the_message():
    asking = {"role": "user", "content": "What is 7 + 8?"}
    convention = {"role": "system", "content": "You tutor arithmetic modulo 12."}
    assert check_messages([convention, asking, said("7 + 8 = 3")]).verdict != "fail"
    text = "Let me see.\n\nSo 7 + 8 = 16."
    (finding,) = check_messages([asking, said(text)]).findings
    assert (finding.step, text[slice(*finding.span)], finding.patch) == (1, "16", None)


SIGNS = r"""0 1 12 3.5 1,200 1e99 .5 2024 2024-13 $ € % - + * / ^ = ( ) { } [ ] | " : , . \frac
million total rose from to km cagr Q1 万"""
PIECES = [*SIGNS.split(), " ", "\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).flatmap(
    lambda pieces: st.sampled_from(["".join(pieces), " ".join(pieces)])
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_is_traced_and_its_figures_are_where_they_are_said_to_be(result, reply):
    trace = Trace()
    trace.observe(result, "from a tool")
    trace.call(0, "tool", reply)
    assert all(reply[slice(*f.span)] == f.text for f in trace.state(0, reply).figures)
