"""Claims: what a step says, where it says it, and how firmly."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, Protocol

from thinkpause.checking.lazy import lazy
from thinkpause.checking.reader.tokens import narrow
from thinkpause.checking.reader.tree import UNKNOWN, Exact, Node

Kind = Literal[
    "calculation",
    "approximation",
    "definition",
    "equation",
    "inequality",
    "congruence",
    "expression",
    "fact",
    "text",
]
Mood = Literal["asserted", "supposed", "doubted"]
ORDERS = frozenset("<>≤≥")


class Stance(Protocol):
    """What a later stage makes of the prose around a claim."""

    @property
    def mood(self) -> Mood: ...


@dataclass(eq=False)
class Step:
    """One step of a solution, as given to the checker."""

    index: int
    text: str
    final: bool = False
    action: str | None = None
    observation: str | None = None
    chinese: bool = False
    """Whether the solution is in Chinese, as its hints then are."""
    claims: list["Claim"] = field(default_factory=list, repr=False)
    numbers: list[Exact] = field(default_factory=list, repr=False)
    """Every number that is written in digits."""

    @lazy
    def lowered(self) -> str:
        """The text in lower case with ASCII marks, every position kept."""
        text = narrow(self.text)
        lowered = text.lower()
        return lowered if len(lowered) == len(text) else "".join(c.lower()[0] for c in text)


@dataclass(eq=False)
class Claim:
    """One chain of relations, such as `total = 3 * 4 = 12`, with the prose around it.

    Each step also ends with one claim of kind `text`, which spans the step and has no sides.
    """

    step: Step
    kind: Kind
    start: int
    end: int
    sides: tuple[Node, ...] = ()
    relations: tuple[str, ...] = ()
    modulus: Node | None = None
    lead_start: int = 0
    """Where the claim before it ended."""
    preceding: "Claim | None" = field(default=None, repr=False)
    following: "Claim | None" = field(default=None, repr=False)
    """Its neighbours in the step."""
    partial: bool = False
    """The first side may be only the end of what the writer meant."""
    typeset: bool = False
    echo: Node | None = None
    """For a `<<3*4=12>>` note, the figure that repeats its result."""
    stance: Stance = field(init=False, repr=False)

    @property
    def text(self) -> str:
        return self.step.text[self.start : self.end]

    @property
    def line(self) -> str:
        """The claim as it was written, on one line."""
        return " ".join(self.text.split())

    def quote(self, node: Node) -> str:
        """A part of the claim as it was written, on one line."""
        written = " ".join(self.step.text[node.start : node.end].split())
        if written.count(r"\left") != written.count(r"\right"):
            written = written.replace(r"\left", "").replace(r"\right", "")
        if not written or written.count("{") != written.count("}") or "<<" in written:
            return str(node)
        return written if len(written) <= 160 else written[:157] + "..."

    @lazy
    def links(self) -> list[tuple[Node, str, Node]]:
        pairs = zip(pairwise(self.sides), self.relations, strict=False)
        return [(left, relation, right) for (left, right), relation in pairs]

    @property
    def subject(self) -> str | None:
        """The name that a definition gives a value to."""
        return self.sides[0].key if self.kind == "definition" else None

    @lazy
    def free(self) -> frozenset[str]:
        return frozenset().union(*(side.free for side in self.sides))

    @property
    def readable(self) -> bool:
        return UNKNOWN not in self.free

    @property
    def mood(self) -> Mood:
        """`doubted` for a hypothesis under test or about to be rejected."""
        return self.stance.mood


def kind_of(sides: tuple[Node, ...], relations: tuple[str, ...], *, modular: bool) -> Kind:
    if not relations:
        return "expression"
    if modular or "≡" in relations:
        return "congruence"
    if any(relation not in "=≈" for relation in relations):
        return "inequality"
    name = sides[0].key
    if name is not None and all(name not in side.free for side in sides[1:]):
        return "definition"
    if any(side.free - {UNKNOWN} for side in sides):
        return "equation"
    return "approximation" if "≈" in relations else "calculation"
