import json
from xml.etree import ElementTree

import pytest
from mock_endpoint import Say, refuse

from thinkpause import (
    Finding,
    InputError,
    Orchestrator,
    Scenario,
    ScriptedClient,
    Solver,
    Verifier,
    assert_scenario,
    final_only,
    read_trace,
    run_scenarios,
    solve,
)

SLIP = """problem = "What is 13 times 6?"
replies = ["13 * 6 = 76", "13 * 6 = 78\\nFinal Answer: 78"]
"""
RIGHT = "13 * 6 = 78\nFinal Answer: 78"
CHECKER = 'team.run.warnings = false\n[[team.verifiers]]\nlayers = "symbolic"\n'


@pytest.fixture
def scenario(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *flags, name="slip.toml"):
        (tmp_path / name).write_text(text, "utf-8")
        return command("scenario", name, *flags)

    return run


def test_the_smallest_file(scenario):
    done = scenario(
        SLIP + '[expect]\nanswer = "78"\ncodes = ["arithmetic"]', "--scripted", "--json"
    )
    line = json.loads(done.stdout)
    assert (done.returncode, line["name"], line["passed"], line["scripted"]) == (
        0,
        "slip",
        True,
        True,
    )


@pytest.mark.parametrize(
    ("holds", "misses", "why"),
    [
        ("answer = 78.0", "answer = 79", "answer: expected 79, and got 78"),
        ('status = "answered"', 'status = "rejected"', "the run ended as answered"),
        ('verdict = "pass"', 'verdict = "unchecked"', "expected unchecked, and got pass"),
        (
            'codes = "arithmetic"',
            'codes = ["sign"]',
            "expected sign, and there was arithmetic in step 1",
        ),
        ('support = "unconfirmed"', 'support = "confirmed"', "the answer is unconfirmed (nothing"),
        ("", "codes = []", "expected none, and there was arithmetic"),
        ('triggers = ["final"]', 'triggers = ["conflict"]', "there was interval, final"),
        ("max_tokens = 5000", "max_tokens = 10", "expected at most 10, and"),
        ('shows = ["Retracted"]', 'shows = ["13 times"]', "never shows '13 times'"),
        ("answer = 1\nscripted.answer = 78", "answer = 78\nscripted.answer = 1", "expected 1,"),
    ],
)
def test_each_expectation_can_hold_and_miss(scenario, holds, misses, why):
    assert scenario(f"{SLIP}[expect]\n{holds}", "--scripted").returncode == 0
    done = scenario(f"{SLIP}[expect]\n{misses}", "--scripted")
    assert (done.returncode, "MISSED" in done.stdout, why in done.stdout) == (1, True, True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            SLIP.replace("problem", "problme"),
            "slip.toml: unknown key 'problme'; did you mean 'problem'",
        ),
        (
            SLIP + "[expect]\nanwser = 1",
            "slip.toml: expect: unknown key 'anwser'; did you mean 'answer'",
        ),
        (SLIP + "[team.run]\nretrys = 1", "team.run: unknown key 'retrys'; did you mean 'retries'"),
        (SLIP + "[run]\nretries = 1", "did you mean 'team.run'"),
        (SLIP + 'answer = "78"', "did you mean 'expect.answer'"),
        (SLIP + '[expect]\ncodes = ["arithmetc"]', "'arithmetic'"),
        ('problem = "p"\nreplies.solvr = ["x"]', "unknown role 'solvr'; did you mean 'solver'"),
        ('problem = "p"', "slip: --scripted needs replies for the role 'solver'"),
        (SLIP + '[[team.verifiers]]\nlayers = "model"', "needs replies for the role 'verifier'"),
        ('problem = "\\sqrt{2}"', "single quotes"),
        ('replies = ["x"]', "it needs a problem"),
        (SLIP + '[[turns]]\nproblem = "q"', "give each turn its own"),
    ],
)
def test_a_mistake_names_the_file_and_the_likely_key(scenario, text, reason):
    done = scenario(text, "--scripted")
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr


