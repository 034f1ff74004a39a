"""Expression trees that remember where in the text they came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from operator import is_not
from types import EllipsisType
from typing import Any

from thinkpause.checking import limits
from thinkpause.checking.reader.printing import show

Exact = int | Fraction

UNKNOWN = "?"
"""The free name of whatever could not be read, which keeps such a tree from having a value."""
BINDERS = frozenset({"sum", "product", "integral", "limit", "between", "at"})
ATOMS = frozenset({"symbol", "apply", "index"})
WRAPPERS = frozenset({"group", "unit"})
_SPECIAL = BINDERS | ATOMS | WRAPPERS | {"derivative", "unread", "dots"}
_VARYING = ATOMS | {"derivative"}
_NONE: frozenset[str] = frozenset()
_ALONE: dict[str, frozenset[str]] = {}


class Unreadable(ValueError):
    """The text is not mathematics that the grammar covers, or is past a limit."""


class Node:
    """One operation and its operands. Equality and hashing ignore positions.

    `name` holds a symbol's or function's name, a unit, a bound variable or a number as written.
    `free` names what the value depends on; `f(2)` and `a_n` count as names of their own.
    `key` is the name of a tree that is a single unknown, such as `x`, `a_1` or `Var(X)`.
    `ops` are the operations anywhere in the tree.
    `function` is the tree as a closure, once it has been compiled.
    `value` is that of a tree without unknowns, once it has been worked out.
    `others` are further plausible readings of the same text.
    `memo` is room for whatever else is costly to work out about it.
    """

    __slots__ = (
        "args",
        "depth",
        "end",
        "free",
        "function",
        "key",
        "memo",
        "name",
        "number",
        "op",
        "ops",
        "others",
        "start",
        "value",
    )

    def __init__(
        self,
        op: str,
        args: tuple["Node", ...] = (),
        name: str = "",
        start: int = 0,
        end: int = 0,
        number: Exact = 0,
    ) -> None:
        self.op, self.args, self.name = op, args, name
        self.start, self.end, self.number = start, end, number
        self.function: Callable[[Any], Any] | None = None
        self.value: Exact | float | complex | EllipsisType | None = ...
        self.others: tuple[Node, ...] = ()
        self.memo: dict[object, Any] = {}
        self.key: str | None = None
        free, depth, ops = _NONE, 0, _ALONE.get(op) or _ALONE.setdefault(op, frozenset((op,)))
        for arg in args:
            if not arg.ops <= ops:
                ops = arg.ops if ops <= arg.ops else ops | arg.ops
            if arg.free:
                free = arg.free if free <= arg.free else free | arg.free
            if arg.depth > depth:
                depth = arg.depth
                if depth > 2 * limits.NESTING:
                    raise Unreadable(f"nested more than {limits.NESTING} deep")
        self.ops: frozenset[str] = ops
        self.depth: int = depth + 1
        if op not in _SPECIAL:
            pass
        elif op in ATOMS:
            self.key = show(self) if args else name
            free = frozenset((self.key,))
        elif op in WRAPPERS:
            self.key = args[0].key
        elif op in BINDERS and len(args) > 1:
            free = (args[0].free - {name}).union(*(arg.free for arg in args[1:]))
        elif op in ("derivative", "integral"):
            free = free | {name}
        elif op in ("unread", "dots"):
            free = frozenset((UNKNOWN,))
        self.free: frozenset[str] = free

    def _identity(self) -> tuple[object, ...]:
        if self.op == "number":
            return (self.op, self.number)
        return (self.op, "" if self.op in ("mul", "div") else self.name, self.args)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Node)
            and (self.op, self.depth) == (other.op, other.depth)
            and self._identity() == other._identity()
        )

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        return show(self)

    def __repr__(self) -> str:
        return f"<{self.op} {self}>"

    def with_args(self, *args: "Node") -> "Node":
        return Node(self.op, args, self.name, self.start, self.end, self.number)

    @property
    def bare(self) -> "Node":
        """The tree without the brackets and units around it."""
        node = self
        while node.op in WRAPPERS:
            node = node.args[0]
        return node

    def with_changed(self, args: list["Node"]) -> "Node":
        """As `with_args`, but this very node if no operand has changed."""
        return self.with_args(*args) if any(map(is_not, args, self.args)) else self

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, left to right."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if node.args:
                stack += node.args[::-1]

    def has(self, *ops: str) -> bool:
        return not self.ops.isdisjoint(ops)


def number(value: Exact) -> Node:
    if value < 0:
        return Node("neg", (number(-value),))
    return Node("number", number=value.numerator if value.denominator == 1 else value)


def symbol(name: str) -> Node:
    return Node("symbol", name=name)


def difference(left: Node, right: Node) -> Node:
    return Node("add", (left, Node("neg", (right,))))


def free_in(trees: Iterable[Node]) -> frozenset[str]:
    free = _NONE
    for tree in trees:
        free = free | tree.free if free else tree.free
    return free


def rewrite(node: Node, change: Callable[[Node], Node]) -> Node:
    """Apply `change` to every node, leaves first."""
    if node.args:
        node = node.with_changed([rewrite(arg, change) for arg in node.args])
    return change(node)


def replace(node: Node, old: Node, new: Node) -> Node:
    """Swap one particular node, found by identity."""
    if node is old:
        return new
    if node.depth <= old.depth:
        return node
    return node.with_changed([replace(arg, old, new) for arg in node.args])


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Put trees in the place of free names, all at once."""
    if node.op in ATOMS and (found := values.get(node.key or "")) is not None:
        return found
    if not node.args:
        return node
    if node.op in BINDERS and node.name in values:
        inner = {name: value for name, value in values.items() if name != node.name}
        rest = (substitute(arg, values) for arg in node.args[1:])
        return node.with_args(substitute(node.args[0], inner), *rest)
    if node.op == "derivative" and node.name in values:
        inner = {name: value for name, value in values.items() if name != node.name}
        return Node("at", (substitute(node, inner), values[node.name]), node.name)
    return node.with_args(
        *[arg if arg.ops.isdisjoint(_VARYING) else substitute(arg, values) for arg in node.args]
    )


