"""HotpotQA, FEVER and environments. The rows are made up, in the published formats."""

import json
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from mock_endpoint import Raw

from thinkpause import InputError, Problem, ScriptedClient, Study, load_problems
from thinkpause.studies.data.tasks import label_in, word_f1

CONTEXT = [
    ["Mill Bridge (Orlow)", ["Mill Bridge is in Orlow.", " It opened in 1871."]],
    ["Orlow", [*(f" Fact {n} is dull." for n in range(5)), " The River Tarn flows through it."]],
]
QUESTION = "Which river flows through the town of Mill Bridge?"
HOTPOT = {"_id": "a1", "question": QUESTION, "answer": "River Tarn", "context": CONTEXT}
FEVER = {"id": 7, "label": "REFUTES", "claim": "Mill Bridge opened in 1900.", "evidence": []}


@pytest.fixture
def run(tmp_path):
    def run(row, arms, replies, **options):
        (tmp_path / "rows.json").write_text(json.dumps([row]))
        problems = load_problems(tmp_path / "rows.json", **options)
        client = ScriptedClient(replies)
        study = Study(problems, arms, tmp_path / "out", open_client=lambda _: client, concurrency=1)
        return study.run(), client

    return run


@pytest.mark.parametrize(
    "context",
    [CONTEXT, {"title": [t for t, _ in CONTEXT], "sentences": [s for _, s in CONTEXT]}],
    ids=["the authors' layout", "Hugging Face's"],
)
def test_hotpotqa_searches_the_rows_own_paragraphs(run, context):
    replies = [
        "Thought: I need the town.\nAction: search[Mill Bridge]",
        "Action: search[Orlow town]",
        "Action: search[Orlow]",
        "Action: lookup[river]",
        "Action: finish[the Tarn]",
    ]
    report, client = run(HOTPOT | {"context": context, "supporting_facts": []}, ["react"], replies)
    seen = [prompt[-1]["content"] for prompt in client.prompts]
    assert "is in Orlow. It opened in 1871." in seen[1]
    assert "Similar: Orlow;" in seen[2]
    assert ("Tarn" in seen[3], "Tarn" in seen[4]) == (False, True)
    assert "calculate" not in client.prompts[0][0]["content"]
    (result,) = report.results
    assert (result.id, result.correct, result.score) == ("a1", False, pytest.approx(2 / 3))
    assert "| F1 |" in str(report)


@pytest.mark.parametrize(
    ("expected", "given", "f1"),
    [("The Beatles", "beatles.", 1), ("yes", "yes it is", 0), ("a b b", "b c", 0.5), ("x", "", 0)],
)
def test_f1(expected, given, f1):
    assert word_f1(expected, given) == f1


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("**Supported**", "SUPPORTS"),
        ("not_enough_info", "NOT ENOUGH INFO"),
        ("REFUTES, since it is inland", "REFUTES"),
        ("not supported", None),
        ("SUPPORTS or REFUTES", None),
    ],
)
def test_labels(answer, label):
    assert label_in(answer) == label


def test_baselines_get_the_tasks_words_and_only_some_get_tools(run):
    arms = ["direct", "cot", "act", "dense-react"]
    report, client = run(HOTPOT, arms, lambda messages: "Final Answer: river tarn.")
    prompts = [prompt[0]["content"] for prompt in client.prompts]
    assert all(result.correct for result in report.results)
    assert [("search[" in p, "Thought:" in p, "{" in p) for p in prompts] == [
        *[(False, False, False)] * 2,
        (True, False, False),
        (True, True, False),
    ]


def test_an_answer_that_no_observation_has_is_sent_back(run):
    replies = ["Action: search[River Avon]", "Final Answer: River Avon"]
    replies += ["Action: search[Orlow]", "Action: lookup[flows]", "Final Answer: River Tarn"]
    report, _ = run(HOTPOT, ["react", "grounded"], replies)
    assert [(r.correct, r.findings) for r in report.results] == [
        (False, {}),
        (True, {"ungrounded": 1}),
    ]
    assert report.arms["grounded"].catches.mended == 1


def test_the_title_of_a_page_that_was_opened_counts_as_observed(run):
    row = HOTPOT | {"answer": "Bob Voss", "context": [["Bob Voss", ["Robert Voss is a painter."]]]}
    replies = ["Action: search[Bob Voss]", "Final Answer: Bob Voss"]
    (result,) = run(row, ["grounded"], replies)[0].results
    assert (result.correct, result.findings) == (True, {})


def test_a_model_holds_the_answer_against_the_observations(run):
    doubt = '{"steps": [{"step": 2, "score": 0, "quote": "Orlow", "reason": "That is a town."}]}'
    replies = [
        "Action: search[Mill Bridge]",
        "Final Answer: Orlow",
        doubt,
        "Final Answer: River Tarn",
    ]
    report, client = run(
        HOTPOT, ["grounded-model"], [*replies, '{"steps": [{"step": 2, "score": 9}]}']
    )
    assert "by the observations alone" in client.prompts[2][0]["content"]
    assert "It opened in 1871" in client.prompts[2][1]["content"]
    assert (report.results[0].correct, report.results[0].retractions) == (True, 1)


@pytest.mark.parametrize(("searches", "fell_back"), [(6, False), (7, True)])
def test_react_falls_back_on_a_vote_when_its_seven_steps_run_out(run, searches, fell_back):
    replies = [f"Action: search[Orlow {n}]" for n in range(searches)] + ["Final Answer: Avon"]
    votes = [
        f"Final Answer: {a}" for a in ("Exe", "Exe", "River Tarn", "the river Tarn", "river tarn")
    ]
    (result,) = run(HOTPOT, ["react-then-vote"], replies + votes)[0].results
    assert (result.fell_back, result.correct) == (fell_back, fell_back)
    assert result.total.calls == searches + 1 + 5 * fell_back


