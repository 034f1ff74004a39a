"""Claims made in words: "the product of 3 and 4 is 12", "91 is prime"."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from importlib import resources
from typing import NamedTuple

from thinkpause.checking.reader import layout
from thinkpause.checking.reader.claims import Claim, Kind, Step, kind_of
from thinkpause.checking.reader.cursor import Notation
from thinkpause.checking.reader.spans import Span
from thinkpause.checking.reader.statements import read_expression, statement
from thinkpause.checking.reader.tree import (
    UNKNOWN,
    Node,
    call,
    is_figure,
    is_literal,
    number,
    rewrite,
    substitute,
    symbol,
)
from thinkpause.checking.sieve import Catalogue, Sieved

_FITS: dict[str, Callable[[Node], bool]] = {
    "W": lambda side: not side.free and not is_literal(side) and side.op != "tuple",
    "P": lambda side: not side.free and side.op in ("percent", "div"),
    "V": is_literal,
    "N": lambda side: side.op in ("symbol", "index"),
    "E": lambda side: len(side.free) == 1 and not side.has("apply", "index") and side.key is None,
    **dict.fromkeys("FJKM", lambda side: UNKNOWN not in side.free),
    "O": lambda side: side.op in ("interval", "tuple") and len(side.args) == 2,
    "S": lambda side: side.op == "symbol" and bool(re.fullmatch("(?:bar )?[A-Z]{2}", side.name)),
    "U": lambda side: side.op == "symbol" and bool(re.fullmatch("△?[A-Z]{3}", side.name)),
    "Q": lambda side: side.op == "relation" and side.free <= {"x", "y"},
    "T": lambda side: side.op == "matrix",
    "G": lambda side: bool(side.free - {"C"}),
}
_RESULTS = "RFGLQTZ"
_NOT_A_RESULT = frozenset(
    {"more", "less", "fewer", "greater", "smaller", "larger", "times", "digit", "digits"}
)

_HAN = re.compile("[\u4e00-\u9fff]")
_HOLE = "\0"
_LIST = f"{_HOLE}(?:(?: ?[,、和] ?|,? and ){_HOLE})*"
_TYPESETTING = re.compile(r"\\[()\[\]]|\$|\*\*|\\boxed|\{|\}")
_GOES_ON = re.compile(
    r" ?(?:more|less|fewer|greater|smaller|larger|times|away|short|digits?|of\b|out of|in base|mod|"
    rf"or\b|when|with|and {_HOLE}|{_HOLE}|[的倍位多少个余])"
)


def wordings(table: str) -> Iterator[tuple[str, str]]:
    """The rows of a table in phrases.toml, with the shared wordings written out."""
    tables = _tables()
    for wording, meaning in tables[table].items():
        yield (
            re.sub(
                r"(?<!\?P)<(\w+)>", lambda name: tables["wordings"].get(name[1], name[0]), wording
            ),
            meaning,
        )


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files(__package__).joinpath("phrases.toml").read_text("utf-8"))


class _Template(NamedTuple):
    pattern: Sieved
    slots: str
    formula: str
    opens_clause: bool


@cache
def _templates(*, chinese: bool) -> Catalogue[_Template]:
    made = []
    for wording, formula in wordings("templates"):
        if not chinese and _HAN.search(wording):
            continue
        slots = "".join(re.findall("[A-Z]", wording))
        gap = " ?" if _HAN.search(wording) else ""
        pattern = re.sub("[A-KM-Z]", f"{gap}({_HOLE}){gap}", wording).replace(
            "L", f"{gap}({_LIST}){gap}"
        )
        made.append(_Template(Sieved(pattern.lstrip("^")), slots, formula, wording[0] == "^"))
    return Catalogue((template.pattern, template) for template in made)


@cache
def _formula(text: str) -> Node:
    """`x(P)` and `y(P)` are a point's coordinates, and `s(n)` is a sum of digits."""

    def as_call(node: Node) -> Node:
        if node.op != "apply" or node.name not in "xys":
            return node
        return (
            call("digitsum", *node.args)
            if node.name == "s"
            else call("part", *node.args, number("xy".index(node.name)))
        )

    return rewrite(read_expression(text, Notation(frozenset("xys"))), as_call)