def test_a_script_that_runs_out_is_a_miss(scenario):
    done = scenario('problem = "p"\nreplies = ["13 * 6 = 76"]', "--scripted")
    assert (done.returncode, "replies have run out" in done.stdout) == (1, True)


def test_any_role_can_have_replies_and_tools_can_have_stand_ins(scenario):
    text = """problem = "What do 4 pens cost?"
    tools.price = { pen = 1.5 }
    team.roles = [{ agent = "planner" }]
    team.verifiers = [{}, { name = "judge", method = "review", trigger = "final_only" }]
    expect = { answer = 6, codes = ["logic"], shows = ["Observation: 1.5", "Ask the price"] }
    [replies]
    planner = "1. Ask the price."
    solver = ["Action: price[Pen]", "Final Answer: 1.5", "4 * 1.5 = 6\\nFinal Answer: 6"]
    judge = ['REJECT: "Final Answer: 1.5" is for one pen.', "APPROVE", "APPROVE"]
    """
    assert scenario(text, "--scripted").returncode == 0


def test_turns_are_one_conversation_and_a_miss_names_its_turn(scenario):
    text = """[[turns]]
    problem = "Let a = 13 * 6. Find a."
    replies = ["a = 13 * 6 = 78\\nFinal Answer: 78"]
    [[turns]]
    problem = "Now find a + 2."
    plant = "78 + 2 = 81"
    replies = ["78 + 2 = 80\\nFinal Answer: 80"]
    expect = { answer = 81, shows = ["Retracted"] }
    """
    misses = json.loads(scenario(text, "--scripted", "--json").stdout)["misses"]
    assert misses == ["turn 2, answer: expected 81, and got 80"]


def test_live_repeats_give_a_pass_rate_and_a_plant_is_met_each_time(scenario, endpoint):
    server = endpoint([RIGHT, "Final Answer: 19", RIGHT])
    text = SLIP.replace("What is 13 times 6", "How many eggs are in the box")
    text += 'plant = "13 * 6 = 77"\nexpect = { answer = 78, codes = "arithmetic" }\n'
    live = ("--model", "m", "--base-url", server.url, "--repeats", "4", "--temperature", "0.5")
    done = scenario(text + CHECKER, *live)
    assert (done.returncode, "3/4 (30% to 95%)" in done.stdout) == (1, True)
    assert "got 19 [1 of 4 runs]" in done.stdout
    assert "Scripted" not in done.stdout
    assert {request["temperature"] for request in server.requests} == {0.5}
    server.requests.clear()
    assert scenario(text + "pass_rate = 0.75\n" + CHECKER, *live).returncode == 0


def test_a_scripted_solver_can_meet_a_live_verifier(scenario, endpoint):
    server = endpoint([RIGHT])
    text = 'problem = "What is 13 times 6?"\nalways_scripted = "solver"\nexpect.answer = 78\n'
    text += 'replies = ["13 + 6 = 19\\nFinal Answer: 19", "13 * 6 = 78\\nFinal Answer: 78"]'
    done = scenario(text, "--verifier-model", "judge", "--verifier-base-url", server.url)
    assert (done.returncode, {request["model"] for request in server.requests}) == (0, {"judge"})


