"""The Summarizer: folds old steps into a summary that the ledger vouches for."""

import asyncio
import re
from collections.abc import Sequence

from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken

from thinkpause.agents.built_in_agent import BuiltInAgent
from thinkpause.agents.case import Case, step_text
from thinkpause.agents.prompting import briefing, built_in
from thinkpause.agents.responder import Speaker
from thinkpause.agents.run_checker import RunChecker
from thinkpause.agents.solver.replies import split_reasoning
from thinkpause.agents.summarizer.context import SummarizingContext
from thinkpause.agents.summarizer.recap import Turn, recap
from thinkpause.checking.checker import check
from thinkpause.checking.numbers import figures
from thinkpause.checking.steps import split_steps
from thinkpause.errors import InputError, ModelError
from thinkpause.events import Step, Summary
from thinkpause.findings import LedgerEntry
from thinkpause.models.tokens import estimate

_PINNED = ("given", "definition", "assumption")
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
_BINDING = re.compile(rf"^([A-Za-z]\w*) ?= ?({_NUMBER})$", re.MULTILINE)


class Summarizer(BuiltInAgent):
    """With no `model` it writes the ledger's own summary. `window=True` only drops old steps."""

    def __init__(
        self,
        model: Speaker | None = None,
        *,
        prompt: str | None = None,
        window: bool = False,
        name: str = "summarizer",
    ) -> None:
        super().__init__(name, "Keeps the context small without losing a figure.", model)
        self._prompt, self._window = prompt, window

    def from_ledger(self, entries: Sequence[LedgerEntry], upto: int, room: int) -> Summary:
        """Definitions and assumptions always stay; results, latest used first, while they fit."""
        if self._window:
            return Summary(upto=upto, text="", source="window")
        folded = [entry for entry in entries if entry.step is not None and entry.step < upto]
        kept = {entry.text for entry in folded if entry.kind in _PINNED}
        room -= sum(estimate(text) + 1 for text in kept)
        results = [entry for entry in folded if entry.text not in kept]
        for entry in sorted(results, key=lambda entry: -(entry.last_used or entry.step or 0)):
            if (cost := estimate(entry.text) + 1) <= room:
                kept.add(entry.text)
                room -= cost
            elif room < 20:
                break
        lines = dict.fromkeys(entry.text for entry in folded if entry.text in kept)
        return Summary(upto=upto, text="\n".join(lines), source="ledger")

    async def improve(self, plain: Summary, case: Case, room: int) -> Summary:
        """The model's summary of the same steps if it holds up, and otherwise `plain`."""
        if self.responder is None or self._window:
            return plain
        instructions = built_in("summarizer") if self._prompt is None else self._prompt
        before = case.summary.upto if case.summary else 0
        work = [step_text(step) for step in case.steps[before : plain.upto]]
        head = f"Problem: {case.problem}\n\nFacts:\n{plain.text}\n\nWork:"
        left = (case.budget or 10**9) - estimate(instructions + head) - 20
        shown = [text for text in reversed(work) if (left := left - estimate(text) - 1) >= 0]
        try:
            prompt = briefing(instructions, "\n".join([head, *reversed(shown)]))
            text = split_reasoning(str(await self.responder.ask(self.name, prompt, case) or ""))[1]
        except ModelError as error:
            return plain.model_copy(update={"fallback": str(error)})
        # Words have no figure to check them by, so facts without one are kept as they were.
        wordy = [f for f in plain.text.splitlines() if not figures(f) and f not in text]
        text, sources = text.strip(), "\n".join([case.problem, *work])
        if not (objection := await asyncio.to_thread(_objection, text, plain.text, sources)):
            text = "\n".join([*wordy, text])
            if estimate(text) <= room:
                return Summary(upto=plain.upto, text=text, source="model")
            objection = "was too long"
        return plain.model_copy(update={"fallback": f"the model's summary {objection}"})

    async def condense(self, problem: str, work: Sequence[str], room: int) -> str:
        """A summary of plain texts, for use outside an Orchestrator."""
        texts = [text for message in work for text in split_steps(message)]
        steps = [Step(index=index, text=text) for index, text in enumerate(texts)]
        checker = RunChecker(problem)
        await checker.follow(steps)
        plain = self.from_ledger(checker.entries(), len(steps), room)
        return (await self.improve(plain, Case(problem, steps), room)).text

    @staticmethod
    def recap(turns: Sequence[Turn], question: str, room: int) -> str:
        """What `question` may need of a conversation's earlier turns, in `room` tokens."""
        return recap(turns, question, room)

    def context(self, tokens: int = 6000) -> SummarizingContext:
        """This Summarizer as the `model_context` of any AutoGen agent."""
        return SummarizingContext(self.condense, tokens)

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        """In a group chat it summarises everything since the latest question."""
        self.heard.extend((message.source, message.to_model_text()) for message in messages)
        if not self.heard:
            raise InputError("the Summarizer was sent no message")
        problem, *work = (text for _, text in self.heard[self.latest_question() :])
        writing = asyncio.ensure_future(self.condense(problem, work, 1000))
        text = await cancellation_token.link_future(writing)
        return Response(chat_message=TextMessage(source=self.name, content=text))


def _objection(summary: str, facts: str, sources: str) -> str:
    """What is wrong with a model's summary, or nothing."""
    if not summary:
        return "was empty"
    written = figures(summary)
    if invented := written - figures(sources) - figures(facts):
        return f"has a figure that the work doesn't: {min(invented)}"
    if dropped := figures(facts) - written:
        return f"dropped the figure {min(dropped)}"
    for name, value in _BINDING.findall(facts):
        said = re.findall(rf"(?<![A-Za-z]){name} ?(?:=|is|equals|为|是) ?({_NUMBER})", summary)
        if value.replace(",", "") not in (number.replace(",", "") for number in said):
            return f"dropped or changed {name} = {value}"
    result = check("", [*facts.splitlines(), *split_steps(summary)])
    if result.first_error is not None and result.first_error >= len(facts.splitlines()):
        return "makes a false claim"
    return ""
