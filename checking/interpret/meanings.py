"""What a side means once the solution's definitions are applied to it."""

import re
from fractions import Fraction
from itertools import islice

from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.ledger import Binding, Ledger, Relation
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths import statistics
from thinkpause.checking.maths.evaluate import Point, exact_value, value_of
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.maths.polynomials import monomials
from thinkpause.checking.maths.statistics import is_moment
from thinkpause.checking.reader.tree import (
    ATOMS,
    Node,
    call,
    difference,
    number,
    rewrite,
    substitute,
    symbol,
    terms,
)

_MOST_VALUES = 4
_FRESH = 3
"""Steps for which a function that the solution itself defines is taken to keep its meaning."""
_DEEPEST_CALL = 3
_LARGEST_BODY = 300
_LATEST_TERM = 60
_PARTIAL = re.compile(r"[d∂](?P<of>\w)/[d∂](?P<by>\w+)|(?P<name>\w)(?:'*_\{?(?P<to>[\w*]+)\}?|'+)")


def definition_of(name: str, known: Ledger) -> Relation | None:
    """The one definition that a function has. The problem's outranks the solution's rewritings."""
    found = known.functions[name][:8]
    given = [relation for relation in found if relation.line.status == "given"]
    if len({id(r.line) for r in given or found if r.line.status != "confirmed"}) != 1:
        return None
    chosen = (given or found)[0]
    claim = chosen.line.claim
    age = len(known.steps) - claim.step.index
    if not given and (chosen.line.faulty or chosen.line.scope != known.scope or age > _FRESH):
        return None
    return None if prose_of(claim).restricted or claim.mood == "doubted" else chosen


def only_binding(name: str, known: Ledger) -> Node | None:
    """What a name was set to, if that was done once and for all."""
    found = known.bindings[name][:8]
    if not found or len({id(b.line) for b in found if b.line.status != "confirmed"}) != 1:
        return None
    line = found[0].line
    stands = line.status == "given" or (line.scope == known.scope and prose_of(line.claim).lasting)
    return found[0].tree if stands and not line.faulty else None


def applied(tree: Node, known: Ledger, depth: int = 0) -> Node:
    """The tree with defined functions, derivatives, moments, matrices and points written out."""
    if not _may_change(tree, known):
        return tree

    def change(node: Node) -> Node:
        if node.op not in ATOMS or depth > _DEEPEST_CALL:
            return node
        body = _derivative(node, known) or _called(node, known, depth) or _term(node, known)
        body = body or _from_distribution(node, known)
        if body is not None:
            return Node("group", (body,), "", node.start, node.end)
        if not is_moment(node) or (whole := statistics.expanded(node)) == node:
            return _independent(node, known)
        return rewrite(
            whole, lambda part: _from_distribution(part, known) or _independent(part, known)
        )

    return rewrite(_with_arrays(tree, known), change)


def _may_change(tree: Node, known: Ledger) -> bool:
    """A quick test of whether anything that is known bears on a name in the tree."""
    names = "".join(tree.free)
    if not names.islower() and any(_array(c, known) for c in names if c.isupper()):
        return True
    if len(names) == len(tree.free) and not any(map(str.isupper, names)):
        return False
    for node in _compound_names(tree):
        name = node.name
        defined = name in known.functions or f"{name}_" in known.functions
        if defined or name in ("E", "Var", "Cov", "P") or _is_partial(node, known):
            return True
        if node.op == "index" and name in known.task.recurrences:
            return True
    return False


def _compound_names(tree: Node) -> list[Node]:
    found: list[Node] | None = tree.memo.get("names")
    if found is None:
        atoms = (node for node in tree.walk() if node.op in ATOMS)
        found = tree.memo["names"] = [node for node in atoms if node.args or len(node.name) > 1]
    return found


def _is_partial(node: Node, known: Ledger) -> bool:
    match = _PARTIAL.fullmatch((node.key or "") if node.op == "index" else node.name)
    name = match and (match["of"] or match["name"])
    return bool(name and (name in known.functions or name in known.bindings))


def _called(node: Node, known: Ledger, depth: int) -> Node | None:
    definition = definition_of(node.name + "_" * (node.op == "index"), known) if node.args else None
    if definition is None or len(definition.left.args) != len(node.args):
        return None
    return _at(applied(definition.right, known, depth + 1), definition.left.args, node.args)


