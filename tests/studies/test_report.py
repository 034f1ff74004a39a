"""What a report says of a study that is incomplete, harmful, costly or split into groups."""

import csv
import sys

import pytest
from misreading import additions, opened
from slipping import PATCHING, solver, sums
from stored_study import result, stored, summary, table

from thinkpause import InputError, Study, load_report
from thinkpause.studies.data.results import FirstAttempt, Reviewing


@pytest.fixture
def unequal(tmp_path):
    """`weak` finished only the 4 easy problems. On those, `strong` is the better."""
    strong = [result(n, "strong", n < 5) for n in range(10)]
    weak = [result(n, "weak", n < 3 if n < 4 else None) for n in range(7)]
    return stored(tmp_path, strong + weak, stopped="the budget of 9 tokens is spent")


def test_arms_are_ranked_on_the_problems_that_all_finished(unequal):
    assert unequal.found[0] == "The figures are for the 4 of 10 problems that every arm finished."
    assert unequal.found[1].startswith("The best score was that of strong: 100% right")
    assert [row["Right"] for row in table(unequal, "Accuracy")] == ["4/4", "3/4"]
    assert [arm["accuracy"] for arm in summary(unequal)["arms"].values()] == [1, 0.75]
    assert (len(unequal.results), unequal.to_pandas()["compared"].sum()) == (17, 8)


def test_it_says_how_many_are_missing_and_why(unequal):
    assert unequal.heading[1] == (
        "Incomplete: 14 of 20 results. 3 ended in an error: the server said 500. 3 were not "
        "run, since the budget of 9 tokens is spent. The same command does what is missing."
    )
    assert list(table(unequal, "What is missing")[1].values()) == ["weak", "4", "3", "3"]
    assert (summary(unequal)["complete"], summary(unequal)["compared"]) == (False, 4)


def test_each_cause_of_an_error_is_counted(tmp_path):
    runs = [result(n, "a", None, error=cause) for n, cause in enumerate("xxxyyzzw")]
    report = stored(tmp_path, runs)
    assert "8 ended in an error: x (3); y (2); z (2); others (1)." in report.heading[1]
    assert report.found == ["No run has finished, so there are no figures."]


def test_a_repeat_that_one_arm_lacks_is_left_out_of_the_others(tmp_path):
    runs = [result(0, "a", True), result(0, "a", False, repeat=1), result(0, "b", True)]
    report = stored(tmp_path, runs, repeats=2)
    assert "1 of 2 runs" in report.found[0]
    assert report.found[1].startswith("Every arm got 100%")


def test_an_arm_that_finished_nothing_leaves_the_others_their_figures(tmp_path):
    report = stored(
        tmp_path, [result(n, arm, ok) for n in (0, 1) for arm, ok in (("a", True), ("b", None))]
    )
    assert report.found[0].startswith("Nothing was finished by b. The figures are for the 2 of 2")
    assert report.arms["a"].accuracy == 1


def test_arms_with_no_problem_in_common_are_not_ranked(tmp_path):
    report = stored(tmp_path, [result(0, "a", True), result(1, "b", False)])
    assert report.found == ["No problem was finished by every arm, so the arms can't be compared."]


def test_a_report_written_while_its_study_runs_says_that_it_may_be_stale(tmp_path):
    seen = []

    def watched(settings):
        client = solver()
        respond = client.respond

        def peeking(request):
            seen.extend((tmp_path / f"report.{kind}").read_text("utf-8") for kind in ("html", "md"))
            return respond(request)

        client.respond = peeking
        return client

    options = {"config": PATCHING, "open_client": watched}
    first = Study(sums(1), ["react"], tmp_path, **options).run()
    assert ("Not final" in first.path.read_text("utf-8"), summary(first)["running"]) == (
        False,
        False,
    )
    seen.clear()
    Study(sums(2), ["react"], tmp_path, **options).run()
    for text in seen[:2]:
        assert "Not final" in text and "--report brings it up to date" in text
        assert "Incomplete: 1 of 2 results. 1 is still to run." in text


