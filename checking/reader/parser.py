"""One grammar for plain text, Unicode and LaTeX: operators, by rising precedence."""

from thinkpause.checking import limits
from thinkpause.checking.reader import atoms
from thinkpause.checking.reader.cursor import Cursor, Notation
from thinkpause.checking.reader.ellipsis import filled
from thinkpause.checking.reader.tokens import Token
from thinkpause.checking.reader.tree import Node, Unreadable, is_figure

_FACTORS = frozenset(
    {"symbol", "open", "constant", "function", "command", "accent", "number", "vulgar", "bar"}
)
_SUFFIXES = frozenset({"post", "scale", "unit", "money"})
_USUAL_FACTORIAL = 20
_SIGNS = {"-": "neg", "±": "either", "∓": "either"}


def parse(tokens: list[Token], notation: Notation) -> Node:
    """The tree of all the tokens, with any other plausible readings in its `others`."""
    if len(tokens) > limits.SIDE_TOKENS:
        raise Unreadable(f"it has more than {limits.SIDE_TOKENS} symbols")
    only = tokens[0] if len(tokens) == 1 else None
    if only and only.kind == "number" and only.text.isdigit() and not only.dashed:
        return Node("number", (), only.text, only.start, only.end, only.number)
    parser = Parser(tokens, notation, ())
    tree = parser.whole()
    for fork in parser.forks:
        try:
            tree.others += (Parser(tokens, notation, (fork,)).whole(),)
        except Unreadable:
            continue
    return tree