def test_a_model_that_is_down_is_an_error_and_not_a_miss(scenario, endpoint, tmp_path):
    server = endpoint([refuse(401, "no key")])
    done = scenario(SLIP, "--model", "m", "--base-url", server.url, "--junit", "out.xml")
    (suite,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (done.returncode, suite.get("errors"), suite.get("failures")) == (3, "1", "0")


def test_a_folder_with_its_records(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "suite" / "more").mkdir(parents=True)
    odd = 'name = "../<b>"\nteam = "team.toml"\n' + SLIP + 'expect.answer = "<i>\\u001b"'
    (folder / "odd.toml").write_text(odd)
    (folder / "team.toml").write_text("run.retries = 2")
    (folder / "helper.py").write_text("raise SystemExit('this is no scenario')")
    (folder.parent / "own.py").write_text(
        "from thinkpause import Scenario\nprint('loading')\n"
        "ALL = [Scenario(problem='p', replies=['Final Answer: 1']) for _ in range(2)]"
    )
    records = ("--traces", "traces", "--html", "page.html", "--junit", "out.xml", "--json")
    done = command("scenario", "suite", "variance", "--scripted", *records)
    outcomes = [(row["name"], row["passed"]) for row in map(json.loads, done.stdout.splitlines())]
    assert outcomes == [
        ("../<b>", False),
        ("own.all", True),
        ("own.all-2", True),
        ("variance", True),
    ]
    assert len([read_trace(path) for path in (tmp_path / "traces").iterdir()]) == 4
    page = (tmp_path / "page.html").read_text("utf-8")
    assert ("<i>" in page, "../&lt;b&gt;" in page, "step retracted" in page) == (False, True, True)
    (suite,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("4", "1")
    assert suite.find("testcase/failure").get("message") == r"answer: expected <i>\x1b, and got 78"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["varience"], "did you mean 'variance'"),
        (["missing.toml"], "No such file"),
        ([], "--list"),
        (["variance", "--scripted", "--model", "m"], "calls no model"),
        (["--save", "x.toml"], "--from-trace TRACE"),
    ],
)
def test_a_bad_call(command, arguments, reason):
    done = command("scenario", *arguments)
    assert (done.returncode, reason in done.stderr) == (2, True)


