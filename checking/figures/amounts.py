"""Finding the amounts in a text, with their precision, scale and unit. Dates and ids are none."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from thinkpause.checking.figures.vocabulary import (
    CURRENCIES,
    MONEY,
    MONTHS,
    SCALES,
    WORDS,
    Words,
    tokens,
)
from thinkpause.checking.maths.units import unit_of

SMALL = 12
_ROUND = frozenset({24, 30, 32, 52, 60, 100, 360, 365, 1000, 1024, 3600, 1e4, 1e6, 1e9})


@dataclass(slots=True, eq=False)
class Amount:
    """A number as it was written, and the words around it."""

    text: str
    number: float
    """Without its sign or scale."""
    start: int = 0
    end: int = 0
    digit: float = 1.0
    """The size of its last written digit."""
    scale: float | None = None
    unit: str = ""
    """A currency, `%`, or the word that follows it."""
    negative: bool = False
    is_name: bool = False
    """It may be a year or an id, and is never accused."""
    other: float | None = None
    """Its value where the point and the comma have the other meaning."""
    lead: tuple[str, ...] = ()
    """The words just before it in its sentence, nearest first."""
    trail: tuple[str, ...] = ()
    field: Words = frozenset()
    """What it measures: its key, its column, or its own clause."""
    label: Words = frozenset()
    """The field, and the names that belong to it."""
    around: Words = frozenset()
    """Every word of its sentence and of what stands above it."""
    taken: Words = frozenset()
    """The words of clauses that hold another figure."""
    cues: Words = frozenset()
    """The words of its sentence, as written."""
    crowded: bool = False
    """Whether its clause holds another figure, to which the words may belong."""
    supposed: bool = False
    """Whether it stands in an example, a condition, advice or a general statement."""
    caption: str = ""
    """The label as a person reads it."""
    sentence: int = -1
    column: tuple[int, int] | None = None
    """In a table, where the table starts and the cell's position in its row."""

    @property
    def value(self) -> float:
        return self.number * (self.scale or 1)

    @property
    def kind(self) -> str:
        return "money" if self.unit in MONEY else "%" if self.unit == "%" else ""

    @property
    def is_constant(self) -> bool:
        """Whether arithmetic may use it with no need of a source."""
        if self.unit == "%":
            return self.number == 100
        plain = not self.kind and not self.scale and self.digit == 1
        return plain and (self.number <= SMALL or self.number in _ROUND)

    @property
    def is_total(self) -> bool:
        """Whether it stands in a table's row of totals."""
        return bool(self.column and self.label & WORDS["totals"] - self.field)

    @property
    def hedged(self) -> bool:
        return not WORDS["hedges"].isdisjoint(self.lead[:2])

    @property
    def bound(self) -> int:
        """1 after "over" or "more than", -1 after "under"."""
        word = next((word for word in self.lead[:2] if word != "than"), "")
        spoken = "than" in self.lead[:1] or word not in WORDS["higher"] | WORDS["lower"]
        spoken = spoken or word in ("above", "below")
        return spoken * ((word in WORDS["above"]) - (word in WORDS["below"]))

    @property
    def tolerance(self) -> float:
        """How far a source may lie from `value`. Closing zeros may be a rounding."""
        digit = self.digit
        if digit == 1 and (self.hedged or self.value >= 10_000):
            while self.number and self.number % (digit * 10) == 0:
                digit *= 10
        room = min(digit * (1 if self.hedged else 0.5), self.number * 0.06)
        return max(room, self.digit / 2) * (self.scale or 1) * (1 + 1e-9)


def _any_of(spellings: Iterable[str]) -> str:
    ordered = sorted(spellings, key=len, reverse=True)
    return "|".join(re.escape(w) + ("(?![a-z])" if "a" <= w[-1] <= "z" else "") for w in ordered)


