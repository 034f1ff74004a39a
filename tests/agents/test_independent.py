"""Verifying by solving: work it out, formalise, and settle a doubt."""

import asyncio
from contextlib import aclosing

import pytest
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from runs import PROBLEM, RIGHT, WRONG, events, solve, text_of

from thinkpause import (
    Config,
    Orchestrator,
    ScriptedClient,
    Solver,
    Verifier,
    build_team,
    open_model,
    read_trace,
    write_trace,
)
from thinkpause.agents.verifier.answers import conclusion
from thinkpause.agents.verifier.locating.numbers import part
from thinkpause.agents.verifier.working import formalised, worked

SHOP = "Ann buys 7 pens at $12 each and a bag for $30. She pays with $200. What is her change?"
SOUND = "Pens: 7 * 12 = 84\nIn all: 84 + 30 = 114\nChange: 200 - 114 = 86\nFinal Answer: 86"
FORGETS = "Pens: 7 * 12 = 84\nChange: 200 - 84 = 116\nFinal Answer: 116"
MENDED = "In all: 84 + 30 = 114\nChange: 200 - 114 = 86\nFinal Answer: 86"


def worker(*replies, method="work", **options):
    client = ScriptedClient(replies)
    return client, {"verifiers": [Verifier(client, method=method, **options)], "warnings": False}


class Live(ScriptedClient):
    """Stands in for a real model, which a Verifier treats differently from a script."""

    scripted = False


@pytest.mark.parametrize("lines", [1, 40])
async def test_a_correct_solution_costs_one_call_that_sees_no_step(lines):
    judge, team = worker(SOUND)
    padding = "".join(f"Note {n}: {n} + 1 = {n + 1}\n" for n in range(lines))
    result, _ = await solve([padding + SOUND], SHOP, **team)
    assert (result.verdict, result.evidence) == ("pass", ("proof", "agreement"))
    assert (len(judge.prompts), result.coverage.steps_reviewed) == (1, 0)
    assert "84" not in text_of(judge.prompts[0])


async def test_a_settled_doubt_goes_back_to_where_they_part():
    judge, team = worker(SOUND, SOUND, SOUND)
    result, solver = await solve([FORGETS, MENDED], SHOP, **team)
    assert [retraction.step for retraction in events(result, "retraction")] == [1]
    assert (result.answer, result.verdict, len(judge.prompts)) == ("86", "pass", 3)
    told = solver.prompts[1][-1]["content"]
    assert "116" in told and "84 + 30 = 114" in told and "86" not in told
    assert judge.prompts[0][0] != judge.prompts[1][0]


async def test_a_second_attempt_can_clear_the_solver():
    _, team = worker(FORGETS, SOUND)
    result, _ = await solve([SOUND], SHOP, **team)
    assert (result.verdict, events(result, "retraction")) == ("pass", [])


async def test_an_open_doubt_leaves_the_answer_and_gives_both(tmp_path, command):
    _, team = worker(FORGETS, "Final Answer: 5", "answer = 2 * 3", attempts=3)
    result, _ = await solve([SOUND], SHOP, **team)
    assert (result.answer, result.verdict, result.evidence) == ("86", "unchecked", ())
    assert (result.disagreement.solver, result.disagreement.verifier) == ("86", ("116", "5", "6"))
    assert not events(result, "retraction")
    write_trace(tmp_path / "t.jsonl", result.events)
    assert read_trace(tmp_path / "t.jsonl") == result.events
    shown = command("show", tmp_path / "t.jsonl").stdout
    assert "the Solver has 86, and the Verifier 116" in shown and "working alone" in shown


@pytest.mark.parametrize("method", ["work", "formalise"])
async def test_no_attempt_repeats_a_request_of_the_solver_or_of_another_attempt(method):
    strays = [f"answer = 2 * {n}\nFinal Answer: {2 * n}" for n in (3, 4, 5)]
    judge, team = worker(*strays, SOUND, SOUND, SOUND, method=method)
    result, solver = await solve([FORGETS, MENDED], SHOP, **team)
    assert (result.answer, result.verdict) == ("86", "pass")
    assert len({text_of(prompt) for prompt in [*judge.prompts, *solver.prompts]}) == 8