def is_figure(node: Node) -> bool:
    """Whether a tree is one written number, with any sign, unit, scale or percent mark."""
    while node.op in ("group", "unit", "neg", "percent", "degree", "scale"):
        node = node.args[0]
    return node.op in ("number", "base")


def is_literal(node: Node) -> bool:
    """Whether a tree is a result in final form: a figure, or a fraction of figures."""
    while node.op in ("group", "unit", "neg", "percent", "degree"):
        node = node.args[0]
    if node.op == "div":
        return node.name != "÷" and all(map(is_figure, node.args))
    return node.op in ("mixed", "clock", "compound") or is_figure(node)


def terms(node: Node) -> tuple[Node, ...]:
    node = node.bare
    return node.args if node.op == "add" else (node,)


def numbers_in(node: Node) -> list[Node]:
    if node.op == "number":
        return [node]
    found = []
    for arg in node.args:
        if arg.op == "number":
            found.append(arg)
        elif "number" in arg.ops:
            found += numbers_in(arg)
    return found


def branches(tree: Node) -> list[Node]:
    """The two trees that `±` stands for, or else the tree itself."""
    if "either" not in tree.ops:
        return [tree]

    def choose(minus: str) -> Node:
        def change(node: Node) -> Node:
            if node.op != "either":
                return node
            return Node(
                "neg" if node.name == minus else "group", node.args, "", node.start, node.end
            )

        return rewrite(tree, change)

    return [choose("∓"), choose("±")]


def call(name: str, *args: Node) -> Node:
    return Node("call", args, name)


def has_decimals(*trees: Node) -> bool:
    return any("." in part.name for tree in trees for part in numbers_in(tree))


def mantissa(side: Node) -> Node | None:
    """The digits of a result that is one figure, or one figure times a power of ten."""
    side = side.bare
    if side.op == "mul" and len(side.args) == 2:
        power = side.args[1].bare
        side = side.args[0] if power.op == "pow" and power.args[0].number == 10 else side
    return next(iter(numbers_in(side)), None) if is_figure(side) else None
