"""The grammar's larger constructions: fractions, roots, sums, integrals, derivatives and limits."""

import re
from typing import TYPE_CHECKING

from thinkpause.checking.reader.tokens import Token
from thinkpause.checking.reader.tree import Node, Unreadable, number

if TYPE_CHECKING:
    from thinkpause.checking.reader.parser import Parser


_ORDER = r"(?:\^(?:\d|\{\d\}))?"
_TOP = rf"(?P<d>[d∂]){_ORDER}(?P<of>[^\W\d_])?"
_BOTTOM = rf"(?P<by>(?:(?P=d)[^\W\d_]{_ORDER})+)"
_TYPESET = re.compile(rf"\{{{_TOP}\}}\{{{_BOTTOM}\}}")
_PLAIN = re.compile(f"{_TOP}/{_BOTTOM}")


def command(p: "Parser") -> Node:
    token = p.take()
    start = token.start
    match token.text:
        case "frac":
            return _derivative(p, start) or p.node("div", start, *_pair(p), name="frac")
        case "binom":
            return p.node("call", start, *_pair(p), name="binomial")
        case "sqrt" | "cbrt":
            if p.accept("open", "["):
                degree = p.expression()
                p.expect("close", "]")
                return p.node("call", start, p.script(), degree, name="root")
            radicand = p.script()
            if (
                radicand.op != "group"
                and not token.typeset
                and p.token.kind == "symbol"
                and not p.token.gap
                and p.fork("argument")
            ):
                radicand = p.node("mul", radicand.start, radicand, p.power())
            return p.node("call", start, radicand, name=token.text)
        case "sum" | "product":
            return _series(p, token)
        case "integral":
            return _integral(p, start)
        case "limit":
            return _limit(p, start)
    if p.token.kind not in ("symbol", "number"):
        raise Unreadable(f"{token.text} has no name")
    name = token.text + p.take().text
    if p.token.text == "_" or p.token.kind == "symbol":
        raise Unreadable(f"{name} has a compound name")
    return p.node("symbol", start, name=name)


def _pair(p: "Parser") -> tuple[Node, Node]:
    """Two arguments. Without braces each is one character, as in `\\frac12`."""
    token = p.token
    if token.kind == "number" and len(token.text) == 2 and token.text.isdigit():
        p.take()
        top, bottom = (
            Node("number", (), digit, at, at + 1, int(digit))
            for at, digit in enumerate(token.text, token.start)
        )
        return top, bottom
    return p.script(), p.script()


def _derivative(p: "Parser", start: int) -> Node | None:
    """The braces after `\\frac`, if they are like `{d}{dx}`, `{dy}{dx}` or `{∂^2 z}{∂x ∂y}`."""
    if p.peek().text not in ("d", "∂"):
        return None
    return _leibniz(p, start, _TYPESET, "this form of derivative is not covered")


def leibniz(p: "Parser") -> Node | None:
    """The same in plain text: `d/dx f`, `dy/dx` and `∂²z/∂x∂y`."""
    return _leibniz(p, p.token.start, _PLAIN, "")


def _leibniz(p: "Parser", start: int, form: re.Pattern[str], otherwise: str) -> Node | None:
    text = "".join(t.text if len(t.text) == 1 else "#" for t in p.tokens[p.position :][:30])
    match = form.match(text)
    if match is None:
        if otherwise and re.match(r"\{(?:d[(^]|∂)", text):
            raise Unreadable(otherwise)
        return None
    for _ in match[0]:
        p.take()
    by = re.findall(r"[d∂](\w)(?:\^\{?(\d))?", match["by"])
    variables, mark = "".join(name * int(order or 1) for name, order in by), match["d"]
    if not match["of"]:
        tree = _operand(p)
        for name in variables:
            tree = Node("derivative", (tree,), name, start, p.peek(-1).end, int(mark == "∂"))
        return tree
    name = f"{mark}{match['of']}/{mark}{variables}"
    if p.at("open", "(") and p.peek(2).text == ",":
        return p.node("apply", start, *p.script().args, name=name)
    return p.node("symbol", start, name=name)


def _operand(p: "Parser") -> Node:
    """What a derivative acts on: a bracket, or else one term, or possibly all that follows."""
    if p.token.kind == "open":
        first = p.power()
        if not p.starts_factor() or p.fork("scope"):
            return first
        return p.node("mul", first.start, first, p.juxtaposed())
    return _body(p)


def _body(p: "Parser") -> Node:
    first = p.product()
    if p.token.kind == "op" and p.token.text in "+-" and p.fork("scope"):
        return p.node("add", first.start, first, p.sum())
    return first


def _series(p: "Parser", token: Token) -> Node:
    p.expect("op", "_")
    p.expect("open", "{")
    index = p.take()
    p.expect("rel", "=")
    lower = p.expression()
    p.expect("close", "}")
    p.expect("op", "^")
    upper = p.script()
    if index.kind != "symbol" or index.text in p.notation.constants:
        raise Unreadable("the index is not a free letter")
    return p.node(token.text, token.start, _body(p), lower, upper, name=index.text)


def _integral(p: "Parser", start: int) -> Node:
    bounds = {}
    while p.token.kind == "op" and p.token.text in "_^":
        mark = p.take().text
        bounds[mark] = p.script()
    if len(bounds) == 1:
        raise Unreadable("the integral has one bound")
    p.integrals += 1
    body = p.sum() if p.starts_factor() or p.token.kind == "op" else number(1)
    p.integrals -= 1
    p.expect("symbol", "d")
    variable = p.take().text
    if p.at("command", "integral"):
        # `∫ dx ∫ f dy` is an iterated integral.
        body = p.node("mul", body.start, body, command(p))
    ends = (bounds["_"], bounds["^"]) if bounds else ()
    return p.node("integral", start, body, *ends, name=variable)


def _limit(p: "Parser", start: int) -> Node:
    p.accept("op", "_")
    if p.take().kind != "open":
        raise Unreadable("the limit has no variable")
    variable = p.take().text
    p.expect("implies", "→")
    point = p.script()
    side: tuple[Node, ...] = ()
    if p.accept("op", "^"):
        braced = p.accept("open", "{")
        side = (number(1 if p.take().text == "+" else -1),)
        if braced:
            p.expect("close", "}")
    elif p.token.kind != "close":
        p.expect("op", "/")
        point = p.node("div", point.start, point, p.script())
    if p.take().kind != "close":
        raise Unreadable("the limit's point is unreadable")
    return p.node("limit", start, _body(p), point, *side, name=variable)
