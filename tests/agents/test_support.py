"""How a disagreement is settled, what `support` then says, and that no opinion costs an answer."""

import asyncio
import json

import pytest
from autogen_core.models import RequestUsage
from mock_endpoint import Say, refuse
from runs import events, reviewer, solve, text_of

from thinkpause import Finding, Orchestrator, ScriptedClient, Verifier, open_model
from thinkpause.models.base import Reply

PROBLEM = "How many sheep has the farmer?"


def says(*answers):
    return [f"I count {answer} of them.\nFinal Answer: {answer}" for answer in answers]


async def settled(solver, attempts, **options):
    judge = ScriptedClient(attempts)
    result, _ = await solve(solver, PROBLEM, verifiers=[Verifier(judge)], **options)
    return result, len(judge.prompts)


@pytest.mark.parametrize(
    ("attempts", "answer", "state", "verdict"),
    [
        ([11], "11", "confirmed", "pass"),
        ([12, 11, 11], "11", "confirmed", "pass"),
        ([12, 12, 12], "12", "confirmed", "pass"),
        ([12, 13, 14, 15, 11, 16, 17], "11", "disputed", "unchecked"),
        ([12, 13, 14, 15, 16, 17, 18], "11", "disputed", "unchecked"),
        ([12, 13, 14, 15, 16, 17, 12], "12", "disputed", "unchecked"),
        ([12, 11, 12, 11, 12, 11, 12], "11", "disputed", "unchecked"),
    ],
)
async def test_a_lead_of_two_settles_the_answer(attempts, answer, state, verdict):
    result, calls = await settled(says(11, 11), says(*attempts, 99))
    assert (result.answer, result.support.state, result.verdict) == (answer, state, verdict)
    assert (calls, next(iter(result.support.tally))) == (len(attempts), answer)
    assert result.steps[0].text == f"I count {answer} of them."


@pytest.mark.parametrize(("retry", "answer"), [(11, "11"), (13, "13"), (19, "11")])
async def test_rivals_that_tie_replace_no_answer(retry, answer):
    result, _ = await settled(says(11, retry), says(12, 13, 14, 12, 13, 14, 15))
    assert (result.answer, result.support.state) == (answer, "disputed")
    assert (result.verdict, result.steps[0].text) == ("unchecked", f"I count {answer} of them.")
    assert {step.author for step in result.steps} == {"solver"}


async def test_equal_answers_vote_together_and_a_retry_has_no_vote():
    result, _ = await settled(says(11, 0.5), says("1/2", 0.5, r"\frac{1}{2}"))
    who = "verifier (scripted)"
    assert result.support.tally == {"1/2": (who, who, who), "11": ("solver (scripted)",)}
    assert (result.answer, result.support.confidence) == ("0.5", None)


async def test_true_arithmetic_alone_confirms_nothing():
    result, _ = await solve(["5 + 6 = 11\nFinal Answer: 11"], PROBLEM)
    assert (result.verdict, result.support.state) == ("pass", "unconfirmed")
    assert result.support.tally == {"11": ("solver (scripted)",)}


def test_attempts_are_drawn_in_turn_from_every_model(endpoint, command):
    first, second = endpoint(says(11, 13, 12, 12)), endpoint(says(12, 12))
    other = "--verifier-model", "b", "--verifier-base-url", second.url
    done = command("solve", PROBLEM, "--model", "a", "--base-url", first.url, *other, "--json")
    result = json.loads(done.stdout)
    assert [vote["model"] for vote in result["support"]["votes"]] == list("ababa")
    assert (result["answer"], result["support"]["state"]) == ("12", "confirmed")
    assert "Support: confirmed (independent solutions: 3 for 12" in done.stderr


async def test_an_attempt_that_was_cut_off_has_no_vote():
    cut = Reply(finish_reason="length", content=says(12)[0], usage=RequestUsage(1, 1), cached=False)
    result, _ = await settled(says(11), [cut, cut, *says(11)])
    assert (list(result.support.tally), result.support.state) == (["11"], "confirmed")


