"""A final answer as values: numbers, expressions, equations, sets, intervals or a choice."""

import re
from itertools import pairwise
from typing import NamedTuple

from thinkpause.checking.reader import words
from thinkpause.checking.reader.claims import ORDERS
from thinkpause.checking.reader.cursor import Notation
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.spans import find_spans
from thinkpause.checking.reader.statements import Statement, read_maths, statement
from thinkpause.checking.reader.tokens import narrow, tokenize
from thinkpause.checking.reader.tree import Node, Unreadable, branches

NOTATION = Notation(constants=frozenset("ei"))
_TEXT = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf)|mbox)\s*\{([^{}]*)\}")
_SPACING = re.compile(r"\\(?:left|right|displaystyle|[,;:! ])|[$*~]")
_IN_WORDS = re.compile(r"[A-Za-z]{3,}(?:[ '-][A-Za-z]+)*|[\u4e00-\u9fff]+")
_NEGATIVE = re.compile(r"(?:负|\bnegative |\bminus )(?=[\d\\√])")
_SHARE = re.compile(r"(\d+)分之(\d+)")
_HALF_DAY = re.compile(r"\b([ap])\.m\b\.?")
_GROUPED = re.compile(
    r"(?<![\d.,])\d{1,3}(?:(?:,\\! ?| ?\{, ?\} ?|\\[,; ] ?|[ '’\xa0\u2009\u202f])\d{3}(?!\d))+"
)
_INDIAN = re.compile(r"(?<![\d,])\d\d?(?:,\d\d)+,\d{3}(?![\d,])")
_POINTED = re.compile(r"(?<![\d.,])\d{1,3}(?:(?:\.\d{3}){2,}|\.\d{3}(?=,\d\d?(?![\d.])))(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(?:(0|\d{4,}),(\d+)|(\d+),(\d\d?|\d{4,}))(?![\d,]|\.\d)")
_ARRAY = re.compile(
    r"(?:\\left)?[(\[]\s*\\begin\{array\}\s*\{[clr |]*\}"
    r"([^=]{1,2000}?)\\end\{array\}\s*(?:\\right)?[)\]]"
)
_AND_A_PART = re.compile(r"(?<=\d) and (?:a|one) (half|third|quarter)\b")
_SQUARED = re.compile(r"(?<=\d)( ?[ckm]m)([23])\b")
_EITHER_SIGN = re.compile(r"\+/-|(?:(?<==)|(?<== )|^)\+-")
_PENCE = re.compile(r"(?:^|= ?)(\d\d)p$")
_OUT_OF = re.compile(r"(\d+) out of (\d+)")
_INFINITY = Node("constant", name="∞")


class Answer(NamedTuple):
    parts: tuple[Node, ...]
    names: tuple[str, ...] = ()
    """The unknown that each part was given for, if all were given as `x = ...`."""


def wording(text: str, *, spaces: bool = False) -> str:
    """A text without its typesetting, for comparing as it stands."""
    plain = _TEXT.sub(r"\1", narrow(text)).replace("dfrac", "frac").replace("tfrac", "frac")
    plain = plain.lower() if _IN_WORDS.fullmatch(plain.strip()) or spaces else plain
    plain = _SPACING.sub(lambda match: "*" if match[0] == "*" else "", plain)
    return plain if spaces else re.sub(r"(?<!\d) | (?!\d)", "", " ".join(plain.split()))


def untypeset(text: str) -> str:
    return _SPACING.sub(" ", _TEXT.sub(r"\1", narrow(text))).strip()


def spellings(text: str) -> list[str]:
    """`text` with its numbers written in the English way: twice, if a comma may be either."""
    text = _GROUPED.sub(lambda groups: re.sub(r"\D", "", groups[0]), narrow(text))
    text = _ARRAY.sub(r"\\begin{pmatrix}\1\\end{pmatrix}", text)
    text = _POINTED.sub(lambda groups: groups[0].replace(".", ""), text)
    text = re.sub(r"(?<=\d)\{,\}(?=\d)", ".", text)
    if french := re.fullmatch(r"([\[\]])([^\[\]]+;[^\[\]]+)([\[\]])", text):
        text = "(["[french[1] == "["] + french[2] + ")]"[french[3] == "]"]
    found = [text]
    semicolons = re.search(r"(?<!\\);", text)
    if semicolons or (text.count(",") == 1 and not re.search(r"[(\[]|\\\{", text)):
        found.append(_DECIMAL_COMMA.sub(lambda parts: ".".join(filter(None, parts.groups())), text))
    elif _INDIAN.search(text):
        found.append(_INDIAN.sub(lambda groups: groups[0].replace(",", ""), text))
    return list(dict.fromkeys(re.sub(r"(?<!\\);", ", ", one) for one in found))


def read_answer(text: str) -> list[Answer]:
    """Each plausible reading. There is none if the text has no mathematics, or too much."""
    texts = list(map(in_digits, spellings(text)))
    if share := _OUT_OF.fullmatch(texts[0]):
        texts = [share[1], f"{share[1]}/{share[2]}"]
    elif pence := _PENCE.search(texts[0]):
        texts.append(pence[1])
    return [answer for one in texts for answer in _readings(one)]


