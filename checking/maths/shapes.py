"""What kind of object a tree is, which decides the methods that apply to it."""

from thinkpause.checking.maths.evaluate import CALCULUS
from thinkpause.checking.maths.functions import DISCRETE, TRIGONOMETRIC
from thinkpause.checking.reader.tree import Node

_COLLECTIONS = frozenset({"tuple", "set", "matrix", "interval", "union"})
_NOT_SCALAR = _COLLECTIONS | {"relation", "clock", "compound", "remainder"}
_STEPPED = TRIGONOMETRIC | DISCRETE | {"floor", "ceil", "round"}


def is_scalar(*sides: Node) -> bool:
    for side in sides:
        sized = side.op == "call" and side.name in ("det", "abs")
        if not (sized or side.ops.isdisjoint(_NOT_SCALAR)):
            return False
        for name in side.free:
            if name.startswith(("vec ", "△", "bar ", "?")):
                return False
    return True


def is_plain(*sides: Node) -> bool:
    """Numbers and algebra, with no sum, integral, derivative or limit left to work out."""
    for side in sides:
        if not side.ops.isdisjoint(CALCULUS):
            return False
    return is_scalar(*sides)


def is_algebraic(tree: Node) -> bool:
    """False where the roots are endless, as under a sine, or depend on a base that is unsaid."""
    if not tree.has("call", *CALCULUS):
        return True
    inner = [node for node in tree.walk() if node.free]
    if tree.has("call") and any(n.name == "log" and len(n.args) == 1 for n in tree.walk()):
        return False
    return not any(n.op in CALCULUS or (n.op == "call" and n.name in _STEPPED) for n in inner)
