"""What was said in an AutoGen group chat, with the tool events that no participant is sent."""

import inspect
from collections.abc import Sequence
from typing import Any

from autogen_agentchat.teams._group_chat._base_group_chat_manager import BaseGroupChatManager
from autogen_agentchat.teams._group_chat._chat_agent_container import ChatAgentContainer

from thinkpause.messages import Message, read_messages


def team_thread() -> list[Any] | None:
    """The thread of the group chat that is asking the caller to speak, if one is.

    AutoGen hands an agent only the others' closing messages, and offers no way to the rest. The
    chat's manager keeps them, and is found through the container whose call is in progress.
    """
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), ChatAgentContainer):
        frame = frame.f_back
    if frame is None:
        return None
    container = frame.f_locals["self"]
    for agent in getattr(container.runtime, "_instantiated_agents", {}).values():
        if isinstance(agent, BaseGroupChatManager) and agent.id.key == container.id.key:
            return list(agent._message_thread)
    return None


def with_tool_results(thread: Sequence[Any], verifier: str) -> tuple[list[Message], int] | None:
    """The messages and the first that `verifier` has not judged. None if no tool has answered.

    Its own words and the drafts that it sent back are blanked, so that neither is a source.
    """
    messages = read_messages(thread)
    if not any(message.results for message in messages):
        return None
    own = [message for message in messages if message.name == verifier]
    sent_back = (message.index - 1 for message in own if not message.text.startswith("APPROVE"))
    for index in {*sent_back, *(message.index for message in own)} - {-1}:
        if messages[index].role == "assistant":
            messages[index] = messages[index].model_copy(update={"text": ""})
    return messages, own[-1].index + 1 if own else 0
