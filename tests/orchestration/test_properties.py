"""Whatever a Solver writes and a verifier thinks, a run keeps its promises."""

import asyncio
import itertools

from hypothesis import given, settings
from hypothesis import strategies as st
from runs import PROBLEM, events, solve

from thinkpause import Finding, ModelError, Verifier
from thinkpause.errors import ContextLengthError
from thinkpause.models.base import BrokenReply
from thinkpause.orchestration.trace import VERSION, read_events

LINES = st.sampled_from(
    [
        *["13 * 6 = 76", "13 * 6 = 78", "Let k = 7.", "Hmm.", "", "Pause", "Dispute: no"],
        *["Action: calculate[13*6]", "Action: calculate", "Action: nope[1]", "Observation: 3"],
        *["Final Answer: 78", "The answer is 13 * 6 = 76.", "Final Answer: 87", "</think>"],
        "12 ÷ 2 = 6 + 5 = 11",
    ]
)
FAILURES = st.sampled_from([BrokenReply("cut"), ContextLengthError("long"), ModelError("down")])
REPLY = st.lists(LINES, min_size=1, max_size=6).map("\n".join)
OPTIONS = st.fixed_dictionaries(
    {
        "max_steps": st.integers(1, 14),
        "prefill": st.booleans(),
        "stream": st.booleans(),
        "retries": st.integers(0, 3),
        "summarize_every": st.sampled_from([None, 1, 3]),
        "ladder": st.sampled_from([["hint"], ["patch"], ["value", "patch"]]),
    }
)


@given(
    st.lists(st.one_of(REPLY, REPLY, REPLY, FAILURES), min_size=1, max_size=6),
    st.lists(st.none() | st.integers(0, 3), min_size=1, max_size=4),
    OPTIONS,
)
@settings(max_examples=200, derandomize=True, deadline=None, database=None, phases=["generate"])
def test_every_run_ends_honestly(replies, doubts, options):
    script, opinions = itertools.islice(itertools.cycle(replies), 300), itertools.cycle(doubts)

    async def moody(case):
        step = next(opinions)
        return step is None or Finding(
            code="logic", evidence="No.", step=min(step, len(case.steps) - 1)
        )

    result, client = asyncio.run(solve(script, PROBLEM, verifiers=[Verifier(), moody], **options))
    assert len(client.prompts) < 300
    assert (result.answer is not None) == (result.status == "answered")
    assert result.coverage.steps_checked <= result.coverage.steps
    if result.status == "answered":
        assert (result.pauses[-1].trigger, result.pauses[-1].verdict) == ("final", result.verdict)
        assert result.verdict == "pass" or result.support.state == "disputed"
        assert not any("= 76" in step.text for step in result.steps)
    stored = [event.model_dump(mode="json") for event in result.events]
    assert read_events(enumerate(stored), "the run", VERSION) == result.events
    assert len(events(result, "call")) >= len(client.prompts)
    for prompt in client.prompts:
        assert all(message["content"].strip() for message in prompt)
        assert options["prefill"] or prompt[-1]["role"] == "user"