def _at(body: Node, parameters: tuple[Node, ...], args: tuple[Node, ...]) -> Node | None:
    values = {p.name: arg for p, arg in zip(parameters, args, strict=False) if arg.key != p.name}
    body = substitute(body, values)
    return None if next(islice(body.walk(), _LARGEST_BODY, None), None) else body


def _derivative(node: Node, known: Ledger) -> Node | None:
    """`f'(2)`, `dy/dx`, `∂z/∂x` or `f_{xy}(1, 2)`, where the function has one definition."""
    label = (node.key or "") if node.op == "index" else node.name
    match = _PARTIAL.fullmatch(label) if len(label) > 1 else None
    if match is None:
        return None
    name = match["of"] or match["name"]
    definition = definition_of(name, known)
    body = definition.right if definition else only_binding(name, known)
    if body is None or any(len(each) > 1 for each in body.free):
        return None
    parameters = (
        definition.left.args if definition else tuple(map(symbol, sorted(body.free - {"e"})))
    )
    letters = [parameter.name for parameter in parameters]
    by = (match["by"] or match["to"] or "").replace("*", "")
    partial = "∂" in label or bool(match["to"])
    if (len(letters) > 1) != partial and "∂" not in label:
        return None
    if not by and letters and (definition or known.has_trait("derivatives")):
        by = letters[0] * label.count("'")
    args = node.args if node.op == "apply" else parameters
    if not 0 < len(by) < 4 or not set(by) <= set(letters) or len(args) != len(letters):
        return None
    for variable in by:
        body = Node("derivative", (body,), variable, number=int(partial))
    return _at(body, parameters, args)


def _recurrence(name: str, place: int, known: Ledger) -> Node | None:
    """A term by its recurrence, in terms of those before it."""
    rule = known.task.recurrences[name]
    index = rule.sides[0].args[0]
    letter = min(index.free)
    offset = value_of(index, {letter: 0})
    late = place < 3 and cues.FROM_INDEX.search(prose_of(rule).after + prose_of(rule).before)
    if late or not isinstance(offset, int) or value_of(index, {letter: 1}) != offset + 1:
        return None

    def worked_out(part: Node) -> Node:
        value = exact_value(part.args[0]) if part.op == "index" else None
        return part if value is None else part.with_args(number(value))

    tree = rewrite(substitute(rule.sides[1], {letter: number(place - offset)}), worked_out)
    first = 0 if f"{name}_0" in known.bindings else 1
    places = (exact_value(node.args[0]) for node in tree.walk() if node.op == "index")
    return tree if all(at is not None and first <= at < place for at in places) else None


def terms_of(name: str, known: Ledger, last: int) -> dict[int, Number]:
    """The terms that the problem gives, and those that follow from them."""
    found: dict[int, Number] = {}
    for place in range(min(last, _LATEST_TERM) + 1):
        given = [b.value for b in known.bindings[f"{name}_{place}"][:1] if b.line.status == "given"]
        tree = None if given else _recurrence(name, place, known)
        point = {f"{name}_{at}": value for at, value in found.items()}
        if (value := given[0] if given else value_of(tree, point) if tree else None) is not None:
            found[place] = value
    return found


def _term(node: Node, known: Ledger) -> Node | None:
    """A term from the writer's own earlier terms, or from the true ones where there are none."""
    place = exact_value(node.args[0]) if node.op == "index" and len(node.args) == 1 else None
    if not isinstance(place, int) or node.name not in known.task.recurrences:
        return None
    given = any(binding.line.status == "given" for binding in known.bindings[str(node)][:1])
    if given or (tree := _recurrence(node.name, place, known)) is None:
        return None
    if all(name in known.bindings for name in tree.free):
        return tree
    true = {
        f"{node.name}_{at}": value for at, value in terms_of(node.name, known, place - 1).items()
    }
    return with_values(
        tree, {name: value for name, value in true.items() if name not in known.bindings}
    )


def _independent(node: Node, known: Ledger) -> Node:
    unrelated = node.op == "apply" and node.name == "Cov" and known.has_trait("independent")
    return number(0) if unrelated else node


def _from_distribution(node: Node, known: Ledger) -> Node | None:
    """`E(X)`, `Var(X)`, `E(X^2)` or `P(X ≤ 2)`, where the problem names the distribution."""
    if node.op != "apply" or node.name not in ("E", "Var", "P") or len(node.args) != 1:
        return None
    for name, distribution in known.task.distributions.items():
        if (found := distribution.of(node.name, node.args[0], name)) is not None:
            return found
    return None


