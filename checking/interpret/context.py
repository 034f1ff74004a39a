"""One claim with all that the rules may know about it: its prose, and what came before."""

from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.chains import Link, links
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.prose import Prose
from thinkpause.checking.lazy import lazy
from thinkpause.checking.maths.rounding import Allowance
from thinkpause.checking.reader.claims import Claim


class Context(Prose):
    def __init__(self, claim: Claim, known: Ledger) -> None:
        super().__init__(claim)
        self.known = known

    def within(self, start: int, end: int) -> "Context":
        """The context of a stretch of the same step, for a statement in words."""
        return Context(Claim(self.claim.step, "text", start, end), self.known)

    def allowance(self, relation: str = "=") -> Allowance:
        rough = relation == "≈" or bool(self.finds(cues.ROUGHLY, "near"))
        return Allowance(rough, self.rounds, lambda n: self.known.has_figure(n, "rounded"))

    @lazy
    def links(self) -> list[Link]:
        return links(self.claim, self.known)
