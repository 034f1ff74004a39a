"""The links of a claim, with those that reach back to the claim before it."""

import re
from typing import NamedTuple

from thinkpause.tools.ledger import Ledger
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.tree import Node, is_literal, rewrite

_NO_WORDS = re.compile(r"(?:\\[a-z]+|\{[a-z*]+\}|[\W_])*")


class Link(NamedTuple):
    left: Node
    relation: str
    right: Node
    source: Claim
    """The claim in which the left side stands."""


def links(claim: Claim, known: Ledger) -> list[Link]:
    """Also joins `= 12` to the line above it, and `T = 3 * 4` to a following `T = 12`."""
    found = [Link(*link, claim) for link in claim.links]
    if claim.partial:
        return found[1:]
    previous = known.previous
    if previous is None or not found or previous.claim.kind in ("fact", "inequality", "congruence"):
        return found
    earlier, first = previous.claim, claim.sides[0]
    last = earlier.sides[-1]
    if earlier.partial and not earlier.relations:
        return found
    if first.op == "unread" and first.start == first.end:
        if is_adjacent(earlier, claim) or only_rewrites(earlier, claim):
            found[0] = Link(last, *found[0][1:3], earlier)
    elif (
        earlier.relations
        and first == earlier.sides[0]
        and first.free
        and previous.scope == known.scope
    ):
        restated = (
            earlier.step.index >= 0 and not is_literal(last) and last.free >= found[0].right.free
        )
        if restated and claim.relations[0] in "=≈" and _restates(earlier, claim):
            relation = "≈" if "≈" in earlier.relations else claim.relations[0]
            found.insert(0, Link(last, relation, found[0].right, earlier))
    return found


def _restates(earlier: Claim, claim: Claim) -> bool:
    """Whether `x = b` carries on from `x = a`, as opposed to giving another root or case."""
    between = bridge(earlier, claim)
    if between is None or cues.LISTS.fullmatch(between) or earlier.sides[-1].has("either"):
        return False
    if earlier.lead_start and cues.LISTS.fullmatch(earlier.lead):
        return False
    a, b = earlier.sides[-1], claim.sides[1]
    if (len(earlier.sides) > 2 and not a.free and len(claim.sides) > 2) or are_conjugates(a, b):
        return False
    if earlier.sides[0].key is None and not b.free and not is_literal(b) and len(claim.sides) > 2:
        return False
    return is_adjacent(earlier, claim) or only_rewrites(earlier, claim)


def are_conjugates(a: Node, b: Node) -> bool:
    """Whether two trees differ only in their signs."""

    def unsigned(tree: Node) -> Node:
        return rewrite(tree, lambda node: node.args[0] if node.op in ("neg", "group") else node)

    return a != b and unsigned(a) == unsigned(b)


def bridge(earlier: Claim, claim: Claim) -> str | None:
    """The prose between two claims, if they are in the same step or in neighbouring ones."""
    if earlier.step is claim.step:
        return claim.lead if claim.start - earlier.end < 300 else None
    if claim.step.index - earlier.step.index != 1 or len(earlier.step.text) - earlier.end > 200:
        return None
    return f"{earlier.step.lowered[earlier.end :]}\n{claim.lead}"


def is_adjacent(earlier: Claim, claim: Claim) -> bool:
    between = bridge(earlier, claim)
    return between is not None and bool(_NO_WORDS.fullmatch(cues.STEP_LABEL.sub("", between)))


def only_rewrites(earlier: Claim, claim: Claim) -> bool:
    between = bridge(earlier, claim)
    if between is None or cues.NEW_PREMISE.search(between):
        return False
    return bool(cues.REWRITES.search(between)) or len(between.split()) <= 4
