"""The grammar's operands: numbers, names, brackets, functions and matrices."""

import re
from fractions import Fraction
from typing import TYPE_CHECKING

from thinkpause.checking.reader import symbols
from thinkpause.checking.reader.commands import command, leibniz
from thinkpause.checking.reader.tree import Node, Unreadable

if TYPE_CHECKING:
    from thinkpause.checking.reader.parser import Parser

_MISGROUPED = re.compile(r"\d+,\d{4,}|\d{4,},\d{3}")
_CYCLE = re.compile(r"\.\d{0,20}?(\d{1,20}?)\1+$")
_FRACTIONS = ("number", "command", "vulgar")
_AFTER_A_NAME = frozenset("'_^([")
_ROUNDERS = {"⌊": "floor", "⌈": "ceil"}
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan"}
_COUNTERS = {"C": "binomial", "P": "perm", "A": "perm"}


def atom(p: "Parser") -> Node:
    token = p.token
    match token.kind:
        case "number":
            return _number(p)
        case "symbol":
            return (leibniz(p) if token.text in ("d", "∂") else None) or _named(p)
        case "open":
            tree = bracketed(p)
            if p.at("post", "'") and len(tree.free) == 1:
                p.take()
                return p.node("derivative", tree.start, tree, name=min(tree.free))
            return evaluated(p, tree)
        case "command":
            return command(p)
        case "function":
            return _function(p)
        case "constant" if token.text in p.notation.variables:
            return p.node("symbol", p.take().start, name=token.text)
        case "constant":
            return p.node("constant", p.take().start, name=token.text)
        case "vulgar":
            return Node("number", (), "", token.start, p.take().end, token.number)
        case "money":
            p.take()
            amount = p.script() if p.token.kind == "op" else atom(p)
            return p.node("unit", token.start, amount, name=token.text)
        case "name":
            p.take()
            if p.at("open", "(") and not p.token.gap:
                return p.node("apply", token.start, *_arguments(p), name=token.text)
            return p.node("symbol", token.start, name=token.text)
        case "bar":
            p.take()
            p.bars += 1
            inner = p.expression()
            p.bars -= 1
            p.expect("bar", "|")
            return p.node("call", token.start, inner, name="abs")
        case "accent":
            p.take()
            inner = p.script()
            name = f"{token.text} {str(inner).replace('*', '')}"
            return _subscripted(p, p.node("symbol", token.start, name=name))
        case "dots":
            return p.node("dots", p.take().start)
    raise Unreadable(f"{token.text!r} was not expected" if token.text else "it ends too soon")


def simple(p: "Parser") -> Node:
    """One number or letter, with nothing attached."""
    token = p.take()
    if token.kind == "number":
        return Node("number", (), token.text, token.start, token.end, token.number)
    op = "constant" if token.text in p.notation.constants else "symbol"
    return Node(op, (), token.text, token.start, token.end)


def _number(p: "Parser") -> Node:
    tree = simple(p)
    token, whole = p.token, tree.name.isdigit()
    if whole and token.kind not in _FRACTIONS and token.text not in ("_", ":"):
        return tree
    if _MISGROUPED.fullmatch(tree.name) and p.fork("comma"):
        name = tree.name.replace(",", ".")
        return Node("number", (), name, tree.start, tree.end, Fraction(name))
    if token.kind == "dots" and "." in tree.name:
        cut = Node("number", (), tree.name, tree.start, p.take().end, tree.number)
        cycle = _CYCLE.search(tree.name)
        if cycle is None or p.fork("cycle"):
            return cut
        rest = Fraction(int(cycle[1]), 10 ** len(cycle[1]) - 1)
        value = tree.number + rest / 10 ** len(tree.name.partition(".")[2])
        return Node("number", (), "", cut.start, cut.end, value)
    if not whole and token.kind == "vulgar":
        raise Unreadable("a fraction follows a decimal")
    if not whole:
        return tree
    if p.accept("op", "_"):
        radix = p.script().bare
        if not isinstance(radix.number, int) or not int(max(tree.name)) < radix.number <= 36:
            raise Unreadable("the base is not a number above every digit")
        name, value = f"{tree.name}_{radix.number}", int(tree.name, radix.number)
        return Node("base", (), name, tree.start, p.peek(-1).end, value)
    if token.text == ":" and _is_time(p, tree):
        p.take()
        minutes = p.take()
        name, value = f"{tree.name}:{minutes.text}", 60 * int(tree.name) + int(minutes.text)
        return Node("clock", (), name, tree.start, minutes.end, value)
    part = proper_fraction(p) if token.kind in _FRACTIONS else None
    if part is None:
        return tree
    product = token.kind == "command" and p.fork("mixed")
    return p.node("mul" if product else "mixed", tree.start, tree, part)