def spoken_claims(step: Step, spans: list[Span], notation: Notation) -> Iterator[Claim]:
    if not spans or not (step.numbers or step.chinese or "derivative" in step.lowered):
        return
    outline = _outline(step, spans)
    used: set[int] = set()
    for template in _templates(chinese=not step.text.isascii()).candidates(outline):
        for match in template.pattern.compiled.finditer(outline):
            at = match.start()
            if template.opens_clause and not layout.OPENS_CLAUSE.search(
                outline[max(0, at - 15) : at]
            ):
                continue
            if match.end() in used or _GOES_ON.match(outline, match.end()):
                continue
            filled = [
                (slot, spans[outline.count(_HOLE, 0, at)])
                for group, slot in enumerate(template.slots, 1)
                for at in range(*match.span(group))
                if outline[at] == _HOLE
            ]
            if (claim := _fill(step, template, filled, notation)) is not None:
                used.add(match.end())
                tail = match[0].rpartition(_HOLE)[2].strip()
                if (found := step.lowered.find(tail, claim.end, claim.end + len(tail) + 8)) >= 0:
                    claim.end = found + len(tail)
                yield claim


def _outline(step: Step, spans: list[Span]) -> str:
    """The step's prose with one mark for each span."""
    text, parts, done = step.lowered.replace(_HOLE, "$"), [], 0
    for span in spans:
        parts.append(text[done : span.tokens[0].start])
        done = span.tokens[-1].end
    prose = _TYPESETTING.sub("", _HOLE.join([*parts, text[done:]]))
    return prose.replace("  ", " ").replace("，", ",")


def _fill(
    step: Step, template: _Template, spans: list[tuple[str, Span]], notation: Notation
) -> Claim | None:
    operands: list[tuple[str, Node]] = []
    stated: tuple[Node, ...] = ()
    for slot, span in spans:
        if (span.relates and slot not in _RESULTS) or span.tokens[-1].text in _NOT_A_RESULT:
            return None
        if slot in "ABCDPVW" and span.tokens[0].kind in ("symbol", "name"):
            return None
        found = statement(span, notation)
        # "The derivative is f'(x) = 2x" names its result first.
        named = span.relates and found.sides[0].key is not None
        side = found.sides[-1 if slot in "LZ" else named and slot != "R"]
        if slot == "Q" and found.relations == ("=",):
            side = Node("relation", found.sides, "=", found.start, found.end)
        if found.modulus or not (_FITS[slot](side) if slot in _FITS else not side.free):
            return None
        if slot in "JK" and side.op == "apply" and len(side.args) > 1:
            side = Node("tuple", side.args, "", side.start, side.end)
        operands.append((slot, side))
        stated = found.sides
    start, end = min(node.start for _, node in operands), max(node.end for _, node in operands)
    if template.formula[0] in "?=":
        sides = tuple(
            side for _, side in sorted(operands, key=lambda pair: pair[0].replace("L", "Z"))
        )
        kind: Kind = "definition" if template.formula == "=" else "fact"
        return Claim(step, kind, start, end, sides, (template.formula.lstrip("?"),))
    values = dict(operands)
    result = values.pop(max(values, key="VRFGT".find))
    if len(stated) > 1 and is_figure(result) and result in values.values():
        # "Divide 150 by 2 to get 150 = 2 × 75" goes on with an equation about the operand.
        return None
    for slot in {"S", "U"} & values.keys():
        values |= dict(
            zip("JKU", map(symbol, re.findall("[A-Z]", values[slot].name)), strict=False)
        )
    formula = _formula(template.formula)
    # A moment counts as one name, so its argument is put in by hand.
    worked = rewrite(
        substitute(formula, values),
        lambda node: (
            node.with_args(values["M"]) if node.op == "apply" and node in formula.walk() else node
        ),
    )
    if formula.op != "symbol":
        worked = Node(
            worked.op, worked.args, min(values["E"].free) if "E" in values else worked.name
        )
    sides = (worked, result)
    return Claim(step, kind_of(sides, ("=",), modular=False), start, end, sides, ("=",))
