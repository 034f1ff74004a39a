"""What a step gives as its answer, and what stands between that and the working."""

from typing import NamedTuple

from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths.evaluate import exact_value
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.answer_forms import read_answer
from thinkpause.checking.reader.answers import Stated, stated_answer
from thinkpause.checking.reader.claims import Claim, Step
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.spans import find_spans
from thinkpause.checking.reader.statements import statement
from thinkpause.checking.reader.tokens import tokenize
from thinkpause.checking.reader.tree import Node, branches, is_figure

_LONGEST_RESTATEMENT = 200


def answer_in(step: Step) -> Stated | None:
    if not cues.ANSWER.search(step.lowered):
        return None
    return stated_answer(step.text)


def stated_values(context: Context) -> tuple[list[Node], bool]:
    """The last side of each piece of mathematics in an answer, and whether it is labelled as one.

    A short last step with no working in it restates the result, and so counts as an answer.
    """
    step, known = context.claim.step, context.known
    labelled = answer_in(step)
    restates = step.final and not step.claims and len(step.text) < _LONGEST_RESTATEMENT
    if not (labelled or restates):
        return [], False
    stated = labelled or Stated(step.text, 0, len(step.text))
    tokens = tokenize(step.text[stated.start : stated.end], whole=stated.start > 0)
    for token in tokens:
        token.start += stated.start
        token.end += stated.start
    spans = [span for span in find_spans(tokens) if any(t.kind == "number" for t in span.tokens)]
    values = [statement(span, known.notation).sides[-1] for span in spans]
    if labelled and len(values) > 1:
        # "Answer: 5 boxes hold 120 bottles" repeats a given beside the answer.
        values = [v for v in values if not (is_figure(v) and exact_value(v) in known.givens)]
    return values, labelled is not None


def values_from(claim: Claim) -> list[Node]:
    """The whole list that starts at a claim, as in `x = 7, -7`."""
    listed = read_answer(claim.step.text[claim.start : claim.start + 200].rstrip(".。$ "))
    return list(listed[0].parts) if listed else []


def final_values(context: Context, name: str) -> tuple[list[Node], bool]:
    """The values that a step concludes with, and whether it labels them as the answer."""
    step = context.claim.step
    if (stated := answer_in(step)) is not None:
        for answer in read_answer(stated.text)[:1]:
            if set(answer.names) == {name} or (context.known.task.asks_roots and not answer.names):
                return list(answer.parts), True
        return [], True
    solved = [c for c in step.claims if c.subject == name and not c.sides[-1].free]
    if not solved or (context.verifies and not context.solves_problem):
        return [], False
    group = [solved.pop()]
    while solved and group[0].preceding is solved[-1] and prose_of(group[0]).listed:
        group.insert(0, solved.pop())
    if any(claim.mood != "asserted" for claim in group) or prose_of(group[0]).opens_case:
        return [], False
    return values_from(group[0]) or [tree for c in group for tree in branches(c.sides[-1])], False


class Gap(NamedTuple):
    """The prose between the last result and the answer."""

    explains: bool
    """It has a figure of its own, or the answer is a number that was just given in words."""
    transforms: bool
    """It speaks of rounding, a sum, an extreme or another function of the result."""
    restates: bool
    """It is short, and the problem is not one whose answer is a further function of a result."""


def gap_before(answer: Node, working: Claim, context: Context) -> Gap:
    last, known, parts = context.claim.step, context.known, []
    for step in known.steps[max(working.step.index, last.index - 3) :]:
        start = working.end if step is working.step else 0
        parts.append(step.lowered[start : answer.start if step is last else None])
    text = cues.STEP_LABEL.sub("", "\n".join(parts))
    in_words = {value for step in known.steps[-3:] for *_, value in spelled(step.text)}
    explains = figures(text) - figures(working.text) - known.givens
    asks_more = known.task.transforms and "\\" in known.problem.text
    return Gap(
        bool(explains) or exact_value(answer) in in_words,
        bool(cues.TRANSFORMS.search(text)),
        cues.length(text) < _LONGEST_RESTATEMENT // 5
        and not (asks_more or cues.CHECKS.search(text)),
    )
