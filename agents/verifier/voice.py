"""A verifier's model, as a method reaches it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from autogen_core.models import LLMMessage

from thinkpause.agents.case import Case
from thinkpause.agents.prompting import briefing
from thinkpause.agents.responder import Responder
from thinkpause.agents.seeing import ask_seeing
from thinkpause.checking.reader.reply_text import split_reasoning
from thinkpause.events import Call, Event
from thinkpause.models.base import ModelClient


class Unusable(Exception):
    """A reply that is no evidence."""


@dataclass(frozen=True)
class Voice:
    """Its calls are recorded under the name `role`."""

    role: str
    responder: Responder

    @property
    def is_client(self) -> bool:
        return self.responder.client is not None

    @property
    def greedy(self) -> bool:
        client = self.responder.client
        return isinstance(client, ModelClient) and client.identity.get("temperature") == 0

    async def send(self, messages: Sequence[LLMMessage], case: Case, **options: Any) -> Any:
        finishes: list[str] = []

        def log(event: Event) -> None:
            if isinstance(event, Call):
                finishes.append(event.finish)
            case.log(event)

        asked = replace(case, log=log, model=None)
        reply = await ask_seeing(self.responder, self.role, messages, asked, **options)
        if "length" in finishes:
            raise Unusable("its reply was cut off at the token limit")
        return reply

    async def ask(self, instructions: str, text: str, case: Case, **options: Any) -> str:
        reply = await self.send(briefing(instructions, text), case, **options)
        return split_reasoning(str(reply or ""))[1].strip()
