"""Spans to statements: chains of sides joined by relations."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from thinkpause.checking import limits
from thinkpause.checking.reader.cursor import Notation
from thinkpause.checking.reader.parser import parse
from thinkpause.checking.reader.spans import Span, find_spans
from thinkpause.checking.reader.tokens import Token, tokenize
from thinkpause.checking.reader.tree import Node, Unreadable
from thinkpause.checking.sieve import Sieved

_APPLIED = re.compile(r"\((?:[a-z]|\d+)(?:\\right)?\)\s*&?=")
_APPLIED_LETTER = re.compile(r"(?<![A-Za-z\\])([A-Za-z])(?:\\left)?\Z")
_EULER = re.compile(
    r"e(?<![A-Za-z\\]e)\s*(?:\^|\*\*|[ˣ²])|\\(?:mathrm\{e\}|lim|sum|int)"
    r"|ln(?<![A-Za-z]ln)\b|exp(?<![A-Za-z]exp)\b|∑|∫"
)
_IMAGINARY = re.compile(
    r"complex|imaginary|复数|虚数|(?<![A-Za-z_])i(?:\^\{?2\}?|²) ?= ?-1|\d ?[-+] ?\d*i\)|\\sqrt\{-"
)
_OF_EULER = Sieved(r"e\^|e \^|e\*\*|eˣ|e²|\{e\}|ln|exp\(|\\exp|\\lim|\\sum|\\int|∑|∫")
_OF_I = Sieved(r"complex|imaginary|复数|虚数|i\^|i²|i\)|\\sqrt\{-")
_SETS_CONSTANT = Sieved("e=|e =|i=|i =|π=|π =")
_INDEX = re.compile(r"_\{?i\b|(?<![A-Za-z\d+ -]) ?i ?= ?\d")
_OWN_VALUE = re.compile(
    r"(?:^|(?<=[a-z,:] )|(?<=[$(]))(e|π|\\pi|i(?= ?= ?\d*(?:\.\d|%))) ?= ?"
    r"(?! ?(?:2\.7|3\.1|3(?![\d/])|(?:\\frac\{)?22|180|\\?lim|\\sum|.{0,12}(?:π|\\pi)))"
)
"""`e = c/a` or `i = 0.05`, and not the constant's own value."""
_SENTENCE = re.compile(r"(?<![\\A-Za-z])(?!sin|cos|tan|log|ln)[A-Za-z]{2,} +[a-z]{2,}")
_FLOOR = re.compile(r"\[ ?[a-z] ?\]")


@dataclass(slots=True)
class Statement:
    """`sides[0] relations[0] sides[1] ...`. A lone expression has no relation."""

    sides: tuple[Node, ...]
    relations: tuple[str, ...]
    start: int
    end: int
    modulus: Node | None = None


def notation_of(text: str, known: Notation | None = None) -> Notation:
    """Add what a text shows about its letters to what was known."""
    known = known or Notation()
    brackets = (match.start() for match in _APPLIED.finditer(text))
    letters = (_APPLIED_LETTER.search(text, max(0, at - 6), at) for at in brackets)
    functions = {letter[1] for letter in letters if letter}
    if "[" in text and _FLOOR.search(text) and not text.count(r"\["):
        functions.add("[")
    constants = set(known.constants)
    if "e" not in constants and _OF_EULER.may_match(text) and _EULER.search(text):
        constants.add("e")
    if "i" not in constants and _OF_I.may_match(text) and _IMAGINARY.search(text):
        constants.add("i")
    if "i" in constants and _INDEX.search(text):
        constants.remove("i")
    named = _OWN_VALUE.findall(text) if _SETS_CONSTANT.may_match(text) else ()
    if not named and functions <= known.functions and constants == known.constants:
        return known
    variables = known.variables | {"π" if name == r"\pi" else name for name in named}
    return Notation(known.functions | functions, frozenset(constants - variables), variables)


