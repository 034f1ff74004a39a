"""Tables of what verifiers made of first attempts, and of what their pauses found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import Reviewing
from thinkpause.studies.reporting.summaries import ArmSummary, caught, false_alarm, grouped, label
from thinkpause.studies.reporting.table import Table

_ALL_PAIRS_UP_TO = 8
_COUNTS = ("Caught", "Missed", "False alarms", "Spared")
_RATES = ("Share caught", "Share falsely accused")


def _figures(arm: ArmSummary, repairs: bool) -> list[str]:
    found = arm.catches
    counts: list[int | None] = [found.caught, found.missed, found.false_alarms, found.spared]
    counts += [found.mended, found.spoiled] * repairs
    cells = ["-" if count is None else str(count) for count in counts]
    for rate in (arm.rate(caught), arm.rate(false_alarm)):
        low, high = rate.interval
        cells.append(f"{rate.share:.0%} ({low:.0%} to {high:.0%})" if rate.total else "-")
    return cells


def catch_tables(arms: Sequence[ArmSummary], problems: Mapping[str, Problem]) -> Iterator[Table]:
    arms = [arm for arm in arms if arm.verifies]
    repairs = any(arm.solves for arm in arms)
    header = (*_COUNTS, *("Mended", "Spoiled") * repairs, *_RATES)
    note = (
        "First attempts, held against the gold answer. Caught and missed were wrong. False alarms "
        "and spared were right, though a right answer can follow a false step."
    ) + " Mended: caught, and right in the end. Spoiled: a false alarm, and not." * repairs
    rows = [[arm.name, *_figures(arm, repairs)] for arm in arms]
    yield Table("Errors caught", ("Arm", *header), rows, note)

    teams = [(arm, parts) for arm in arms if len(parts := arm.by_verifier()) > 1]
    rows = [[arm.name, k, *_figures(v, repairs)] for arm, parts in teams for k, v in parts.items()]
    note = "Of the attempts that reached it. An objection ends an attempt for the others too."
    yield Table("Errors caught by each verifier", ("Arm", "By", *header), rows, note, 2)

    rows = [
        [arm.name, author, *_figures(replace(arm, results=results), repairs)]
        for arm in arms
        if arm.record.settings.get("replay") and len({p.author for p in problems.values()}) > 1
        for author, results in grouped(
            arm.results, lambda r: problems[str(r.id)].author or "-"
        ).items()
    ]
    yield Table("Errors caught, by who made them", ("Arm", "Written by", *header), rows, "", 2)


@dataclass(frozen=True)
class Overlap:
    """Two verifiers, on the wrong first attempts that both were shown."""

    first: str
    second: str
    errors: int
    both_missed: int
    only_first_missed: int
    only_second_missed: int

    @property
    def overlap(self) -> float | None:
        """Of the errors that either missed, the share that both did."""
        either = self.both_missed + self.only_first_missed + self.only_second_missed
        return self.both_missed / either if either else None

    @property
    def by_chance(self) -> float:
        """How many both would miss, if their misses had nothing to do with each other."""
        both = self.both_missed
        return (both + self.only_first_missed) * (both + self.only_second_missed) / self.errors


def overlaps(arms: Sequence[ArmSummary]) -> list[Overlap]:
    """Among many arms, only of those that differ in one thing."""
    arms = [arm for arm in arms if arm.verifies]
    pairs = [
        ((label(a), a), (label(b), b))
        for a, b in combinations(arms, 2)
        if a.solver == b.solver and (len(arms) <= _ALL_PAIRS_UP_TO or _one_apart(a, b))
    ]
    for arm in arms:
        # A refutation keeps an attempt from the models, so only they are shown the same ones.
        parts = arm.by_verifier().items()
        models = [(f"{label(arm)}, {name}", part) for name, part in parts if name.endswith("model")]
        pairs += combinations(models, 2)
    found = []
    for (first, a), (second, b) in pairs:
        ours, theirs = _misses(a), _misses(b)
        if seen := [(ours[key], theirs[key]) for key in ours if key in theirs]:
            counts = map(seen.count, [(True, True), (True, False), (False, True)])
            found.append(Overlap(first, second, len(seen), *counts))
    return found


def _one_apart(a: ArmSummary, b: ArmSummary) -> bool:
    ours, theirs = a.record.swept, b.record.swept
    apart = sum(ours[key] != theirs[key] for key in ours if key in theirs)
    return apart + (a.record.family != b.record.family) == 1


def _misses(arm: ArmSummary) -> dict[tuple[str, int, str | None], bool]:
    wrong = ((r, r.first) for r in arm.results if r.first and not r.first.correct)
    return {(str(r.id), r.repeat, first.answer): not first.objected for r, first in wrong}


def overlap_table(found: Sequence[Overlap]) -> Table:
    rows = [
        [
            *(each.first, each.second, str(each.errors)),
            *map(str, (each.only_first_missed, each.only_second_missed, each.both_missed)),
            f"{each.by_chance:.1f}",
            "-" if each.overlap is None else f"{each.overlap:.0%}",
        ]
        for each in found
    ]
    missed = ("Only first missed", "Only second missed", "Both missed", "Both, by chance")
    note = (
        "On the wrong first attempts that both saw. Overlap: of the errors that either missed, "
        "the share that both did. By chance: if their misses were independent."
    )
    header = ("First", "Second", "Errors", *missed, "Overlap")
    return Table("Overlap of misses", header, rows, note, 2, len(rows) > 12)


def review_table(arms: Sequence[ArmSummary]) -> Table:
    rows = []
    for arm in arms:
        for name in dict.fromkeys(name for result in arm.results for name in result.reviews):
            total = sum((r.reviews.get(name, Reviewing()) for r in arm.results), Reviewing())
            late = f"{total.late / total.found:.1f}" if total.found else "-"
            yields = f"{total.found / total.asked:.3f}"
            rows.append([arm.name, name, str(total.asked), str(total.found), yields, late])
    header = ("Arm", "By", "Calls", "Faults found", "For each call", "Steps late")
    note = "A call is one review at a pause. Steps late: written between a fault and its finding."
    return Table("Verifier calls", header, rows, note, 2, detail=True)
