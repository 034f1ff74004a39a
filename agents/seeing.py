"""Asks a role about a problem that may have pictures."""

from collections.abc import Sequence
from typing import Any

from autogen_core.models import LLMMessage, UserMessage

from thinkpause.agents.case import Case
from thinkpause.agents.prompting import with_pictures
from thinkpause.agents.responder import Responder
from thinkpause.events import Note
from thinkpause.models.images import CannotSee


class _Blind(set[Responder]):
    """The models that have refused a picture in this run."""


def in_words(reading: str) -> str:
    """What a model that can't see is told in place of the pictures."""
    return f"The problem's picture shows:\n{reading}"


def blind_note(role: str, responder: Responder) -> Note:
    text = f"{role}: {responder.label} can't see images, so it relied on the Reader's reading."
    return Note(kind="cannot_see", text=text)


async def ask_seeing(
    responder: Responder, role: str, messages: Sequence[LLMMessage], case: Case, **options: Any
) -> Any:
    """A model that can't see gets the Reader's reading. With none, `CannotSee` is raised."""
    blind = case.memo.of(_Blind)
    if responder not in blind:
        try:
            return await responder.ask(role, with_pictures(messages, case.images), case, **options)
        except CannotSee:
            if not case.reading:
                raise
            blind.add(responder)
            case.log(blind_note(role, responder))
    told = list(messages)
    at = next(at for at, message in enumerate(told) if isinstance(message, UserMessage))
    told[at] = UserMessage(content=f"{in_words(case.reading)}\n\n{told[at].content}", source="user")
    return await responder.ask(role, told, case, **options)
