"""Whether an answer that has the right value has also been worked out."""

from fractions import Fraction

from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.reader.answer_forms import in_prose, read_answer
from thinkpause.checking.reader.tree import Node, is_figure, is_literal

_TASKS = ("integral", "derivative", "limit", "sum", "product", "relation")


def is_finished(answer: str, key: str, problem: str) -> bool:
    """False for the question copied out, and for a sum that is left to the grader."""
    stated, wanted = read_answer(answer), read_answer(key)
    if not stated or not wanted:
        return True
    keys = [part.bare for part in wanted[0].parts]
    own = {_shape(node) for part in keys for node in part.walk()}
    parts = [part.bare for part in stated[0].parts if _shape(part) not in own]
    if not parts:
        return True
    if any(part.has(op) > any(k.has(op) for k in keys) for part in parts for op in _TASKS):
        return False
    if all(map(is_literal, keys)):
        if not all(_is_a_result(part, keys) for part in parts):
            return False
    elif sum(map(_size, parts)) > 2 * sum(map(_size, keys)) + 4:
        return False
    posed = {_shape(side) for one in in_prose(problem) for side in one.sides} - own
    copies = (node for part in parts for node in part.walk() if not is_figure(node))
    # A piece of the question may stand in an answer, as a denominator does, but not the whole.
    return not any(
        _shape(node) in posed and _size(node) + 4 >= sum(map(_size, parts)) and _is_all(node, parts)
        for node in copies
    )


def _is_all(node: Node, parts: list[Node]) -> bool:
    point = {name: 3 + place for place, name in enumerate(sorted(node.free))}
    return any(node is part or value_of(node, point) == value_of(part, point) for part in parts)


def _is_a_result(part: Node, keys: list[Node]) -> bool:
    """A number as it is written down: in digits, as a fraction, or with a power of ten."""
    if part.op == "mul" and len(part.args) == 2 and part.args[1].bare.op == "pow":
        return is_figure(part.args[0]) and part.args[1].bare.args[0].number == 10
    if part.op == "pow":
        return is_figure(part.args[0]) and part.args[0].number == 10
    value = value_of(part)
    whole = (
        all(key.op != "div" for key in keys) and isinstance(value, int | Fraction) and not value % 1
    )
    return (is_literal(part) or part.op == "ratio") and not (part.has("div") and whole)


def _size(node: Node) -> int:
    return sum(part.op not in ("group", "unit") for part in node.walk())


def _shape(node: Node) -> str:
    """The same for trees that differ only in brackets, units and the order of terms or factors."""
    node = node.bare
    if node.op == "number":
        return str(node.number)
    args = list(map(_shape, node.args))
    name = "" if node.op in ("mul", "div") else node.name
    return f"{node.op}{name}({','.join(sorted(args) if node.op in ('add', 'mul') else args)})"