def test_the_report_of_a_killed_study_says_so(tmp_path):
    report = stored(tmp_path, [result(0, "a", True)], problems=3, open=True)
    assert "2 were not run, since it was killed." in report.heading[1]


def test_a_verifier_that_spoils_answers_opens_the_report_of_many_arms(tmp_path):
    def run(n, arm):
        right, objected = n < 6, (n < 3 if arm == "rash" else n >= 6)
        first = FirstAttempt(answer="1", correct=right, objected=objected)
        return result(n, arm, right != objected, first=first, reviews={"v": Reviewing(asked=1)})

    report = stored(tmp_path, [run(n, arm) for n in range(8) for arm in ("a", "b", "c", "rash")])
    assert report.found[0] == (
        "In one arm the verifier did more harm than good: rash spoiled 3 of 6 right first "
        "attempts, and mended 0."
    )


def test_a_grid_opens_with_the_verifier_that_its_averages_hide(tmp_path):
    """ash misreads 6 of the problems and birch 4, and each outvotes the other where it does."""
    models = dict.fromkeys(("solver.model.model", "verifier.model.model"), ("ash", "birch"))
    report = Study(additions(12), ["work"], tmp_path, sweep=models, open_client=opened).run()
    assert report.found[0] == (
        "In one arm the verifier did more harm than good: work[Solver=birch, Verifier=ash] "
        "spoiled 4 of 8 right first attempts, and mended 2."
    )
    assert "work[Solver=ash, Verifier=birch] spoiled 2 of 6" in report.found[3]
    grid = table(report, "Mended and spoiled by work: Solver by Verifier")
    assert grid[1]["ash"] == "2 mended, 4 spoiled"


def test_the_total_cost_counts_every_run_and_a_shared_reply_once(tmp_path):
    runs = [result(0, "a", True), result(0, "b", True, paid_tokens=0), result(1, "b", None)]
    report = stored(tmp_path, runs)
    assert "Total cost: 200 tokens paid for." in report.heading[0]
    total = table(report, "Total cost")[-1]
    assert list(total.values())[:6] == ["All arms", "3", "3", "210", "90", "200"]
    assert summary(report)["cost"]["paid_tokens"] == 200


@pytest.fixture
def labelled(tmp_path):
    def run(n):
        columns = {"level": (10, 2)[n % 2], "status": "=old", "input_status": "x", "tags": ["é"]}
        columns |= {"subject": "algebra"} if n < 3 else {}
        family = "qwen" if n < 1 else "gpt"
        return result(n, "a", n % 2 == 0 if n < 4 else None, columns=columns, family=family)

    return stored(tmp_path, list(map(run, range(5))), group_by=["level"])


def test_results_are_grouped_by_a_column_or_by_family(labelled):
    def shares(report, name):
        return [(row[name], row["Right"].split(" (")[0]) for row in table(report, f"By {name}")]

    assert shares(labelled, "level") == [("2", "0% of 2"), ("10", "100% of 2")]
    assert summary(labelled)["groups"]["level"]["a"]["10"]["accuracy"] == 1
    again = load_report(labelled.path.parent, group_by=["subject", "family"])
    assert shares(again, "subject") == [("algebra", "67% of 3"), ("(none)", "0% of 1")]
    assert shares(again, "family") == [("gpt", "33% of 3"), ("qwen", "100% of 1")]
    with pytest.raises(InputError, match="did you mean 'subject'"):
        load_report(labelled.path.parent, group_by=["subjet"])


def test_results_load_into_pandas_and_a_users_column_never_hides_ours(labelled):
    frame = labelled.to_pandas()
    assert frame.groupby("level")["correct"].mean().to_dict() == {2: 0, 10: 1}
    names = ["status", "input_input_status", "input_status", "support"]
    assert list(frame.loc[0, names]) == ["answered", "=old", "x", "unconfirmed"]
    with labelled.path.with_name("results.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert (row["input_input_status"], row["tags"]) == ("'=old", '["é"]')


def test_without_pandas_the_error_names_the_extra(labelled, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(InputError, match=r"thinkpause\[pandas\]"):
        labelled.to_pandas()
