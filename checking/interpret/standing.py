"""Whether the writer stands behind a claim as it was read, with nothing left out."""

import re
from collections.abc import Sequence

from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader import layout
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.tree import Node, terms
from thinkpause.checking.reader.words import MONEY

_QUOTE_OPENS = re.compile(rf"""(?:[“‘「«]|(?<!\S)["']){layout.OPENS}$""")
_OPTION = re.compile(rf"(?m)^[\s*(-]*[A-J][.)]{layout.OPENS}\Z")
_GOES_BACK = re.compile(r"(?:[\^_]\{?|\d,|(?:[/×·÷]|\\times|\\cdot)\s*|[\d)}] ?[-+*]\s*\n\s*)\Z")
"""What ends the text before a claim that is only the tail of an expression."""
_GOES_ON = re.compile(r"(?<=\d)[ '’]\d{3}(?!\d)")
"""The rest of a number whose thousands are set apart."""
_SHORTEST_NOUN = 4


def is_mentioned(context: Context) -> bool:
    """It is quoted, is an option to choose from, or was asked for as a false statement."""
    claim = context.claim
    said = f"{_introduction(context)}{context.before}"
    copied = "=" in claim.text and not claim.free and claim.text.lower() in context.known.setting
    return bool(
        (copied and not cues.AFFIRMED.search(context.text))
        or _QUOTE_OPENS.search(context.near)
        or _OPTION.search(claim.step.text, max(0, claim.start - 20), claim.start)
        or cues.REPORTED.search(said)
        or cues.ASKS_FALSEHOODS.search(context.known.problem.lowered)
    )


def _introduction(context: Context) -> str:
    """The step before, if it ends with a colon."""
    earlier = context.known.steps[-2:-1]
    return "".join(s.lowered[-200:] for s in earlier if s.text.rstrip("* ").endswith((":", "：")))


def drops_tokens(context: Context, at: Node | Claim | None, worked: Sequence[Node]) -> bool:
    """Whether the fault may lie in what the reader left out of the sides that it compared."""
    claim = context.claim
    first = not isinstance(at, Node) or all(at.start < side.start for side in claim.sides[2:])
    lines = [*(s.text[-20:] for s in context.known.steps[-2:-1]), claim.step.text[: claim.start]]
    if "~" in claim.relations or (first and _GOES_BACK.search("\n".join(lines)[-20:])):
        return True
    if _GOES_ON.match(claim.step.lowered, claim.end) or any(map(_is_garbled, claim.sides[1:-1])):
        return True
    if any(n.op == "ratio" and len(n.args) > 2 and n.has("mul") for n in claim.sides[:1]):
        return True
    # Algebra ignores units, and a few letters that were taken for one may be factors.
    sides = (*claim.sides, *worked)
    units = {node.name for side in sides for node in side.walk() if node.op == "unit"} - {*MONEY}
    short = any(len(name.split()[0]) < _SHORTEST_NOUN and name.isascii() for name in units)
    if short and any(side.free for side in worked):
        return True
    return len(claim.sides) == len(worked) == 2 and _has_margin_note(claim, *worked)


def _is_garbled(side: Node) -> bool:
    """Nothing stands between two marks, which together are one operator, as `>>` is."""
    return side.op == "unread" and side.start == side.end


def _has_margin_note(claim: Claim, left: Node, right: Node) -> bool:
    """`3x - 2 = 19  +2` repeats an equation, and notes beside it what is done next."""
    stated = claim.sides[1]
    noted = terms(stated)[:-1] == terms(right) or (
        stated.op in ("mul", "div") and stated.args[0] == right
    )
    return claim.sides[0] == left and noted


def is_read_whole(context: Context) -> bool:
    """Whether the sentence is the claim and plain words, none of which could change its meaning."""
    claim, known = context.claim, context.known
    if not all(side.start == side.end or "unread" not in side.ops for side in claim.sides):
        return False
    if claim.partial or context.mood != "asserted":
        return False
    if claim.kind != "text" and not cues.LEADS_IN.search(cues.STEP_LABEL.sub("", context.near)):
        return False
    if cues.SETS_SCENE.search(context.before) or cues.NARROWS.match(context.after):
        return False
    around = " ".join([known.setting, *(step.lowered for step in known.steps[-2:])])
    if cues.OF_ERRORS.search(around):
        return False
    # A figure that stands loose after the claim may be a carry, a remainder or a base.
    loose = context.after[: claim.following.start - claim.end if claim.following else None]
    return figures(loose) <= known.givens | figures(claim.step.text[: claim.end])
