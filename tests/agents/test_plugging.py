"""A user's own method, policy, locator, scorer and critic, by object, path or entry point."""

import numpy
import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core import FunctionCall
from autogen_core.models import RequestUsage
from runs import PROBLEM, RIGHT, reviewer, solve, text_of

from thinkpause import (
    Config,
    Decision,
    Finding,
    InputError,
    More,
    Orchestrator,
    Parting,
    ScriptedClient,
    Solver,
    Verifier,
    build_team,
)
from thinkpause.models.base import Reply

STEPS = ["There are 13 rows.", "13 + 6 = 19\nSo there are 19.", "Final Answer: 19"]
OWN = """
from thinkpause import Decision, More

class Tersely:
    solves = True
    def __init__(self, word="Solve"):
        self.word = word
    async def examine(self, case):
        return await case.ask(f"{self.word} it; {len(case.steps)} steps in view.", case.question)

class Thrice:
    def decide(self, evidence):
        if len(evidence.votes) < 4 and evidence.attempts_left:
            return More("attempt")
        return Decision("pass", state="confirmed")

async def scorer(case):
    return [0.9, 0.3, 0.6]

def lenient(reviews):
    return True
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "plugged_in.py").write_text(OWN)
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    points = {"methods": "Tersely", "policies": "Thrice", "rules": "lenient"}
    (info / "entry_points.txt").write_text(
        "".join(f"[thinkpause.{k}]\n{v.lower()} = plugged_in:{v}\n" for k, v in points.items())
    )
    monkeypatch.syspath_prepend(tmp_path)


def team(judge=None, **tables):
    clients = {"solver": ScriptedClient([RIGHT])} | ({"verifier": judge} if judge else {})
    return build_team(Config.parse(tables), clients=clients)


@pytest.mark.parametrize(
    "names", [("tersely", "thrice"), ("plugged_in.Tersely", "plugged_in:Thrice")]
)
async def test_a_method_and_a_policy_by_name(mine, names):
    judge, entry = ScriptedClient(lambda _: RIGHT), {"method": names[0], "options": {"word": "Do"}}
    result = await team(judge, verifiers=[entry], run={"policy": names[1]}).run(task=PROBLEM)
    assert (len(result.support.votes), result.usage["verifier"].calls) == (4, 3)
    assert judge.prompts[0][0]["content"] == "Do it; 0 steps in view."


async def test_a_rule_that_is_an_entry_point(mine):
    made = team(
        ScriptedClient(["REJECT: no."]), verifiers=[{"method": "review"}], run={"rule": "lenient"}
    )
    assert (await made.run(task=PROBLEM)).verdict == "pass"


@pytest.mark.parametrize(("threshold", "first_error"), [(None, 1), (0.95, 0), (0.2, None)])
async def test_a_scorer_gets_the_steps_as_given(mine, threshold, first_error):
    made = team(verifiers=[{"agent": "plugged_in.scorer", "threshold": threshold}])
    result = await made.check(PROBLEM, STEPS)
    assert (result.first_error, result.scores) == (first_error, {0: 0.9, 1: 0.3, 2: 0.6})


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        (numpy.array([1, 0.2, 1]), "fail"),
        ([1, 1], "error"),
        ([1, 7, 1], "error"),
        ([1, numpy.nan, 1], "error"),
    ],
)
async def test_scores_must_be_one_for_each_step_from_0_to_1(scores, verdict):
    async def scorer(case):
        return scores

    assert (await Verifier(scorer).check(PROBLEM, STEPS)).verdict == verdict


async def test_given_steps_are_not_split_again_in_a_run():
    result = await Orchestrator(ScriptedClient([])).run(task=PROBLEM, opening=STEPS)
    assert ([step.text for step in result.steps], result.answer) == (STEPS, "19")


@pytest.mark.parametrize(("box", "first_error"), [(1, 1), (0, 0), (-1, None)])
@pytest.mark.parametrize(
    "template", ["{problem}\n{tagged_response}\nPut it in \\boxed{{}}.", "Use \\boxed{}."]
)
async def test_processbenchs_critic(template, box, first_error):
    judge = ScriptedClient([f"Paragraph 2 is correct.\n\\boxed{{{box}}}"])
    result = await reviewer(judge, prompt=template).check(PROBLEM, STEPS)
    assert (result.first_error, result.verdict == "error") == (first_error, False)
    assert "<paragraph_0>\nThere are 13 rows." in text_of(judge.prompts[0])


async def test_a_box_that_was_not_asked_for_names_no_step():
    assert (await reviewer(ScriptedClient(["\\boxed{1}"])).check(PROBLEM, STEPS)).verdict == "error"


@pytest.mark.parametrize(("reply", "step"), [("REJECT: it adds.", 2), ("REJECT: step 2 adds.", 1)])
async def test_a_rejection_needs_no_quote(reply, step):
    assert (await reviewer(ScriptedClient([reply])).check(PROBLEM, STEPS)).first_error == step


async def test_checks_run_on_a_verifier_that_has_only_a_model():
    def no_sums(claim, known):
        if "+" in claim.text:
            yield Finding(code="logic", evidence="No sums.")

    verifier = reviewer(ScriptedClient(["APPROVE"]), layers="model", checks=[no_sums])
    assert (await verifier.check(PROBLEM, STEPS)).first_error == 1


@pytest.mark.parametrize(("chosen", "step"), [(2, 2), (9, 0)])
async def test_a_locator(chosen, step):
    class Fixed:
        async def locate(self, case, workings):
            return Parting(chosen)

    verifier = Verifier(ScriptedClient(lambda _: RIGHT), locator=Fixed())
    assert (await verifier.check(PROBLEM, STEPS)).first_error == step


@pytest.mark.parametrize("ruling", [More("attempt"), Decision("fine"), Decision("pass", "5"), None])
async def test_a_policy_that_asks_the_impossible_is_an_error_and_the_answer_stands(ruling):
    class Broken:
        def decide(self, evidence):
            return ruling

    result, _ = await solve([RIGHT], policy=Broken())
    assert (result.answer, result.verdict) == ("78", "error")


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"verifiers": [{"method": "wrok"}]}, "did you mean 'work'"),
        ({"verifiers": [{"options": {"depth": 1}}]}, "takes no depth"),
        ({"run": {"policy": "builtins.all"}}, "no policy"),
        ({"run": {"risk": 0.1}}, "needs a calibration"),
    ],
)
def test_what_cannot_be_plugged_in(tables, words):
    with pytest.raises(InputError, match=words):
        team(ScriptedClient([]), **tables)


def revenue(quarter: str) -> str:
    """A quarter's revenue."""
    return "x " * 800 + '{"quarter": "Q1", "revenue_usd": 48200}'


