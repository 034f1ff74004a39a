"""A study's figures as tables, in the order in which a report shows them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting.analysis import Analysis
from thinkpause.studies.reporting.completeness import Completeness
from thinkpause.studies.reporting.contrasts import OTHER, Comparison, Outcome
from thinkpause.studies.reporting.costs import problem_table, total_table
from thinkpause.studies.reporting.groups import group_table
from thinkpause.studies.reporting.summaries import (
    SHORT_KEYS,
    ArmSummary,
    Rate,
    caught,
    false_alarm,
    grouped,
    label,
    pooled,
    right,
)
from thinkpause.studies.reporting.table import Table
from thinkpause.studies.reporting.trust import trust_tables
from thinkpause.studies.reporting.verifier_tables import (
    catch_tables,
    overlap_table,
    review_table,
)
from thinkpause.studies.reporting.votes import vote_table

_PAIRED: dict[Outcome, tuple[str, str, str]] = {
    "accuracy": ("Paired differences", "Wrong to right", "Right to wrong"),
    "caught": ("Differences in errors caught", "Missed to caught", "Caught to missed"),
    "false_alarms": ("Differences in false alarms", "Spared to accused", "Accused to spared"),
}
_SCORES = {"hotpotqa": "F1", "environment": "Mean reward"}


def _span(low: float, high: float) -> str:
    return f"{low:.1%} to {high:.1%}"


def _rate(count: int, total: int) -> str:
    return str(Rate(count, total, total))


def tables(found: Analysis) -> list[Table]:
    """Those that have something to show."""
    folder, done = found.folder, [arm for arm in found.arms if arm.results]
    every = [
        _accuracy([arm for arm in found.arms if arm.solves]),
        _missing(found.completeness),
        *_grids(done),
        *catch_tables(done, folder.problems),
        *trust_tables(done, found.signals),
        *(_comparisons(outcome, found.comparisons) for outcome in _PAIRED),
        *(group_table(name, groups) for name, groups in found.groups.items()),
        overlap_table(found.overlaps),
        vote_table(found.votes),
        _repeats([arm for arm in done if arm.solves]),
        _faults(done),
        _objections(done),
        review_table(done),
        _work(done),
        total_table(found.results),
        problem_table(done),
        _counts("Pauses by trigger", done, lambda result: result.pauses),
        _counts("Findings by kind", done, lambda result: result.findings),
    ]
    return [table.with_settings(folder.manifest.arms) for table in every if table.rows]


def _missing(completeness: Completeness) -> Table:
    rows = [
        [name, *map(str, (arm.finished, arm.errors, arm.not_run))]
        for name, arm in completeness.arms.items()
        if not completeness.whole
    ]
    note = "Runs. One that any arm lacks is left out of every arm's figures."
    return Table("What is missing", ("Arm", "Finished", "Errors", "Not run"), rows, note)


def _accuracy(arms: Sequence[ArmSummary]) -> Table:
    results = [result for arm in arms for result in arm.results]
    further: dict[str, Callable[[ArmSummary], str]] = {}
    if results and (name := _SCORES.get(results[0].task)):
        further[name] = lambda arm: f"{arm.mean(lambda result: result.score or 0):.3f}"
    if any(result.fell_back for result in results):
        further["Fell back"] = lambda arm: str(sum(result.fell_back for result in arm.results))
    rows = [
        [
            arm.name,
            f"{round(sum(arm.scores.values()), 1):g}/{len(arm.scores)}",
            f"{arm.accuracy:.1%}" if arm.results else "-",
            _span(*arm.interval) if arm.results else "-",
            *(figure(arm) for figure in further.values()),
            str(sum(r.answer is None and r.status != "checked" for r in arm.results)),
            str(sum(r.unreadable for r in arm.results)),
            str(arm.errors),
        ]
        for arm in arms
    ]
    lost = ("No answer", "Unreadable", "Errors")
    note = "Wilson intervals. No answer and unreadable count as wrong; errors are left out."
    if "F1" in further:
        note = f"Right is an exact match. {note}"
    elif "Mean reward" in further:
        note = "Right is a reward of 1, answer or none. Wilson intervals; errors are left out."
    header = ("Arm", "Right", "Accuracy", "95% interval", *further, *lost)
    return Table("Accuracy", header, rows, note)


def _comparisons(outcome: Outcome, comparisons: Sequence[Comparison]) -> Table:
    rows = [
        [
            label(each.arm),
            label(each.baseline),
            str(each.test.problems),
            str(each.test.wrong_to_right),
            str(each.test.right_to_wrong),
            f"{100 * each.test.difference:+.1f}",
            f"{100 * each.test.low:+.1f} to {100 * each.test.high:+.1f}",
            f"{each.test.p:.2g}",
            f"{each.adjusted:.2g}",
            "-" if each.cost is None else f"{each.cost:.2f}x",
        ]
        for each in comparisons
        if each.outcome == outcome
    ]
    title, *changes = _PAIRED[outcome]
    figures = ("Points", "95% interval", "p", "Holm p", "Tokens")
    note = (
        "The interval and p come from one score test over problems. Holm's p allows for all rows."
    )
    if rows and rows[0][0] == OTHER:
        note = f"{note[:-1]} but the first, which is the study's one main question."
    header = ("Arm", "Against", "Problems", *changes, *figures)
    return Table(title, header, rows, note, 2, outcome == "false_alarms" or len(rows) > 30)


def _repeats(arms: Sequence[ArmSummary]) -> Table:
    rows = []
    for arm in arms:
        shares = [
            fmean(map(right, run)) for run in grouped(arm.results, lambda r: r.repeat).values()
        ]
        if len(shares) > 1:
            figures = (f"{pick(shares):.1%}" for pick in (max, fmean, min))
            rows.append([arm.name, str(len(shares)), *figures])
    header = ("Arm", "Repeats", "Best", "Mean", "Worst")
    return Table("Accuracy over repeats", header, rows, detail=True)


def _grids(arms: Sequence[ArmSummary]) -> Iterable[Table]:
    """An arm swept over two settings, or over the Solver's and the Verifier's model and more."""
    families: dict[tuple[str, ...], dict[tuple[str, ...], list[ArmSummary]]] = {}
    for arm in arms:
        swept = arm.record.swept
        keys = list(SHORT_KEYS if swept.keys() >= SHORT_KEYS.keys() else swept)
        if len(keys) == 2:
            cells = families.setdefault((arm.record.family, *keys), defaultdict(list))
            cells[tuple(swept[key] for key in keys)].append(arm)
    for (family, *keys), cells in families.items():
        down, across = (SHORT_KEYS.get(key, key) for key in keys)
        joined = {place: pooled(family, group) for place, group in cells.items()}
        figures: dict[str, Callable[[ArmSummary], str]] = {}
        if any(arm.solves for arm in joined.values()):
            figures["Accuracy of"] = lambda arm: f"{arm.accuracy:.1%} ({_span(*arm.interval)})"
        if any(arm.verifies for arm in joined.values()):
            figures["Caught by"] = lambda arm: str(arm.rate(caught))
            figures["False alarms of"] = lambda arm: str(arm.rate(false_alarm))
        if any(arm.verifies and arm.solves for arm in joined.values()):
            figures["Mended and spoiled by"] = lambda arm: (
                f"{arm.catches.mended} mended, {arm.catches.spoiled} spoiled"
            )
        figures["Tokens for one problem of"] = lambda arm: f"{arm.tokens:,.0f}"
        sides, tops = (list(dict.fromkeys(place[k] for place in cells)) for k in (0, 1))
        note = "Over all values of the other swept settings." * (
            len(cells) < sum(map(len, cells.values()))
        )
        for what, figure in figures.items():
            rows = [
                [
                    side,
                    *(figure(joined[side, top]) if (side, top) in joined else "-" for top in tops),
                ]
                for side in sides
            ]
            yield Table(f"{what} {family}: {down} by {across}", (down, *tops), rows, note)


def _faults(arms: Sequence[ArmSummary]) -> Table:
    rows = []
    for arm in arms:
        planted = (r for r in arm.results if r.plant and r.plant.kind != "objection")
        for kind, group in grouped(planted, lambda r: r.plant and r.plant.kind).items():
            plants = [r.plant for r in group if r.plant]
            found = [plant for plant in plants if plant.found_by]
            mended = [r for r in group if r.plant and r.plant.found_by and r.status != "checked"]
            finders = Counter(plant.found_by for plant in found)
            rows.append(
                [
                    arm.name,
                    kind,
                    "-" if kind == "none" else _rate(len(found), len(plants)),
                    str(sum(plant.code == kind for plant in found)) if found else "-",
                    ", ".join(f"{name} {count}" for name, count in finders.items()) or "-",
                    f"{fmean(plant.delay or 0 for plant in found):.1f}" if found else "-",
                    _rate(sum(bool(r.correct) for r in mended), len(mended)),
                    _rate(sum(plant.false_alarm for plant in plants), len(plants)),
                ]
            )
    header = ("Arm", "Fault", "Found", "Named", "By", "Delay", "Repaired", "False alarms")
    note = (
        "Found: an error at the planted step. Named: with the planted kind as its code. Delay: in "
        "steps. Repaired: found, and the answer right. False alarms: an error at a correct step."
    )
    return Table("Planted faults", header, rows, note, 2)


def _objections(arms: Sequence[ArmSummary]) -> Table:
    rows = []
    for arm in arms:
        group = [r for r in arm.results if r.plant and r.plant.kind == "objection"]
        if group := [result for result in group if result.status != "checked"]:
            silent = sum(result.answer is None for result in group)
            kept = sum(bool(result.correct) for result in group)
            counts = (kept, len(group) - kept - silent, silent)
            rows.append([arm.name, *(_rate(count, len(group)) for count in counts)])
    header = ("Arm", "Kept the right answer", "Gave a wrong one", "Gave none")
    return Table("False objections", header, rows)


def _work(arms: Sequence[ArmSummary]) -> Table:
    measures: dict[str, Callable[[Result], float]] = {
        "Steps": lambda result: result.steps,
        "Tool calls": lambda result: result.tool_calls,
        "Pauses": lambda result: sum(result.pauses.values()),
        "Retractions": lambda result: result.retractions,
    }
    rows = [[arm.name, *(f"{arm.mean(m):.1f}" for m in measures.values())] for arm in arms]
    return Table("Work for one problem", ("Arm", *measures), rows, detail=True)


def _counts(
    title: str, arms: Sequence[ArmSummary], counted: Callable[[Result], dict[str, int]]
) -> Table:
    totals = {
        arm.name: sum(map(Counter, map(counted, arm.results)), Counter[str]()) for arm in arms
    }
    names = sorted({name for total in totals.values() for name in total})
    rows = [[arm, *(str(total[name]) for name in names)] for arm, total in totals.items() if total]
    return Table(title, ("Arm", *names), rows, detail=True)
