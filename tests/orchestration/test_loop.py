import asyncio

import pytest
from runs import PROBLEM, RIGHT, WRONG, events, kinds, solve, text_of

from thinkpause import (
    Finding,
    InputError,
    Orchestrator,
    Planner,
    Role,
    Router,
    ScriptedClient,
    Verifier,
)


async def test_a_clean_run_is_one_call():
    result, client = await solve([RIGHT])
    assert (result.status, result.answer, result.verdict) == ("answered", "78", "pass")
    assert (len(client.prompts), result.scripted) == (1, True)
    assert result.pauses[-1].trigger == "final"


async def test_the_ladder_climbs_from_hint_to_value_to_patch():
    result, client = await solve([f"There are 13 rows.\n{WRONG}", WRONG, WRONG, "Final Answer: 78"])
    hint, value, patch = (text_of(prompt[1:]) for prompt in client.prompts[1:])
    assert "There are 13 rows." in hint
    assert "78" not in hint
    assert "76" not in hint
    assert "78" in value
    assert "13 * 6 = 78" in patch
    assert "76" not in patch
    assert [step.author for step in result.steps] == ["solver", "patch", "solver"]
    assert result.answer == "78"


async def test_prefill_continues_the_solvers_own_message():
    start = "There are 13 rows.\n\n"
    options = {"prefill": True, "ladder": ["patch"]}
    for echo in ("", f"{start}13 * 6 = 78\n"):
        result, client = await solve([start + WRONG, echo + "Final Answer: 78"], **options)
        assert client.prompts[1][-1] == {"role": "assistant", "content": f"{start}13 * 6 = 78\n"}
        assert (len(result.steps), result.answer) == (3, "78")


async def test_steps_that_a_reply_only_repeats_are_not_added_again():
    result, _ = await solve([f"There are 13 rows.\n{WRONG}", f"There are 13 rows.\n{RIGHT}"])
    assert len(result.steps) == 3


async def test_a_solver_that_only_ever_repeats_the_standing_steps_ends_as_a_loop():
    result, client = await solve([f"There are 13 rows.\n{WRONG}", *["There are 13 rows."] * 50])
    assert (result.status, len(result.steps), len(client.prompts)) == ("loop", 1, 4)


async def test_the_ladder_follows_a_slip_that_moves_down():
    replies = [
        WRONG,
        "Once more.\n13 * 6 = 77",
        "Once more.\nAgain.\n13 * 6 = 79",
        "Final Answer: 78",
    ]
    result, _ = await solve(replies)
    assert kinds(result, "feedback")[:2] == ["hint", "value"]
    assert [step.text for step in result.steps] == ["Once more.", "Again.", *RIGHT.splitlines()]


async def test_a_wrong_final_answer_is_sent_back_and_checked_again():
    result, _ = await solve(
        ["13 * 6 = 78\nFinal Answer: 87", "Final Answer: 78"],
        "What is 13 times 6?",
        ladder=["patch"],
    )
    assert (result.answer, result.steps[-1].author) == ("78", "solver")
    assert [pause.verdict for pause in result.pauses if pause.trigger == "final"] == [
        "fail",
        "pass",
    ]


async def test_retries_run_out_then_it_backtracks_further_each_time():
    def stubborn(messages):
        return "First.\nSecond.\nThird.\n" + WRONG

    result, _ = await solve(stubborn, ladder=["hint"], retries=1, backtracks=3)
    backs = [event.step for event in events(result, "retraction") if event.reason == "backtrack"]
    assert backs == [2, 1, 0]
    assert (result.status, result.answer, result.verdict) == ("rejected", None, "fail")


async def test_a_solver_that_ignores_every_rung_is_rejected():
    result, client = await solve(lambda _: WRONG)
    assert (result.status, len(client.prompts)) == ("rejected", 4)


async def test_a_warning_is_put_once_and_retracts_nothing():
    async def doubts(case):
        return Finding(code="skipped_step", severity="warning", evidence="Show more working.")

    result, client = await solve([RIGHT, "Final Answer: 78"], verifiers=[doubts])
    assert (result.answer, events(result, "retraction")) == ("78", [])
    assert kinds(result, "feedback") == ["warning"]
    assert "Show more working." in client.prompts[1][-1]["content"]