_MONTH = "(?:" + "|".join(MONTHS) + r")(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_SEPARATOR = r"(?:[,'’\u00a0\u202f\u2009]|\{,\}|\\,)"
_SIGNS = _any_of(word for word in CURRENCIES if len(word) <= 3 and not "一" <= word <= "鿿")
_AMOUNT = re.compile(
    rf"""
      (?<![a-z0-9_])(?:
        https?://\S+ | [a-z0-9_.]{{1,40}}@\S+
      | {_MONTH}\ {_DAY}(?:\ ?(?:[-–]|to|and|or)\ ?{_DAY})?(?![\d%]|[.,]\d)
      | {_DAY}(?:\ ?[-–]\ ?{_DAY})?\ (?:of\ )?(?-i:(?=[A-Z])){_MONTH}
      | \d{{4}}-\d\d(?:-\d\d)?(?![\d.]) | \d{{1,4}}/\d\d?/\d{{2,4}}
      | \d+(?:\.\d+){{2,}}(?<!\.\d{{3}})(?![\d,])
      | \d\d?(?::\d\d)+(?:\.\d+)?(?:\+\d)? | \d\d?\ ?[ap]\.?m\b | \d+(?:st|nd|rd|th)\b | 24/7
      | \+?(?:\d{{1,3}}[-\ ])?\(?\d{{3}}\)?[-\ ]\d{{3}}-\d{{4}} | \d{{1,4}}[年月日号]
      | (?!(?:{_SIGNS})\d|x\d)[a-z_]{{1,40}}+-?\d[a-z0-9_]*(?:[-.]\d[a-z0-9_]*)* | \#\w+
      )
    | ^[ \t>*\#]{{0,12}}\(?\d{{1,2}}[.)、](?!\d)(?=[ \t*]*[^\s*]) | \[\d{{1,2}}\]
    | (?P<minus>(?<![\w)%])[-−](?=\S))?
      (?:(?<![a-z])(?P<currency>{_SIGNS})\s?(?P<inner>[-−]|\((?=[\d,.]+\)))?)?
      (?P<digits>
          (?P<comma>[1-9]\d{{0,2}}(?:(?:\.\d{{3}}){{1,6}},\d\d?|(?:\.\d{{3}}){{2,6}})(?!\d))
        | [1-9]\d{{0,2}}(?:(?:,\d\d){{1,4}},\d{{3}}|(?:{_SEPARATOR}\d{{3}}){{1,8}})
          (?!\d)(?:\.\d+)?
        | (?P<decimal>(?<![\d,])\d+,\d\d?(?![\d,]))
        | \d+(?:\.\d+)?(?:e[-+]?\d\d?(?!\d))? | (?<![\w.])\.\d+
      )
      (?(inner)\)?)
      (?:\s?(?P<percent>\\?[%％]|per\ ?cent(?:age\ points?)?\b|pp\b|(?P<basis>bps\b|basis\ points?))
       | (?:(?:\s|\ ?\\text\{{\ ?)?(?P<scale>{_any_of(SCALES)}))?
         (?:\ ?(?P<named>{_any_of(CURRENCIES.keys() - {"$"})})(?!\ ?\d))?
      )
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_UNIT = re.compile(r"\*{0,2}([ -]?)(° ?[CF]?|[A-Za-z]+(?:/[a-z]+)?|[\u4e00-\u9fff]{1,2})(\d?)")
_RANGE = re.compile(r" ?(?:[-–]|to|and) ?")
_BEFORE = re.compile(r"([A-Za-z]+)\.?(?: in| with| is)?[ :*#\"']{1,6}$")
_LONGEST_NUMBER = 40


def is_ordinary(number: float) -> bool:
    """Whether it is of a size that sums and ratios of floats can hold."""
    return not number or 1e-30 < abs(number) < 1e30


def find_amounts(text: str) -> list[Amount]:
    """The amounts of a text in order, as yet without their labels."""
    found = list(_amounts(text))
    for low, high in pairwise(found):
        # In "from 1.2 to 1.5 million", the first takes the scale and the unit of the second.
        is_range = not low.scale and _RANGE.fullmatch(text, low.end, high.start)
        if is_range and not low.is_name and high.number / 10 < low.number < high.number * 10:
            low.scale, low.unit = high.scale, low.unit if low.kind else high.unit
        # Neither part of "4 hours 15 minutes" is a figure by itself.
        between = text[low.end : min(high.start, low.end + 20)].lower().split()
        joined = between in ([low.unit], [low.unit, "and"]) and low.unit != high.unit
        if joined and unit_of(low.unit) and unit_of(high.unit):
            low.is_name = high.is_name = True
    return found


def _amounts(text: str) -> Iterator[Amount]:
    for match in _AMOUNT.finditer(text):
        digits = match["digits"]
        if not digits or len(digits) > _LONGEST_NUMBER:
            continue
        if match["comma"] or match["decimal"]:
            digits = digits.replace(".", "").replace(",", ".")
        digits = re.sub(r"[^\d.eE+-]", "", digits)
        mantissa, _, exponent = digits.lower().partition("e")
        places = len(mantissa.partition(".")[2])
        amount = Amount(match[0], float(digits), match.start(), match.end())
        if not is_ordinary(amount.number):
            continue
        amount.digit = math.pow(10, int(exponent or 0) - places)
        amount.negative = bool(match["minus"] or match["inner"])
        if places == 3 and 1 <= amount.number < 1000:
            amount.other = round(amount.number * 1000)
        _read_unit(amount, match)
        yield amount


def _read_unit(amount: Amount, match: re.Match[str]) -> None:
    text, scale = match.string, match["scale"] or ""
    currency = (match["currency"] or match["named"] or "").lower()
    if currency == "$" and text[match.end() : match.end() + 1] == "$":
        currency, amount.start = "", match.start("digits")
    # Without a currency, "5 m" and "5 mm" are lengths, and "5 K" is a temperature.
    spaced = text[match.end("digits") : match.end("digits") + 1].isspace()
    if not currency and (scale in ("m", "mm", "b") or (len(scale) == 1 and spaced and scale < "~")):
        amount.end, scale = match.end("digits"), ""
    amount.scale = SCALES.get(scale.lower())
    if match["percent"]:
        amount.unit, amount.scale = "%", 0.01 if match["basis"] else None
    elif currency:
        amount.unit = CURRENCIES.get(currency, "")
    else:
        after = _UNIT.match(text, amount.end)
        word = after[2] if after else ""
        if after and word.lower() not in WORDS["stop"] - {"m", "s"}:
            amount.unit = word.replace(" ", "").lower()
        if match["digits"].isdigit() and not scale:
            amount.is_name = _is_name(amount, text, after)
    amount.text = text[amount.start : amount.end]


def _is_name(amount: Amount, text: str, after: re.Match[str] | None) -> bool:
    """Whether a bare whole number is a year, a code or part of a name, as in "Boeing 737"."""
    digits = amount.text.lstrip("-−")
    if 1900 <= amount.number <= 2100 or len(digits) > 9 or (digits[0] == "0" and digits[1:]):
        return True
    if after and (
        after[1] == "-" or after[3] or (after[2][0].isupper() and after[2][1:].islower())
    ):
        return True
    before = _BEFORE.search(text, max(0, amount.start - 30), amount.start)
    if before is None:
        return False
    word, adjacent = before[1], before[0] == f"{before[1]} "
    if word.lower() in ("id", "number", "code", "ending", "ends", "no", "zip", "year"):
        return True
    opens = not text[max(0, before.start() - 3) : before.start()].strip(" *")[-1:].isalnum()
    titled = word[0].isupper() and not (opens and amount.unit) and word.lower() not in WORDS["stop"]
    return adjacent and (titled or (tokens(word)[-1] in WORDS["identifiers"] and not amount.unit))