def _is_time(p: "Parser", hours: Node) -> bool:
    minutes = p.peek()
    if p.token.gap or minutes.gap or len(minutes.text) != 2 or not minutes.text.isdigit():
        return False
    if hours.number > 24 or minutes.number > 59 or p.peek(2).text == ":" or p.peek(-2).text == ":":
        return False
    return not p.fork("clock")


def proper_fraction(p: "Parser") -> Node | None:
    """The `1/3` of a mixed number, if that is what comes next."""
    token = p.token
    if token.kind == "vulgar":
        return atom(p)
    if token.text == "frac":
        braced = p.peek().text == "{"
        if braced and p.peek(3).text == p.peek(6).text == "}":
            top, bottom = p.peek(2).text, p.peek(5).text
        else:
            top, bottom = p.peek().text[:1], p.peek().text[1:]
    elif p.peek().text == "/":
        top, bottom = token.text, p.peek(2).text
    else:
        return None
    if not (top.isdigit() and bottom.isdigit() and int(top) < int(bottom)):
        return None
    if token.text == "frac":
        return command(p)
    numerator = simple(p)
    p.take()
    return p.node("div", token.start, numerator, simple(p), name="/")


def _subscripted(p: "Parser", tree: Node) -> Node:
    if not p.accept("op", "_"):
        return tree
    if p.token.kind == "name":
        return p.node("symbol", tree.start, name=f"{tree.name}_{p.take().text}")
    index = p.script().bare
    if index.op == "constant":
        index = Node("symbol", name=index.name)
    parts = index.args if index.op in ("tuple", "set") else (index,)
    return p.node("index", tree.start, *parts, name=tree.name)


def _named(p: "Parser") -> Node:
    token = p.take()
    name = token.text
    if (
        p.token.kind == "number"
        and not p.token.gap
        and not token.typeset
        and p.token.text.isdigit()
    ):
        if name.isupper() and p.peek().text.isupper() and not p.peek().gap:
            raise Unreadable("it may be a segment with a numbered end")
        return p.node("index", token.start, simple(p), name=name)
    if p.token.text not in _AFTER_A_NAME:
        op = "constant" if name in p.notation.constants else "symbol"
        return Node(op, (), name, token.start, token.end)
    while p.accept("post", "'"):
        name += "'"
    tree = _subscripted(p, p.node("symbol", token.start, name=name))
    if tree.op == "index" and name in _COUNTERS and p.at("op", "^") and _is_count(p, tree):
        p.take()
        return p.node("call", token.start, tree.args[0], p.script(), name=_COUNTERS[name])
    called = name in p.notation.functions and p.at("open", "(")
    if tree.op == "symbol" and name in p.notation.constants and not called:
        return p.node("constant", token.start, name=name)
    if p.at("op", "^") and (name in "fgh" or name in p.notation.functions) and _is_iterate(p):
        p.take()
        tree = p.node("symbol", token.start, name=f"{tree}^({p.script()})")
        return p.node("apply", token.start, *_arguments(p), name=tree.name)
    square = p.at("open", "[") and name in ("E", "Var", "P", "Cov")
    if not square and (not p.at("open", "(") or not _is_applied(p, tree)):
        return tree
    args = _arguments(p)
    if name == "D" and len(args) == 1 and any(n.isupper() or n in "ξη" for n in args[0].free):
        return p.node("apply", token.start, *args, name="Var")
    if (
        name in ("C", "P")
        and tree.op == "symbol"
        and name not in p.notation.functions
        and _counts(args)
        and (name == "C" or args[0].number > args[1].number > 1)
    ):
        return p.node("call", token.start, *args, name=_COUNTERS[name])
    return p.node("apply", token.start, *args, name=str(tree))