def _array(name: str, known: Ledger) -> Node | None:
    tree = only_binding(name, known) if name in known.bindings else None
    return tree if tree is not None and tree.op in ("matrix", "tuple") else None


def _with_arrays(tree: Node, known: Ledger) -> Node:
    """Matrices and points in the place of their names. `AB` is a product, a length or a vector."""
    capitals = {letter for name in tree.free for letter in name if letter.isupper()}
    found = {name: array for name in capitals if (array := _array(name, known)) is not None}
    if not found or any(
        node.op == "mul"
        and node.name == "juxtaposed"
        and all(a.op == "symbol" and found.get(a.name, a).op == "tuple" for a in node.args)
        for node in tree.walk()
    ):
        # `P A` with a space in it is a segment, and no product of two points.
        return tree
    size = max((len(a.args) for a in found.values() if a.op == "matrix"), default=0)
    rows = [Node("row", tuple(number(int(i == j)) for j in range(size))) for i in range(size)]
    found = dict.fromkeys("IE" if size else "", Node("matrix", tuple(rows))) | found

    def change(node: Node) -> Node:
        if node.op == "pow" and node.args[0].op == "matrix" and node.args[1].bare.name == "T":
            return call("transpose", node.args[0])
        if node.op == "apply" and node.name in ("r", "R") and node.args[0].has("matrix"):
            return call("rank", *node.args)
        kind, _, letters = node.name.rpartition(" ")
        if node.op != "symbol" or not set(letters) <= found.keys():
            return node
        parts = [found[letter] for letter in letters]
        if len(parts) == 1 or all(part.op == "matrix" for part in parts):
            return parts[0] if len(parts) == 1 else Node("mul", tuple(parts))
        arrow = difference(parts[1], parts[0])
        return node if len(parts) > 2 else arrow if kind == "vec" else call("abs", arrow)

    return tree if tree.key in found else rewrite(tree, change)


def values_of(name: str, known: Ledger) -> list[Binding]:
    """The latest few distinct values that a name has had, newest first."""
    found: dict[Number, Binding] = {}
    history = known.bindings[name]
    for binding in (*reversed(history[-3 * _MOST_VALUES :]), *history[:1]):
        if binding.value is not None:
            found.setdefault(binding.value, binding)
    return list(found.values())


def with_values(tree: Node, point: Point) -> Node:
    return substitute(tree, {name: as_tree(value) for name, value in point.items()})


def as_tree(value: Number) -> Node:
    if isinstance(value, complex):
        imaginary = Node("mul", (as_tree(value.imag), Node("constant", name="i")))
        return Node("add", (as_tree(value.real), imaginary))
    if isinstance(value, float):
        # Kept inexact, so that it is compared with a tolerance.
        return Node("mul", (number(Fraction(value)), call("exp", number(0))))
    return number(value)


def derivative_order(node: Node, name: str) -> int | None:
    """0 for `y` or `y(x)`, 1 for `y'` or `dy/dx`, and so on. None for anything else."""
    match = (
        re.fullmatch(rf"{name}('*)|d{name}/d(\w+)", node.name)
        if node.op in ("symbol", "apply")
        else None
    )
    return len(match[1] or match[2] or "") if match else None


def remainder_term(side: Node) -> tuple[str, Node] | None:
    """How an expansion ends: `o` or `O`, and the size of what is left out."""
    if not side.free:
        return None
    *rest, last = terms(side)
    if not last.has("dots", "apply", "group"):
        return None
    if last.op == "neg" and last.args[0].op == "dots":
        last = last.args[0]
    if last.op == "dots" and len(rest) > 1 and len(side.free) == 2:
        shown = list(monomials(Node("add", tuple(map(_with_values_worked_out, rest)))) or ())
        rising = len(shown) == len(rest) and shown == sorted(shown, key=len) and len(shown[-1]) < 12
        return ("o", Node("mul", tuple(map(symbol, shown[-1])))) if rising else None
    name, args = (
        (last.name, last.args)
        if last.op == "apply"
        else (last.args[0].name, last.args[1:])
        if last.op == "mul"
        else ("", ())
    )
    return (
        (name, args[0])
        if name in ("o", "O") and len(args) == 1 and len(args[0].free) == 1
        else None
    )


def _with_values_worked_out(tree: Node) -> Node:
    return rewrite(
        tree, lambda node: node if (value := exact_value(node)) is None else number(value)
    )