class Parser(Cursor):
    depth = bars = integrals = 0

    def whole(self) -> Node:
        if self.token.dashed and self.fork("bullet"):
            self.tokens.insert(0, Token("op", "-", self.token.start, self.token.start))
            self.token = self.tokens[0]
        tree = self.expression()
        if self.token.kind != "end":
            raise Unreadable(f"{self.token.text!r} was not expected")
        return tree

    def expression(self) -> Node:
        left = self.sum()
        if self.token.kind == "bar" and self.peek().text == "_":
            left = atoms.evaluated(self, left)
        while self.token.kind in ("op", "infix"):
            start, mark = left.start, self.token.text
            if mark == ":":
                parts = [left]
                while self.accept("op", ":"):
                    parts.append(self.sum())
                if any(part.op == "add" for part in parts):
                    raise Unreadable("a sum in a ratio needs brackets")
                last = parts[-1]
                worked = last.op == "mul" and not last.name and left.op == "number"
                if worked or (last.op == "unit" and left.op == "number"):
                    raise Unreadable("the colon may only introduce what follows it")
                left = self.node("ratio", start, *parts)
                continue
            self.take()
            right = self.sum()
            if mark in ("mod", "pmod"):
                left = self.node("call", start, left, right, name="mod")
            elif mark == "choose":
                left = self.node("call", start, left, right, name="binomial")
            elif mark in ("over", "remainder"):
                left = self.node("div" if mark == "over" else mark, start, left, right)
            elif mark in ("∪", "∩"):
                left = self.node("union", start, left, right, name=mark)
            else:
                raise Unreadable(f"{mark!r} was not expected")
        return left

    def sum(self) -> Node:
        first = self.product()
        if self.token.kind != "op":
            return first
        parts = [first]
        while self.token.kind == "op" and self.token.text in "+-±∓":
            sign = self.take()
            term = self.product()
            parts.append(term if sign.text == "+" else self._signed(sign, term))
        return parts[0] if len(parts) == 1 else self._joined("add", parts)

    def _joined(self, op: str, parts: list[Node]) -> Node:
        tree = self.node(op, parts[0].start, *parts)
        return filled(tree) if "dots" in tree.ops and any(p.op == "dots" for p in parts) else tree

    def _signed(self, sign: Token, operand: Node) -> Node:
        name = sign.text if sign.text != "-" else ""
        return self.node(_SIGNS[sign.text], sign.start, operand, name=name)

    def product(self) -> Node:
        first = self.signed() if self.token.kind == "op" else self.juxtaposed()
        if self.token.kind != "op":
            return first
        factors, start = [first], first.start
        while self.token.kind == "op" and self.token.text in ("*", "/", "÷", "of", "%", "//"):
            mark = self.take()
            if mark.text in ("*", "of"):
                factor = self.signed()
                # "3/24 = 1/8 of 2 feet" only says what the share is of.
                factors += [] if mark.text == "of" and self.fork("of") else [factor]
                continue
            left = (
                factors[0]
                if len(factors) == 1
                else Node("mul", tuple(factors), "", start, mark.start)
            )
            right = self.signed()
            if mark.text in ("%", "//"):
                args = (left, right) if mark.text == "%" else (Node("div", (left, right)),)
                factors = [
                    self.node("call", start, *args, name="mod" if mark.text == "%" else "floor")
                ]
                continue
            loose = mark.text == "÷" or mark.gap
            if self.at("op", "/") and not self.token.gap and loose != self.fork("fraction"):
                self.take()
                right = self.node("div", right.start, right, self.signed(), name="/")
            if self._at_power_of_ten() and is_figure(right) and not self.fork("scientific"):
                self.take()
                right = self.node("mul", right.start, right, self.signed())
            rest: tuple[Node, ...] = ()
            if right.op == "mul" and right.name == "juxtaposed":
                # 1/2x is usually half of x, and b/2a is usually b over 2a.
                usual = is_figure(left) and is_figure(right.args[0])
                if usual != self.fork("juxtaposition"):
                    right, rest = right.args[0], right.args[1:]
            factors = [Node("div", (left, right), mark.text, start, right.end), *rest]
        return factors[0] if len(factors) == 1 else self._joined("mul", factors)

    def _at_power_of_ten(self) -> bool:
        return self.at("op", "*") and self.peek().text == "10" and self.peek(2).text == "^"

    def signed(self) -> Node:
        if self.token.kind != "op" or self.token.text not in "+-±∓":
            return self.juxtaposed()
        sign = self.take()
        if self.token.kind == "op" and self.peek().kind == "op":
            raise Unreadable("too many signs in a row")
        operand = self.signed()
        return operand if sign.text == "+" else self._signed(sign, operand)

    def starts_factor(self) -> bool:
        token = self.token
        if token.kind not in _FACTORS or (
            token.kind == "bar" and (self.bars or self.peek().text == "_")
        ):
            return False
        return not (self.integrals and token.text == "d" and self.peek().kind == "symbol")

    def juxtaposed(self) -> Node:
        factors = [self.power()]
        if self.token.kind == "op" and self.token.text in ("mixed", "compound"):
            op = self.take().text
            rest = self.juxtaposed() if op == "compound" else atoms.proper_fraction(self)
            if rest is None:
                raise Unreadable("a fraction is missing")
            return self.suffixes(self.node(op, factors[0].start, factors[0], rest))
        while self.token.kind in _FACTORS and self.starts_factor():
            before = self.peek(-1)
            # A power may follow a letter, as in `n 2^n`.
            raised = before.kind == "symbol" and before.text.islower() and self.peek().text == "^"
            if (
                self.token.kind == "number"
                and before.kind not in ("close", "post", "bar")
                and not raised
            ):
                raise Unreadable("two operands have no operator between them")
            # In "45 (1-9) + 855 (10-99)" the brackets only say what each figure counts.
            spaced = before.kind == "number" and self.token.gap and not self.token.typeset
            if spaced and self.at("open", "(") and self.fork("aside"):
                self.power()
                continue
            factors.append(self.power())
        if len(factors) == 1:
            return factors[0]
        return self.node("mul", factors[0].start, *factors, name="juxtaposed")

    def power(self) -> Node:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise Unreadable(f"it is nested more than {limits.NESTING} deep")
        tree = atoms.atom(self)
        if self.token.kind in _SUFFIXES or self.token.text == "^":
            tree = self.suffixes(tree)
        self.depth -= 1
        return tree

    def suffixes(self, tree: Node) -> Node:
        while True:
            token, start = self.token, tree.start
            if token.kind == "op" and token.text == "^":
                self.take()
                tree = self._raised(tree)
            elif token.kind == "post" and token.text not in "'∘":
                self.take()
                if token.text == "!":
                    # After a plain figure that ends the side, it may only be an exclamation.
                    double = self.accept("post", "!")
                    ends = self.token.kind == "end" and tree.op == "number" and not token.typeset
                    if ends and (tree.number > _USUAL_FACTORIAL) != self.fork("exclamation"):
                        return tree
                    tree = self.node(
                        "call", start, tree, name="factorial2" if double else "factorial"
                    )
                else:
                    tree = self.node("percent" if token.text == "%" else "degree", start, tree)
            elif token.kind == "scale":
                tree = Node("scale", (tree,), token.text, start, self.take().end, token.number)
            elif token.kind in ("unit", "money"):
                if token.kind == "money" and self.peek().kind == "number":
                    return tree
                name = self._unit()
                if name in ("am", "pm") and tree.op == "number" and tree.name.isdigit():
                    tree = Node("clock", (), f"{tree.name}:00", start, tree.end, 60 * tree.number)
                tree = self.node("unit", start, tree, name=name)
            else:
                return tree

    def _unit(self) -> str:
        parts = [self.take().text]
        while True:
            if self.token.kind == "unit":
                parts.append(self.take().text)
            elif (
                self.at("op", "/")
                and self.peek().text in ("s", "h", "m", "g", "L")
                and not self.peek().gap
            ):
                self.take()
                parts += ["per", self.take().text]
            elif self.accept("op", "^"):
                parts[-1] += f"^{self.script()}"
            else:
                return " ".join(parts)

    def _raised(self, base: Node) -> Node:
        braced = self.at("open", "{") and self.peek(2).text == "}"
        if (self.peek() if braced else self.token).text in ("°", "∘"):
            for _ in range(3 if braced else 1):
                self.take()
            return self.node("degree", base.start, base)
        exponent = self.script(exponent=True)
        return self.node("pow", base.start, base, exponent)

    def script(self, *, exponent: bool = False) -> Node:
        """What follows `^` or `_`, or is an argument of a LaTeX command."""
        self.depth += 1
        if self.depth > limits.NESTING:
            raise Unreadable(f"it is nested more than {limits.NESTING} deep")
        token = self.token
        if token.kind == "op" and token.text in "+-":
            self.take()
            tree = self.script(exponent=exponent)
            tree = tree if token.text == "+" else self._signed(token, tree)
        elif token.kind in ("number", "symbol"):
            tree = atoms.simple(self)
            glued = self.token.kind == "symbol" and not self.token.gap and not token.typeset
            if exponent and glued and token.kind == "number" and self.fork("exponent"):
                tree = self.node("mul", tree.start, tree, atoms.simple(self))
        else:
            tree = atoms.bracketed(self) if token.kind == "open" else atoms.atom(self)
        if exponent and self.at("op", "^") and self.peek().text != "∘":
            self.take()
            tree = self._raised(tree)
        self.depth -= 1
        return tree
