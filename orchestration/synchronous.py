"""`thinkpause.solve`: one problem, with no event loop to manage."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient

from thinkpause.agents.prompting import posed
from thinkpause.errors import InputError
from thinkpause.events import Event
from thinkpause.files.pictures import Source, all_pages
from thinkpause.models.clients import open_model
from thinkpause.orchestration.config import build_team, load_config
from thinkpause.orchestration.result import RunResult
from thinkpause.settings import Config, ModelSettings
from thinkpause.threads import in_daemon_thread


def solve(
    problem: str,
    model: str | ChatCompletionClient | None = None,
    base_url: str | None = None,
    *,
    images: Sequence[Source] = (),
    verifier: str | None = None,
    verifier_model: str | None = None,
    verifier_base_url: str | None = None,
    method: str | None = None,
    config: Config | str | Path | None = None,
    trace: str | Path | None = None,
    on_event: Callable[[Event], None] | None = None,
    **settings: Any,
) -> RunResult:
    """Solve `problem` as `thinkpause solve` does, and wait for the result.

    `model` is a name or a client, and `settings` are fields of `RunSettings`. The run has a thread
    and an event loop of its own, so this also works in a notebook. `on_event` is called there.
    """
    if not isinstance(problem, str):
        raise InputError(f"the problem should be text, not {type(problem).__name__}")
    task = posed(problem, all_pages(images))
    client = model if isinstance(model, ChatCompletionClient) else None
    if client and base_url:
        raise InputError("base_url goes with a model's name, and a client has its own")
    if not isinstance(config, Config):
        config = load_config(config) if config else Config()
    named = {"model": None if client else model, "base_url": base_url}
    config = config.merged({"model": {k: v for k, v in named.items() if v}, "run": settings})
    config = config.with_verifier(verifier, verifier_model, verifier_base_url, method)
    own = config.model.model, config.model.base_url

    def open_client(chosen: ModelSettings) -> ChatCompletionClient:
        return client if client and (chosen.model, chosen.base_url) == own else open_model(chosen)

    team = build_team(config, open_client=open_client, trace=trace, on_event=on_event)
    token, runner = CancellationToken(), asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()

    async def run() -> RunResult:
        try:
            return await team.run(task=task, cancellation_token=token)
        finally:
            await team.close()

    def work() -> RunResult:
        with runner:
            return runner.run(run())

    outcome = in_daemon_thread(work)
    try:
        return outcome.result()
    except KeyboardInterrupt:
        if not outcome.done():
            loop.call_soon_threadsafe(token.cancel)
            outcome.exception()
        raise
