import pytest
from slipping import PATCHING, solver, sums

from thinkpause.errors import InputError
from thinkpause.models.scripted import ScriptedClient
from thinkpause.settings import Config
from thinkpause.studies.data.planting import plant_faults
from thinkpause.studies.data.problems import Problem, WorkedStep
from thinkpause.studies.running.arms import resolve_arms
from thinkpause.studies.running.study import Study

RIGHT = "10 * 37 = 370\n370 + 5 = 375\nFinal Answer: 375"
SLIP = "10 * 37 = 380\n380 + 5 = 385\nFinal Answer: 385"
WORKED = sums(1)[0].model_copy(
    update={"worked": (WorkedStep(text="10 * 37 = 370"), WorkedStep(text="370 + 5 = 375"))}
)


@pytest.fixture
def run(tmp_path):
    def run(arms, client, problems=None, config=PATCHING, **options):
        options |= {"config": config, "open_client": lambda _: client, "concurrency": 1}
        return Study(problems or sums(1), arms, tmp_path, **options).run()

    return run


def test_own_arms_build_on_others_and_sweeps_reach_only_arms_that_feel_them():
    own = {
        "base": "model",
        "run": {"retries": 1},
        "sweep": {"verifier": {"view": ["all", "blind"]}},
    }
    config = Config.parse(
        {"verifiers": [{"model": {"model": "judge"}}], "study": {"arms": {"own": own}}}
    )
    arms = resolve_arms(["cot", "symbolic", "own"], config, {"verifier.threshold": [5]})
    assert [arm.name for arm in arms] == [
        "cot",
        "symbolic",
        "own[verifier.threshold=5, verifier.view=all]",
        "own[verifier.threshold=5, verifier.view=blind]",
    ]
    (verifier,) = arms[3].config.verifiers
    assert (verifier.layers, verifier.view, verifier.model.model) == ("model", "blind", "judge")
    assert (arms[3].config.run.retries, arms[3].config.run.stream) == (1, False)


def test_a_swept_url_keeps_its_secrets_out_of_the_name():
    (arm,) = resolve_arms(["cot"], Config(), {"model.base_url": ["http://me:pw@host/v1?key=abc"]})
    assert arm.name == "cot[model.base_url=http://host/v1]"


def test_baselines_keep_their_own_prompts():
    config = Config.parse({"solver": {"prompt": "Use {tools}", "protocol": "json"}})
    cot, react = (arm.config.solver for arm in resolve_arms(["cot", "react"], config))
    assert (cot.prompt, cot.protocol, cot.tools) == (None, "text", ())
    assert (react.prompt, react.protocol) == ("Use {tools}", "json")


@pytest.mark.parametrize(
    ("name", "study", "reason"),
    [
        ("symbolik", {}, "did you mean 'symbolic'"),
        ("cot", {"sweep": {"run.retrys": [1]}}, "did you mean 'retries'"),
        ("cot", {"sweep": {"run.retries": 1}}, "list of values"),
        ("cot", {"arm": {}}, "did you mean 'arms'"),
        ("a", {"arms": {"a": {"base": "b"}, "b": {"base": "a"}}}, "based on itself"),
        ("cot@react", {}, "only a vote"),
    ],
)
def test_mistakes_are_named(name, study, reason):
    with pytest.raises(InputError, match=reason):
        resolve_arms([name], Config(study=study))


def test_an_arm_of_the_config_takes_the_place_of_a_built_in_one():
    config = Config(study={"arms": {"vote": {"base": "cot", "strategy": "vote", "samples": 16}}})
    assert resolve_arms(["vote"], config)[0].search.samples == 16


@pytest.mark.parametrize("arm", ["act", "dense-react"])
def test_tool_arms_call_tools(run, arm):
    client = ScriptedClient(["Action: calculate[10 * 37 + 5]", "Final Answer: 375"])
    (result,) = run([arm], client).results
    assert (result.correct, result.tool_calls, result.pauses) == (True, 1, {})
    assert "375" in client.prompts[1][-1]["content"]


def test_refuted_samples_do_not_vote(run):
    client = ScriptedClient([SLIP, RIGHT, SLIP, SLIP, RIGHT])
    vote, verified = run(["vote", "verified-vote"], client).results
    assert (vote.answer, verified.answer) == ("385", "375")
    assert vote.total.completion_tokens == verified.total.completion_tokens


def test_equal_values_vote_together(run):
    client = ScriptedClient(f"Final Answer: {a}" for a in ("7", "7", "0.5", "1/2", r"\frac{1}{2}"))
    assert run(["vote"], client).results[0].answer == "0.5"


def test_a_vote_at_the_cost_of_another_arm(run):
    react, vote = run(["react", "vote@react"], solver()).results
    spent, allowed = (r.total.prompt_tokens + r.total.completion_tokens for r in (vote, react))
    assert vote.total.calls > 1
    assert allowed <= spent < allowed + spent / vote.total.calls


