"""Debates, abstentions, subjects, escalation, users' rules and conversations."""

import io

import pytest
from autogen_agentchat.teams import RoundRobinGroupChat
from runs import PROBLEM, RIGHT, events, reviewer, solve, text_of

from thinkpause import (
    Config,
    Conversation,
    Finding,
    InputError,
    Orchestrator,
    ScriptedClient,
    Verifier,
    build_team,
    final_only,
)
from thinkpause.models.tokens import estimate_prompt

ONCE = {"retries": 0, "backtracks": 0}


def at_the_end(*judges):
    return [reviewer(judge, trigger=final_only, cost=at) for at, judge in enumerate(judges)]


async def yes(case):
    return True


async def no(case):
    return Finding(code="logic", evidence="Rows add.")


async def abstains(case):
    return "ABSTAIN: not my field."


async def test_a_debate_can_win_an_objector_over():
    async def doubter(case):
        return "multiply" in case.dispute or await no(case)

    other = ScriptedClient(lambda _: "APPROVE")
    team = {"verifiers": at_the_end(doubter, other), "debate_rounds": 3}
    result, solver = await solve([RIGHT, "Rows multiply."], **team)
    assert (result.verdict, events(result, "retraction"), len(other.prompts)) == ("pass", [], 2)
    assert "Rows add." in text_of(solver.prompts[1])
    assert all(words in text_of(other.prompts[1]) for words in ("Rows add.", "Rows multiply."))


@pytest.mark.parametrize(("judges", "rounds"), [((yes, no), 3), ((no, no), 1), ((yes, yes), 0)])
async def test_a_debate_lasts_while_they_differ(judges, rounds):
    team = {"verifiers": at_the_end(*judges), "debate_rounds": 3, **ONCE}
    result, solver = await solve([RIGHT, *["I stand by it."] * 3], **team)
    assert (len(solver.prompts) - 1, result.verdict) == (rounds, "fail" if rounds else "pass")


@pytest.mark.parametrize("rule", ["veto", "majority", "cost", "escalate"])
async def test_an_abstention_counts_for_neither_side(rule):
    for other, verdict in ((yes, "pass"), (no, "fail"), (abstains, "unchecked")):
        result, _ = await solve([RIGHT], verifiers=at_the_end(abstains, other), rule=rule, **ONCE)
        assert result.verdict == verdict


@pytest.mark.parametrize(
    ("subject", "asked"),
    [(["triangle", "EGG"], 1), ("old", 0), (lambda case: case.answer == "78", 1), (["angle"], 0)],
)
async def test_a_verifier_is_asked_only_about_its_subject(subject, asked):
    judge = ScriptedClient(["APPROVE"])
    result, _ = await solve([RIGHT], verifiers=[reviewer(judge, subject=subject)])
    assert (len(judge.prompts), result.verdict) == (asked, "pass")


@pytest.mark.parametrize(("cheap", "calls"), [(yes, 0), (no, 1), (abstains, 1)])
async def test_only_doubts_go_up_to_the_dear_verifier(cheap, calls):
    dear = ScriptedClient(["APPROVE"])
    result, _ = await solve([RIGHT], verifiers=at_the_end(cheap, dear), rule="escalate")
    assert (result.verdict, len(dear.prompts)) == ("pass", calls)
    assert cheap is not no or "Rows add." in text_of(dear.prompts[0])


def two_must_object(reviews):
    return sum(review.verdict == "fail" for review in reviews) < 2


@pytest.mark.parametrize(
    ("rule", "judges", "verdict"),
    [
        (two_must_object, (no, yes), "pass"),
        (two_must_object, (no, no), "fail"),
        (lambda reviews: "fail", (yes,), "fail"),
        (lambda reviews: 1 / 0, (yes,), "error"),
        (lambda reviews: "maybe", (yes,), "error"),
    ],
)
async def test_a_rule_of_the_users_own(rule, judges, verdict):
    result, _ = await solve([RIGHT], verifiers=at_the_end(*judges), rule=rule, **ONCE)
    assert result.verdict == verdict


@pytest.mark.parametrize(("rule", "verdict"), [("veto", "fail"), ("builtins.all", "pass")])
async def test_a_rule_by_name(rule, verdict):
    judges = [{"method": "review"}]
    config = Config.parse({"run": {"rule": rule, **ONCE}, "verifiers": judges})
    clients = {"solver": ScriptedClient([RIGHT]), "verifier": ScriptedClient(["REJECT: no."])}
    assert (await build_team(config, clients=clients).run(task=PROBLEM)).verdict == verdict
    with pytest.raises(InputError, match="did you mean 'majority'"):
        Orchestrator(ScriptedClient([]), rule="majorty")


async def test_a_follow_up_builds_on_checked_results():
    solver = ScriptedClient(["13 * 6 = 76", RIGHT, "78 / 2 = 39\nFinal Answer: 39", RIGHT])
    judge = ScriptedClient([RIGHT, "Final Answer: 39", RIGHT])
    chat = Conversation(Orchestrator(solver, [Verifier(judge, method="work")]))
    await chat.ask(PROBLEM)
    assert (await chat.ask("And half of them?")).verdict == "pass"
    for prompt in (solver.prompts[2], judge.prompts[1]):
        assert "13 * 6 = 78" in text_of(prompt) and "76" not in text_of(prompt)
    chat.reset()
    await chat.ask("What is 13 times 6?")
    assert "eggs" not in text_of(solver.prompts[3])


async def test_fifty_turns_stay_within_the_budget():
    replies = [f"{n} * 1001 = {n * 1001}\nFinal Answer: {n * 1001}" for n in range(1, 53)]
    solver = ScriptedClient(replies)
    chat = Conversation(Orchestrator(solver, context_tokens=900, warnings=False))
    for n in range(1, 51):
        thing = "zebras" if n == 7 else "crates"
        assert (await chat.ask(f"How heavy are {n} {thing} of 1001 kg?")).verdict == "pass"
    assert max(map(estimate_prompt, solver.prompts)) <= 900
    assert "49049" in text_of(solver.prompts[-1])
    await chat.ask("Add the zebras to the answer to question 12.")
    assert all(figure in text_of(solver.prompts[-1]) for figure in ("7007", "12012"))


def test_chat_in_the_terminal(command, endpoint, monkeypatch):
    server = endpoint([RIGHT, "78 / 2 = 39\nFinal Answer: 39", RIGHT])
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PROBLEM}\n\nHalf?\n/new\n13 times 6?\n"))
    done = command("chat", "--model", "m", "--base-url", server.url, "--verifier", "symbolic")
    assert (done.returncode, done.stdout.count("Verdict: pass")) == (0, 3)
    assert ["eggs" in text_of(sent["messages"]) for sent in server.requests] == [True, True, False]


def test_dump_component_says_why_not():
    team = Orchestrator(ScriptedClient([]))
    for dumped in (team, Verifier(), RoundRobinGroupChat([Verifier()])):
        with pytest.raises(NotImplementedError, match="load_config"):
            dumped.dump_component()