def _readings(text: str) -> list[Answer]:
    if _IN_WORDS.fullmatch(_TEXT.sub(r"\1", text).strip()) and text not in ("infinity", "inf"):
        return []
    found: list[Answer] = []
    for variant in dict.fromkeys((text, re.sub(r"(?<=\d),(?=\d)", ", ", text))):
        if (statements := maths_in(variant)) is None:
            continue
        # "1,200" alone is one number. Only among other values may its comma part two.
        if not found or len(found[0].parts) > 1 or variant.lstrip("\\left")[0] in "([{":
            found.append(_answer(statements))
    return found or _in_sentence(text)


def in_digits(text: str) -> str:
    """With digits for the numbers in words, unless some are in digits already."""
    text = _HALF_DAY.sub(r"\1m", text)
    text = _SHARE.sub(r"\2/\1", _NEGATIVE.sub("-", text)).replace("根号", "√")
    text = _SQUARED.sub(r"\1^\2", _EITHER_SIGN.sub("±", text))
    if not re.search(r"\d", text):
        for start, end, value in reversed(list(spelled(text))):
            text = f"{text[:start]}{value}{text[end:]}"
    text = _AND_A_PART.sub(lambda part: f" 1/{words.ENGLISH_PARTS[part[1]]}", text)
    return _NEGATIVE.sub("-", text)


def maths_in(text: str) -> list[Statement] | None:
    """The parts of a text that is mathematics alone. None if it is a sentence."""
    try:
        found = read_maths(text, NOTATION)
    except Unreadable:
        return None
    # Chinese has no spaces, so the words between two figures pass for the unit of the first.
    if any(first.end == second.start for first, second in pairwise(found)):
        return None
    whole = in_prose(text) if len(found) > 1 and " and " in text else []
    return whole if len(whole) == 1 and whole[0].sides[-1].op == "compound" else found


def in_prose(text: str) -> list[Statement]:
    """The stretches of mathematics that hold a number."""
    return [
        statement(span, NOTATION)
        for span in find_spans(tokenize(text, whole=True))
        if any(token.kind in ("number", "vulgar", "constant") for token in span.tokens)
    ]


def _in_sentence(text: str) -> list[Answer]:
    """The one value in a sentence, or its one list of them."""
    found = in_prose(text)
    if not found or any(one.sides[-1].op == "unread" for one in found):
        return []
    gaps = [text[a.end : b.start].strip(" ,，、$\\()") for a, b in pairwise(found)]
    return [_answer(found)] if set(gaps) <= {"", "or", "and", "或", "和"} else []


def _answer(statements: list[Statement]) -> Answer:
    parts: list[Node] = []
    names: list[str] = []
    for one in statements:
        first, last = one.sides[0], one.sides[-1]
        if one.relations == ("=",) and last.key and not first.free:
            first, last = last, first
        if one.relations and set(one.relations) <= ORDERS:
            sides, marks = _ascending(one)
            parts.append(_interval(one) or Node("relation", tuple(sides), "".join(marks)))
        elif one.relations and first.free and last.free and one.relations[-1] != "∈":
            function = (
                first.op == "apply" or (first.key or "").count(" ") or len(first.key or "") > 3
            )
            parts.append(last if function else Node("relation", (first, last), one.relations[-1]))
        elif one.relations and first.free and first.key is None and first.op != "tuple":
            parts.append(Node("relation", (first, last), one.relations[-1]))
        elif one.relations == ("=",) and last.free and not first.free and last.key is None:
            parts.append(Node("relation", (last, first), "="))
        elif one.relations == ("≠",):
            parts.append(Node("relation", (first, last), "≠"))
        else:
            values = last.args if last.bare.op == "set" and len(statements) == 1 else (last,)
            chosen = [branch for value in values for branch in branches(value)]
            parts += chosen
            names += [first.key] * len(chosen) if one.relations and first.key else []
    if len(parts) == 1 and parts[0].op == "union" and parts[0].name == "∪":
        parts = _united(parts[0])
    return Answer(tuple(parts), tuple(names) if len(names) == len(parts) else ())


def _united(node: Node) -> list[Node]:
    return [part for arg in node.args for part in _united(arg)] if node.op == "union" else [node]


def _ascending(one: Statement) -> tuple[list[Node], list[str]]:
    if set(one.relations) <= {">", "≥"}:
        return list(one.sides[::-1]), ["<" if mark == ">" else "≤" for mark in one.relations[::-1]]
    return list(one.sides), list(one.relations)


def _interval(one: Statement) -> Node | None:
    """`1 ≤ x < 3` as `[1, 3)`."""
    sides, marks = _ascending(one)
    if len(sides) == 2 and sides[0].key:
        sides, marks = [Node("neg", (_INFINITY,)), *sides], ["<", *marks]
    elif len(sides) == 2:
        sides, marks = [*sides, _INFINITY], [*marks, "<"]
    if (
        len(sides) != 3
        or not sides[1].key
        or sides[0].free
        or sides[2].free
        or {">", "≥"} & set(marks)
    ):
        return None
    return Node("interval", (sides[0], sides[2]), "(["[marks[0] == "≤"] + ")]"[marks[1] == "≤"])