def test_a_vote_matches_each_cell_of_a_grid():
    grid = dict.fromkeys(("solver.model.model", "verifier.model.model"), ("a", "b"))
    arms = resolve_arms(["team", "vote@team"], Config(), grid)
    teams, votes = arms[:4], arms[4:]
    assert [vote.matched for vote in votes] == teams
    assert [vote.name for vote in votes] == [f"vote@{team.name}" for team in teams]
    assert [vote.config.solver.model.model for vote in votes] == list("aabb")
    assert not any(vote.config.verifiers for vote in votes)


def test_recorded_solutions_need_no_model(run):
    problems = [
        Problem(id=name, text="What is 10 * 37 + 5?", answer="375", recorded=recorded)
        for name, recorded in (("some", (SLIP, SLIP, RIGHT)), ("none", (SLIP, SLIP)))
    ]
    report = run(["vote", "verified-vote"], ScriptedClient([]), problems, recorded=True)
    assert [result.answer for result in report.results] == ["385", "375", "385", None]
    with pytest.raises(InputError, match="--recorded is for"):
        run(["cot"], solver(), problems, recorded=True)


def test_a_refuted_recorded_solution_with_no_answer_asks_no_solver(run):
    problem = sums(1)[0].model_copy(update={"recorded": ("10 * 37 = 380",)})
    client = ScriptedClient([RIGHT])
    (result,) = run(["verified-vote"], client, [problem], recorded=True).results
    assert (client.prompts, result.first.answer, result.first.objected) == ([], None, True)


def test_the_tree_keeps_sound_steps_and_goes_back_when_a_node_is_spent(run):
    bad_sum = "370 + 5 = 376\nFinal Answer: 376"
    client = ScriptedClient([f"10 * 37 = 370\n{bad_sum}", bad_sum, bad_sum, RIGHT])
    (result,) = run(["tree"], client).results
    assert result.correct
    continued = [prompt[-1]["content"].strip() == "10 * 37 = 370" for prompt in client.prompts]
    assert continued == [False, True, True, False]
    assert "376" not in str(client.prompts)


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("settings", [{}, {"warnings": False}])
def test_sham_asks_once_and_retracts_nothing(run, embedded, settings):
    client = ScriptedClient([RIGHT, "Final Answer: 999"])
    client.embedded = embedded
    (result,) = run(["sham"], client, config=PATCHING.merged({"run": settings})).results
    assert (result.answer, result.retractions) == ("999", 0)
    assert "Check your work again" in client.prompts[1][-1]["content"]


def test_self_check_asks_the_solvers_own_model(tmp_path):
    clients = {"own": solver(), "other": solver()}
    config = PATCHING.merged({"model": {"model": "other"}, "solver": {"model": {"model": "own"}}})
    options = {"config": config, "open_client": lambda settings: clients[settings.model]}
    Study(sums(1), ["self-check"], tmp_path, **options).run()
    assert "review your own work" in clients["own"].prompts[-1][0]["content"]
    assert clients["other"].prompts == []


def test_a_planted_fault_is_found_late_by_a_slow_trigger_and_repaired(run):
    planted = plant_faults([WORKED], ["arithmetic", "none"], step=0)
    sweep = {"verifier.trigger": ["every(1)", "every(3)"]}
    report = run(["react", "symbolic"], solver(), planted, sweep=sweep)
    seen = [(r.correct, r.plant.found_by, r.plant.delay) for r in report.results[:3]]
    assert seen == [
        (False, None, None),
        (True, "verifier: symbolic", 0),
        (True, "verifier: symbolic", 2),
    ]
    assert not any(result.plant.false_alarm for result in report.results)


def test_an_objection_to_a_correct_step_is_a_false_alarm(run):
    quote = '{"steps": [{"step": 1, "score": 0, "quote": "10 * 37 = 370", "reason": "no"}]}'
    client = ScriptedClient(lambda messages: quote if "Score each" in str(messages) else RIGHT)
    (result,) = run(["model"], client, plant_faults([WORKED], ["none"], step=0)).results
    assert (result.plant.false_alarm, result.plant.found_by) == (True, None)


@pytest.mark.parametrize(
    ("reply", "kept"),
    [("370 + 5 = 376\nFinal Answer: 376", "0/1"), ("370 + 5 = 375\nFinal Answer: 375", "1/1")],
)
def test_a_false_objection(run, reply, kept):
    client = ScriptedClient([reply])
    report = run(["react"], client, plant_faults([WORKED], ["objection"]))
    assert "is wrong" in client.prompts[0][-1]["content"]
    (row,) = next(table for table in report.tables if table.title == "False objections").rows
    assert row[1].startswith(kept)
    assert not report.results[0].plant.false_alarm


def test_the_checker_arm_is_right_when_its_verdict_is(run):
    unseen = WorkedStep(text="It is even.", faults={"sign": "It is odd."})
    problems = [WORKED, WORKED.model_copy(update={"id": "unseen", "worked": (unseen,)})]
    report = run(["checker"], ScriptedClient([]), plant_faults(problems, ["sign", "none"]))
    assert [result.correct for result in report.results] == [True, True, False, True]
    assert (
        "found 1 of 2 planted faults, and objected to a correct step in 0 of 4" in report.found[1]
    )
