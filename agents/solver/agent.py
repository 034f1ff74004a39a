"""The Solver: turns the transcript into a prompt, and the reply into steps."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken
from autogen_core.models import AssistantMessage, LLMMessage, SystemMessage

from thinkpause.agents.built_in_agent import BuiltInAgent
from thinkpause.agents.case import Case
from thinkpause.agents.prompting import built_in, problem_in, with_pictures
from thinkpause.agents.responder import Exchange, Responder, Speaker
from thinkpause.agents.seeing import in_words
from thinkpause.agents.solver import replies
from thinkpause.agents.solver.protocols import PROTOCOLS, said, told
from thinkpause.agents.solver.replies import Move, Remark
from thinkpause.agents.solver.toolbox import Toolbox
from thinkpause.checking.reader.answers import invented_question
from thinkpause.checking.reader.reply_text import end_of_turn, split_reasoning
from thinkpause.errors import InputError, ModelError
from thinkpause.events import Action, Feedback, Note, Step, Summary
from thinkpause.models.endpoint import EndpointClient
from thinkpause.models.wire import Reasoned
from thinkpause.settings import ProtocolName, unknown
from thinkpause.transcript import Transcript

# How reasoning tends to open. Without its opening tag, only the end of the reply can tell.
_MUSING = re.compile(
    r"\s*(okay|ok|alright|hmm+|wait|maybe|we need|the user)\b|\s*(嗯|好的|好，)", re.I
)


@dataclass
class _Habits:
    """What the model has done in this run."""

    reasons: bool = False
    cut_off_by: set[str] = field(default_factory=set)


class Solver(BuiltInAgent):
    """Takes ReAct steps.

    `tools` are typed functions, AutoGen tools or tool sets; None is the maths tools and `ask_user`.
    `prompt` replaces the instructions, where `{tools}` lists the tools, and `examples` follow them.
    It is shown `max_observation` characters of a tool's output.
    """

    responder: Responder

    def __init__(
        self,
        model: Speaker,
        *,
        protocol: ProtocolName = "text",
        tools: Sequence[Any] | None = None,
        prompt: str | None = None,
        examples: str | None = None,
        name: str = "solver",
        max_observation: int = 1000,
    ) -> None:
        super().__init__(name, "Solves a problem step by step.", model)
        if protocol not in PROTOCOLS:
            raise InputError(unknown("protocol", protocol, list(PROTOCOLS)))
        self.protocol = PROTOCOLS[protocol]()
        self.tools = () if protocol in ("operations", "prose") else tools
        self._prompt, self._examples = prompt, examples
        self.max_observation = max_observation
        self._images: tuple[str, ...] = ()

    def instructions(self, toolbox: Toolbox) -> str:
        prompt = self._prompt
        if prompt is None:
            name = self.protocol.name
            if name == "text" and not toolbox.schemas:
                name = "plain"
            elif name == "text" and self.responder.embedded and toolbox.has("integrate"):
                name = "small"
            prompt = built_in(f"solver_{name}")
        prompt = prompt.replace("{tools}", toolbox.listing())
        prompt = prompt.replace("{tool_names}", ", ".join(s["name"] for s in toolbox.schemas))
        return "\n\n".join(filter(None, [prompt, self._examples]))

    def messages(
        self, transcript: Transcript, instructions: str, summary: Summary | None, sees: bool = True
    ) -> list[LLMMessage]:
        """The prompt. Between summaries and retractions it grows only at its end."""
        head = [self.protocol.opening(transcript.problem), *(a.text for a in transcript.advice)]
        if not sees:
            head.insert(0, in_words(transcript.reading))
        if summary and summary.text:
            head.append(f"Your work so far:\n{summary.text}")
        messages: list[LLMMessage] = [SystemMessage(content=instructions)] if instructions else []
        messages.append(told("\n\n".join(head)))
        for item in transcript.since(summary.upto if summary else 0):
            for new in (
                [told(item.text)] if isinstance(item, Feedback) else self.protocol.write(item)
            ):
                _extend(messages, new)
        if isinstance(last := messages[-1], AssistantMessage):
            # A continued message ends at a line break, so that the reply opens a new step.
            messages[-1] = last.model_copy(update={"content": f"{last.content}\n"})
        return with_pictures(messages, transcript.images if sees else ())

    def parse(self, text: str, case: Case) -> Iterator[Move]:
        """The moves in a whole text that someone else wrote for the Solver."""
        while parsed := self.protocol.read(text, case, True, False):
            yield from parsed.moves
            text = "" if parsed.last else text[parsed.length :]

    async def turn(
        self, messages: list[LLMMessage], case: Case, toolbox: Toolbox, stream: bool
    ) -> AsyncGenerator[Move, None]:
        """Yield one reply's moves as they arrive. Closing the generator stops the reply."""
        prefill = str(messages[-1].content) if isinstance(messages[-1], AssistantMessage) else ""
        options = self.protocol.options(toolbox.schemas)
        streams, stream = stream, stream and self.protocol.continues
        if not streams and isinstance(self.responder.client, EndpointClient):
            options["extra_create_args"] = {**options.get("extra_create_args", {}), "stream": False}
        reply = Exchange(self.responder, self.name, messages, case, stream, options)
        one_problem = self.protocol.name != "prose"
        reasoning, read, next_look = "", 0, 0
        async with aclosing(reply):
            while not reply.done:
                await reply.more()
                if not reply.done and len(reply.text) < next_look:
                    continue
                while True:
                    thought, text, ended = _visible(reply.text, prefill, reply.done, one_problem)
                    # Reading a long reply again for every token would take quadratic time.
                    unread = max(len(text) - read - 2000, 0)
                    next_look = len(reply.text) + len(reply.text) // 200 + unread // 4
                    if thought != reasoning:
                        if read:
                            yield Remark("reasoning")
                        reasoning, read = thought, 0
                        case.memo.of(_Habits).reasons = True
                    unsure = case.memo.of(_Habits).reasons or _MUSING.match(text)
                    if not reply.done and unsure and not thought:
                        break
                    if reply.done and reply.calls:
                        for move in self._native(reply, text[read:], case):
                            yield move
                        return
                    done = reply.done or ended
                    arguments = (text[read:], case, done, not ended and _is_cut_off(reply, case))
                    if self.protocol.continues:
                        parsed = self.protocol.read(*arguments)
                    else:
                        parsed = await asyncio.to_thread(self.protocol.read, *arguments)
                    if parsed is None:
                        if ended:
                            return
                        break
                    fresh, read = not read, read + parsed.length
                    unread = len(text[read:].strip())
                    reply.cut_at = len(reply.text) - len(text[read:]) if unread else None
                    for move in parsed.moves:
                        yield self._opening(move, reply) if fresh else move
                    if parsed.last:
                        return
            reply.cut_at = None
            if (
                reply.finish == "length"
                and not _visible(reply.text, prefill, True, False)[1].strip()
            ):
                self._out_of_thought(case)
            if _is_cut_off(reply, case):
                yield self._cut_off(reply, case)

    def _opening(self, move: Move, reply: Exchange) -> Move:
        """The first move of a reply. It opens a line, and carries what a server may want back."""
        if not isinstance(move, Step):
            return move
        kept = reply.reasoning if self.protocol.name == "tools" else ""
        return move.model_copy(update={"lead": "\n" + move.lead, "reasoning": kept})

    def _out_of_thought(self, case: Case) -> None:
        """Once is forgiven, since it may think less the next time."""
        earlier = case.memo.of(_Habits).cut_off_by
        if "thinking" in earlier:
            raise ModelError(
                f"{self.responder.label} reached its token limit while it was still thinking. "
                "Raise max_tokens, or set thinking_budget."
            )
        earlier.add("thinking")

    def _cut_off(self, reply: Exchange, case: Case) -> Note:
        """A filter that stops two replies will stop the next as well."""
        earlier = case.memo.of(_Habits).cut_off_by
        if reply.finish == "content_filter" and reply.finish in earlier:
            raise ModelError(f"{self.responder.label}: a content filter stopped two of its replies")
        earlier.add(reply.finish)
        return Note(kind="cut_off", text=f"The reply ended early: {reply.finish}.")

    def _native(self, reply: Exchange, text: str, case: Case) -> Iterator[Move]:
        """The endpoint's own tool call, with the thoughts before it."""
        reply.cut_at = None
        first, *others = reply.calls
        for call in others:
            yield Note(kind="extra_action", text=f"{call.name}({call.arguments})")
        thoughts = [
            move.model_copy(update={"answer": None})
            for move in self.parse(text, case)
            if isinstance(move, Step) and move.action is None
        ]
        yield from (self._opening(thought, reply) for thought in thoughts[:-1])
        if reply.finish in _CUT_OFF:
            yield self._cut_off(reply, case)
            return
        last = (thoughts or [Step(text="")])[-1].model_copy(update={"reasoning": reply.reasoning})
        action = Action(
            tool=first.name,
            arguments=replies.arguments(first.arguments),
            id=first.id,
            signature=reply.signatures.get(first.id),
        )
        yield from replies.acting(last, action)

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        """Outside an Orchestrator it writes one reply, without tools."""
        earlier = self._images if self.heard else ()
        self.heard.extend((message.source, message.to_model_text()) for message in messages)
        prompt: list[LLMMessage] = [SystemMessage(content=self.instructions(Toolbox(())))]
        for source, text in self.heard:
            _extend(prompt, said(text) if source == self.name else told(text))
        self._images = earlier + problem_in(messages)[1]
        case = Case(self.heard[0][1], images=self._images)
        asking = asyncio.ensure_future(
            self.responder.ask(self.name, with_pictures(prompt, self._images), case)
        )
        _, text = split_reasoning(str(await cancellation_token.link_future(asking)))
        self.heard.append((self.name, text))
        return Response(chat_message=TextMessage(source=self.name, content=text))