async def test_the_step_cap_is_announced_and_kept():
    result, client = await solve(lambda _: "Still thinking.", max_steps=5)
    assert (result.status, result.answer, len(result.steps)) == ("step_limit", None, 5)
    assert "2 steps left" in client.prompts[3][-1]["content"]
    assert "no steps left" in client.prompts[-1][-1]["content"]


async def test_the_step_cap_holds_inside_one_reply():
    result, _ = await solve(lambda _: "A.\nB.\nC.\nD.\nE.\nF.\nG.\nFinal Answer: 78", max_steps=2)
    assert (result.status, len(result.steps)) == ("step_limit", 2)


@pytest.mark.parametrize(("last", "status"), [(RIGHT, "answered"), (WRONG, "rejected")])
async def test_an_answer_at_the_limit_is_verified(last, status):
    result, _ = await solve(["Thinking.", last], max_steps=1)
    assert (result.status, result.pauses[-1].trigger) == (status, "final")


async def test_the_token_cap():
    result, client = await solve(lambda _: "Still thinking.", max_tokens=500)
    assert (result.status, len(client.prompts)) == ("budget", 2)


async def test_the_time_cap():
    async def stalls(case):
        await asyncio.Event().wait()

    result = await Orchestrator(solver=stalls, max_seconds=0.05).run(task=PROBLEM)
    assert result.status == "budget"


async def test_a_solver_that_raises_is_a_model_error():
    result, _ = await solve([RuntimeError("no GPU")])
    assert (result.status, result.exit_status) == ("model_error", 3)
    assert "no GPU" in result.detail


async def test_no_verifier_means_no_pause_and_no_pass():
    result, _ = await solve([WRONG], verifiers=[])
    assert (result.answer, result.verdict, result.pauses) == ("76", "unchecked", [])


async def test_an_opening_is_verified_like_a_reply():
    team = Orchestrator(ScriptedClient([RIGHT]))
    result = await team.run(task=PROBLEM, opening=WRONG)
    assert (result.answer, result.pauses[0].verdict) == ("78", "fail")


async def test_a_plan_is_shown_to_the_solver_and_outlives_summaries():
    planner = Planner(ScriptedClient(["Count the rows."]))
    result, client = await solve([*["Hmm."] * 6, RIGHT], roles=[planner], summarize_every=5)
    assert events(result, "summary")
    assert all("Plan:\nCount the rows." in text_of(prompt) for prompt in client.prompts)


@pytest.mark.parametrize(("routed", "calls"), [(RIGHT, 0), (WRONG, 1), ("HARD", 1)])
async def test_a_routers_answer_is_still_verified(routed, calls):
    result, client = await solve([RIGHT], roles=[Router(ScriptedClient([routed]))])
    assert (result.answer, result.verdict, len(client.prompts)) == ("78", "pass", calls)


async def test_roles_join_at_a_pause_and_at_the_end():
    async def coach(case):
        return "Well done." if len(case.steps) == 1 else None

    async def scribe(case):
        return f"It was {case.answer}."

    roles = [Role(coach, when="pause"), Role(scribe, when="end")]
    result, client = await solve([RIGHT, "Final Answer: 78"], roles=roles)
    assert "Well done." in client.prompts[1][-1]["content"]
    assert events(result, "note")[-1].text == "scribe: It was 78."


async def test_a_failed_role_is_never_a_pass():
    result, _ = await solve([RIGHT], roles=[Planner(ScriptedClient([OSError("down")]))])
    assert (result.answer, result.verdict) == ("78", "error")


async def test_bad_calls():
    with pytest.raises(InputError, match="did you mean 'max_steps'"):
        Orchestrator(ScriptedClient([]), max_step=3)
    with pytest.raises(InputError, match="the problem is empty"):
        await solve([], " ")
    with pytest.raises(InputError, match="no run to go on with"):
        await Orchestrator(ScriptedClient([]), [Verifier()]).run()
