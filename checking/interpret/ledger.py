"""What a solution has been given and has established so far. The rules read it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from thinkpause.checking import limits
from thinkpause.checking.absolute import size_of
from thinkpause.checking.figures.solutions import SolutionTrace
from thinkpause.checking.formulas import Table
from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.givens import stated_equations
from thinkpause.checking.interpret.prose import Prose, prose_of
from thinkpause.checking.interpret.task import Task
from thinkpause.checking.journal import History, Journal
from thinkpause.checking.maths.evaluate import exact_value, value_of
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.claims import ORDERS, Claim, Step
from thinkpause.checking.reader.cursor import Notation
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.reading import read_step
from thinkpause.checking.reader.statements import notation_of
from thinkpause.checking.reader.tree import UNKNOWN, Exact, Node, is_figure, is_literal, numbers_in

Status = Literal["given", "confirmed", "refuted", "carried", "open"]
Origin = Literal["given", "observed", "derived", "rounded", "refuted"]
_FIGURE = re.compile(
    r"(?s)\[asy\].*?(?:\[/asy\]|$)|\\begin\{tikzpicture\}.*?(?:\\end\{tikzpicture\}|$)"
)
_TRAITS = {
    "modular": "MODULAR",
    "bits": "BITS",
    "other base": "OTHER_BASE",
    "independent": "INDEPENDENT",
    "derivatives": "DERIVATIVES",
    "matrices": "MATRICES",
    "probability": "PROBABILITY",
    "working modulo": "WORKS_MODULO",
    "decimal comma": "DECIMAL_COMMA",
    "degrees": "DEGREES",
}


@dataclass(slots=True)
class Line:
    """A claim as it was judged."""

    claim: Claim
    status: Status
    scope: int
    """Cases and fresh starts each open a new scope."""

    @property
    def faulty(self) -> bool:
        return self.status in ("refuted", "carried")


@dataclass(slots=True)
class Relation:
    """One link with unknowns in it, such as `2x + 1 = 7` or `x > 0`."""

    left: Node
    mark: str
    right: Node
    line: Line
    serial: int
    """Grows with each relation."""
    zeros: list[Node] | None = None
    """Left minus right, once a check has needed it. Empty for an identity."""

    @property
    def free(self) -> frozenset[str]:
        return self.left.free | self.right.free

    def __str__(self) -> str:
        quote = self.line.claim.quote
        return f"{quote(self.left)} {self.mark} {quote(self.right)}"


@dataclass(slots=True)
class Binding:
    """A name and what it was set to. `value` is None if that has unknowns of its own."""

    name: str
    tree: Node
    value: Number | None
    line: Line


class Ledger:
    """Refuted claims are kept, marked, so that later steps can be judged against the writer's own
    line. They never reach a summary.
    """

    def __init__(self, problem: str, table: Table, background: str = "") -> None:
        self.journal = Journal()
        self.trace = SolutionTrace(problem, background, self.journal)
        """Figures that are named in words, and all that tools returned."""
        self.table = table
        self.problem = Step(-1, problem)
        self.background = Step(-1, _shortened(background))
        """Earlier turns. They set conventions and are a source of figures, but bind no name."""
        self.setting = f"{self.background.lowered}\n{self.problem.lowered}"
        """All that was said before the first step, in lower case."""
        problem = _FIGURE.sub(" ", problem)
        self.chinese = bool(cues.CHINESE.search(problem))
        self.steps: list[Step] = []
        self.refuted_steps: list[int] = []
        self.lines: list[Line] = []
        self.bindings: History[str, Binding] = History(self.journal)
        self.functions: History[str, Relation] = History(self.journal)
        self.relations: History[str, Relation] = History(self.journal)
        """Equations and inequalities, under each unknown in them."""
        self.origins: History[Exact, Origin] = History(self.journal)
        """The ways in which each figure has come up."""
        self.observed: list[Step] = []
        """The steps that a tool answered."""
        self.results: list[Exact] = []
        """The sizes of figures that were observed or derived."""
        self._notations = [Notation()]
        self._searched: History[str, int] = History(self.journal)
        self._scopes: list[None] = []
        claims = [Prose(claim).claim for claim in self.read(self.problem)]
        self.givens = {*self.problem.numbers, *(value for *_, value in spelled(problem))}
        self._note_figures("given", self.givens | figures(self.background.text))
        self.given_claims = claims[:-1]
        for claim in self.given_claims:
            self.record(claim, "given")
        for equation in stated_equations(problem, self.given_claims):
            for claim in self.read(Step(-1, equation))[:1]:
                self.record(Prose(claim).claim, "given")
        self.task = Task(self.problem, self.given_claims, table)

    @property
    def notation(self) -> Notation:
        return self._notations[-1]

    @property
    def scope(self) -> int:
        return len(self._scopes)

    @property
    def previous(self) -> Line | None:
        """The latest claim, which may be the problem's."""
        return self.lines[-1] if self.lines else None

    def value(self, name: str) -> Number | None:
        """The latest value of a name, such as `x`, `Var(X)` or `total cost`."""
        binding = self.bindings.latest(name)
        return binding.value if binding else None

    def has_figure(self, value: Exact, *origins: Origin) -> bool:
        return not set(origins).isdisjoint(self.origins[size_of(value)])

    def is_written(self, value: Exact) -> bool:
        """Whether a figure stands anywhere in a step before the current one."""
        return any(size_of(value) in step.numbers for step in self.steps[:-1])

    def operands(self) -> set[Exact]:
        """The figures that have been calculated with, in a step or by a tool."""
        found: set[Exact] = {n for step in self.observed for n in figures(step.action or "")}
        for line in self.lines:
            if line.status != "given" and line.claim.relations and line.claim.kind != "fact":
                sides = line.claim.sides
                worked = sides[:-1] if is_literal(sides[-1]) else sides
                found.update(part.number for side in worked for part in numbers_in(side))
        return found

    def is_tainted(self, figure: Node) -> bool:
        """Whether a figure's only source is a refuted claim."""
        origins = self.origins[size_of(figure.number)]
        return "refuted" in origins and set(origins) <= {"refuted", "rounded"}

    def has_trait(self, trait: str) -> bool:
        """Whether the problem or any step so far shows it. Each is searched once, on need."""
        searched = self._searched.latest(trait) or 0
        if 0 <= searched <= len(self.steps):
            before = [self.background, self.problem]
            texts = self.steps[searched - 1 :] if searched else [*before, *self.steps]
            texts = before if trait == "decimal comma" else texts
            found = any(getattr(cues, _TRAITS[trait]).search(step.lowered) for step in texts)
            self._searched.add(trait, searched := -1 if found else len(self.steps) + 1)
        return searched < 0

    def read(self, step: Step) -> list[Claim]:
        """Start a step: take in its notation and find its claims."""
        notation = notation_of(step.text, self.notation)
        if notation is not self.notation:
            self.journal.append(self._notations, notation)
        if step.index >= 0:
            self.journal.append(self.steps, step)
        return read_step(step, notation)

    def enter(self, claim: Claim) -> None:
        """Move to a claim that is about to be judged."""
        if prose_of(claim).finds(cues.NEW_SCOPE, "rest" if claim.kind == "text" else "lead"):
            self.journal.append(self._scopes, None)

    def record(self, claim: Claim, status: Status) -> None:
        if (
            status != "given"
            and (claim.subject or "") in self.bindings
            and prose_of(claim).supposed
            and self.value(claim.subject or "") != value_of(claim.sides[-1])
        ):
            # Another trial value: what was found for the last one no longer holds.
            self.journal.append(self._scopes, None)
        line = Line(claim, status, self.scope)
        self.journal.append(self.lines, line)
        if not claim.relations or claim.kind == "fact":
            return
        if status != "given":
            self._note_figures_of(line)
        if claim.kind != "congruence" and claim.free:
            self._note_relations(line)

    def observe(self, step: Step) -> None:
        self.journal.append(self.observed, step)
        self._note_figures("observed", figures(step.observation or ""))

    def _note_figures(self, origin: Origin, values: Iterable[Exact]) -> None:
        for size in map(size_of, values):
            if origin not in self.origins[size]:
                self.origins.add(size, origin)
            if origin in ("observed", "derived"):
                self.journal.append(self.results, size)

    def _note_figures_of(self, line: Line) -> None:
        claim = line.claim
        if line.status == "open" and all(side.key or is_figure(side) for side in claim.sides):
            return
        for left, relation, right in claim.links:
            value = None if right.free else exact_value(right)
            if value is None:
                continue
            written = [part.number for part in numbers_in(right)] if is_literal(right) else []
            origin: Origin = "refuted" if line.faulty else "derived"
            self._note_figures(origin, dict.fromkeys([*written, value]))
            if (
                is_figure(right)
                and not line.faulty
                and not isinstance(written[0] if written else 0, int)
            ) and (relation == "≈" or (not left.free and value_of(left) != value)):
                self._note_figures("rounded", written)

    def _note_relations(self, line: Line) -> None:
        claim = line.claim
        if claim.partial:
            return
        for left, mark, right in relations_of(claim):
            relation = Relation(left, mark, right, line, self.journal.mark())
            for name in relation.free:
                self.relations.add(name, relation)
            if (
                mark == "="
                and left.op in ("apply", "index")
                and is_function_definition(left, right)
            ):
                self.functions.add(left.name + "_" * (left.op == "index"), relation)
        first, last = claim.sides[0], claim.sides[-1]
        if claim.subject is not None and UNKNOWN not in last.free:
            if last.bare.op in ("scale", "degree"):
                # "5.5 dozen" is used later both as 66 and as 5.5, and so is an angle in two ways.
                plain = last.bare.args[0]
                self.bindings.add(
                    claim.subject, Binding(claim.subject, plain, value_of(plain), line)
                )
            # "a_1 = a_2 = 1" in a problem gives both their value.
            named = claim.sides[:-1] if line.status == "given" and not last.free else ()
            for name in dict.fromkeys([claim.subject, *filter(None, (s.key for s in named))]):
                self.bindings.add(name, Binding(name, last, value_of(last), line))
        elif claim.relations == ("=",) and last.key is not None and not first.free:
            self.bindings.add(last.key, Binding(last.key, first, value_of(first), line))


def _shortened(background: str) -> str:
    """A long conversation's opening, which has the system message, and its latest turns."""
    half = limits.STEP_CHARACTERS // 2
    long = len(background) > limits.STEP_CHARACTERS
    return f"{background[:half]}\n{background[-half:]}" if long else background


def relations_of(claim: Claim) -> Iterator[tuple[Node, str, Node]]:
    """The links that say something about unknowns. A chain of equals also joins its ends."""
    links = claim.links
    if len(links) > 1 and set(claim.relations) <= {"=", "≈"}:
        links = [*links, (claim.sides[0], "≈" if "≈" in claim.relations else "=", claim.sides[-1])]
    for left, mark, right in links:
        free = left.free | right.free
        if free and UNKNOWN not in free and (mark in "=≈≠" or mark in ORDERS):
            yield left, mark, right


def is_function_definition(left: Node, right: Node) -> bool:
    names = {arg.name for arg in left.args if arg.op == "symbol"}
    if len(names) != len(left.args) or not names <= right.free:
        return False
    return not any(part.op == left.op and part.name == left.name for part in right.walk())
