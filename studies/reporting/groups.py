"""Each arm's results, split by a column of the input or by a model's family."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from thinkpause.errors import InputError
from thinkpause.settings import unknown
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting.summaries import (
    ArmSummary,
    Measure,
    caught,
    false_alarm,
    grouped,
    right,
)
from thinkpause.studies.reporting.table import Table

FAMILIES = ("family", "verifier_family")
_BLANK = "(none)"
_LONGEST_IN_VIEW = 40

Groups = dict[str, dict[str, ArmSummary]]
"""By arm, and then by value."""


def require_known(names: Iterable[str], problems: Iterable[Problem]) -> None:
    """Refuse a name that is neither a family nor a column of any problem."""
    columns = (name for problem in problems for name in problem.columns)
    known = list(dict.fromkeys([*columns, *FAMILIES]))
    for name in names:
        if name not in known:
            raise InputError(f"can't group the results: {unknown('column', name, known)}")


def groups(arms: Sequence[ArmSummary], name: str) -> Groups:
    """A column of the input comes before a family of the same name."""
    own = any(name in result.columns for arm in arms for result in arm.results)

    def value(result: Result) -> object:
        found = result.columns.get(name) if own or name not in FAMILIES else getattr(result, name)
        return _BLANK if found in (None, "") else found

    return {
        arm.name: {
            key: replace(arm, results=results, errors=0)
            for key, results in sorted(grouped(arm.results, value).items(), key=_order)
        }
        for arm in arms
        if arm.results
    }


def _order(group: tuple[str, object]) -> tuple[bool, bool, int, str]:
    """Whole numbers by size, then words, then the rows that have no value."""
    key, number = group[0], group[0].isdigit()
    return key == _BLANK, not number, len(key) * number, key.casefold()


def group_table(name: str, found: Groups) -> Table:
    parts = [(arm, value, part) for arm, own in found.items() for value, part in own.items()]
    measures: dict[str, Measure] = {}
    if any(part.solves for *_, part in parts):
        measures["Right"] = right
    if any(part.verifies for *_, part in parts):
        measures |= {"Errors caught": caught, "False alarms": false_alarm}
    costs = any(part.tokens for *_, part in parts)
    rows = [
        [
            *(arm, value),
            *(
                part.rate(measure).in_full
                if (part.solves if measure is right else part.verifies)
                else "-"
                for measure in measures.values()
            ),
            *[f"{part.tokens:,.0f}"] * costs,
        ]
        for arm, value, part in parts
    ]
    header = ("Arm", name, *measures, *["Tokens a problem"] * costs)
    note = "With 95% intervals. Among many groups, some will differ by chance."
    return Table(f"By {name}", header, rows, note, 2, len(rows) > _LONGEST_IN_VIEW)
