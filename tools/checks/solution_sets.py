"""Roots that are lost on the way, and roots that do not solve the problem's equation."""

from collections.abc import Iterator

from thinkpause.findings import Finding
from thinkpause.tools.checks import entailment
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.meanings import as_tree
from thinkpause.tools.checks.rounding import Allowance, agree
from thinkpause.tools.checks.tasks import Task, task_of
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths.evaluate import same, value_of
from thinkpause.tools.maths.functions import Number
from thinkpause.tools.maths.readings import branches
from thinkpause.tools.maths.roots import roots, vanishes
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.answer_forms import read_answer
from thinkpause.tools.reader.answers import stated_answer
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, difference


def _is_among(root: Number, trees: list[Node]) -> bool:
    return any(agree(as_tree(root), tree, Allowance()) for tree in trees)


def _restricted(known: Ledger) -> bool:
    """Whether the solution has given a reason to discard roots."""
    return any(cues.RESTRICTS_ROOTS.search(step.lowered) for step in known.steps[-12:])


@reads("definition", "equation")
def lost_roots(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Roots of the equation before that nothing in this step still has."""
    task = task_of(known)
    if (
        not task.wants_all
        or claim.free != task.unknowns
        or _restricted(known)
        or claim.mood != "asserted"
    ):
        return
    (name,) = task.unknowns
    earlier = entailment.premises(task.unknowns, known)
    if not earlier or earlier[0].zero.free != task.unknowns or earlier[0].relation.line.faulty:
        return
    before = earlier[0]
    divided = bool(cues.DIVIDES.search(claim.before))
    if not divided and (
        cues.BRANCHES.search(claim.step.lowered) or _is_factored(before.zero, claim)
    ):
        return
    later = [
        c
        for c in claim.step.claims
        if c.start >= claim.start and c.free == task.unknowns and c.relations
    ]
    zeros = [branch for c in later for branch in branches(difference(c.sides[0], c.sides[-1]))]
    kept = [root for root in task.real_roots if vanishes(before.zero, {name: root})]
    lost = [root for root in kept if not any(vanishes(zero, {name: root}, 5e-3) for zero in zeros)]
    lost = [root for root in lost if not _is_mentioned(root, claim, known, name)]
    if lost and len(lost) < len(kept):
        evidence = f"{name} = {show_value(lost[0])} also solves {before.relation}"
        yield refute(
            claim,
            "lost_root",
            evidence,
            hint="divided" if divided else "lost_root",
            value=_listed(name, task.real_roots),
        )


def _is_factored(zero: Node, claim: Claim) -> bool:
    """`(x - 2)(x - 3) = 0` may be taken one factor to a step."""
    return zero.args[0].bare.op == "mul" and value_of(zero.args[1]) == 0 and not claim.step.final


def _is_mentioned(root: Number, claim: Claim, known: Ledger, name: str) -> bool:
    if any(
        binding.value is not None and same(binding.value, root)
        for binding in known.bindings[name][-8:]
    ):
        return True
    listed = read_answer(claim.step.text[claim.start : claim.start + 200].rstrip(".。$ "))
    return any(_is_among(root, list(answer.parts)) for answer in listed)


def _listed(name: str, values: list[Number]) -> str:
    return " or ".join(f"{name} = {show_value(value)}" for value in values)


@reads("text")
def answer_put_back(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """The values that a solution ends with must solve the problem's equation, and be all that do."""
    task = task_of(known)
    step = claim.step
    concludes = step.final or cues.SOLVES_ORIGINAL.search(step.lowered)
    if len(task.unknowns) != 1 or not concludes or not entailment.is_algebraic(task.zero):
        return
    (name,) = task.unknowns
    answers = _final_values(claim, known, name)
    values = [value_of(tree) for tree in answers]
    if (
        not answers
        or None in values
        or any(line.status == "refuted" and line.claim.step is step for line in known.lines[-8:])
    ):
        return
    carried = any(relation.line.faulty for relation in known.relations[name][-3:])
    for tree, value in zip(answers, values, strict=True):
        if value is not None and not _solves(task, name, tree, value):
            yield (
                Confirmed(carried=True) if carried else _not_a_root(claim, known, task, tree, value)
            )
            return
    lost = [root for root in task.real_roots if not _is_among(root, answers)]
    if lost and task.wants_all and not _restricted(known) and step.final:
        evidence = f"{name} = {show_value(lost[0])} also solves {task.equations[0].text}"
        yield (
            Confirmed(carried=True)
            if carried
            else refute(claim, "lost_root", evidence, value=_listed(name, task.real_roots))
        )
    else:
        yield Confirmed()


def _final_values(claim: Claim, known: Ledger, name: str) -> list[Node]:
    stated = stated_answer(claim.step.text)
    if stated is not None:
        found = read_answer(stated.text)
        asked = cues.ASKS_ROOTS.search(known.problem.lowered) and not cues.ASKS_OTHER.search(
            known.problem.lowered
        )
        return (
            list(found[0].parts)
            if found and (set(found[0].names) == {name} or (asked and not found[0].names))
            else []
        )
    solved = [c for c in claim.step.claims if c.subject == name and not c.sides[-1].free]
    if (
        not solved
        or cues.CHECKS.search(claim.step.lowered)
        and not cues.SOLVES_ORIGINAL.search(claim.step.lowered)
    ):
        return []
    group = [solved[-1]]
    for earlier in reversed(solved[:-1]):
        if not cues.LISTS.fullmatch(claim.step.lowered[earlier.end : group[0].start]):
            break
        group.insert(0, earlier)
    if any(c.mood != "asserted" for c in group) or cues.BRANCHES_OPEN.search(group[0].before):
        return []
    listed = read_answer(claim.step.text[group[0].start :].rstrip(".。$ "))
    return (
        list(listed[0].parts)
        if listed
        else [branch for c in group for branch in branches(c.sides[-1])]
    )


def _solves(task: Task, name: str, tree: Node, value: Number) -> bool:
    left = task.equations[0].sides[0]
    forms = [task.zero, *(difference(other, task.equations[0].sides[1]) for other in left.others)]
    forms += [difference(left, other) for other in task.equations[0].sides[1].others]
    inside = [value_of(node, {name: value}) for node in task.zero.walk() if node.op == "call"]
    if not isinstance(value, complex) and any(isinstance(part, complex) for part in inside):
        return False
    if any(vanishes(form, {name: value}) for form in forms):
        return True
    return any(
        agree(as_tree(root), tree, Allowance(rounding=True))
        for root in roots(task.zero, name).values
    )


def _not_a_root(claim: Claim, known: Ledger, task: Task, tree: Node, value: Number) -> Finding:
    (name,) = task.unknowns
    equation = task.equations[0]
    sides = [value_of(side, {name: value}) for side in equation.sides]
    why = (
        "it has no value there"
        if None in sides
        else "its sides are {} and {}".format(*(show_value(v or 0) for v in sides))
    )
    evidence = f"{name} = {show_value(value)} does not solve {equation.text}: {why}"
    derived = any(
        premise.relation.line.status == "confirmed" and vanishes(premise.zero, {name: value})
        for premise in entailment.premises(task.unknowns, known)
    )
    right = _listed(name, task.real_roots) or None
    if derived:
        return refute(claim, "extra_root", evidence, value=right)
    flipped = vanishes(task.zero, {name: -value})
    return refute(
        claim, "sign" if flipped else "answer_mismatch", evidence, hint="put_back", value=right
    )