def _is_iterate(p: "Parser") -> bool:
    """`f^{-1}(x)` or `f^2(x)`, which is a function of its own."""
    texts = [token.text for token in p.tokens[p.position + 1 : p.position + 8]]
    after = texts.index("}") + 1 if texts[0] == "{" and "}" in texts else 1 + (texts[0] == "-")
    return texts[after : after + 1] == ["("]


def _is_count(p: "Parser", tree: Node) -> bool:
    """`C_5^2` counts choices, whereas `A_1^2` is a square."""
    upper = p.peek(2) if p.peek().text == "{" else p.peek()
    lower = tree.args[0]
    if tree.name == "C" and lower.op != "number":
        return True
    return lower.op == upper.kind == "number" and lower.number >= max(3, upper.number)


def _counts(args: tuple[Node, ...]) -> bool:
    if len(args) != 2 or any(arg.op != "number" or not arg.name.isdigit() for arg in args):
        return False
    return args[0].number >= args[1].number


def _is_applied(p: "Parser", tree: Node) -> bool:
    """Whether `name(` applies a function, as opposed to multiplying."""
    name = tree.name
    if name == "D" and any(p.peek(ahead).text in ("X", "Y", "ξ") for ahead in (1, 2, 3)):
        return True
    if name == "P" and p.peek().text == "1" and p.peek(2).text in ("+", "-"):
        return name in p.notation.functions
    partial = tree.op == "index" and name in "fgF" and not p.token.gap
    if (
        partial
        or name in p.notation.functions
        or "'" in name
        or name in symbols.STATISTICS.values()
    ):
        return True
    if p.token.gap and not p.token.typeset:
        return False
    if p.peek(2).text in (")", ",") or p.peek(2).kind == "rel":
        return True
    return name in symbols.FUNCTION_LETTERS and name != "h"


def _arguments(p: "Parser") -> tuple[Node, ...]:
    inner = bracketed(p, relations=True)
    return inner.args


def bracketed(p: "Parser", *, relations: bool = False) -> Node:
    opener = p.take()
    if opener.text.startswith("matrix"):
        return _matrix(p, opener.start, determinant=opener.text.endswith("det"))
    outer, p.bars = p.bars, int(relations)
    parts: list[Node] = []
    while p.token.kind != "close" and (not parts or p.accept("comma", ",")):
        part = p.expression()
        while relations and p.token.kind in ("rel", "bar"):
            mark = p.take().text
            part = p.node("relation", part.start, part, p.expression(), name=mark)
        parts.append(part)
    p.bars = outer
    closer = p.take()
    marks = opener.text + closer.text
    if len(parts) == 1 and parts[0].op == "matrix":
        return p.node("matrix", opener.start, *parts[0].args)
    if len(parts) == 1 and marks in ("()", "{}"):
        return Node("group", (parts[0],), opener.text, opener.start, closer.end)
    rows = [part for part in parts if part.op in ("interval", "tuple") and part.name == "[]"]
    if marks == "[]" and len(rows) == len(parts) > 1 and len({len(r.args) for r in rows}) == 1:
        return p.node("matrix", opener.start, *(Node("row", row.args) for row in rows))
    if marks in ("[]", "[)", "(]") and len(parts) == 2 and parts[0].op != "interval":
        return p.node("interval", opener.start, *parts, name=marks)
    if closer.text != symbols.PAIRS[opener.text]:
        raise Unreadable(f"{opener.text!r} is not closed")
    if opener.text == r"\{" or (opener.text == "{" and len(parts) > 1):
        return p.node("set", opener.start, *parts)
    if not parts:
        raise Unreadable("the brackets are empty")
    if len(parts) > 1:
        return p.node("tuple", opener.start, *parts, name="[]" * (marks == "[]"))
    if opener.text in _ROUNDERS:
        return p.node("call", opener.start, parts[0], name=_ROUNDERS[opener.text])
    if opener.text == "[" and not relations and "[" in p.notation.functions:
        return p.node("apply", opener.start, parts[0], name="[]")
    return p.node("group", opener.start, parts[0], name=opener.text)


