"""The figures on how far answers can be trusted, against values worked by hand."""

from random import Random
from statistics import NormalDist

import pytest
from slipping import sums
from stored_study import result, stored, summary, table

from thinkpause import Config, ScriptedClient, Study
from thinkpause.studies.data.results import FirstAttempt
from thinkpause.studies.reporting.statistics import auroc, auroc_interval
from thinkpause.support import Support

# state, confidence, right
ANSWERS = [
    *[("confirmed", 0.95, True)] * 3,
    ("confirmed", 0.95, False),
    ("unconfirmed", 0.6, True),
    ("unconfirmed", 0.6, False),
    ("disputed", 0.2, False),
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    def run(n, state, chance, right):
        first = FirstAttempt(
            answer="1", correct=right, scores={"mine": {0: 1, 1: 0.1 + 0.8 * right}}
        )
        verdict = "unchecked" if state == "disputed" else "pass"
        support = Support(state=state, confidence=chance)
        return result(
            n, "team", right, support=support, verdict=verdict, first=first, pauses={"final": 1}
        )

    runs = [run(n, *answer) for n, answer in enumerate(ANSWERS)]
    silent = result(7, "team", False, answer=None, status="rejected", verdict="fail")
    return stored(tmp_path_factory.mktemp("trust"), [*runs, silent])


def test_accuracy_by_support_and_by_verdict(report):
    arm = summary(report)["arms"]["team"]
    counts = {
        name: (rate["right"], rate["answers"])
        for name, rate in (arm["by_support"] | arm["by_verdict"]).items()
    }
    assert counts == {
        "confirmed": (3, 4), "unconfirmed": (1, 2), "disputed": (0, 1),
        "pass": (4, 6), "unchecked": (0, 1),
    }  # fmt: skip
    (row,) = table(report, "Accuracy by support")
    assert (row["Confirmed"], row["No answer"]) == ("75% of 4 (30% to 95%)", "1")
    assert report.found[-1] == (
        "The arm team confirmed 4 of its 7 answers, and 1 of those was wrong, "
        "against 2 of the other 3."
    )


@pytest.mark.parametrize("by", ["confidence", "support and verdict"])
def test_ties_are_kept_together_and_a_run_with_no_answer_is_never_covered(report, by):
    signal = summary(report)["arms"]["team"]["signals"][by]
    curve = [(cut["coverage"], cut["risk"]) for cut in signal["risk_coverage"]]
    assert curve == [(4 / 8, 1 / 4), (6 / 8, 2 / 6), (7 / 8, 3 / 7)]
    assert signal["auroc"] == (3 * 2.5 + 1.5) / 12


def test_only_a_chance_or_a_score_has_a_reliability(report):
    signals = summary(report)["arms"]["team"]["signals"]
    bands = [(b["claimed"], b["answers"], b["right"]) for b in signals["confidence"]["reliability"]]
    assert bands == [(0.2, 1, 0), (0.6, 2, 0.5), (0.95, 4, 0.75)]
    assert signals["confidence"]["calibration_error"] == pytest.approx((0.2 + 0.2 + 0.8) / 7)
    assert signals["support and verdict"]["reliability"] == []
    scores = signals["step scores of mine"]
    assert (scores["auroc"], scores["low"] < 0.7) == (1, True)
    page = report.path.read_text("utf-8")
    assert "<h2>Risk against coverage</h2>" in page and "<h2>Reliability</h2>" in page


def test_results_that_recorded_no_support_are_not_called_unconfirmed(tmp_path):
    report = stored(tmp_path, [result(0, "a", True, support=None)])
    assert "unconfirmed" not in str(report).lower()


def test_each_size_of_the_plain_vote_is_what_an_arm_of_that_size_gets(tmp_path):
    random = Random(0)
    client = ScriptedClient(
        lambda messages: f"Final Answer: {random.choice(['375', '375.0', '412', '9'])}"
    )
    arms = {f"of{n}": {"base": "vote", "samples": n} for n in (1, 2, 4)}
    options = {"config": Config.parse({"study": {"arms": arms}}), "repeats": 4, "concurrency": 1}
    report = Study(sums(2), list(arms), tmp_path, open_client=lambda _: client, **options).run()
    curve = summary(report)["arms"]["of4"]["vote_curve"]
    for size in (1, 2, 4):
        arm, point = report.arms[f"of{size}"], curve[size - 1]
        assert (point["accuracy"], point["tokens"]) == pytest.approx((arm.accuracy, arm.tokens))
    assert len({point["accuracy"] for point in curve}) > 1
    assert "A plain vote of 1 to 4 samples" in report.path.read_text("utf-8")


def test_auroc_needs_both_kinds():
    assert auroc([0.1, 0.9], [True, True]) is None
    assert auroc([0.5, 0.5], [True, False]) == 0.5


def test_the_interval_of_auroc_covers_the_true_area():
    random, labels, covered = Random(0), [True] * 20 + [False] * 8, 0
    for _ in range(200):
        area = auroc([random.gauss(1.5 * label) for label in labels], labels)
        low, high = auroc_interval(area, 20, 8)
        covered += low <= NormalDist().cdf(1.5 / 2**0.5) <= high
    assert 186 <= covered < 200
