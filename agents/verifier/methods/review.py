"""Verifies by reading the steps and judging them."""

import re

from thinkpause import events
from thinkpause.agents.case import Case, step_text
from thinkpause.agents.prompting import briefing, built_in
from thinkpause.agents.verifier import views
from thinkpause.agents.verifier.opinions import USUAL_MARK, read_opinion, under_review
from thinkpause.agents.verifier.scoresheet import scoresheet
from thinkpause.models.tokens import estimate

_PLACEHOLDER = re.compile(r"\{(problem|tagged_response)\}")


class Review:
    """A model scores each step out of 10, and an agent or a function gives its own opinion.

    A `prompt` that asks for `\\boxed{}` is taken as ProcessBench's: it gets the steps numbered
    from 0, and the box holds the first wrong one, or -1.
    """

    def __init__(self, prompt: str | None = None, threshold: float | None = None) -> None:
        self._prompt, self._threshold = prompt, threshold

    async def examine(self, case: Case) -> events.Review:
        model, numbers = case.needed_model, tuple(index + 1 for index in under_review(case))
        if not numbers and model.is_client:
            return events.Review(verdict="unchecked")
        instructions = built_in("verifier") if self._prompt is None else self._prompt
        if boxed := "\\boxed" in instructions:
            reply = await model.send(briefing(*_as_a_critic(instructions, case)), case)
        else:
            room = None if case.budget is None else case.budget - estimate(instructions) - 10
            shape = scoresheet(numbers, USUAL_MARK if self._threshold is None else self._threshold)
            messages = briefing(instructions, views.render(case, room))
            reply = await model.send(messages, case, json_output=shape)
        return read_opinion(reply, case, self._threshold, model.is_client, boxed)


def _as_a_critic(template: str, case: Case) -> tuple[str, str]:
    tagged = "\n\n".join(
        f"<paragraph_{step.index}>\n{step_text(step)}\n</paragraph_{step.index}>"
        for step in case.steps
    )
    if not _PLACEHOLDER.search(template):
        return template, f"Problem: {case.question}\n\n{tagged}"
    parts = {"problem": case.question, "tagged_response": tagged}
    return "", _PLACEHOLDER.sub(lambda found: parts[found[1]], template.replace("{{}}", "{}"))
