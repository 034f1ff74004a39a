"""How a claim is joined to the one before it."""

import re
from typing import Literal, NamedTuple

from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.ledger import Ledger, Line
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.tree import Node, is_literal, rewrite

Connection = Literal["rewrites", "combines", "follows"]
_LONGEST_INSTRUCTION = 26
"""Words. Longer prose tends to bring in a new fact."""
_LARGEST_SYSTEM = 3
_LONGEST_BRIDGE = 400
_SENTENCE = re.compile(r"(?<=[.!\n]) ?[a-z][a-z ,']+[.!]")
_NO_WORDS = re.compile(r"(?:\\[a-z]++|\{[a-z*]+\}|[\W_])*+")
_IMPLIES = re.compile(r"\\(?:implies|(?:long)?rightarrow)|[⇒⟹→]|[-=]>")


class Link(NamedTuple):
    left: Node
    relation: str
    right: Node
    source: Claim
    """The claim in which the left side stands."""

    @property
    def worked(self) -> str:
        return self.source.quote(self.left)


def links(claim: Claim, known: Ledger) -> list[Link]:
    """Also joins `= 12` to the line above it, and `T = 3 * 4` to a following `T = 12`."""
    found = [Link(*link, claim) for link in claim.links]
    previous = known.previous
    if claim.partial or previous is None or not found:
        return found[claim.partial :]
    earlier, first = previous.claim, claim.sides[0]
    last, (_, relation, right, _) = earlier.sides[-1], found[0]
    if first.op == "unread" and prose_of(earlier).supposed:
        # In "substitute x = 2: = 4 * 2 + 1" the chain is not that of x.
        return found[is_literal(last) :]
    if earlier.kind in ("fact", "inequality", "congruence") or (
        earlier.partial and not earlier.relations
    ):
        return found
    if first.key == "原式" and (given := _only_expression(known)) and "原式" not in known.bindings:
        found.insert(0, Link(given.sides[0], relation, right, given))
    elif first.op == "unread" and first.start == first.end:
        if is_adjacent(earlier, claim) or only_rewrites(earlier, claim):
            found[0] = Link(last, relation, right, earlier)
    elif (
        first.free
        and relation in "=≈"
        and previous.scope == known.scope
        and _restates(earlier, claim)
    ):
        found.insert(0, Link(last, "≈" if "≈" in earlier.relations else relation, right, earlier))
    return found


def _only_expression(known: Ledger) -> Claim | None:
    """What 原式, "the expression", stands for, if the problem has nothing else."""
    given = known.given_claims
    return (
        given[0]
        if len(given) == 1 and given[0].kind == "expression" and not given[0].partial
        else None
    )


def _restates(earlier: Claim, claim: Claim) -> bool:
    """Whether `x = b` carries on from `x = a`, as opposed to giving another root or case."""
    a, b = earlier.sides[-1], claim.sides[1]
    if not earlier.relations or earlier.step.index < 0 or is_literal(a) or not a.free >= b.free:
        return False
    if claim.sides[0] != earlier.sides[0] or claim.sides[0].has("unread"):
        return False
    if (between := bridge(earlier, claim)) is None or _differ_in_signs(a, b):
        return False
    if a.op == "tuple" and not a.has("add", "mul", "div"):
        return False
    if (
        a.has("either") != b.has("either")
        or not prose_of(claim).derived
        or prose_of(claim).opens_alternatives
    ):
        return False
    listed = cues.LISTS.fullmatch(between) or (
        earlier.lead_start and cues.LISTS.fullmatch(prose_of(earlier).lead)
    )
    if listed and (not a.has("either") or cues.ALTERNATIVE.search(between) or "and" in between):
        return False
    # Two full calculations under one name are two cases of it.
    finished = len(earlier.sides) > 2 and not a.free
    afresh = earlier.sides[0].key is None and not is_literal(b)
    if len(claim.sides) > 2 and not b.free and (finished or afresh):
        return False
    return is_adjacent(earlier, claim) or only_rewrites(earlier, claim)