@pytest.mark.parametrize(
    ("retry", "answer"), [(FORGETS, "116"), (SOUND, "86"), ("84 - 79 = 5\nAnswer: 5", "116")]
)
async def test_one_attempt_sends_the_solver_back_once_and_a_tie_is_its_to_break(retry, answer):
    _, team = worker(SOUND, attempts=1)
    result, solver = await solve([FORGETS, retry], SHOP, **team)
    assert (result.answer, result.support.state, len(solver.prompts)) == (answer, "disputed", 2)


@pytest.mark.parametrize("retry", [FORGETS, "Dispute: the bag was a gift.", RuntimeError("down")])
async def test_an_outvoted_solver_gives_way_to_the_best_supported_working(retry):
    judge, team = worker(SOUND, SOUND, SOUND)
    result, _ = await solve([FORGETS, retry, retry], SHOP, **team)
    assert (result.answer, result.verdict, result.support.state) == ("86", "pass", "confirmed")
    assert [step.text for step in result.steps] == SOUND.splitlines()
    assert (result.steps[-1].author, len(judge.prompts)) == ("verifier", 3)


async def test_with_no_answer_to_compare_it_reviews():
    _, team = worker(*["Hmm."] * 3, "APPROVE")
    result, _ = await solve([RIGHT], **team)
    assert result.evidence == ("proof", "review")


async def test_what_rests_on_an_observation_is_reviewed_and_not_solved_blind():
    def price(item: str) -> int:
        """What an item costs."""
        return 3

    judge = Live(["APPROVE"])
    client = ScriptedClient(["Action: price[pen]", "4 * 3 = 12\nFinal Answer: 12"])
    team = Orchestrator(solver=Solver(client, tools=[price]), verifiers=[Verifier(judge)])
    assert (await team.run(task="What do 4 pens cost?")).evidence == ("proof", "review")
    assert "Observation: 3" in text_of(judge.prompts[0])


async def test_a_failed_attempt_is_an_error_and_the_answer_stands():
    _, team = worker(RuntimeError("boom"))
    result, _ = await solve([RIGHT], **team)
    assert (result.answer, result.verdict) == ("78", "error")


@pytest.mark.parametrize("concurrent", [True, False])
async def test_the_first_attempt_is_made_while_the_solver_writes(concurrent):
    judge, seen = Live([RIGHT]), []

    async def solver(case):
        await asyncio.sleep(0.02)
        seen.append(len(judge.prompts))
        return RIGHT

    team = Orchestrator(solver=solver, verifiers=[Verifier(judge)], concurrent=concurrent)
    result = await team.run(task=PROBLEM)
    assert (seen, result.evidence) == ([int(concurrent)], ("proof", "agreement"))


async def test_a_run_that_ends_early_stops_the_attempt():
    class Endless(Live):
        async def respond(self, request):
            yield await asyncio.Event().wait()

    before = asyncio.all_tasks()
    result, _ = await solve([RuntimeError("down")], verifiers=[Verifier(Endless([]))])
    assert (result.status, result.events[-1].type) == ("model_error", "end")
    assert asyncio.all_tasks() == before


