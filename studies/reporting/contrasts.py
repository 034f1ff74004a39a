"""Which arms are compared with which, and the tests, corrected for their number."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from thinkpause.errors import InputError
from thinkpause.models.cache import digest
from thinkpause.settings import unknown
from thinkpause.studies.data.manifest import ArmRecord
from thinkpause.studies.reporting import summaries
from thinkpause.studies.reporting.statistics import LEVEL, Paired, holm
from thinkpause.studies.reporting.summaries import SHORT_KEYS, ArmSummary, pooled

Outcome = Literal["accuracy", "caught", "false_alarms"]
MEASURES: dict[Outcome, summaries.Measure] = {
    "accuracy": summaries.right,
    "caught": summaries.caught,
    "false_alarms": summaries.false_alarm,
}
OTHER, OWN = "another model", "the Solver's own"
_ALL_PAIRS_UP_TO = 6


@dataclass(frozen=True)
class Side:
    name: str
    arms: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    """One test of one contrast."""

    outcome: Outcome
    arm: ArmSummary
    baseline: ArmSummary
    test: Paired
    adjusted: float
    """Holm's p, over `among` comparisons of this outcome."""
    among: int

    @property
    def shown(self) -> bool:
        return self.adjusted < LEVEL

    @property
    def cost(self) -> float | None:
        """Tokens, as a multiple of the baseline's."""
        return self.arm.tokens / self.baseline.tokens if self.baseline.tokens else None


def named_contrast(text: str, records: Mapping[str, ArmRecord]) -> tuple[Side, Side]:
    """`A vs B`, where a side is terms that an arm must all meet: its name, or `KEY=VALUE`."""
    sides = re.split(r"\s+vs\.?\s+", text.strip(), flags=re.IGNORECASE)
    if len(sides) != 2:
        raise InputError(f"write a contrast like 'symbolic vs react', not '{text}'")
    arm, baseline = (_side(side, text, records) for side in sides)
    if both := set(arm.arms) & set(baseline.arms):
        raise InputError(f"contrast '{text}': the arm '{min(both)}' is on both sides")
    return arm, baseline


def _side(name: str, contrast: str, records: Mapping[str, ArmRecord]) -> Side:
    if name in records:
        return Side(name, (name,))
    terms = {arm: _terms(arm, record) for arm, record in records.items()}
    known = list(dict.fromkeys(term for own in terms.values() for term in own))
    wanted = {re.sub(r"\s*=\s*", "=", term.strip()) for term in name.split(",")}
    if strange := wanted.difference(known):
        raise InputError(f"contrast '{contrast}': {unknown('arm or setting', min(strange), known)}")
    if not (arms := tuple(arm for arm, own in terms.items() if wanted <= set(own))):
        raise InputError(f"contrast '{contrast}': no arm is all of '{name}'")
    return Side(name, arms)


def _terms(arm: str, record: ArmRecord) -> list[str]:
    terms = [record.family or arm]
    for key, value in record.swept.items():
        short = SHORT_KEYS.get(key, key)
        terms += [f"{name}={value}" for name in (key, short, short.lower())]
    return terms


def _own_and_other(arms: Sequence[ArmSummary]) -> list[tuple[Side, Side]]:
    """Verifiers of another model against those of the Solver's, where nothing else differs."""
    alike = defaultdict(list)
    for arm in (arm for arm in arms if arm.judges and arm.solves):
        settings = {k: v for k, v in arm.record.settings.items() if k not in ("models", "release")}
        swept = {k: v for k, v in arm.record.swept.items() if not k.startswith("verifier.model.")}
        alike[arm.solver, digest([settings, swept])].append(arm)
    by_solver: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for (solver, _), group in alike.items():
        other = [arm.name for arm in group if solver not in arm.judges]
        own = [arm.name for arm in group if arm.judges == (solver,)]
        if other and own:
            by_solver[solver][0].extend(other)
            by_solver[solver][1].extend(own)
    pairs = {"": [[name for sides in by_solver.values() for name in sides[k]] for k in (0, 1)]}
    if len(by_solver) > 1:
        pairs |= {f", for {solver}": list(sides) for solver, sides in by_solver.items()}
    return [
        (Side(OTHER + where, tuple(other)), Side(OWN + where, tuple(own)))
        for where, (other, own) in pairs.items()
        if other
    ]


def _usual(arms: Sequence[ArmSummary]) -> list[tuple[Side, Side]]:
    """Every pair of a few arms. Of a larger sweep, every pair of values of each setting."""
    crossed = _own_and_other(arms)
    if len(arms) <= _ALL_PAIRS_UP_TO and not (crossed and any(arm.record.swept for arm in arms)):
        pairs = [
            (Side(b.name, (b.name,)), Side(a.name, (a.name,))) for a, b in combinations(arms, 2)
        ]
        same = [{*other.arms, *own.arms} for other, own in crossed]
        return crossed + [(b, a) for b, a in pairs if {*a.arms, *b.arms} not in same]
    factors: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for arm in arms:
        factors[""][arm.record.family or arm.name].append(arm.name)
        for key, value in arm.record.swept.items():
            factors[key][f"{SHORT_KEYS.get(key, key)}={value}"].append(arm.name)
    return crossed + [
        (Side(b, tuple(levels[b])), Side(a, tuple(levels[a])))
        for levels in factors.values()
        for a, b in combinations(levels, 2)
    ]


def comparisons(arms: Sequence[ArmSummary], named: Sequence[str]) -> list[Comparison]:
    """The named contrasts, or else the usual ones, on each outcome that they have."""
    done = {arm.name: arm for arm in arms if arm.results}
    records = {arm.name: arm.record for arm in arms}
    chosen = [named_contrast(text, records) for text in named] or _usual(list(done.values()))
    pairs = [
        [pooled(side.name, [done[name] for name in side.arms if name in done]) for side in sides]
        for sides in chosen
        if all(done.keys() & set(side.arms) for side in sides)
    ]
    found = []
    for outcome, measure in MEASURES.items():
        tests = [
            (arm, baseline, test)
            for arm, baseline in pairs
            if all(
                side.solves if outcome == "accuracy" else side.verifies for side in (arm, baseline)
            )
            if (test := arm.against(baseline, measure))
        ]
        # A matrix is run to ask one question, which the comparisons around it must not weaken.
        main = [each for each in tests if each[0].name == OTHER]
        for family in (main, [each for each in tests if each[0].name != OTHER]):
            for each, adjusted in zip(family, holm([test.p for *_, test in family]), strict=True):
                found.append(Comparison(outcome, *each, adjusted, len(family)))
    return found
