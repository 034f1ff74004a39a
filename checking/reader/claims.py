"""Claims: what a step says, where it says it, and how firmly."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from thinkpause.checking.lazy import lazy
from thinkpause.checking.reader.tokens import narrow
from thinkpause.checking.reader.tree import UNKNOWN, Exact, Node, free_in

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
_EQUALS = frozenset("=≈")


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
    memo: dict[object, list[str]] = field(default_factory=dict, repr=False)
    """Room for the words that later stages look for, and find, in the text."""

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
    links: list[tuple[Node, str, Node]] = field(init=False, repr=False)
    free: frozenset[str] = field(init=False, repr=False)
    subject: str | None = field(init=False, repr=False)
    """The name that a definition gives a value to."""

    def __post_init__(self) -> None:
        sides = self.sides
        self.links = list(zip(sides, self.relations, sides[1:], strict=False))
        self.free = free_in(sides)
        self.subject = sides[0].key if self.kind == "definition" else None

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
    if not _EQUALS.issuperset(relations):
        return "inequality"
    name = sides[0].key
    if name is not None and name not in free_in(sides[1:]):
        return "definition"
    if free_in(sides) - {UNKNOWN}:
        return "equation"
    return "approximation" if "≈" in relations else "calculation"
