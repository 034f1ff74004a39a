"""Whether the checked claims of a solution bear on its answer, or only pad it."""

import re
from collections.abc import Sequence
from fractions import Fraction

from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.numerals import spelled

# What a solution may bring in unasked: small counts, and the factors between usual units.
_COMMON = frozenset(map(Fraction, (*range(11), 12, 24, 25, 30, 52, 60, 100, 180, 360, 1000, 3600)))
_RELATION = re.compile(r"=|≈|\\approx|\\equiv")
_LETTER = re.compile(r"(?<![A-Za-z\\])[A-Za-z](?![A-Za-z])")
_NUMBERING = re.compile(r"^\W*(?:Step )?\d+[.:)](?!\d)", re.MULTILINE | re.IGNORECASE)


def supports_answer(problem: str, settled: Sequence[str], answer: str | None, working: str) -> bool:
    """Whether true claims lead from what the problem gives to the figures of the answer.

    With no stated `answer`, every figure of the `working` has to be reached in that way.
    """
    given = figures(problem) | {Fraction(value) for _, _, value in spelled(problem)}
    letters = set(_LETTER.findall(problem)) - {"a", "A", "I"}
    # For each figure that has been reached, the givens that it rests on.
    rests_on = {form: {figure} for figure in given for form in _forms(figure)}
    for figure in given if re.search(r"%|％|percent", problem) else ():
        for factor in (1 + figure / 100, 1 - figure / 100):
            rests_on.setdefault(factor, {figure})
    derived: dict[Fraction, set[Fraction]] = {}
    for claim in settled:
        first, *rest = _RELATION.split(claim)
        inputs, results = figures(first), figures(" ".join(rest))
        if letters.intersection(_LETTER.findall(claim)):
            # A claim about the problem's own unknowns was checked against what it says of them.
            sources, results = given, figures(claim)
        else:
            if not inputs and len(rest) > 1:  # a name, as in `total = 3 * 4 = 12`
                inputs, results = figures(rest[0]), figures(" ".join(rest[1:]))
            sources = {source for figure in inputs for source in rests_on.get(figure, ())}
            if given and not (sources and inputs <= rests_on.keys() | _COMMON):
                continue
        for figure in results:
            derived[figure] = derived.get(figure, set()) | sources
            for form in _forms(figure):
                rests_on[form] = rests_on.get(form, set()) | sources
    enough = min(len(given), 2)
    reached = {figure for figure, sources in derived.items() if len(sources) >= enough}
    if answer is None:
        stray = figures(_NUMBERING.sub("", working)) - rests_on.keys() - _COMMON
        return bool(reached) and not (given and stray)
    wanted = figures(answer) - given or figures(answer)
    return bool(reached) and all(_forms(figure) & reached for figure in wanted)


def _forms(figure: Fraction) -> set[Fraction]:
    """A figure may be a percentage, or a number of cents."""
    return {figure, figure / 100, figure * 100}
