"""What the problem asks, and what it fixes for the whole solution."""

import re

from thinkpause.checking.formulas import Formula, Table
from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.distributions import Distribution, stated_distributions
from thinkpause.checking.interpret.givens import stated_kinds
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.lazy import lazy
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.maths.roots import roots
from thinkpause.checking.maths.shapes import is_algebraic, is_scalar
from thinkpause.checking.reader import layout
from thinkpause.checking.reader.claims import ORDERS, Claim, Step
from thinkpause.checking.reader.statements import read_expression
from thinkpause.checking.reader.tree import Node, Unreadable, difference, is_literal

_DERIVED = re.compile(r"([a-z])'+(?:\([a-z]\))?|d([a-z])/d[a-z]+")


_ENDLESS = Node("constant", name="∞")


def _interval(bounds: Claim) -> Node:
    """`0 < x ≤ 3` as `(0, 3]`."""
    ends, marks = [Node("neg", (_ENDLESS,)), _ENDLESS], ["(", ")"]
    for left, mark, right in bounds.links:
        upper = bool(left.free) == (mark in "<≤")
        ends[upper], marks[upper] = right if left.free else left, ("([", ")]")[upper][mark in "≤≥"]
    return Node("interval", tuple(ends), "".join(marks))


def _is_general(name: Node) -> bool:
    """`y` or `y(x)`, as opposed to `y(0)`."""
    return all(arg.free for arg in name.args)


def _asks(name: str) -> lazy[bool]:
    return lazy(lambda self: bool(getattr(cues, name).search(self.text)))


