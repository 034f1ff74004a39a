"""The arithmetic that a text writes out: which amounts are operands, and what it comes to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.maths.units import unit_of

_PIECE = re.compile(
    r"""(?P<skip>\\(?:left|right|text(?:bf)?|mathrm|[,;!\ ])|\*\*(?!\ ?[\d(])|(?<![\w)\s])\*\*
        |\([^\W\d][^()\d\n]{0,40}\)|\{\ ?[^\W\d][^{}\d]{0,40}\}|\\[$]|[$]|/[a-z]+\b)
    |(?P<fraction>\\d?frac)|(?P<open>[(\[{（])|(?P<close>[)\]}）])
    |(?P<plus>\+|\bplus\b)|(?P<minus>[-−]|–\ |\bminus\b)|(?P<power>\^|\*\*)
    |(?P<times>[*×·]|\bx\b|\\times|\\cdot|\btimes\b|\bmultiplied\ by\b)
    |(?P<over>[/÷]|\\div|\bdivided\ by\b)|(?P<word>[^\W\d]+)|(?P<stop>\S|\n)""",
    re.VERBOSE,
)
_EQUALS = re.compile(r"[ *$}a-z]{0,24}?(?:[=≈]|\\approx)[ *]*")
_CONTINUED = re.compile(r"(?:[\d)+×/÷^]|\S ?[-−]|[^*]\*|\b(?:of|x|times|cdot|plus|minus)) ?$")
"""What shows that an expression is only the end of a longer one."""
_GOES_ON = re.compile(r" ?(?:[+×/÷^]|\*(?!\*)|\\times|\\cdot)")
_LEVELS = (("plus", "minus"), ("times", "over"), ("power",))
_LONGEST = 200
_UNIT_WORDS = 3


@dataclass(slots=True)
class Worked:
    """An expression, or a part of one."""

    values: tuple[float, ...]
    """With and without the scales and percent signs of its operands, since writers mix them."""
    start: int
    end: int
    operands: list[Amount]

    def quote(self, text: str) -> str:
        return " ".join(text[self.start : min(self.end, self.start + 120)].split())


_Piece = tuple[str, int, int, Amount | None]


def written_arithmetic(text: str, amounts: Sequence[Amount]) -> Iterator[Worked]:
    """Each expression with two operands or more, after its parts."""
    pieces = list(_pieces(text, amounts))
    at = 0
    while at < len(pieces):
        if pieces[at][0] not in ("amount", "open", "fraction"):
            at += 1
            continue
        parser = _Parser(pieces, at)
        whole = parser.level(0)
        for worked in parser.found if whole else ():
            # "2019 - 2021" is a period.
            yield from [] if all(operand.is_name for operand in worked.operands) else [worked]
        at = max(parser.at, at + 1) if whole else at + 1


def results_of(
    text: str, written: Sequence[Worked], amounts: Sequence[Amount]
) -> dict[Amount, Worked]:
    """The amounts that an equals sign gives as the value of an expression."""
    ends = {match.end(): each for each in written if (match := _EQUALS.match(text, each.end))}
    operands = {operand for each in written for operand in each.operands}
    return {
        amount: worked
        for amount in amounts
        if (worked := ends.get(amount.start)) and amount not in operands
        if not _GOES_ON.match(text, amount.end)
        if not _CONTINUED.search(text, max(0, worked.start - 12), worked.start)
        if len({each.unit for each in (amount, *worked.operands) if unit_of(each.unit)}) < 2
    }


def _pieces(text: str, amounts: Sequence[Amount]) -> Iterator[_Piece]:
    at, since = 0, _UNIT_WORDS
    for amount in (*amounts, None):
        end = amount.start if amount else len(text)
        # Only the edges of a long gap can join two amounts.
        for match in _PIECE.finditer(text, at, end if end - at < 80 else at + 40):
            kind = match.lastgroup or "stop"
            since += kind == "word"
            if kind != "skip" and not (kind == "word" and since <= _UNIT_WORDS):
                yield kind, *match.span(), None
        if end - at >= 80:
            yield "stop", end, end, None
            for match in _PIECE.finditer(text, end - 20, end):
                if match.lastgroup != "skip":
                    yield match.lastgroup or "stop", *match.span(), None
        if amount:
            yield "amount", amount.start, amount.end, amount
            at, since = amount.end, 0


class _Parser:
    def __init__(self, pieces: Sequence[_Piece], at: int) -> None:
        self.pieces, self.at = pieces, at
        self.last = min(len(pieces), at + _LONGEST)
        self.found: list[Worked] = []
        self.depth = 0

    def peek(self) -> str:
        return self.pieces[self.at][0] if self.at < self.last else "stop"

    def level(self, level: int) -> Worked | None:
        if level == len(_LEVELS):
            return self.operand()
        left = self.level(level + 1)
        while left and (operator := self.peek()) in _LEVELS[level]:
            back, self.at = self.at, self.at + 1
            right = self.level(level + 1)
            if right is None:
                self.at = back
                break
            left = self.join(operator, left, right)
        return left

    def operand(self) -> Worked | None:
        kind = self.peek()
        if kind not in ("amount", "open", "fraction") or self.depth > 8:
            return None
        _, start, end, amount = self.pieces[self.at]
        self.at += 1
        if amount:
            sign = -1 if amount.negative else 1
            exact = amount.value / (100 if amount.unit == "%" else 1)
            return Worked((sign * exact, sign * amount.number, exact), start, end, [amount])
        self.depth += 1
        inner = self.level(0) if kind == "open" else self.operand()
        below = self.operand() if inner and kind == "fraction" else None
        self.depth -= 1
        if inner and below:
            return self.join("over", Worked(inner.values, start, end, inner.operands), below)
        if inner is None or kind == "fraction" or self.peek() != "close":
            return None
        self.at += 1
        return Worked(inner.values, start, self.pieces[self.at - 1][2], inner.operands)

    def join(self, operator: str, left: Worked, right: Worked) -> Worked:
        values = tuple(
            _apply(operator, a, b) for a, b in zip(left.values, right.values, strict=True)
        )
        self.found.append(Worked(values, left.start, right.end, left.operands + right.operands))
        return self.found[-1]


def _apply(operator: str, a: float, b: float) -> float:
    if operator in ("plus", "minus"):
        return a + b if operator == "plus" else a - b
    if operator == "power":
        return float(a**b) if 1e-3 < a < 1e3 and abs(b) <= 100 else 0.0
    return a * b if operator == "times" else a / b if b else 0.0
