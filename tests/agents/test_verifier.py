import asyncio
import json

import pytest
from autogen_agentchat.agents import AssistantAgent, UserProxyAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from jsonschema import Draft202012Validator
from runs import PROBLEM, RIGHT, WRONG, events, kinds, reviewer, solve, text_of

from thinkpause import Finding, InputError, ScriptedClient, Solver, Verifier, final_only, open_model

MISREAD = "13 + 6 = 19\nFinal Answer: 19"


def scores(*entries):
    return json.dumps({"steps": [dict(entry) for entry in entries]})


FINE = scores({"step": 1, "score": 10}, {"step": 2, "score": 9})
OBJECTION = scores({"step": 1, "score": 2, "quote": "13 + 6", "reason": "Rows multiply."})


async def test_a_model_catches_what_symbols_cannot():
    judge = ScriptedClient([OBJECTION, FINE, FINE])
    result, solver = await solve([MISREAD, RIGHT], verifiers=[reviewer(judge)])
    assert (result.answer, result.verdict) == ("78", "pass")
    finding = next(pause for pause in result.pauses if pause.findings).findings[0]
    assert (finding.step, finding.basis, finding.span) == (0, "opinion", (0, 6))
    assert "Rows multiply." in solver.prompts[1][-1]["content"]
    assert "Proved: 13 + 6 = 19" in text_of(judge.prompts[0])
    assert result.usage["verifier"].calls == 3
    assert "repair" in [pause.trigger for pause in result.pauses]


@pytest.mark.parametrize("trigger", [final_only, "final_only"])
async def test_a_verifier_of_answers_is_not_shown_a_retry_before_its_answer(trigger):
    seen = []

    async def judge(case):
        seen.append(case.answer)
        return [] if case.answer == "78" else [Finding(code="logic", evidence="Not so.")]

    result, _ = await solve([MISREAD, RIGHT], verifiers=[reviewer(judge, trigger=trigger)])
    assert (seen, result.answer) == (["19", "78"], "78")


async def test_the_schema_allows_only_reviews_that_can_be_used(endpoint):
    def entry(step, score=10, **grounds):
        return {"step": step, "score": score, **grounds}

    server = endpoint([FINE, scores(entry(3), entry(4))])
    judge = reviewer(open_model("m", base_url=server.url), trigger="every(2)", threshold=6)
    await solve([f"There are 13 rows.\nEach has 6.\n{RIGHT}"], verifiers=[judge])
    schema = server.requests[1]["response_format"]["json_schema"]["schema"]

    def allows(*entries):
        return Draft202012Validator(schema).is_valid({"steps": list(entries)})

    assert allows(entry(3, 6), entry(4))
    assert allows(entry(3, 5, kind="logic", quote="13 * 6", reason="No."), entry(4))
    assert not allows(entry(3, 5), entry(4))
    assert not allows(entry(1), entry(2))
    assert not allows(entry(3))


@pytest.mark.parametrize(("threshold", "faults"), [(8, 1), (7, 0)])
async def test_a_score_below_the_threshold_is_redone(threshold, faults):
    low = scores({"step": 1, "score": 7, "quote": "13*6"}, {"step": 2, "score": 9})
    judge = reviewer(ScriptedClient([low, FINE, FINE]), threshold=threshold)
    result, _ = await solve([RIGHT, RIGHT], verifiers=[judge])
    assert len(events(result, "retraction")) == faults


@pytest.mark.parametrize(
    "reply",
    [
        *["I cannot APPROVE this", '{"ok": "false"}', "{}", "", "Correct? No, wrong."],
        '{"steps": [{"step": 1, "score": 10}, {"step": 2, "sco',
        '{"ok": false, "steps": [{"step": 1, "score": 10}]}',
        scores({"step": 1, "score": 85}),
        scores({"step": 9, "score": 10}),
        scores({"step": 1, "score": 1, "quote": "words that no step has"}),
        RuntimeError("boom"),
    ],
)
async def test_an_unusable_review_is_an_error_and_the_answer_stands(reply):
    result, _ = await solve([RIGHT], verifiers=[reviewer(ScriptedClient([reply]))])
    assert (result.status, result.answer, result.verdict) == ("answered", "78", "error")
    assert result.exit_status == 3
    assert "verifier failed" in result.detail


@pytest.mark.parametrize(
    "reply", ["APPROVE", "Verdict: pass", '{"ok": true}', f"```json\n{FINE}```"]
)
async def test_approvals(reply):
    result, _ = await solve([RIGHT], verifiers=[reviewer(ScriptedClient([reply]), layers="model")])
    assert (result.verdict, result.coverage.steps_reviewed) == ("pass", 2)
    assert result.coverage.steps_checked == 0


async def test_no_opinion_overrules_a_refutation():
    judges = [reviewer(ScriptedClient(lambda _: "APPROVE")) for _ in range(3)]
    result, _ = await solve(lambda _: WRONG, verifiers=judges, rule="majority", ladder=["hint"])
    assert (result.status, result.answer, result.verdict) == ("rejected", None, "fail")