@pytest.mark.parametrize(("votes", "answer"), [("XXXYZ", "X"), ("XXYYZ", "River Tarn")])
def test_a_vote_falls_back_on_react_when_under_half_agree(run, votes, answer):
    replies = [f"Final Answer: {vote}" for vote in [*votes, "River Tarn"]]
    assert run(HOTPOT, ["vote-then-react"], replies)[0].results[0].answer == answer


def test_fever_reads_wikipedia_and_an_outage_is_no_wrong_answer(run, endpoint):
    def wiki(request):
        title = parse_qs(urlsplit(request["path"]).query)["titles"][0]
        page = {"title": title, "extract": f"{title} opened in 1871."}
        return Raw(404) if len(server.requests) == 1 else Raw(200, {"query": {"pages": [page]}})

    server = endpoint(wiki)
    replies = ["Action: search[Mill Bridge]", "Final Answer: SUPPORTS"]
    (result,) = run(FEVER, ["grounded"], replies * 5, pages=server.url)[0].results
    assert (result.correct, "HTTP 404" in result.error) == (None, True)
    report, client = run(
        FEVER, ["grounded"], [replies[1], "Final Answer: refuted"], pages=server.url
    )
    assert "No observation has '1900'" in client.prompts[-1][-1]["content"]
    assert [result.correct for result in report.results] == [True]


@pytest.mark.parametrize(
    ("row", "options", "reason"),
    [
        (FEVER | {"label": "MAYBE"}, {}, "row 1: a row of FEVER needs"),
        (FEVER, {"pages": "http://me:pw@127.0.0.1/api.php"}, "can't have a password"),
        ({"claim": "It is so."}, {}, "a row of FEVER needs"),
        (HOTPOT | {"context": [["Orlow"]]}, {}, "title, sentences"),
        (HOTPOT, {"task": "hotpot"}, "did you mean 'hotpotqa'"),
        ({"question": "q", "answer": "1"}, {"pages": "wikipedia"}, "--pages is for"),
        ({"question": "q", "environment": "os.getcwd"}, {}, "no 'answer' column"),
    ],
)
def test_bad_rows(run, row, options, reason):
    with pytest.raises(InputError, match=reason):
        run(row, ["react"], [], **options)


@pytest.fixture
def counter(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "counting", raising=False)
    (tmp_path / "counting.py").write_text(
        "class Counter:\n"
        "    def __init__(self, goal): self.goal = goal\n"
        "    def reset(self): self.at = 0\n"
        "    def step(self, command):\n"
        "        self.at += int(command)\n"
        "        return f'At {self.at}.', float(self.at == self.goal), self.at == self.goal\n"
    )
    return {"task": "counting.Counter"}


GAME = {"problem": "Count up to the goal.", "setup": {"goal": 4}}


def test_an_environment_is_scored_by_its_reward_and_not_by_the_solvers_word(run, counter):
    replies = ["Action: act[2]", "Final Answer: done", "Action: act[2]", "Final Answer: done"]
    report, client = run(GAME, ["react", "grounded"], replies, **counter)
    assert [(result.correct, result.score) for result in report.results] == [(False, 0), (True, 1)]
    assert "At 4.\nThe task is over" in client.prompts[-1][-1]["content"]


def test_a_retracted_command_earns_nothing():
    from thinkpause.events import Action, Step
    from thinkpause.tools.environments import Episode

    class Jar:
        def reset(self):
            self.left = 3

        def step(self, command):
            self.left -= 1
            return "A coin.", self.left, not self.left

    episode = Episode(Jar)
    (act,) = episode.fresh()
    assert [act("take"), act("take")] == ["A coin."] * 2
    taken = Step(text="", action=Action(tool="act", arguments="take"))
    assert [episode.reward([taken] * n) for n in (2, 1, 0)] == [3, 2, 0]


def test_an_environment_that_breaks_is_an_error(run, counter):
    report, _ = run(GAME, ["act"], ["Action: act[up]", "Final Answer: done"], **counter)
    assert (report.results[0].correct, "ValueError" in report.results[0].error) == (None, True)
    with pytest.raises(InputError, match="can't act in an environment"):
        run(GAME, ["cot"], [], **counter)


def test_a_problem_needs_an_answer_or_an_environment():
    with pytest.raises(ValueError, match="needs an answer"):
        Problem(id=1, text="What?")


def test_alfworld_without_its_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "alfworld.agents.environment.alfred_tw_env", None)
    with pytest.raises(InputError, match=r"thinkpause\[alfworld\]"):
        load_problems(Path(__file__).with_name("samples") / "alfworld")


@pytest.mark.alfworld
def test_an_alfworld_game_is_played(tmp_path):
    problems = load_problems(Path(__file__).with_name("samples") / "alfworld")
    assert problems[0].text == "Your task is to: open the box.\nCommands: open PLACE"
    replies = ["Action: act[open box 2]", "Action: act[Open box 1.]", "Final Answer: done"]
    client = ScriptedClient(replies)
    (result,) = Study(problems, ["react"], tmp_path, open_client=lambda _: client).run().results
    assert "Nothing happens." in client.prompts[1][-1]["content"]
    assert (result.id, result.correct) == ("box/game.tw-pddl", True)