def test_a_live_run_is_saved_as_a_regression_test(command, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cut_off = Say("13 * 6 = 78\nSo the ans", finish="length")
    server = endpoint(["13 * 6 = 76\nSo it is 76.\nFinal Answer: 76", cut_off, "Final Answer: 78"])
    live = ("--model", "m", "--base-url", server.url, "--verifier", "symbolic", "--ladder", "value")
    command("solve", r"What is $13 \times 6$?", *live, "--trace", "run.jsonl")
    save = ("scenario", "--from-trace", "run.jsonl", "--save", "seen.toml")
    assert command(*save).returncode == 0
    (result,) = run_scenarios("seen.toml", scripted=True)
    assert (result.scenario.expect.codes, result.scenario.team.run.ladder) == (
        ("arithmetic",),
        ("value",),
    )
    assert [event.type for event in result.runs[0].events] == [
        e.type for e in read_trace("run.jsonl")
    ]
    assert ("exists" in command(*save).stderr, len(server.requests)) == (True, 3)


def test_a_run_of_the_default_team_is_saved_with_its_verifiers_working(endpoint, command, tmp_path):
    solver, judge = endpoint(["13 + 6 = 19\nFinal Answer: 19", RIGHT]), endpoint([RIGHT])
    trace, saved = tmp_path / "run.jsonl", tmp_path / "seen.toml"
    solve("13 rows of 6?", "m", solver.url, verifier_base_url=judge.url, trace=trace)
    assert command("scenario", "--from-trace", trace, "--save", saved).returncode == 0
    (result,) = run_scenarios(saved, scripted=True)
    assert (result.scenario.expect.codes, result.runs[0].evidence) == (
        ("logic",),
        ("proof", "agreement"),
    )


@pytest.mark.parametrize(
    "objection",
    [
        lambda case: Finding(code="unit", evidence="no unit"),
        lambda case: [1.0] * (len(case.steps) - 1) + [0.1],
        lambda case: False,
    ],
    ids=["a finding", "scores", "false"],
)
async def test_a_users_tools_verifier_and_plant_are_saved_too(tmp_path, objection):
    from thinkpause.scenarios.harness.recording import scenario_text

    def price(item: str) -> float:
        """The price."""
        return 1.5

    async def dollars(case):
        return "$" in case.answer or objection(case)

    replies = ["Action: price[pen]", "Final Answer: 6", "Final Answer: $6"]
    solver = Solver(ScriptedClient(replies), tools=[price])
    team = Orchestrator(
        solver=solver, verifiers=[Verifier(), Verifier(dollars, trigger=final_only)]
    )
    original = await team.run(task="What do 4 pens cost?", opening="2 + 2 = 5")
    (tmp_path / "seen.toml").write_text(scenario_text(original.events))
    (result,) = run_scenarios(tmp_path / "seen.toml", scripted=True)
    assert result, result.misses
    assert result.runs[0].steps == original.steps


async def test_one_line_in_a_test():
    assert_scenario("variance", scripted=True)
    wrong = Scenario(name="sum", problem="p", replies=["Final Answer: 1"], expect={"answer": 2})
    with pytest.raises(AssertionError, match="sum failed\n  answer: expected 2, and got 1"):
        assert_scenario("variance", wrong, scripted=True)
    with pytest.raises(InputError, match="did you mean 'expect'"):
        Scenario(problem="p", expects={})


def test_a_team_made_in_python_gets_a_client_for_each_parameter():
    def team(client, judge):
        return Orchestrator(client, [Verifier(judge, method="review")])

    replies = {"solver": [RIGHT], "judge": ["APPROVE"]}
    assert_scenario(Scenario(problem="p", team=team, replies=replies), scripted=True)
    (crashed,) = run_scenarios(
        Scenario(problem="p", team=lambda c: 1 / 0, replies=[]), scripted=True
    )
    assert crashed.misses == ["status: the run crashed with ZeroDivisionError: division by zero"]


def test_a_story_is_judged_on_its_last_run_and_shows_what_any_did():
    async def story(client):
        return [await Orchestrator(client).run(task=problem) for problem in ("p", "q")]

    async def silent(client):
        return []

    replies, expect = ["Final Answer: 1", "Final Answer: 2"], {"answer": 2, "shows": "Answer: 1"}
    assert_scenario(Scenario(story=story, replies=replies, expect=expect), scripted=True)
    with pytest.raises(InputError, match="a RunResult or a list of them, not list"):
        run_scenarios(Scenario(story=silent, replies=[]), scripted=True)


def test_a_verbose_run_stays_out_of_the_json(scenario):
    done = scenario(SLIP, "--scripted", "--verbose", "--json")
    assert json.loads(done.stdout)["support"]["state"] == "unconfirmed"
    assert "Retracted from step 1" in done.stderr


def test_replies_never_choose_the_method_and_a_miss_says_how_to(scenario):
    text = 'problem = "p"\nreplies = { solver = "Final Answer: 1", verifier = "APPROVE" }\n'
    done = scenario(text, "--scripted")
    assert (done.returncode, 'with method = "review"' in done.stdout) == (1, True)
    assert scenario(text + 'team.verifiers = [{ method = "review" }]', "--scripted").returncode == 0


def test_a_python_teams_judge_on_another_server_gets_none_of_the_solvers_secrets(
    scenario, endpoint, tmp_path
):
    solver, judge = endpoint([RIGHT]), endpoint([RIGHT])
    (tmp_path / "team.toml").write_text('model.extra_body = { api_key = "only-the-solvers" }')
    text = "from thinkpause import Orchestrator, Scenario\n"
    text += (
        "S = Scenario(problem='13 * 6?', team=lambda client, judge: Orchestrator(client, [judge]))"
    )
    models = ("--model", "m", "--base-url", solver.url, "--verifier-base-url", judge.url)
    assert scenario(text, "--config", "team.toml", *models, name="own.py").returncode == 0
    assert [request.get("api_key") for request in (*solver.requests, *judge.requests)] == [
        "only-the-solvers",
        None,
    ]