def _differ_in_signs(a: Node, b: Node) -> bool:
    def unsigned(tree: Node) -> Node:
        return rewrite(tree, lambda node: node.args[0] if node.op in ("neg", "group") else node)

    alike = a.ops ^ b.ops <= {"neg", "group"}
    return alike and a != b and unsigned(a) == unsigned(b)


def bridge(earlier: Claim, claim: Claim) -> str | None:
    """The prose between two claims, if they are in the same step or in neighbouring ones.

    Whole sentences that say nothing about the mathematics are left out.
    """
    if earlier.step is claim.step:
        between = claim.step.lowered[earlier.end : claim.start]
    elif claim.step.index - earlier.step.index == 1:
        between = f"{earlier.step.lowered[earlier.end :]}\n{claim.step.lowered[: claim.start]}"
    else:
        return None
    if len(between) > 2 * _LONGEST_BRIDGE:
        return None
    if "." in between or "!" in between:
        between = _SENTENCE.sub(lambda said: said[0] * cues.is_telling(said[0]), between)
    return between if len(between) < _LONGEST_BRIDGE else None


def is_adjacent(earlier: Claim, claim: Claim) -> bool:
    between = bridge(earlier, claim)
    return between is not None and bool(_NO_WORDS.fullmatch(cues.STEP_LABEL.sub("", between)))


def only_rewrites(earlier: Claim, claim: Claim) -> bool:
    between = bridge(earlier, claim)
    if between is None or cues.NEW_PREMISE.search(between):
        return False
    worked = cues.REWRITES.search(between) or cues.WORKS_OUT.search(between)
    return bool(worked) or cues.length(between) <= 4


def last_statement(known: Ledger) -> Line | None:
    """The latest relation with unknowns, looking past a few plain calculations."""
    recent = reversed(known.lines[-4:])
    return next((line for line in recent if line.claim.free and line.claim.relations), None)


def _are_parallel(earlier: Claim, claim: Claim, between: str) -> bool:
    """In "A ⇒ B, C ⇒ D" C starts afresh, and so does a list's item with only other figures."""
    if (
        prose_of(earlier).opens_item
        and prose_of(claim).opens_item
        and _shape(earlier) == _shape(claim)
    ):
        return True
    if claim.following is None or not _NO_WORDS.fullmatch(between) or _IMPLIES.search(between):
        return False
    return all(_IMPLIES.search(prose_of(each).lead[-24:]) for each in (earlier, claim.following))


def _shape(claim: Claim) -> str:
    return re.sub(r"[\d.]+", "0", claim.text)


def in_system(claim: Claim) -> bool:
    """Whether it is one line of a list that the prose brings in as several relations."""
    for _ in range(_LARGEST_SYSTEM):
        if claim.preceding is None or not is_adjacent(claim.preceding, claim):
            break
        claim = claim.preceding
    return bool(cues.SYSTEM.search(prose_of(claim).before[-120:]))


def connection(source: Line, claim: Claim, known: Ledger) -> Connection | None:
    """How the prose presents a claim as coming from an earlier line, if it does."""
    between = bridge(source.claim, claim)
    if between is None or source.scope != known.scope or source.status == "given":
        return None
    if prose_of(source.claim).tested or cues.NEW_PREMISE.search(between):
        return None
    if _are_parallel(source.claim, claim, between):
        return None
    if cues.SUBSTITUTES.search(between):
        return "combines" if cues.MANIPULATES.search(between) else None
    if cues.MANIPULATES.search(between):
        return "rewrites" if cues.length(between) <= _LONGEST_INSTRUCTION else None
    if cues.BULLET.search(between):
        return None
    if in_system(source.claim) and source.status != "confirmed":
        return None
    if cues.LISTS.fullmatch(between) or (source.claim.mood == "supposed" and ":" in between):
        return None
    follows = cues.CONCLUDES.fullmatch(cues.STEP_LABEL.sub("", between))
    return "follows" if follows or is_adjacent(source.claim, claim) else None
