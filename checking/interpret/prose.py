"""What the prose around a claim makes of it: how firmly it is made, and in what role."""

import re

from thinkpause.checking.interpret import cues
from thinkpause.checking.lazy import lazy
from thinkpause.checking.reader import layout
from thinkpause.checking.reader.claims import Claim, Mood
from thinkpause.checking.reader.tree import is_literal
from thinkpause.checking.sieve import Sieved

_WINDOW = 300
_LONGEST_LIST = 6


def _cue(name: str, *windows: str) -> lazy[bool]:
    """Whether a list of cue words has a match in any of these windows."""
    return lazy(lambda self: self.finds(getattr(cues, name), *windows) is not None)


def prose_of(claim: Claim) -> "Prose":
    return claim.stance  # type: ignore[return-value]


class Prose:
    """The words around one claim. Each part is worked out on need."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.text = claim, claim.step.lowered
        claim.stance = self

    def finds(self, cue: Sieved, *windows: str) -> re.Match[str] | None:
        """A match in the named windows. None is cut if the whole step lacks the cue's keywords."""
        seen = self.claim.step.memo
        if (keywords := seen.get(cue)) is None:
            keywords = seen[cue] = cue.keywords_in(self.text)
        for name in windows if keywords else ():
            window = getattr(self, name)
            if any(map(window.__contains__, keywords)) and (match := cue.compiled.search(window)):
                return match
        return None

    # The windows of prose, in lower case. Only this package reads them.

    @lazy
    def lead(self) -> str:
        """The prose since the claim before."""
        return self.text[max(self.claim.lead_start, self.claim.start - _WINDOW) : self.claim.start]

    @property
    def rest(self) -> str:
        """The step from the end of the claim before."""
        return self.text[self.claim.lead_start :]

    @lazy
    def before(self) -> str:
        """The sentence up to the claim."""
        window = self.text[max(0, self.claim.start - _WINDOW) : self.claim.start]
        # Searching from the last full stop is quicker than from the start of the window.
        return layout.SENTENCE_END.split(window[max(0, window.rfind(". ") - 3) :])[-1]

    @lazy
    def near(self) -> str:
        """The prose of this sentence since the claim before."""
        return self.before[-len(self.lead) :] if self.lead else ""

    @lazy
    def after(self) -> str:
        """The rest of the sentence, and the next one if it comments on this one."""
        end = self.claim.end
        first, *rest = layout.SENTENCE_END.split(self.text[end : end + _WINDOW], 2)
        return f"{first} {rest[0]}" if rest and cues.CONTINUES.match(rest[0]) else first

    # Scope: whether the writer stands behind the claim.

    conditional = _cue("CONDITION", "before")
    assumed = _cue("ASSUMES", "before")
    tried = _cue("SUPPOSED_FIRMLY", "before")
    affirmed = _cue("AFFIRMED", "after")
    hedged = _cue("DENIES", "before")

    @lazy
    def tested(self) -> bool:
        """Put as a question: "check whether ...", "this would need ..."."""
        asked = self.text[self.claim.end : self.claim.end + 5].lstrip(" $\\)]").startswith("?")
        return asked or bool(self.finds(cues.TESTED, "before"))

    @lazy
    def rejected(self) -> bool:
        """Called false. A calculation must be called so directly: "76, which is wrong"."""
        if not (match := self.finds(cues.REJECTED, "after")):
            return False
        claim, said = self.claim, self.after[: match.start()]
        if cues.NEGATED.search(said):
            return False
        worked = claim.kind == "calculation" and not all(map(is_literal, claim.sides))
        return not worked or bool(cues.CALLED_FALSE.match(self.after))

    @lazy
    def supposed(self) -> bool:
        """Also true for the rest of a list: "try a = 1, b = 2"."""
        first = self.claim
        if first.free and cues.HEADS_ITEM.match(self.text, first.end) and self.opens_item:
            # "- x = 2: ..." names the case that the item is about.
            return True
        for _ in range(_LONGEST_LIST):
            if prose_of(first).finds(cues.SUPPOSED, "near"):
                return first is self.claim or first.kind == "definition"
            if first.kind != "definition" or not first.preceding or not prose_of(first).listed:
                break
            first = first.preceding
        return False

    @property
    def mood(self) -> Mood:
        if self.tested or self.rejected:
            return "doubted"
        return "supposed" if self.supposed else "asserted"

    @lazy
    def listed(self) -> bool:
        """Only a comma, "and" or "or" stands between it and the claim before."""
        return bool(cues.LISTS.fullmatch(self.lead))

    opens_item = _cue("OPENS_ITEM", "lead")

    @lazy
    def alternative(self) -> bool:
        """Joined by "or" to the claim before."""
        return bool(cues.ALTERNATIVE.search(self.lead[-12:]))

    @property
    def among_values(self) -> bool:
        """One of a list of values for a name, as in "x = 3 and x = 6"."""
        claim = self.claim
        pairs = ((claim.preceding, claim), (claim, claim.following))
        return any(
            a and b and a.subject and a.subject == b.subject and prose_of(b).listed
            for a, b in pairs
        )

    @property
    def opens_alternatives(self) -> bool:
        following = self.claim.following
        return bool(following and cues.ALTERNATIVE.search(prose_of(following).lead[:12]))

    @lazy
    def restricted(self) -> bool:
        """It holds in one case only, or is a condition and no definition."""
        cased = cues.CASE.search(self.before) or cues.CONDITION_ON.search(self.before)
        return bool(cased or cues.RESTRICTS.match(self.after))

    # Role: given, defined, recalled, derived or checked.

    defines = _cue("DEFINES", "before")
    introduces = _cue("DEFINES", "near")
    recalls = _cue("RECALLS", "before")
    updates = _cue("UPDATES", "before")
    verifies = _cue("CHECKS", "text")
    opens_case = _cue("BRANCHES_OPEN", "before")
    names_general = _cue("GENERAL", "near")
    infers = _cue("INFERS", "near")
    divides = _cue("DIVIDES", "before")
    quotes_formula = _cue("STATES_FORMULA", "before")
    about_equation = _cue("OF_EQUATION", "before")
    branches = _cue("BRANCHES", "before", "after")
    solves_problem = _cue("SOLVES_ORIGINAL", "text")
    names_solution = _cue("SOLUTION_IS", "near")
    names_auxiliary = _cue("AUXILIARY", "text")

    @lazy
    def derived(self) -> bool:
        """Put as a consequence. One that leads to a contradiction still is."""
        return not (self.supposed or self.tested or cues.NAMES_OBJECT.search(self.near[-30:]))

    @property
    def concludes(self) -> bool:
        """Only "so" or the like stands between it and the claim before."""
        return bool(cues.CONCLUDES.fullmatch(self.lead))

    @property
    def lasting(self) -> bool:
        """As opposed to a trial value or one case."""
        return self.mood == "asserted" or self.defines

    @property
    def one_of_several(self) -> bool:
        """The value is one root or one case among others."""
        found = cues.IS_A_ROOT.search(self.after)
        return bool(found or cues.BRANCHES_OPEN.search(self.before + self.after[:12]))

    @lazy
    def occasional(self) -> bool:
        """In a problem: it holds on one occasion or on a curve, as "when x = 2" does."""
        placed = cues.PLACE.search(self.before) and self.claim.sides[-1].op != "unit"
        listed = cues.LIST_GOES_ON.match(self.after)
        return bool(placed or listed or cues.OCCASION.search(f"{self.before} {self.after}"))

    @lazy
    def quantity(self) -> str | None:
        """The bounded kind of quantity whose value the words give, such as `probability`."""
        subject = self.claim.subject or ""
        named = (
            f"{self.near} {subject} is" if len(subject) > 3 or not subject.isascii() else self.near
        )
        for cue in ("A_PROBABILITY", "A_VARIANCE", "A_LENGTH", "A_SIZE"):
            if getattr(cues, cue).search(named):
                kind = cue.removeprefix("A_").lower()
                return None if cues.SIGNED.search(f"{self.before} {named} {self.after}") else kind
        return None

    # Conventions and neighbours.

    rounds = _cue("ROUNDED", "before", "after")
