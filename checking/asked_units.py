"""The unit in which a problem wants its answer, where the answer key gives none."""

import re

from thinkpause.checking.maths import units
from thinkpause.checking.maths.readings import measures
from thinkpause.checking.reader import words
from thinkpause.checking.reader.answer_forms import Answer
from thinkpause.checking.reader.tree import Node, is_literal, number

_UNIT = r"((?:(?:square|cubic) )?[a-z]+)\b(?! ?(?:per\b|an? |/))"
_ASKS = re.compile(rf"\bhow many (?:more |fewer )?{_UNIT}|\b(?:answer |[,(] ?)in {_UNIT}")
_ASKS_IN_CHINESE = re.compile(r"(?:多少|几)((?:平方|立方)?[\u4e00-\u9fff]{1,2})\W*$")
_ASKS_SCALE = re.compile(r"(?:how many |\bin |多少|几)(dozen|thousand|million|billion|万|亿)")
_QUESTION = re.compile(r"[^.?!。？\n]*[?？][^?？]*$")


def as_asked(want: Answer, got: Answer, problem: str) -> list[Answer]:
    """What a key that is a bare number may mean, where `got` has a unit or a word such as million.

    So for "how many dollars", the key 86 is the same as 8600 cents, and not as 86 cents.
    """
    if len(want.parts) != 1 or len(got.parts) != 1 or not problem:
        return [want]
    (key,), (given,), problem = want.parts, got.parts, problem[-1000:].lower()
    if not is_literal(key) or key.has("unit", "compound"):
        return [want]
    if given.has("scale") and (scale := _ASKS_SCALE.search(problem)):
        return [want, Answer((Node("mul", (key, number(words.SCALES[scale[1]]))),), want.names)]
    if len(stated := measures(given)) != 1:
        return [want]
    (unit,), asked = stated, _asked(problem)
    if not asked and unit == units.unit_of("cents") and "$" in problem:
        asked = None if re.search(r"cent|¢|penn|\$\d*\.\d", problem) else "dollars"
    # "60 km an hour" is no length, so a unit of another kind tells nothing unless money is asked.
    comparable = asked and (units.conversions(unit, units.unit_of(asked)) or asked == "dollars")
    return [Answer((Node("unit", (key,), asked),), want.names) if asked and comparable else want]


def _asked(problem: str) -> str | None:
    question = _QUESTION.search(problem)
    names = [a or b for a, b in _ASKS.findall(question[0] if question else "")]
    names += _ASKS_IN_CHINESE.findall(problem)
    known = {name for name in names if name in words.UNITS or units.unit_of(name)}
    return known.pop() if len(known) == 1 else None
