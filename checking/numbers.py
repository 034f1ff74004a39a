"""The numbers written in a text."""

import re
from fractions import Fraction

from thinkpause.checking import limits
from thinkpause.checking.reader.tokens import NUMBER, narrow, number_of

_FIGURE = re.compile(NUMBER)


def figures(text: str) -> set[Fraction]:
    """Every number written in digits, unsigned: `-1,200.50` gives 1200.5, `3/4` gives 3 and 4."""
    found = _FIGURE.findall(narrow(text))
    return {Fraction(number_of(literal)) for literal in found if len(literal) <= limits.DIGITS}