async def test_a_model_that_fails_leaves_the_decision_to_what_there_is():
    result, _ = await settled(says(11), [*says(12), RuntimeError("down"), RuntimeError("down")])
    assert (result.answer, result.support.state, result.exit_status) == ("11", "disputed", 0)
    assert not events(result, "retraction")


async def test_attempts_stop_with_the_budget():
    result, calls = await settled(says(11), says(12, 12, 12), max_tokens=1)
    assert (result.answer, result.support.state, calls) == ("11", "disputed", 1)


async def test_an_answer_outlasts_a_verifier_that_uses_up_the_time():
    async def stalls(case):
        await asyncio.Event().wait()

    result, _ = await solve(["Final Answer: 11"], PROBLEM, verifiers=[stalls], max_seconds=1)
    assert (result.status, result.answer, result.verdict) == ("answered", "11", "unchecked")


async def doubts(case):
    return Finding(code="logic", step=0, evidence="I doubt it.") if case.final else True


@pytest.mark.parametrize(
    ("retry", "limits"),
    [
        ([refuse(500, "down")], {}),
        (says(12), {"max_tokens": 1}),
        (["One.\nTwo.\nThree.", "Four.\nFive."], {"max_steps": 3}),
        ([Say("")] * 4, {}),
    ],
)
async def test_a_retry_that_comes_to_nothing_leaves_the_earlier_answer(endpoint, retry, limits):
    client = open_model("m", base_url=endpoint([*says(11), *retry]).url, retries=0)
    result = await Orchestrator(client, [doubts], summarizer=None, **limits).run(task=PROBLEM)
    assert (result.status, result.answer, result.verdict) == ("answered", "11", "unchecked")
    assert (result.support.state, result.steps[0].text) == ("disputed", "I count 11 of them.")
    assert "I doubt it." in result.detail


async def test_an_objection_that_is_never_met_stands_beside_the_answer():
    result, _ = await solve(says(11, 12, 13, 14), PROBLEM, verifiers=[doubts])
    assert (result.answer, result.verdict, result.exit_status) == ("11", "fail", 1)


async def test_a_resumed_retry_has_no_vote_either(tmp_path):
    first, _ = await settled(says(11, 12), says(12, 12, 12), trace=tmp_path / "run.jsonl")
    team = Orchestrator(ScriptedClient([]), [Verifier(ScriptedClient(says(12, 12, 12)))])
    team.load_trace(tmp_path / "run.jsonl")
    assert (await team.run()).support.tally == first.support.tally


async def test_the_verifiers_model_and_the_checker_get_what_was_said_before():
    judge = ScriptedClient(["7 + 8 = 3\nFinal Answer: 3"])
    team = Orchestrator(ScriptedClient(["7 + 8 = 3\nFinal Answer: 3"]), [Verifier(judge)])
    result = await team.run(task="What is 7 + 8?", background="Work modulo 12.")
    assert (result.answer, result.support.state) == ("3", "confirmed")
    assert "modulo 12" in text_of(judge.prompts[0])


async def test_a_review_that_was_cut_off_is_no_approval():
    cut = Reply(finish_reason="length", content="APPROVE", usage=RequestUsage(1, 1), cached=False)
    assert (await reviewer(ScriptedClient([cut])).check(PROBLEM, says(11))).verdict == "error"


async def test_a_second_reply_is_held_against_the_votes_on_the_first():
    def chat(answer):
        return [
            {"role": "user", "content": PROBLEM},
            {"role": "assistant", "content": says(answer)[0]},
        ]

    team = Orchestrator(ScriptedClient([]), [Verifier(ScriptedClient(says(12, 12, 12)))])
    first = await team.check_messages(chat(11))
    second = await team.check_messages(chat(12), votes=first.support.votes)
    assert (first.verdict, first.first_error, first.support.state) == ("fail", 1, "disputed")
    assert (second.verdict, second.support.state, second.usage) == ("pass", "confirmed", {})
    assert second.support.votes == first.support.votes
