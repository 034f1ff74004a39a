"""Values put in for names, and functions applied to arguments."""

from collections.abc import Iterator

from thinkpause.findings import Finding
from thinkpause.tools.checks.arithmetic import allowance_for
from thinkpause.tools.checks.chains import Link, links
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.meanings import applied, settings, values_of, with_values
from thinkpause.tools.checks.patches import patched, with_value
from thinkpause.tools.checks.rounding import Allowance, agree
from thinkpause.tools.checks.signs import sign_slip
from thinkpause.tools.ledger import Binding, Ledger
from thinkpause.tools.maths.evaluate import Point, same, value_of
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import UNKNOWN, Node, is_figure, is_literal, numbers_in


@reads("definition", "equation")
def substitution(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Where every name on the left has a value, the number on the right must be what they give."""
    for link in links(claim, known):
        if (
            link.relation not in "=≈"
            or not link.left.free
            or link.right.free
            or UNKNOWN in link.left.free
        ):
            continue
        left = applied(link.left, known)
        if left.key is not None or left.has("either", "tuple", "matrix"):
            continue
        allowance = allowance_for(claim, known, link.relation)
        points = list(settings(left.free, known))
        verdicts = [agree(with_values(left, point), link.right, allowance) for point in points]
        if not points or None in verdicts:
            continue
        used = [values_of(name, known)[0] for name in sorted(left.free)]
        if sum(binding.line.status != "given" for binding in used) > 1:
            yield "substitution"
        if verdicts[0] or link.left.others:
            yield from [Confirmed(any(binding.line.faulty for binding in used))] * verdicts[0]
        elif any(verdicts):
            yield _out_of_date(claim, known, link) or Confirmed()
        elif claim.mood != "doubted" and (
            finding := _fault(claim, known, link, left, points[0], used)
        ):
            yield finding


def paired(pattern: Node, tree: Node) -> list[tuple[str, Node]] | None:
    """The number that stands in each name's place, if the two trees have the same shape."""
    pattern, tree = pattern.bare, tree.bare
    if pattern.key is not None:
        return [(pattern.key, tree)]
    if not pattern.free:
        a, b = value_of(pattern), value_of(tree)
        return [] if a is not None and b is not None and same(a, b, 2e-3) else None
    if (
        pattern.op != tree.op
        or len(pattern.args) != len(tree.args)
        or (pattern.op == "call" and pattern.name != tree.name)
    ):
        return None
    parts = [paired(a, b) for a, b in zip(pattern.args, tree.args, strict=True)]
    return None if None in parts else [pair for part in parts for pair in part or ()]


def _changed(known: Ledger, link: Link) -> list[tuple[Binding, Node]]:
    found = []
    for name, figure in paired(link.left, link.right) or ():
        history = values_of(name, known)
        if history and not agree(
            with_values(Node("symbol", name=name), {name: history[0].value or 0}),
            figure,
            Allowance(),
        ):
            found.append((history[0], figure))
    return found


def _out_of_date(claim: Claim, known: Ledger, link: Link) -> Finding | None:
    """An earlier value is used although the name was expressly updated since."""
    changed = _changed(known, link)
    if len(changed) != 1 or cues.EARLIER.search(claim.before) or claim.mood != "asserted":
        return None
    binding, figure = changed[0]
    return (
        _wrong_value(claim, binding, figure)
        if cues.UPDATES.search(binding.line.claim.before)
        else None
    )


def _wrong_value(claim: Claim, binding: Binding, figure: Node) -> Finding:
    value = show_value(binding.value or 0)
    where = "in the problem" if binding.line.status == "given" else "as established before"
    evidence = f"{binding.name} is {value} {where}, but {claim.quote(figure)} was put in for it"
    patch = None
    if is_figure(figure) and len(value) < 12 and claim.sides[-1] is not figure:
        side = next(side for side in claim.sides if side.start <= figure.start < side.end)
        patch = patched(
            claim,
            figure.start,
            figure.end,
            f"({value})" if "-" in value or "/" in value else value,
            keep=side.end,
        )
    flipped = value_of(figure) == -(binding.value or 0)
    return refute(
        claim,
        "sign" if flipped else "variable",
        evidence,
        at=figure,
        look_at=binding.name,
        value=value,
        patch=patch,
    )


def _is_current(binding: Binding, claim: Claim, known: Ledger) -> bool:
    """Whether a value can be relied on here, and is not a trial or another case's."""
    source = binding.line.claim
    if (
        known.bindings.latest(binding.name) is not binding
        and (known.bindings.latest(binding.name) or binding).value is None
    ):
        return False
    if source.step is claim.step and binding.line.scope == known.scope:
        return source.mood != "doubted"
    if binding.line.status == "given":
        return is_fixed(binding, known)
    return (
        binding.line.scope == known.scope
        and len(values_of(binding.name, known)) == 1
        and source.mood == "asserted"
    )


def is_fixed(binding: Binding, known: Ledger) -> bool:
    """Whether the problem gives a name one value for good, and not "when x = 2" or "the line x = 2"."""
    source = binding.line.claim
    given = [b for b in known.bindings[binding.name][:4] if b.line.status == "given"]
    placed = cues.PLACE.search(source.before) and binding.tree.op != "unit"
    return (
        len(given) == 1
        and not placed
        and not cues.OCCASION.search(f"{source.before} {source.after}")
    )


def _takes_values(claim: Claim, right: Node, used: list[Binding]) -> bool:
    """A plain `x + y = 10` may be a new equation, so something must show that values went in."""
    written = {part.number for part in numbers_in(right)}

    def shown(binding: Binding) -> bool:
        source = binding.line.claim
        if source.step is claim.step and source.mood == "supposed":
            return claim.start - source.end <= len(claim.before)
        figures = {part.number for part in numbers_in(binding.tree)}
        return binding.line.status == "given" or (not is_literal(right) and figures <= written)

    return all(map(shown, used)) and not cues.SETS_EQUAL.search(claim.lead[-30:])


def _fault(
    claim: Claim, known: Ledger, link: Link, left: Node, point: Point, used: list[Binding]
) -> Finding | None:
    right = link.right
    if not all(_is_current(binding, claim, known) for binding in used):
        return None
    changed = _changed(known, link) if left is link.left else []
    chained = (
        link.left is not link.source.sides[0]
        or link.source is not claim
        or right is not claim.sides[-1]
    )
    if len(changed) == 1 and (len(used) > 1 or chained or not is_literal(right)):
        return _wrong_value(claim, *changed[0])
    if changed or not (left is not link.left or _takes_values(claim, right, used)):
        return None
    true = value_of(left, point) if point else value_of(left)
    if true is None or (claim.mood == "supposed" and not used and is_literal(right)):
        return None
    values = ", ".join(f"{binding.name} = {show_value(binding.value or 0)}" for binding in used)
    stated = claim.quote(right) + (
        "" if is_literal(right) else f", which is {show_value(value_of(right) or 0)}"
    )
    evidence = f"{f'with {values}, ' if values else ''}{link.source.quote(link.left)} is {show_value(true)}, not {stated}"
    value, patch = with_value(claim, right, true) or (show_value(true), None)
    if slip := sign_slip(right, lambda tree: same(value_of(tree) or 0, true)):
        term = claim.quote(slip.term)
        return refute(
            claim,
            "sign",
            f"{evidence}: the sign of {term} is wrong",
            at=right,
            look_at=term,
            value=value,
            patch=patch,
        )
    if link.left.bare.name in ("Var", "D", "Cov", "E"):
        return refute(claim, "formula", evidence, at=right, value=value, patch=patch)
    if left is not link.left:
        return refute(
            claim, "variable", evidence, at=right, hint="function", value=value, patch=patch
        )
    foreign = any(
        not known.has_figure(n.number, "given", "derived", "written") for n in numbers_in(right)
    )
    code = "variable" if foreign and not is_literal(right) else "arithmetic"
    return refute(
        claim,
        code,
        evidence,
        at=right,
        look_at=link.source.quote(link.left),
        value=value,
        patch=patch,
    )
