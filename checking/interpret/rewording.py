"""Values that a solution gives a name in words, as in "x then drops to 6"."""

import re
from itertools import islice, product

from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Binding
from thinkpause.checking.interpret.meanings import as_tree, values_of
from thinkpause.checking.maths.rounding import agree
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.tree import Exact, substitute

_RECENT = 12
_MOST_SETTINGS = 100


def holds_as_reworded(context: Context) -> bool:
    """Whether a link is true for figures that words have put beside its names since they were set.

    The words are not understood, so this neither confirms the claim nor changes a name's value.
    """
    for link in context.links:
        names = sorted(link.left.free | link.right.free)
        histories = [values_of(name, context.known) for name in names]
        if link.relation not in "=≈" or (link.left.free and link.right.free) or not all(histories):
            continue
        options = [[h[0].tree, *map(as_tree, _later_figures(h[0], context))] for h in histories]
        for setting in islice(product(*options), 1, _MOST_SETTINGS):
            values = dict(zip(names, setting, strict=True))
            left, right = substitute(link.left, values), substitute(link.right, values)
            if agree(left, right, context.allowance(link.relation)):
                return True
    return False


def _later_figures(binding: Binding, context: Context) -> list[Exact]:
    """Those of each later step that mentions the name outside its formulas."""
    source, claim = binding.line.claim, context.claim
    name = re.compile(rf"(?<![a-z\d]){re.escape(binding.name.lower())}(?![a-z\d])")
    found: set[Exact] = set()
    for step in dict.fromkeys([*context.known.steps[-_RECENT:], claim.step]):
        if step.index < source.step.index:
            continue
        start = source.end if step is source.step else 0
        end = claim.start if step is claim.step else len(step.text)
        formulas = [c for c in step.claims if c.relations or any(side.args for side in c.sides)]
        mentions = (mention.start() for mention in name.finditer(step.lowered, start, end))
        if any(all(not c.start <= at < c.end for c in formulas) for at in mentions):
            text = step.text[start:end]
            found |= {*figures(text), *(value for *_, value in spelled(text))}
    # Words that repeat the value, with or without its sign, change nothing.
    return [sign * n for n in sorted(found - {abs(binding.value or 0)}) for sign in (1, -1)]
