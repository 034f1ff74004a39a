"""The standing facts: the earlier equations and inequalities that bear on a claim."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product

from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Binding, Ledger, Line, Relation
from thinkpause.checking.interpret.meanings import applied, values_of
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths.readings import has_one_reading, plain_angles, readings
from thinkpause.checking.maths.sampling import identical, proportional
from thinkpause.checking.maths.shapes import is_plain, is_scalar
from thinkpause.checking.reader.tree import Node, branches, difference, free_in

_RECENT = 8
_MOST_PREMISES = 12
_MOST_FORMS = 10


@dataclass(slots=True)
class Premise:
    relation: Relation
    zero: Node
    """Left side minus right side."""

    @property
    def line(self) -> Line:
        return self.relation.line

    @property
    def is_solved(self) -> bool:
        left, right = self.relation.left, self.relation.right
        return bool((left.key and not right.free) or (right.key and not left.free))


def is_algebra(known: Ledger, *sides: Node) -> bool:
    """Whether the rules of ordinary algebra apply. They don't to capitals that may be matrices."""
    names = free_in(sides)
    capitals = [name for name in names if name[0].isupper()]
    if "T" in names and any(map(_is_transposed, sides)):
        return False
    return is_scalar(*sides) and not (capitals and known.has_trait("matrices"))


def _is_transposed(side: Node) -> bool:
    return "T" in side.free and any(n.op == "pow" and n.args[1].key == "T" for n in side.walk())


def _difference(left: Node, right: Node) -> Node:
    """The same tree each time, so that what was sampled for a claim serves it as a premise."""
    zero: Node | None = left.memo.get("minus")
    if zero is None or zero.args[1].args[0] is not right:
        zero = left.memo["minus"] = difference(left, right)
    return zero


def zero_forms(left: Node, right: Node, known: Ledger) -> list[Node]:
    """`left - right` under each reading and each choice of ±, the usual one first."""
    pairs = [(plain_angles(left), plain_angles(right))]
    if not (has_one_reading(left) and has_one_reading(right)):
        lefts, rights = list(islice(readings(left), 4)), list(islice(readings(right), 4))
        pairs += product(lefts, rights) if len(lefts) + len(rights) > 2 else ()
    forms = [form for a, b in pairs for form in branches(applied(_difference(a, b), known))]
    return forms if len(forms) == 1 else list(dict.fromkeys(forms))[:_MOST_FORMS]


def relations(names: frozenset[str], known: Ledger, *, linked: bool = False) -> list[Relation]:
    """Recent relations in any of the names, newest first; if `linked`, also those tied to them."""
    found = _recent(names, known)
    if linked:
        tied = (relation.free for relation in found.values() if relation.mark in "=≈")
        found |= _recent(names.union(*tied) - names, known)
    return [found[serial] for serial in sorted(found, reverse=True)]


def _recent(names: frozenset[str], known: Ledger) -> dict[int, Relation]:
    """The latest few of each name, and the problem's, by their serial numbers."""
    found = {}
    for name in names:
        history = known.relations[name]
        if len(history) > _RECENT:
            history = [*(r for r in history[:4] if r.line.status == "given"), *history[-_RECENT:]]
        for relation in history:
            found[relation.serial] = relation
    return found


def premises(names: frozenset[str], known: Ledger, *, linked: bool = False) -> Iterator[Premise]:
    """The equations among those relations. One that has several readings comes once for each."""
    for relation in relations(names, known, linked=linked):
        for zero in _zeros(relation, known) if relation.mark in "=≈" else ():
            yield Premise(relation, zero)


def _zeros(relation: Relation, known: Ledger) -> list[Node]:
    if relation.zeros is None:
        left, right = plain_angles(relation.left), plain_angles(relation.right)
        relation.zeros = []
        if is_plain(left, right) and not (left.free == right.free and identical(left, right)):
            whole = _difference(left, right)
            defines = left.op in ("apply", "index") and right.free
            forms = branches(whole if defines else applied(whole, known))
            if whole.has("call") and any(
                n.name == "log" and len(n.args) == 1 for n in whole.walk()
            ):
                forms += [reading for reading in readings(whole) if reading is not whole][:1]
            forms += [difference(left.others[0], right)] if left.others else []
            forms += [difference(left, right.others[0])] if right.others else []
            relation.zeros = [form for form in forms if form.free]
    return relation.zeros


def system_for(zero: Node, known: Ledger) -> list[Premise]:
    """The equations that bear on one, newest first, without repeats."""
    kept: list[Premise] = []
    for new in islice(premises(zero.free, known, linked=True), 2 * _MOST_PREMISES):
        alike = (old.zero for old in kept if old.zero.free == new.zero.free)
        if all(proportional(new.zero, old) is None for old in alike):
            kept.append(new)
    return kept[:_MOST_PREMISES]


def is_fixed(binding: Binding, known: Ledger) -> bool:
    """Whether the problem fixes a name for good, unlike "when x = 2" or "the line x = 2"."""
    given = {b.value for b in known.bindings[binding.name][:4] if b.line.status == "given"}
    return len(given) == 1 and not prose_of(binding.line.claim).occasional


def is_current(binding: Binding, context: Context) -> bool:
    """Whether a value can be relied on here, and is not a trial or another case's."""
    known, source = context.known, binding.line.claim
    if known.bindings[binding.name][-1].value is None:
        return False
    if binding.line.status == "given":
        return is_fixed(binding, known)
    if binding.line.scope != known.scope or source.mood == "doubted":
        return False
    settled = prose_of(source).lasting and len(values_of(binding.name, known)) == 1
    return settled or source.step is context.claim.step


def standing(context: Context) -> list[Relation]:
    """All that is known about the unknowns of a conclusion. Nothing, if any of it may not stand.

    A case, a trial, a curve or a letter that is used for two things leaves the facts unclear.
    """
    claim, known = context.claim, context.known
    if known.scope or not all(name in known.relations and "(" not in name for name in claim.free):
        return []
    untouched = all(known.relations[name][-1].line.status == "given" for name in claim.free)
    if claim.partial or not (context.infers or (untouched and claim.kind == "equation")):
        return []
    if (
        not context.derived
        or context.mood != "asserted"
        or context.alternative
        or context.opens_alternatives
    ):
        return []
    found: list[Relation] = []
    for relation in reversed(relations(claim.free, known, linked=True)):
        said, given = prose_of(relation.line.claim), relation.line.status == "given"
        plain = is_plain(relation.left, relation.right) and is_algebra(
            known, relation.left, relation.right
        )
        chosen = said.alternative or said.opens_alternatives or relation.mark == "≈"
        tried = said.mood != "asserted" and not said.defines and relation.mark == "="
        if not plain or chosen or (said.occasional if given else tried):
            return []
        if (
            any("(" in name for name in relation.free)
            or relation.left.others
            or relation.right.others
        ):
            return []
        repeats = any(
            (r.left, r.mark, r.right) == (relation.left, relation.mark, relation.right)
            for r in found
        )
        if relation.mark == "=" and (
            relation.line.status == "confirmed" or not _zeros(relation, known)
        ):
            continue
        found += [] if repeats else [relation]
    solved = all(len(r.free) == 1 and r.line.status != "given" for r in found)
    return [] if solved or len(found) > _MOST_PREMISES else found[::-1]
