"""Roots that are lost on the way, and roots that do not solve the problem's equation."""

from collections.abc import Iterator

from thinkpause.checking.interpret import facts, sentences
from thinkpause.checking.interpret.answers import final_values, values_from
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.meanings import as_tree
from thinkpause.checking.interpret.task import Task
from thinkpause.checking.maths import exact
from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.maths.evidence import short
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.maths.roots import is_root, roots, vanishes
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.maths.shapes import is_algebraic
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import Node, branches, difference, substitute
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, reads

_RECENT = 12


@reads("definition", "equation")
def lost_roots(context: Context) -> Iterator[Outcome]:
    """Roots of the equation before that nothing in this step still has."""
    claim, known, task = context.claim, context.known, context.known.task
    if claim.free != task.unknowns or not task.wants_all or context.mood != "asserted":
        return
    (name,), before = task.unknowns, next(facts.premises(task.unknowns, known), None)
    if before is None or before.zero.free != task.unknowns or before.line.faulty:
        return
    factored = before.relation.left.bare.op == "mul" and value_of(before.relation.right) == 0
    if not context.divides and (context.branches or (factored and not claim.step.final)):
        return
    later = [c for c in claim.step.claims if c.start >= claim.start and c.free == task.unknowns]
    zeros = [z for c in later if c.relations for z in branches(difference(c.sides[0], c.sides[-1]))]
    had = [root for root in task.real_roots if vanishes(before.zero, {name: root})]
    lost = [root for root in had if not any(vanishes(z, {name: root}, 5e-3) for z in zeros)]
    if 0 < len(lost) < len(had) and not sentences.has_reason_to_discard(known):
        named = [*_earlier_values(name, known), *values_from(claim)]
        if lost := [root for root in lost if not _is_among(root, named)]:
            evidence = f"{name} = {show_value(lost[0])} also solves {before.relation}"
            hint = "divided" if context.divides else "lost_root"
            yield Refuted(
                "lost_root", evidence, kind="lost root", hint=hint, value=_all_roots(task)
            )


@reads("text")
def answer_put_back(context: Context) -> Iterator[Outcome]:
    """The final values must solve the problem's equation, and be all that do."""
    known, task, step = context.known, context.known.task, context.claim.step
    if len(task.unknowns) != 1 or not (step.final or context.solves_problem):
        return
    if any(line.status == "refuted" and line.claim.step is step for line in known.lines[-8:]):
        return
    (name,) = task.unknowns
    answers, labelled = final_values(context, name)
    if not answers or not is_algebraic(task.zero) or None in map(value_of, answers):
        return
    wrong = next((tree for tree in answers if not _solves(task, tree)), None)
    named = answers if labelled else [*answers, *_earlier_values(name, known)]
    lost = [root for root in task.real_roots if task.wants_all and not _is_among(root, named)]
    if wrong is None and not (lost and step.final and not sentences.has_reason_to_discard(known)):
        yield Confirmed()
    elif any(relation.line.faulty for relation in known.relations[name][-3:]):
        yield Confirmed(carried=True)
    elif wrong is not None:
        yield _not_a_root(known, wrong)
    else:
        evidence = f"{name} = {show_value(lost[0])} also solves {task.equations[0].text}"
        yield Refuted("lost_root", evidence, kind="lost root", value=_all_roots(task))


def has_every_root(known: Ledger) -> bool:
    """A root that seemed to be lost may come in a later case."""
    found = [tree for name in known.task.unknowns for tree in _earlier_values(name, known)]
    return all(_is_among(root, found) for root in known.task.real_roots)


def _is_among(root: Number, trees: list[Node]) -> bool:
    return any(agree(as_tree(root), tree, Allowance()) for tree in trees)


def _earlier_values(name: str, known: Ledger) -> list[Node]:
    return [tree for binding in known.bindings[name][-_RECENT:] for tree in branches(binding.tree)]


def _all_roots(task: Task) -> str | None:
    return " or ".join(f"{min(task.unknowns)} = {show_value(r)}" for r in task.real_roots) or None


def _solves(task: Task, tree: Node) -> bool:
    (name,), (left, right), value = task.unknowns, task.equations[0].sides, value_of(tree) or 0
    pairs = [(a, b) for a in (left, *left.others) for b in (right, *right.others)]
    if any(is_root(difference(a, b), name, value) for a, b in pairs):
        return True
    found = [] if vanishes(task.zero, {name: value}) else roots(task.zero, name).values
    return any(agree(as_tree(root), tree, Allowance(rounding=True)) for root in found)


def _not_a_root(known: Ledger, wrong: Node) -> Refuted:
    task, value = known.task, value_of(wrong) or 0
    equation, (name,) = task.equations[0], task.unknowns
    a, b = (value_of(side, {name: value}) for side in equation.sides)
    undefined = a is None or b is None or isinstance(a, complex) or isinstance(b, complex)
    why = (
        "it has no real value there"
        if undefined
        else f"its sides are {short(a or 0)} and {short(b or 0)}"
    )
    evidence = f"{name} = {show_value(value)} does not solve {equation.text}: {why}"
    fault = Refuted("extra_root", evidence, kind="own equation", value=_all_roots(task))
    if undefined:
        return fault
    fault.proof = lambda: (
        None if (s := exact.sign(substitute(task.zero, {name: wrong}))) is None else s != 0
    )
    steps = (p.zero for p in facts.premises(task.unknowns, known) if p.line.status == "confirmed")
    if not any(vanishes(zero, {name: value}) for zero in steps):
        fault.code = "sign" if vanishes(task.zero, {name: -value}) else "answer_mismatch"
        fault.hint = "put_back"
    return fault
