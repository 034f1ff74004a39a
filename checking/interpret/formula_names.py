"""Which formula a claim says it uses, and what its letters stand for."""

import re
from collections.abc import Iterator

from thinkpause.checking.formulas import Formula
from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.givens import described
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths.evaluate import Point
from thinkpause.checking.maths.functions import divide
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.tree import Node, substitute, symbol

_IN_WORDS = re.compile(r"[a-z' ]{3,}|[\u4e00-\u9fff]+")
_LAST_IMPLIED_STEP = 12
"""Later in a solution, a bare "area" is less likely to be that of the problem's shape."""


def named_formulas(claim: Claim, known: Ledger) -> list[Formula]:
    """The formulas whose names lead straight to the claim, the longest name first."""
    if not known.task.shapes and not known.table.mentioned(claim.step.lowered):
        return []
    subject = claim.subject or ""
    words = f"{prose_of(claim).near} {subject if _IN_WORDS.fullmatch(subject) else ''}".rstrip()
    matches = [(formula.cue.search(words), formula) for formula in known.table.mentioned(words)]
    leading = [(len(m[0]), f) for m, f in matches if m and _leads(words, m.start(), m.end())]
    found = [formula for _, formula in sorted(leading, key=lambda pair: -pair[0])]
    if not found and claim.step.index < _LAST_IMPLIED_STEP:
        found = list(_implied(subject, words, known))
    prose = f"{known.problem.lowered} {prose_of(claim).before}" if found else ""
    return [formula for formula in found if not any(word in prose for word in formula.unless)]


def _leads(words: str, start: int, end: int) -> bool:
    return bool(cues.INTRODUCES.fullmatch(words, end)) and not cues.PART_OF.search(words[:start])


def _implied(subject: str, words: str, known: Ledger) -> Iterator[Formula]:
    """In a problem about one shape, "the area is" or a bare "A =" means that shape's."""
    for quantity, formula in known.task.shapes:
        start = words.rfind(quantity)
        if start >= 0 and not cues.QUALIFIED.search(words[:start]):
            if _leads(words, start, start + len(quantity)):
                yield formula
        elif (
            cues.CONCLUDES.fullmatch(words)
            and quantity in known.problem.lowered
            and (subject == formula.sides[0].key or (subject, quantity) == ("S", "面积"))
        ):
            yield formula


def in_letters(tree: Node, formula: Formula) -> Node:
    """`base × height` as `b × h`."""
    letters = {
        meaning: symbol(letter) for letter, meanings in formula.letters for meaning in meanings
    }
    return substitute(tree, letters)


def letter_values(formula: Formula, known: Ledger) -> Point | None:
    """What the problem, or else the solution, gives for every letter of the formula."""
    meanings, problem = dict(formula.letters), known.problem.lowered
    point = {}
    for letter in formula.sides[1].free:
        names = meanings.get(letter, ())
        value = described(problem, names)
        if (
            value is None
            and "radius" in names
            and (diameter := described(problem, ("diameter", "直径")))
        ):
            point[letter] = divide(diameter, 2)
        elif (either := known.value(letter) if value is None else value) is not None:
            point[letter] = either
        else:
            return None
    return point


def has_new_letters(claim: Claim, worked: Node, known: Ledger) -> bool:
    """Letters that no earlier mathematics has used can only be the formula's own."""
    texts = [
        known.problem.text,
        *(step.text for step in known.steps[-4:-1]),
        claim.step.text[: claim.start],
    ]
    letters = "|".join(map(re.escape, worked.free))
    return not re.search(rf"(?<![A-Za-z\\'])(?:{letters})(?![A-Za-z ]|$)", " ".join(texts))
