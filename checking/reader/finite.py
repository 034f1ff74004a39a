"""Finite claims in words: "there are 25 primes below 100", "the divisors of 4 are 1, 2, 4"."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from thinkpause.checking.reader import words
from thinkpause.checking.reader.claims import ORDERS, Claim, Step
from thinkpause.checking.reader.phrases import wordings
from thinkpause.checking.reader.tree import UNKNOWN, Node, call, number
from thinkpause.checking.sieve import Catalogue, Sieved

_N = (
    r"(?:\d{1,3}(?:,\d{3})+|\d{1,9})(?!\d|[.,]\d|\s*[-+*/^!×·%_]|\s*\\(?:times|cdot|pi|sqrt)|[a-z])"
)
_SMALL = "|".join(list(words.ENGLISH_NUMBERS)[1:13])
_MANY = rf"(?:{_N}|{_SMALL})"
_UP = "less than or equal to|up to|at most|not exceeding|no more than"
_HUGE = 10**9
# Each wording that narrows a set. Its groups are whole numbers.
_PARTS: dict[str, Callable[..., list[Node]]] = {
    rf"(\d|{_SMALL})[- ]digit": lambda n: [_range((10 ** (min(n, 9) - 1), 10 ** min(n, 9) - 1))],
    "(?:positive|natural)": lambda: [_range((1, _HUGE))],
    "non-?negative": lambda: [_range((0, _HUGE))],
    "even": lambda: [call("even")],
    "odd": lambda: [call("odd")],
    "primes?": lambda: [call("prime"), _range((1, _HUGE))],
    "perfect squares?": lambda: [call("square"), _range((1, _HUGE), (0, _HUGE))],
    "perfect cubes?": lambda: [call("cube"), _range((1, _HUGE), (0, _HUGE))],
    "(?:distinct|(?:whole )?numbers?|integers?)": list,
    rf"(?:that (?:is|are) )?divisible by (?:both )?({_N}) and ({_N})": lambda *both: [
        call("multiple", number(n)) for n in both
    ],
    rf"(?:multiples? of|(?:that (?:is|are) )?divisible by) ({_N})": lambda n: [
        call("multiple", number(n))
    ],
    rf"(?:divisors?|factors?) of ({_N})": lambda n: [
        call("divisor", number(n)),
        _range((1, n), (-n, n)),
    ],
    rf"from ({_N}) (?:to|through) ({_N})(?:,? \(?inclusive\)?,?)?": lambda a, b: [_range((a, b))],
    rf"between ({_N}) and ({_N})(?:,? \(?(?:in|ex)clusive\)?,?)?": lambda a, b: [
        _range((a, b), (a + 1, b - 1))
    ],
    rf"(?:that (?:is|are) )?(?:{_UP}) ({_N})": lambda n: [_range((1, n), (0, n))],
    rf"(?:that (?:is|are) )?(?:less than|below|under) ({_N})": lambda n: [
        _range((1, n - 1), (0, n - 1))
    ],
}
_PART = "(?:" + "|".join(re.sub(r"\((?!\?)(?<!\\\()", "(?:", part) for part in _PARTS) + ")"
_SET = rf"(?P<set>{_PART}(?: {_PART}){{0,6}})"
_LIST = r"(?P<stated>\d{1,9}(?:(?:, ?|,? (?:and|or) )\d{1,9}){1,60})"
_ENDS = r"(?= ?(?:\.(?![\d.])|[;:)。，]|$|, (?:so|which|and [a-z]|because|since)|\n))"
_IS = rf" (?:is|are):? (?P<stated>{_N}){_ENDS}"
_SHARED = {
    "set": _SET,
    "list": _LIST,
    "ends": _ENDS,
    "equals": _IS,
    "such": "(?P<such> [a-z] (?:with|such that|satisfying|for which) )",
    "whole": _N,
    "many": _MANY,
    "small": _SMALL,
}
_SIEVE = Sieved(
    "divisor|factor|multiple|prime|integer|number|perfect|因数|约数|there are|values|choices"
)
_COMMANDS = re.compile(r"\\(?:[()\[\]{}]|boxed|text)|\*\*|\$|\{|\}")
_SPACES = re.compile("  +")
_MARKUP = re.compile(f"(?:{_COMMANDS.pattern}| )+")


def _range(*ends: tuple[int, int]) -> Node:
    """The least and the greatest member, under each reading."""
    return call("range", *(Node("tuple", (number(a), number(b))) for a, b in ends))


def _whole(text: str) -> int:
    return words.ENGLISH_NUMBERS.get(text) or int(text.replace(",", ""))


@cache
def _patterns() -> Catalogue[tuple[str, Sieved]]:
    """Each with its fact."""
    found = [
        (fact, Sieved(re.sub(r"(?<!\?P)<(\w+)>", lambda name: _SHARED[name[1]], text)))
        for text, fact in wordings("finite")
    ]
    return Catalogue((row[1], row) for row in found)


def finite_claims(step: Step, claims: list[Claim]) -> Iterator[Claim]:
    """`claims` are the step's relations, one of which may end the description of a set."""
    if not step.numbers or not _SIEVE.may_match(step.lowered):
        return
    text = _SPACES.sub(" ", _COMMANDS.sub(" ", step.lowered))

    def place(position: int) -> int:
        """Where a position of the text without its markup is in the step."""
        for match in _MARKUP.finditer(step.lowered):
            position += len(match[0]) - 1 if match.start() < position else 0
        return position

    for fact, pattern in _patterns().candidates(text):
        for match in pattern.compiled.finditer(text):
            groups, end = match.groupdict(), place(match.end())
            start, end = place(match.start()), min(end, len(step.text))
            listed = fact in ("members", "listed")
            written = groups.get("stated")
            stated = (
                list(map(_whole, re.findall(r"\d+", written) if listed else [written]))
                if written
                else []
            )
            if "size" in groups:
                size = _whole(match["size"])
                sides = (stated[0], size) if fact == "digits" else (size, len(stated))
                # A list may be of examples, or of the sizes of groups, unless it runs in order.
                if fact == "digits" or (len(stated) > 2 and stated == sorted(set(stated))):
                    yield Claim(
                        step,
                        "fact",
                        start,
                        end,
                        tuple(map(number, sides)),
                        (fact,),
                        partial=fact == "listed",
                    )
                continue
            parts = _conditions(
                (match["set"] or "divisors") + (f" of {groups['of']}" if "of" in groups else "")
            )
            if groups.get("such"):
                such = next((c for c in claims if c.start == end and len(c.free) == 1), None)
                if such is None or not set(such.relations) <= ORDERS or such.free == {UNKNOWN}:
                    continue
                rest = " " + step.lowered[such.end :].lstrip(" $\\)")
                result = None if stated else re.match(_IS, _MARKUP.sub(" ", rest))
                if not (rest[1:2] in ".:" if stated else result):
                    continue
                stated = [_whole(result["stated"])] if result else stated
                parts += [Node("relation", (a, b), mark) for a, mark, b in such.links]
                end = such.end + 1
            if fact in ("members", "largest", "smallest") and any(
                p.name == "divisor" for p in parts
            ):
                # A number's divisors may be meant without itself, or without 1.
                n = next(int(part.args[0].number) for part in parts if part.name == "divisor")
                proper = _range((1, n), (1, n - 1), (2, n), (2, n - 1))
                parts = [proper if part == _range((1, n), (-n, n)) else part for part in parts]
            described = (call("members", *parts), *map(number, stated))
            yield Claim(step, "fact", start, min(end, len(step.text)), described, (fact,))


def _conditions(text: str) -> list[Node]:
    found = []
    while text:
        match, make = next(
            (m, make) for p, make in _PARTS.items() if (m := re.match(f"{p}(?: |$)", text))
        )
        found += make(*map(_whole, match.groups()))
        text = text[match.end() :]
    return found