_CUT_OFF = ("length", "content_filter")


def _is_cut_off(reply: Exchange, case: Case) -> bool:
    """AutoGen's clients say `unknown` for an abort, and some for every reply. It counts once."""
    doubted = reply.finish == "unknown" and "unknown" not in case.memo.of(_Habits).cut_off_by
    return doubted or reply.finish in _CUT_OFF


def _visible(reply: str, prefill: str, done: bool, one_problem: bool) -> tuple[str, str, bool]:
    """The reasoning, the new text, and whether the model wrote on past the end of its turn.

    Some servers repeat the prefill, and some don't.
    """
    if prefill.startswith(reply) and not done:
        return "", "", False
    if prefill and reply.startswith(prefill.rstrip()):
        reply = reply[len(prefill.rstrip()) :].removeprefix("\n")
    reasoning, text = split_reasoning(reply)
    own = text[: end_of_turn(text)]
    if one_problem:
        # A heading counts only once its line goes on, so an unfinished last word is not yet one.
        own = own[: invented_question(own if done else f"{own}…")]
    return reasoning, own, len(own) < len(text)


def _extend(messages: list[LLMMessage], new: LLMMessage) -> None:
    """Add a message, joining neighbours of one role: many servers want roles to alternate."""
    last = messages[-1]
    if last.type != new.type or not isinstance(last.content, str):
        if isinstance(new, AssistantMessage) and isinstance(new.content, str):
            new = new.model_copy(update={"content": new.content.lstrip()})
        messages.append(new)
        return
    if not isinstance(new, AssistantMessage):
        messages[-1] = told(f"{last.content}\n\n{new.content}")
        return
    if isinstance(new.content, str):
        changes = {"content": last.content + new.content}
    else:
        changes = {"thought": f"{last.content}\n{new.thought or ''}".strip()}
    reasoned = [m.reasoning for m in (last, new) if isinstance(m, Reasoned) and m.reasoning]
    if reasoned:
        whole = reasoned[0] if reasoned[-1] in reasoned[0] else "\n".join(reasoned)
        new = new if isinstance(new, Reasoned) else Reasoned(**dict(new))
        changes["reasoning"] = whole
    messages[-1] = new.model_copy(update=changes)