def statement(span: Span, notation: Notation, *, strict: bool = False) -> Statement:
    """Parse each side. One that can't be read becomes an `unread` node, or raises if `strict`."""
    piece: list[Token] = []
    relations: list[Token] = []
    pieces, depth, modular = [piece], 0, False
    for token in span.tokens:
        kind = token.kind
        if kind == "rel" and depth == 0:
            relations.append(token)
            pieces.append(piece := [])
            continue
        piece.append(token)
        if kind == "open":
            depth += 1
        elif kind == "close":
            depth -= 1
        elif token.text in ("mod", "pmod"):
            modular = True
    start, end = span.tokens[0].start, span.tokens[-1].end
    marks = tuple([relation.text for relation in relations])
    sides, moduli = [], set()
    for index, piece in enumerate(pieces):
        try:
            cut = _modulus_at(piece, "≡" in marks) if index and modular else None
            if cut is not None:
                inner = piece[cut + 2 : -1] if piece[cut].text == "(" else piece[cut + 1 :]
                moduli.add(parse(inner, notation).bare)
            sides.append(parse(piece[:cut], notation))
            if index and piece is pieces[-1] and _ends_with_note(piece):
                sides[-1].others += (parse(piece[:-2], notation),)
        except Unreadable:
            if strict:
                raise
            at = piece[0].start if piece else relations[index - 1].end if index else start
            sides.append(Node("unread", (), "", at, piece[-1].end if piece else at))
    if len(sides) > 1 and sides[0].bare.op == "constant" and not _is_its_value(sides[1]):
        sides[0] = Node("symbol", (), sides[0].bare.name, sides[0].start, sides[0].end)
    if len(sides) == 2 and "constant" in sides[0].ops and _is_pi_applied(*sides):
        call = sides[0]
        sides[0] = Node("apply", call.args[1].args, "π", call.start, call.end)
    modulus = moduli.pop() if len(moduli) == 1 else Node("unread") if moduli else None
    return Statement(tuple(sides), marks, start, end, modulus)


def _ends_with_note(piece: list[Token]) -> bool:
    """In `2x = 8  /2` the last operation may be a note in the margin, of what is done next."""
    if len(piece) < 3 or piece[-1].kind != "number" or piece[-3].kind != "number":
        return False
    mark = piece[-2]
    return mark.text in "+-*/÷" and mark.gap and not piece[-1].gap and not mark.typeset


def _is_its_value(side: Node) -> bool:
    """`π = 3.14` is about the number, whereas `π = 400 - 120` names a profit."""
    return side.op == "degree" or (side.op == "number" and "." in side.name) or str(side) == "22/7"


def _is_pi_applied(left: Node, right: Node) -> bool:
    """`π(2) = 17` is about a permutation or a count of primes."""
    shape = [part.name if part.op == "constant" else part.op for part in left.args]
    return left.name == "juxtaposed" and shape == ["π", "group"] and right.name.isdigit()


def _modulus_at(piece: list[Token], congruent: bool) -> int | None:
    for index in range(len(piece) - 1, 0, -1):
        text = piece[index].text
        if text == "mod" and piece[index - 1].text == "(" and piece[-1].text == ")":
            return index - 1
        if text == "pmod" or (text == "mod" and congruent):
            return index
    return None


def read_maths(text: str, notation: Notation | None = None) -> list[Statement]:
    """A text that is nothing but mathematics, in parts separated by commas, "and" or "or"."""
    if len(text) > limits.STEP_CHARACTERS:
        raise Unreadable(f"it is longer than {limits.STEP_CHARACTERS} characters")
    notation = notation or notation_of(text)
    typeset = "\\" in text
    try:
        return _read_all(text, notation, typeset=typeset)
    except Unreadable as first:
        if _SENTENCE.search(text):
            raise
        try:
            return _read_all(text, notation, typeset=not typeset)
        except Unreadable:
            raise first from None


def _read_all(text: str, notation: Notation, *, typeset: bool) -> list[Statement]:
    tokens = tokenize(
        _JOINER.sub(lambda m: ",".ljust(len(m[0])), text), typeset=typeset, whole=True
    )
    if not _balanced(tokens):
        raise Unreadable("its brackets do not match")
    written = [token for token in tokens if token.kind in ("word", "note", "junk")]
    spans = find_spans(tokens)
    if not spans:
        raise Unreadable(f"{written[0].text!r} is not mathematics" if written else "it is empty")
    starts = [span.tokens[0].start for span in spans]
    for token in written:
        at = bisect_right(starts, token.start) - 1
        if at < 0 or token.start >= spans[at].tokens[-1].end:
            raise Unreadable(f"{token.text!r} is not mathematics")
    return [statement(span, notation, strict=True) for span in spans]


_JOINER = re.compile(
    r"\\text\s?\{\s*(?:and|or|或|和)\s*\}|(?<![A-Za-z\\])(?:and|or)(?![A-Za-z])|或者?|[和且]"
)


def _balanced(tokens: list[Token]) -> bool:
    depth = 0
    for token in tokens:
        depth += (token.kind == "open") - (token.kind == "close")
        if depth < 0:
            return False
    return depth == 0


def read_expression(text: str, notation: Notation | None = None) -> Node:
    found = read_maths(text, notation)
    if len(found) > 1 or found[0].relations:
        raise Unreadable("it is not a single expression")
    return found[0].sides[0]
