"""Further roles that join a run. The Planner and the Router are examples."""

from typing import get_args

from thinkpause.agents.case import Case, step_text
from thinkpause.agents.prompting import briefing, built_in
from thinkpause.agents.responder import Responder, Speaker
from thinkpause.agents.seeing import ask_seeing
from thinkpause.agents.solver.replies import split_reasoning
from thinkpause.errors import InputError
from thinkpause.settings import When, unknown


class Role:
    """Speaks at the `start`, at a `pause` that passes, or at the `end`.

    What it says at the start or a pause is shown to the Solver. With `answers=True`, a reply at
    the start that holds a final answer is taken as the solution, and verified like any other.
    """

    def __init__(
        self,
        model: Speaker,
        *,
        when: When = "start",
        prompt: str = "",
        answers: bool = False,
        name: str | None = None,
    ) -> None:
        if when not in get_args(When):
            raise InputError(unknown("moment", when, list(get_args(When))))
        self.responder = Responder(model)
        self.when, self.prompt, self.answers = when, prompt, answers
        self.name = name or ("role" if self.responder.client else self.responder.label)

    async def speak(self, case: Case) -> str:
        """Its words, which may be none."""
        folded = case.summary.upto if case.summary else 0
        work = [case.summary.text] if case.summary else []
        work += map(step_text, case.steps[folded:])
        text = "\n\n".join(filter(None, [case.question, "\n".join(work)]))
        reply = await ask_seeing(self.responder, self.name, briefing(self.prompt, text), case)
        return split_reasoning(str(reply or ""))[1].strip()


class Planner(Role):
    """Lists sub-goals before the Solver starts."""

    def __init__(self, model: Speaker, *, prompt: str | None = None) -> None:
        super().__init__(model, prompt=prompt or built_in("planner"), name="planner")

    async def speak(self, case: Case) -> str:
        plan = await super().speak(case)
        return plan and f"Plan:\n{plan}"


class Router(Role):
    """Answers an easy problem at once, and leaves the others to the Solver."""

    def __init__(self, model: Speaker, *, prompt: str | None = None) -> None:
        super().__init__(model, prompt=prompt or built_in("router"), answers=True, name="router")