class Task:
    """Each part is worked out on need, from the problem alone."""

    def __init__(self, problem: Step, claims: list[Claim], table: Table) -> None:
        self.problem, self.claims, self.table, self.text = problem, claims, table, problem.lowered
        self.stated = [claim for claim in claims if claim.relations and claim.free]

    asks_solving = _asks("ASKS_SOLVE")
    restricts_kind = _asks("RESTRICTS_KIND")
    whole_numbers = _asks("WHOLE_NUMBERS")
    asks_whether = _asks("ASKS_WHETHER")
    all_reals = _asks("ALL_REALS")
    own_operator = _asks("OWN_OPERATOR")
    transforms = _asks("TRANSFORMS")
    """Whether the answer may be a further function of the last result."""

    @lazy
    def derives_matrix(self) -> bool:
        """Whether it speaks of a matrix that is made from another, such as a power."""
        return bool(cues.DERIVED_MATRIX.search(self.problem.text))

    @lazy
    def is_formal(self) -> bool:
        """Whether its relations seem to be all that it says about its unknowns."""
        readable = all(claim.readable and claim.kind != "congruence" for claim in self.stated)
        return readable and not cues.INFORMAL.search(self.text)

    def asks_signed(self, *, named: bool) -> bool:
        """Whether the question is about a value with its sign, and not about its size."""
        question = layout.SENTENCE_END.split(self.text.rstrip(" .?。？"))[-1]
        return not (
            cues.TRANSFORMS.search(question)
            or cues.ASKS_SIZE.search(question)
            or (cues.ASKS_AMOUNT.search(question) and not named)
        )

    @lazy
    def asks_roots(self) -> bool:
        return bool(cues.ASKS_ROOTS.search(self.text) and not cues.ASKS_OTHER.search(self.text))

    @lazy
    def asks_rewriting(self) -> bool:
        return not self.stated and bool(cues.ASKS_REWRITE.search(self.text))

    @lazy
    def asks_definite_integral(self) -> bool:
        lettered = re.search(r"\bC\b", self.problem.text, re.ASCII)
        return bool(cues.DEFINITE.search(self.text)) and not lettered

    @lazy
    def asked_value(self) -> Node | None:
        """The expression, if the problem does nothing but ask for its value."""
        text = self.problem.text
        opening = cues.ASKS_VALUE.match(self.text)
        try:
            tree = read_expression(text[opening.end() :].strip(" .?。？=")) if opening else None
        except Unreadable:
            return None
        return None if tree is None or tree.free else tree

    @lazy
    def equations(self) -> tuple[Claim, ...]:
        """As many as there are unknowns, or none if the problem is not to solve them."""
        found = [c for c in self.stated if c.relations == ("=",) and not (c.partial or c.modulus)]
        names = {name for claim in found for name in claim.free}
        plain = (
            len(found) == len(names)
            and not all(claim.subject and is_literal(claim.sides[1]) for claim in found)
            and all(len(name) == 1 or "_" in name for name in names)
            and all(is_scalar(*claim.sides) for claim in self.stated)
        )
        solves = plain and self.asks_solving and not cues.NOT_PLAIN_SOLVING.search(self.text)
        return tuple(found) if solves else ()

    @lazy
    def unknowns(self) -> frozenset[str]:
        return frozenset(name for claim in self.equations for name in claim.free)

    @lazy
    def wants_all(self) -> bool:
        """There is one equation, and the problem puts no condition on its roots."""
        alone = len(self.stated) == len(self.equations) == 1
        return alone and not (
            cues.RESTRICTS_ROOTS.search(self.text) or cues.DISCARDS.search(self.text)
        )

    @lazy
    def zero(self) -> Node:
        return difference(*self.equations[0].sides)

    @lazy
    def real_roots(self) -> list[Number]:
        """Those of a single equation that is not periodic."""
        solvable = len(self.unknowns) == 1 and is_algebraic(self.zero)
        return list(roots(self.zero, min(self.unknowns)).real) if solvable else []

    @lazy
    def kinds(self) -> set[tuple[str, str]]:
        """Pairs such as `("n", "even")`."""
        return {(name, kind) for *_, name, kind in stated_kinds(self.problem.text)}

    @lazy
    def recurrences(self) -> dict[str, Claim]:
        """The one rule for each sequence, such as `a_{n+1} = 2a_n + 1`."""
        rules = [c for c in self.stated if c.relations == ("=",) and c.sides[0].op == "index"]
        rules = [c for c in rules if c.sides[0].args[0].free]
        names = [rule.sides[0].name for rule in rules]
        plain = (c for c in rules if not cues.PARITY.search(prose_of(c).before + prose_of(c).after))
        return {
            c.sides[0].name: c for c in plain if c.readable and names.count(c.sides[0].name) == 1
        }

    @lazy
    def differential(self) -> tuple[Claim, str] | None:
        """The problem's one differential equation, and the name of its function."""
        found = [
            (claim, match[1] or match[2])
            for claim in self.stated
            if claim.relations == ("=",)
            for match in [next(filter(None, map(_DERIVED.fullmatch, sorted(claim.free))), None)]
            if match
        ]
        defined = {c.sides[0].name for c in self.stated if c.subject and _is_general(c.sides[0])}
        return found[0] if len(found) == 1 and found[0][1] not in defined else None

    @lazy
    def _domains(self) -> dict[int, Node]:
        """The intervals that the problem writes, as such or as a bound on its unknown."""
        found = {}
        for at, claim in enumerate(self.claims):
            if written := [side for side in claim.sides if side.op == "interval"]:
                found[at] = written[0]
            keys = [side.key for side in claim.sides if side.free]
            if len(keys) == 1 and keys[0] and claim.relations and set(claim.relations) <= ORDERS:
                found[at] = _interval(claim)
        return found

    @property
    def domain(self) -> Node | None:
        """The only interval that the problem speaks of."""
        return next(iter(self._domains.values())) if len(self._domains) == 1 else None

    @lazy
    def extreme(self) -> list[tuple[Node, Node] | None]:
        """The function and the domain whose minimum or maximum is all that is asked."""
        rest = [c for at, c in enumerate(self.claims) if at not in self._domains]
        if len(rest) != 1 or rest[0].kind not in ("definition", "expression"):
            return [None, None]
        function = rest[0].sides[-1]
        bounded = (self.claims[at].free for at in self._domains)
        if len(self._domains) > 1 or any(names - function.free for names in bounded):
            return [None, None]
        if cues.NOT_GLOBAL.search(self.text):
            return [None, None]
        domain = self.domain or Node("interval", (Node("neg", (_ENDLESS,)), _ENDLESS), "()")
        asked = (cue.search(self.text) for cue in (cues.ASKS_MINIMUM, cues.ASKS_MAXIMUM))
        return [(function, domain) if match else None for match in asked]

    @lazy
    def distributions(self) -> dict[str, Distribution]:
        return stated_distributions(self.problem.text)

    @lazy
    def shapes(self) -> list[tuple[str, Formula]]:
        return self.table.about(self.text)