def evaluated(p: "Parser", tree: Node) -> Node:
    """`[F(x)]_a^b`, an antiderivative between two bounds."""
    barred = p.at("bar", "|") and p.peek().text == "_"
    if not barred and not (tree.name == "[" and p.at("op", "_")):
        return tree
    p.accept("bar", "|")
    p.take()
    lower = p.script()
    p.expect("op", "^")
    upper = p.script()
    if len(tree.free) != 1:
        raise Unreadable("the variable of the bounds is unclear")
    return p.node("between", tree.start, tree, lower, upper, name=next(iter(tree.free)))


def _matrix(p: "Parser", start: int, *, determinant: bool) -> Node:
    rows = []
    while p.token.kind != "close":
        cells = [p.expression()]
        while p.accept("cell", "&"):
            cells.append(p.expression())
        rows.append(p.node("row", cells[0].start, *cells))
        if not p.accept("cell", "row") and p.token.kind != "close":
            raise Unreadable("a row of the matrix is unreadable")
    p.take()
    if len({len(row.args) for row in rows}) != 1:
        raise Unreadable("the rows differ in length")
    tree = p.node("matrix", start, *rows)
    return p.node("call", start, tree, name="det") if determinant else tree


def _function(p: "Parser") -> Node:
    token = p.take()
    name, base, power = token.text, None, None
    if name == "log" and p.token.kind == "number" and not p.token.gap and p.peek().text == "(":
        base = simple(p)
    while p.token.kind == "op" and p.token.text in "_^":
        if p.take().text == "_":
            base = p.script()
        else:
            power = p.script()
    if base is not None and name != "log":
        raise Unreadable(f"{name} takes no subscript")
    if power is not None and str(power) == "-1" and name in _INVERSES:
        name, power = _INVERSES[name], None
    if p.token.text in ("(", "[", r"\{") and p.token.kind == "open":
        args = bracketed(p).args
        goes_on = p.at("op", "^") or (
            p.starts_factor() and p.token.kind in ("open", "symbol", "constant")
        )
        if goes_on and name not in symbols.NEED_BRACKETS and len(args) == 1 and p.fork("argument"):
            args = (_extended(p, p.suffixes(args[0])),)
    else:
        args = (_bare_argument(p),)
    tree = p.node("call", token.start, *args, *([base] if base else []), name=name)
    return tree if power is None else p.node("pow", token.start, tree, power)


def _extended(p: "Parser", first: Node, *kinds: str) -> Node:
    factors = [first]
    while p.starts_factor() and p.token.kind in (kinds or ("open", "symbol", "constant")):
        factors.append(p.power())
    return first if len(factors) == 1 else p.node("mul", first.start, *factors)


def _bare_argument(p: "Parser") -> Node:
    """The `2x` of `sin 2x cos x`."""
    if p.at("op", "-"):
        return p.script()
    tree = p.power()
    if (
        tree.op != "symbol"
        or not p.starts_factor()
        or p.token.kind != "symbol"
        or not p.fork("argument")
    ):
        tree = _extended(p, tree, "symbol", "constant")
    if tree.op == "number" and p.at("open", "(") and p.fork("argument"):
        tree = _extended(p, tree)
    if p.at("op", "/") and p.peek().kind == "number" and p.fork("argument"):
        p.take()
        tree = p.node("div", tree.start, tree, simple(p))
    return tree
