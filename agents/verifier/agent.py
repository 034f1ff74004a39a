"""The Verifier: the checker, and then a method for what the checker can't read."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken

from thinkpause.agents.built_in_agent import BuiltInAgent
from thinkpause.agents.case import Case
from thinkpause.agents.prompting import problem_in
from thinkpause.agents.responder import Speaker
from thinkpause.agents.verifier.contracts import Locator, Method, plugged
from thinkpause.agents.verifier.given import GivenWork, VerifierResult
from thinkpause.agents.verifier.group_chat import team_thread, with_tool_results
from thinkpause.agents.verifier.panel import Panel
from thinkpause.agents.verifier.seats import Seat, Subject
from thinkpause.checking.reader.reply_text import split_reasoning
from thinkpause.errors import InputError
from thinkpause.files.pictures import MAX_IN_A_PROBLEM, Source
from thinkpause.settings import Layers, RunSettings, View, unknown

USUAL_ATTEMPTS = 7
SLOW_ROLE_SECONDS = 3600


class Verifier(BuiltInAgent):
    """Reviews the Solver's steps at a pause.

    With no `model` and no `method` it is the checker. With a model client it is the checker and
    then `method`, which defaults to `work`. An agent or an async function gives its own opinion.

    `method` is an object, a class, a short name or a dotted path. A class is made with `prompt`,
    `tools` and `options`. One that solves makes at most `attempts` attempts, and `locator` finds
    the step at which the Solver left them. `trigger` says when it is asked, `view` what it sees,
    `cost` where it comes in the order of asking, and `subject` which problems it takes.
    """

    def __init__(
        self,
        model: Speaker | None = None,
        *,
        layers: Layers | None = None,
        trigger: Callable[[Case], object] | str | None = None,
        view: View = "all",
        threshold: float | None = None,
        cost: float = 1,
        checks: Sequence[Any] = (),
        formulas: Sequence[str | Path] = (),
        prompt: str | None = None,
        name: str | None = None,
        method: Method | type[Method] | str | None = None,
        attempts: int | None = None,
        subject: Subject | None = None,
        tools: Sequence[Any] = (),
        locator: Locator | type[Locator] | str = "numbers",
        options: Mapping[str, Any] | None = None,
    ) -> None:
        own = str(getattr(model, "name", None) or getattr(model, "__name__", ""))
        name = name or (own if own.isidentifier() else "verifier")
        super().__init__(name, "Checks signs, variables, formulas and arithmetic.", model)
        is_client = bool(self.responder and self.responder.client)
        if layers is None:
            layers = "both" if is_client else "model" if self.responder or method else "symbolic"
        for what, given, kinds in ("layers", layers, Layers), ("view", view, View):
            if given not in get_args(kinds):
                raise InputError(unknown(what, given, list(get_args(kinds))))
        if attempts is not None and attempts < 1:
            raise InputError(f"attempts should be 1 or more, not {attempts}")
        self.checks, self.formulas = checks, formulas
        self._said: list[Any] = []
        self._chat: tuple[int, GivenWork] | None = None
        """In a group chat, the place of the question in hand, and the attempts made at it."""
        proof = Seat(name, "symbolic", plugged("method", "proof", {}), trigger=trigger, cost=cost)
        # A user's checks run inside the checker.
        self._seats = [proof] * (layers != "model" or bool(checks))
        if layers == "symbolic":
            return
        if view == "blind":  # one who sees no steps can only solve, and does so once
            method, attempts = "work" if method in (None, "review") else method, attempts or 1
        method = method or ("work" if is_client else "review")
        chosen = {"prompt": prompt, "tools": tuple(tools), **(options or {})}
        made = plugged("method", method, chosen, {"threshold": threshold})
        if not self.responder and type(made).__module__.startswith(f"{__package__}.methods."):
            raise InputError(f"the method '{type(made).__name__.lower()}' needs a model")
        self._seats.append(
            Seat(
                name,
                "model",
                made,
                self.responder,
                view,
                threshold,
                cost,
                subject,
                trigger,
                attempts or USUAL_ATTEMPTS,
                plugged("locator", locator, {}),
            )
        )

    def seats(self, name: str | None = None) -> list[Seat]:
        """Its layers, under another name where a team has two verifiers of the same one."""
        return [replace(seat, name=name or self.name) for seat in self._seats]

    def _given(self) -> GivenWork:
        slow = self.responder is not None and self.responder.embedded
        settings = RunSettings(role_timeout=SLOW_ROLE_SECONDS) if slow else RunSettings()
        panel = Panel(self._seats, plugged("policy", settings.policy, {}), settings)
        return GivenWork(panel, self.checks, self.formulas)

    async def check(
        self,
        problem: str,
        steps: Sequence[str] | str,
        background: str = "",
        images: Sequence[Source] = (),
    ) -> VerifierResult:
        """Like `thinkpause.check`, with this verifier's layers."""
        return await self._given().solution(problem, steps, background, images)

    async def check_messages(self, messages: Sequence[Any], start: int = 0) -> VerifierResult:
        """Like `thinkpause.check_messages`, with this verifier's layers."""
        return await self._given().conversation(messages, start)

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        await super().on_reset(cancellation_token)
        self._said, self._chat = [], None

    async def load_state(self, state: Mapping[str, Any]) -> None:
        await super().load_state(state)
        self._said, self._chat = [], None

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        """In a group chat, the latest message is a solution to the latest question.

        Only a pass says APPROVE, so `TextMentionTermination("APPROVE")` works.
        """
        self.heard.extend((message.source, message.to_model_text()) for message in messages)
        if not self.heard:
            raise InputError("the Verifier was sent no message to check")
        self._said += messages
        asked = self.latest_question()
        if self._chat is None or self._chat[0] != asked:
            self._chat = asked, self._given()
        if conversation := with_tool_results(team_thread() or self._said, self.name):
            checking = self._chat[1].conversation(*conversation)
        else:
            problem = self.heard[asked][1] if len(self.heard) > 1 else ""
            working, images = split_reasoning(self.heard[-1][1])[1], problem_in(self._said)[1]
            checking = self._chat[1].solution(problem, working, images=images[-MAX_IN_A_PROBLEM:])
        result = await cancellation_token.link_future(asyncio.ensure_future(checking))
        content = result.in_words()
        if result.verdict != "pass":
            content = content.replace("APPROVE", "approve")
        metadata = {"verdict": result.verdict, "support": result.support.state}
        self._said.append(TextMessage(source=self.name, content=content, metadata=metadata))
        return Response(chat_message=self._said[-1])