async def test_the_verifier_sees_the_whole_of_a_clipped_result():
    client = ScriptedClient(["Action: revenue[Q1]", "Final Answer: 48200"])
    judge = ScriptedClient(["APPROVE"])
    solver = Solver(client, tools=[revenue], max_observation=200)
    await Orchestrator(solver=solver, verifiers=[Verifier(judge)]).run(
        task="What was Q1's revenue?"
    )
    assert len(text_of(client.prompts[1])) - len(text_of(client.prompts[0])) < 400
    assert "x " * 800 in text_of(judge.prompts[0])


@pytest.mark.parametrize("reflects", [True, False])
async def test_in_a_group_chat_the_verifier_sees_the_tool_events(reflects):
    call = FunctionCall(id="1", name="revenue", arguments='{"quarter": "Q1"}')
    calling = Reply(
        finish_reason="function_calls", content=[call], usage=RequestUsage(1, 1), cached=False
    )
    client = ScriptedClient([calling, "Q1's revenue was $57,300.", "Q1's revenue was $48,200."])
    further = {"reflect_on_tool_use": True} if reflects else {"max_tool_iterations": 3}
    agent = AssistantAgent("analyst", client, tools=[revenue], **further)
    stop = TextMentionTermination("APPROVE") | MaxMessageTermination(5)
    result = await RoundRobinGroupChat([agent, Verifier()], termination_condition=stop).run(
        task="What was Q1's revenue?"
    )
    said = [message.content for message in result.messages if message.source == "verifier"]
    assert [text.partition(":")[0] for text in said] == ["REVISE", "APPROVE"]


@pytest.mark.parametrize(
    ("reply", "step"),
    [
        ("Step: 2\nShould be: 10 + 3 = 13", 1),
        ("Step: 2\nShould be: 13 rows", 1),
        ("Step: 2\nShould be: 10 + 4 = 14", 0),
        ("Step: 3\nShould be: 13 * 6 = 78", 0),
        ("I can't tell.", 0),
    ],
)
async def test_the_models_choice_of_step_counts_if_it_carries_through(reply, step):
    steps = ["The front has 5 * 2 = 10 rows.", "In all 10 + 2 = 12.", "12 * 6 = 72", "Answer: 72"]
    verifier = Verifier(ScriptedClient([RIGHT] * 3 + [reply]), locator="contradiction")
    assert (await verifier.check(PROBLEM, steps)).first_error == step
