"""The built-in prompts, and the text and pictures of AutoGen messages."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from autogen_agentchat.messages import BaseChatMessage, MultiModalMessage
from autogen_core import Image
from autogen_core.models import LLMMessage, SystemMessage, UserMessage

from thinkpause.files.pictures import data_url
from thinkpause.models.images import Linked

_ONLY_A_PICTURE = "Solve the problem in the picture."


@cache
def built_in(name: str) -> str:
    return (files("thinkpause.agents") / "prompts" / f"{name}.txt").read_text("utf-8").strip()


def briefing(instructions: str, text: str) -> list[LLMMessage]:
    """A prompt of one question."""
    question = UserMessage(content=text, source="user")
    return [SystemMessage(content=instructions), question] if instructions else [question]


def with_pictures(messages: Sequence[LLMMessage], urls: Sequence[str]) -> list[LLMMessage]:
    """`messages`, with the pictures at the start of the user's first."""
    shown = list(messages)
    for at, message in enumerate(shown if urls else ()):
        if isinstance(message, UserMessage):
            parts = [message.content] if isinstance(message.content, str) else message.content
            shown[at] = message.model_copy(update={"content": [*map(Linked, urls), *parts]})
            break
    return shown


def posed(problem: str, urls: Sequence[str]) -> str | MultiModalMessage:
    """A team's task, from pictures that `files.pictures` has prepared."""
    if not urls:
        return problem
    return MultiModalMessage(source="user", content=[problem, *map(Linked, urls)])


def problem_in(messages: Sequence[BaseChatMessage]) -> tuple[str, tuple[str, ...]]:
    """Their text, and their pictures as data URLs."""
    parts = [
        part
        for message in messages
        for part in (
            message.content if isinstance(message, MultiModalMessage) else [message.to_model_text()]
        )
    ]
    urls = tuple(
        part.data_uri if isinstance(part, Linked) else data_url(part.image)
        for part in parts
        if isinstance(part, Image)
    )
    text = "\n\n".join(part for part in parts if isinstance(part, str))
    return (_ONLY_A_PICTURE if urls and not text.strip() else text), urls