async def test_an_opinion_can_be_disputed_once():
    wrongly = scores({"step": 1, "score": 2, "quote": "13 * 6", "reason": "Add them."})
    judge = ScriptedClient([wrongly, FINE, FINE])
    result, _ = await solve([RIGHT, "Dispute: rows multiply."], verifiers=[reviewer(judge)])
    assert (result.answer, kinds(result, "note")) == ("78", ["dispute"])
    assert "rows multiply." in text_of(judge.prompts[1])

    judge = ScriptedClient([wrongly, wrongly, FINE, FINE])
    replies = [RIGHT, "Dispute: no.", "Dispute: no!", RIGHT]
    result, solver = await solve(replies, verifiers=[reviewer(judge)])
    assert kinds(result, "note") == ["dispute"]
    assert "can't be disputed" in solver.prompts[3][-1]["content"]


async def test_a_proof_cannot_be_disputed():
    result, _ = await solve([WRONG, "Dispute: I am sure.", RIGHT])
    assert (result.answer, kinds(result, "note")) == ("78", [])


async def yes(case):
    return True


async def no(case):
    return Finding(code="logic", evidence="I doubt it.")


async def raises(case):
    raise ValueError("broken")


async def stalls(case):
    await asyncio.Event().wait()


async def nonsense(case):
    return 3.14


async def silent(case):
    return None


@pytest.mark.parametrize(
    ("rule", "judges", "verdict"),
    [
        ("veto", [yes, yes, no], "fail"),
        ("veto", [yes, raises], "error"),
        ("majority", [yes, yes, no], "pass"),
        ("majority", [yes, no], "fail"),
        ("majority", [yes, yes, raises], "pass"),
        ("majority", [yes, raises, raises], "error"),
        ("cost", [Verifier(no, cost=5), Verifier(yes, cost=1)], "pass"),
        ("cost", [Verifier(no, cost=1), Verifier(yes, cost=5)], "fail"),
        ("cost", [Verifier(raises, cost=1), Verifier(yes, cost=5)], "pass"),
    ],
)
async def test_rules(rule, judges, verdict):
    result, _ = await solve([RIGHT], verifiers=judges, rule=rule, retries=0, backtracks=0)
    assert result.verdict == verdict


@pytest.mark.parametrize("judge", [raises, stalls, nonsense, silent])
@pytest.mark.parametrize(
    ("policy", "status"), [("accept", "answered"), ("reject", "rejected"), ("stop", "model_error")]
)
async def test_a_failing_role_follows_the_policy(judge, policy, status):
    result, _ = await solve([RIGHT], verifiers=[judge], on_error=policy, role_timeout=0.05)
    assert (result.status, result.verdict) == (status, "error")


async def test_a_check_that_raises_is_an_error():
    def fragile(claim, known):
        raise KeyError("oops")

    result, _ = await solve([RIGHT], verifiers=[Verifier(checks=[fragile])])
    assert result.verdict == "error"
    assert "KeyError" in result.detail


@pytest.mark.parametrize(
    ("view", "shown", "hidden"),
    [
        ("all", "Multiply the rows", None),
        ("claims", "13 * 6 = 78", "Multiply the rows"),
        ("summary", "13 * 6 = 78", "Multiply the rows"),
        ("blind", PROBLEM, "78"),
    ],
)
async def test_views(view, shown, hidden):
    judge = ScriptedClient(["The answer is 78." if view == "blind" else "APPROVE"])
    verifier = reviewer(judge, layers="model", view=view, trigger=final_only)
    result, _ = await solve([f"Multiply the rows by the eggs.\n{RIGHT}"], verifiers=[verifier])
    assert result.verdict == "pass"
    assert shown in text_of(judge.prompts[0])
    assert hidden is None or hidden not in text_of(judge.prompts[0])


async def test_a_blind_verifier_solves_once_and_keeps_its_answer_to_itself():
    judge = ScriptedClient(["Final Answer: 78"])
    result, solver = await solve([MISREAD, RIGHT], verifiers=[Verifier(judge, view="blind")])
    assert (result.answer, len(judge.prompts)) == ("78", 1)
    assert "78" not in text_of(solver.prompts[1])


async def test_stock_agents_verify_and_keep_no_retracted_step():
    judge = ScriptedClient(["REJECT: step 1 adds.", "APPROVE", "APPROVE"])
    person = UserProxyAgent("person", input_func=lambda prompt: "approve")
    result, _ = await solve([MISREAD, RIGHT], verifiers=[AssistantAgent("critic", judge), person])
    assert (result.answer, result.verdict) == ("78", "pass")
    assert "19" not in text_of(judge.prompts[-1])
    assert result.usage["critic"].prompt_tokens > 0


async def test_in_a_round_robin_group_chat():
    chat = RoundRobinGroupChat(
        [Solver(ScriptedClient([WRONG, RIGHT])), Verifier()],
        termination_condition=TextMentionTermination("APPROVE") | MaxMessageTermination(9),
    )
    said = [message.content for message in (await chat.run(task=PROBLEM)).messages]
    assert [text.partition(":")[0] for text in said[2::2]] == ["REVISE", "APPROVE"]
    assert "78" in said[2]


async def test_check_with_a_model_layer():
    result = await reviewer(ScriptedClient([OBJECTION])).check(PROBLEM, MISREAD)
    assert (result.verdict, result.first_error) == ("fail", 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"layers": "model"}, "needs a model"),
        ({"view": "claim"}, "did you mean 'claims'"),
        ({"model": lambda case: True}, "async function"),
        ({"model": 3}, "not a int"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(InputError, match=words):
        Verifier(**arguments)