@pytest.mark.parametrize("client", [Live, ScriptedClient])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tools": [len]},
        {"prompt": "p"},
        {"view": "claims"},
        {"threshold": 5},
        {"trigger": "every(1)"},
    ],
)
async def test_no_other_option_changes_the_method(client, options):
    judge = client([SOUND])
    result, _ = await solve([SOUND], SHOP, verifiers=[Verifier(judge, **options)])
    assert (result.support.state, "84" in text_of(judge.prompts[0])) == ("confirmed", False)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("48 * 236 = 11,008\n11,008 - 1,759 = 9,249\nFinal Answer: 9,249", "9569"),
        ("It has 48 * 236 = 11008 seats, so 11008 - 1759 = 9000 are free.\nAnswer: 9000", "9569"),
        ("$48 \\times 236 = 11008$\n$11008 - 1759 = 9249$\n\\boxed{9249}", "9569"),
        ("48 * 236 = 11328\n1759 - 11328 = 9569\nFinal Answer: 9569", "-9569"),
        ("48 * 236 = 1759\n1759 - 1759 = 0\nFinal Answer: 0", None),
        ("I can't.", None),
    ],
)
def test_its_own_slips_are_mended_and_carried_through(reply, answer):
    found = worked("A hall has 48 rows of 236 seats, and 1,759 are taken.", reply).answer
    assert (found and found.replace(",", "")) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("pens = 7 * 12\npens + 30 + change = 200\nanswer = change", "86"),
        ("```\n100 = Jeff + Brad  # in all\nJeff = 4Brad\nanswer = Jeff\n```", "80"),
        ("200 - (7 * 12 + 30)", "86"),
        ("cost_2 = 7 * 12 = 80\nleft = 170 - cost_2", "86"),
        ("answer = sqrt(49) / 2", "7/2"),
        ("a + b = 3\nanswer = a", None),
        ("x^2 = 4\nanswer = x", None),
        ("a = 1\na = 2\nanswer = a", None),
        ("answer = __import__('os').getpid()", None),
        ("", None),
    ],
)
def test_equations_are_solved_for_the_answer(reply, answer):
    assert formalised(SHOP, reply).answer == answer


async def test_formalise_as_a_method():
    _, team = worker("answer = 200 - 7 * 12 - 30", method="formalise")
    assert (await solve([SOUND], SHOP, **team))[0].evidence == ("proof", "agreement")


@pytest.mark.parametrize(
    ("steps", "step"),
    [
        (["7 + 12 = 19", "19 + 30 = 49", "200 - 49 = 151"], 0),
        (["Step 9: 7 * 12 = 84", "84 - 30 = 54", "200 - 54 = 146"], 1),
        (["6 * 12 = 72", "72 + 12 = 84", "84 * 2 = 168"], 2),
        (["A pen costs $15.", "7 * 15 = 105"], 0),
        (["7 * 12 = 84", "84 + 30 = 114", "So the change is 114."], 1),
        (["It can't be known."], 0),
    ],
)
def test_where_two_solutions_part(steps, step):
    assert part(SHOP, steps, [SOUND.splitlines()]).step == step


@pytest.mark.parametrize(("theirs", "step"), [("86", 0), ("85", 1), ("86 or 87", 1)])
def test_a_result_that_looks_like_a_given_but_accounts_for_the_whole_difference(theirs, step):
    steps = ["Pens: 5 * 6 = 30", "In all: 30 + 25 = 55", "Change: 195 - 55 = 140"]
    problem = "Ann buys 7 pens at $12, or 5 at $6 off, and a $25 bag. She has $195 and 30 stamps."
    other = ["7 * 12 = 84", "84 + 25 = 109", "195 - 109 = 86"]
    assert part(problem, steps, [other], ("140", theirs)).step == step


@pytest.mark.parametrize(
    "ending",
    [
        "Final Answer: After buying 7 pens she has $86 left",
        "Final Answer: Her change is 86bucks in all",
        "Therefore, she gets $86 back.",
    ],
)
async def test_an_attempt_that_answers_in_a_sentence_counts(ending):
    sentence = SOUND.replace("Final Answer: 86", ending)
    for steps, verdict in ((SOUND, "pass"), (FORGETS, "fail")):
        verifier = Verifier(ScriptedClient([sentence, SOUND]), method="work", layers="model")
        assert (await verifier.check(SHOP, steps)).verdict == verdict


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        ("The trip takes 2 hours", "120 minutes"),
        ("Ann has 7 and Bob has 9", "7 and 9"),
        ("7 and 9", "Ann has 7 and Bob has 9"),
    ],
)
async def test_a_sentence_is_not_cut_down_to_a_number_that_would_accuse(theirs, mine):
    judge = ScriptedClient([f"Final Answer: {theirs}", "APPROVE"])
    verifier = Verifier(judge, method="work", layers="model")
    result = await verifier.check(SHOP, [f"Final Answer: {mine}"])
    assert result.verdict == "pass"


@pytest.mark.parametrize(
    ("last", "answer"),
    [
        ("So, for her 7 pens she gets $86 back.", "86"),
        ("That is $84, or 8400 cents.", "84"),
        ("She buys 7 pens at $12.", None),
        ("Then x = 3 + y.", None),
        ("It is either 4 or 5.", None),
        ("This completes the proof.", None),
    ],
)
def test_an_answer_in_a_closing_sentence(last, answer):
    assert conclusion(SHOP, ["7 * 12 = 84", last]) == answer


