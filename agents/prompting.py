"""The built-in prompts, and the text of AutoGen messages."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from autogen_agentchat.messages import BaseChatMessage
from autogen_core.models import LLMMessage, SystemMessage, UserMessage


@cache
def built_in(name: str) -> str:
    return (files("thinkpause.agents") / "prompts" / f"{name}.txt").read_text("utf-8").strip()


def briefing(instructions: str, text: str) -> list[LLMMessage]:
    """A prompt of one question."""
    question = UserMessage(content=text, source="user")
    return [SystemMessage(content=instructions), question] if instructions else [question]


def joined(messages: Sequence[BaseChatMessage]) -> str:
    return "\n\n".join(message.to_model_text() for message in messages)
