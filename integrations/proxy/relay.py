"""One request: relay it, check the reply, and at a fault ask the model once more."""

from contextlib import aclosing

from thinkpause.agents.verifier.given import VerifierResult
from thinkpause.events import Coverage
from thinkpause.integrations.proxy import repair
from thinkpause.integrations.proxy.chat import Chat, Json, Mode
from thinkpause.integrations.proxy.errors import Refused
from thinkpause.integrations.proxy.outlet import VERDICT_HEADER, Outlet
from thinkpause.integrations.proxy.reply import Reply
from thinkpause.integrations.proxy.upstream import Upstream
from thinkpause.integrations.proxy.workers import Checked, Workers
from thinkpause.models.base import ModelClient
from thinkpause.models.clients import open_model
from thinkpause.models.embedded import EmbeddedClient
from thinkpause.orchestration.config import build_team
from thinkpause.orchestration.endpoints import settings_of
from thinkpause.settings import Config, ModelSettings
from thinkpause.support import Vote

CHECK_SECONDS = 60.0
"""The longest that a reply waits for the checker alone."""


class Relay:
    """Requests share the connections to the model, and nothing else."""

    def __init__(self, config: Config) -> None:
        if config.verifiers is None and not config.run.calibration:
            config = config.with_verifier("symbolic")
        self.upstream = Upstream(settings_of(config, config.solver, "solver"))
        self._clients: list[ModelClient] = [self.upstream.client]
        build_team(config, open_client=self._open)  # a bad config fails now
        listed = config.verifiers
        alone = listed is not None and all(verifier.layers == "symbolic" for verifier in listed)
        seconds = config.run.max_seconds or (CHECK_SECONDS if alone else config.run.role_timeout)
        self._workers = Workers(config, seconds)

    def _open(self, settings: ModelSettings) -> ModelClient:
        self._clients.append(open_model(settings))
        return self._clients[-1]

    async def start(self) -> None:
        """Load the embedded models here, where the workers share them."""
        for client in self._clients:
            if isinstance(client, EmbeddedClient):
                # llama.cpp gives a drafted token the log probability 0, and a client may ask.
                await client.connect(drafts=False)
        self._workers.start()

    async def close(self) -> None:
        self._workers.close()
        await self.upstream.close()

    async def answer(self, chat: Chat, mode: Mode, outlet: Outlet) -> None:
        reply = await self._first(chat, mode, outlet)
        spent: list[Json] = []
        if obstacle := chat.obstacle or reply.obstacle:
            report = _report(Checked(VerifierResult(verdict="unchecked")), obstacle)
        else:
            reply, report, spent = await self._verified(chat, mode, reply)
        outlet.headers |= reply.headers | {VERDICT_HEADER: report["verdict"]}
        await outlet.finish(reply.closed(report, spent))

    async def _first(self, chat: Chat, mode: Mode, outlet: Outlet) -> Reply:
        """The first reply. A stream that nothing can replace goes to the client as it arrives."""
        reply, obstacle = Reply(bool(chat.stream)), chat.obstacle
        try:
            async with aclosing(self.upstream.ask(chat.fields, reply)) as chunks:
                async for _ in chunks:
                    if unchecked := obstacle or reply.calls_a_tool:
                        outlet.headers[VERDICT_HEADER] = "unchecked"
                    if reply.streamed and (unchecked or mode == "report"):
                        outlet.headers |= reply.headers
                        await outlet.send(reply.release())
        except Refused:
            if reply.streamed and reply.written.has_choices:
                outlet.headers[VERDICT_HEADER] = "unchecked"
                await outlet.send(reply.parts)
            raise
        return reply

    async def _verified(
        self, chat: Chat, mode: Mode, first: Reply
    ) -> tuple[Reply, Json, list[Json]]:
        """The reply to return, its report, and the usage of the other calls."""
        found = await self._check(chat, first)
        spent = _usage(found.result)
        if mode == "report" or not repair.faults(found.result):
            return first, _report(found), spent

        def kept(why: str) -> tuple[Reply, Json, list[Json]]:
            detail = f"the model was asked again, and {why}"
            return first, _report(found, detail), [*spent, second.written.usage]

        second = Reply(first.streamed)
        request = repair.request_again(chat.fields, first.written, found.result)
        try:
            async with aclosing(self.upstream.ask(request, second)) as chunks:
                async for _ in chunks:
                    pass
        except Refused as error:
            return kept(f"that failed: {error}")
        old, new = first.written.text, second.written.text
        if second.obstacle:
            return kept(second.obstacle)
        if new.strip() == old.strip():
            return kept("kept its reply")
        # A reply that was told of the other solutions has no vote among them.
        support = found.result.support
        again = await self._check(
            chat, second, support.votes if support.state == "disputed" else ()
        )
        spent += _usage(again.result)
        if objection := repair.objection(old, found.result, new, again.result):
            return kept(f"its new reply {objection}")
        report: Json = _report(again) | {"repairs": 1}
        report["findings"][:0] = [f.model_dump(mode="json") for f in repair.faults(found.result)]
        return second, report, [*spent, first.written.usage]

    async def _check(self, chat: Chat, reply: Reply, votes: tuple[Vote, ...] = ()) -> Checked:
        turn = {"role": "assistant", "content": reply.written.text}
        return await self._workers.check([*chat.fields["messages"], turn], votes)


def _usage(result: VerifierResult) -> list[Json]:
    counts = ((usage.prompt_tokens, usage.completion_tokens) for usage in result.usage.values())
    return [{"prompt_tokens": p, "completion_tokens": c, "total_tokens": p + c} for p, c in counts]


def _report(checked: Checked, detail: str = "") -> Json:
    """The `thinkpause` object of a reply."""
    result = checked.result
    coverage = Coverage(**result.model_dump(include=set(Coverage.model_fields)))
    undecided = result.verdict in ("unchecked", "error")
    return result.model_dump(mode="json", include={"verdict", "findings", "support", "figures"}) | {
        "answer": checked.answer,
        "repairs": 0,
        "coverage": coverage.model_dump(),
        "detail": detail or ("; ".join(result.notes) if undecided else ""),
        "warnings": list(result.notes),
    }
