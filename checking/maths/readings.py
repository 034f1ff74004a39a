"""The other things that a side may mean. A step is wrong only if every reading is."""

from collections.abc import Callable, Iterator

from thinkpause.checking.maths import units
from thinkpause.checking.maths.functions import TRIGONOMETRIC
from thinkpause.checking.reader.tree import Node, is_figure, number, rewrite, terms

Change = Callable[[Node], Node]


def readings(side: Node) -> Iterator[Node]:
    """The usual reading first."""
    for tree in (side, *side.others):
        yield tree
        if _is_unambiguous(tree):
            continue
        present = {node.name if node.op == "call" else node.op for node in tree.walk()}
        present |= tree.free
        for needs, change in _CHANGES:
            if not present.isdisjoint(needs) and (changed := change(tree)) is not tree:
                yield changed


def has_one_reading(side: Node) -> bool:
    """A quick test, which some sides with one reading fail."""
    return not side.others and _is_unambiguous(side)


def _is_unambiguous(tree: Node) -> bool:
    return tree.ops.isdisjoint(_AMBIGUOUS) and tree.free.isdisjoint("ei")


def _everywhere(change: Change) -> Change:
    return lambda tree: rewrite(tree, change)


def _without(op: str) -> Change:
    return _everywhere(lambda node: node.args[0] if node.op == op else node)


def _percent_as_label(tree: Node) -> Node:
    """In `12/50 × 100 = 24%` and `100 - 20% = 80%` the mark is only a unit."""
    hundred = any(node.op == "number" and node.number == 100 for node in tree.walk())
    factors = tree.bare.args if tree.bare.op in ("mul", "div") else ()
    if hundred or not factors or (all(map(is_figure, factors)) and tree.bare.op == "div"):
        return _without("percent")(tree)
    return tree


def _percent_of_first(tree: Node) -> Node:
    """`80 + 10% = 88`, as on a shop's calculator."""
    first, *rest = terms(tree)
    if not rest or first.has("percent") or not all(is_figure(t) and t.has("percent") for t in rest):
        return tree
    return Node("mul", (first, Node("add", (number(1), *rest))))


def _angles_in_degrees(node: Node) -> Node:
    if node.op == "call" and node.name in TRIGONOMETRIC and not node.has("degree", "constant"):
        return node.with_args(*(Node("degree", (arg,)) for arg in node.args))
    return node


def _inverses_in_degrees(node: Node) -> Node:
    inverse = node.op == "call" and node.name in _INVERSES
    return Node("div", (node, Node("degree", (number(1),)))) if inverse else node


def plain_angles(tree: Node) -> Node:
    """Degrees as plain numbers, except under a trigonometric function."""
    if "degree" not in tree.ops:
        return tree
    if tree.op == "call" and tree.name in TRIGONOMETRIC:
        return _angles_in_degrees(_without("degree")(tree))
    if tree.op == "degree":
        return tree.args[0]
    return tree.with_args(*map(plain_angles, tree.args))


def _logs_to(base: int) -> Change:
    def change(node: Node) -> Node:
        plain = node.op == "call" and node.name == "log" and len(node.args) == 1
        return node.with_args(*node.args, number(base)) if plain else node

    return _everywhere(change)


def _tight_modulo(node: Node) -> Node:
    """`a + b mod n` with only `b` reduced."""
    if node.op == "call" and node.name == "mod" and node.args[0].op in ("add", "mul"):
        *rest, last = node.args[0].args
        return node.args[0].with_args(*rest, node.with_args(last, *node.args[1:]))
    return node


def _crossed(node: Node) -> Node:
    if (
        node.op == "mul"
        and len(node.args) == 2
        and all(a.has("tuple", "matrix") for a in node.args)
    ):
        return Node("call", node.args, "cross")
    return node


def _as_constant(node: Node) -> Node:
    return (
        Node("constant", name=node.name)
        if node.op == "symbol" and node.name in ("e", "i")
        else node
    )


_INVERSES = frozenset({"arcsin", "arccos", "arctan"})
_AMBIGUOUS = frozenset({"call", "percent", "scale", "degree", "tuple", "matrix"})
_CHANGES: list[tuple[frozenset[str], Change]] = [
    (frozenset({"percent"}), _percent_as_label),
    (frozenset({"percent"}), _percent_of_first),
    (frozenset("ei"), _everywhere(_as_constant)),
    (frozenset({"scale"}), _without("scale")),
    (frozenset({"degree"}), plain_angles),
    (TRIGONOMETRIC, _everywhere(_angles_in_degrees)),
    (_INVERSES, _everywhere(_inverses_in_degrees)),
    (frozenset({"log"}), _logs_to(10)),
    (frozenset({"log"}), _logs_to(2)),
    (frozenset({"mod"}), _everywhere(_tight_modulo)),
    (frozenset({"tuple", "matrix"}), _everywhere(_crossed)),
]


def measures(tree: Node) -> set[units.Unit]:
    """The units of measure in a tree, leaving out count nouns."""
    found = {units.unit_of(node.name) for node in tree.walk() if node.op == "unit"}
    return found - {()}


def in_base_units(tree: Node) -> Node:
    """Every quantity converted, so that `2 hours + 30 minutes` has a value."""

    def change(node: Node) -> Node:
        if node.op == "compound":
            return Node("add", node.args)
        if node.op == "clock":
            return number(60 * node.number)
        if node.op == "unit" and (unit := units.unit_of(node.name)):
            return Node("mul", (node.args[0], number(units.sizes(unit)[0].factor)))
        return node

    return rewrite(tree, change)