@pytest.mark.parametrize(
    ("theirs", "verdict"), [("86", "fail"), ("116", "pass"), ("84", "pass"), ("84 and 116", "pass")]
)
async def test_a_closing_sentence_is_faulted_only_if_none_of_its_numbers_is_theirs(theirs, verdict):
    replies = [f"Final Answer: {theirs}", "Final Answer: 86" if verdict == "fail" else "APPROVE"]
    steps = ["7 * 12 = 84", "200 - 84 = 116", "So she spends $84 and has $116 left."]
    result = await Verifier(ScriptedClient(replies), method="work").check(SHOP, steps)
    assert result.verdict == verdict


async def test_check_says_what_stands_behind_its_verdict():
    def judge(*replies):
        return Verifier(ScriptedClient(replies), method="work")

    assert (await judge(SOUND).check(SHOP, SOUND)).evidence == ("proof", "agreement")
    assert (await judge(SOUND, SOUND).check(SHOP, FORGETS)).first_error == 1
    assert (await judge().check(PROBLEM, WRONG)).findings[0].basis == "exact"


async def test_in_a_group_chat_each_question_is_judged_by_itself():
    judge = Live([SOUND, SOUND, SOUND, RIGHT])
    chat = RoundRobinGroupChat(
        [Solver(ScriptedClient([FORGETS, SOUND, RIGHT])), Verifier(judge)],
        termination_condition=TextMentionTermination("APPROVE") | MaxMessageTermination(9),
    )
    assert len((await chat.run(task=SHOP)).messages) == 5
    assert (await chat.run(task=PROBLEM)).messages[-1].content.startswith("APPROVE")
    assert [prompt[-1]["content"] for prompt in judge.prompts] == [SHOP, SHOP, SHOP, PROBLEM]


def test_check_works_a_problem_once_and_keeps_the_reply(command, endpoint, tmp_path):
    server, rows = endpoint([RIGHT]), tmp_path / "rows.csv"
    rows.write_text("problem,solution\n" + f'{PROBLEM},"{RIGHT}"\n' * 3)
    for _ in range(2):
        done = command("check", rows, "--model", "m", "--base-url", server.url, "--json")
        assert (done.returncode, done.stdout.count('"agreement"')) == (0, 3)
    assert len(server.requests) == 1


def test_the_verifier_has_its_own_endpoint(command, endpoint):
    solver, judge = endpoint([RIGHT]), endpoint([RIGHT])
    own = "--verifier-model", "other", "--verifier-base-url", judge.url
    done = command("solve", PROBLEM, "--model", "m", "--base-url", solver.url, *own)
    assert "an independent solution agrees" in done.stdout
    assert [request["model"] for request in solver.requests + judge.requests] == ["m", "other"]


@pytest.mark.parametrize(
    ("model", "layers"), [(None, 2), ("granite-3.3-2b", 2), ("smollm2-1.7b", 1)]
)
async def test_the_default_team_has_a_second_agent_where_the_model_can_solve(model, layers):
    config = Config.parse({"model": {"model": model}})
    for team in build_team(config), Orchestrator(open_model(model)):
        async with aclosing(team.stream_events(task=SHOP)) as stream:
            assert len((await anext(stream)).settings["verifiers"]) == layers


async def test_one_attempt_objects_at_the_step_where_they_part():
    result = await Verifier(ScriptedClient([SOUND]), attempts=1).check(SHOP, FORGETS)
    assert (result.first_error, result.support.state) == (1, "disputed")
    assert "114" not in result.findings[0].hint


@pytest.mark.parametrize(("theirs", "state"), [("86", "confirmed"), ("7", "unconfirmed")])
async def test_a_solver_that_answers_in_a_sentence_can_be_confirmed(theirs, state):
    sentence = SOUND.replace("Answer: 86", "Answer: Ann will have 86 left after buying 7 pens")
    _, team = worker(f"Final Answer: {theirs}", "APPROVE")
    assert (await solve([sentence], SHOP, **team))[0].support.state == state
