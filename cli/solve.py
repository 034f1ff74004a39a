"""`thinkpause solve`."""

import os
import sys
from collections.abc import Awaitable, Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thinkpause.cli.check import ReaderBaseUrl, ReaderModel
from thinkpause.cli.options import Calibration, Method, Risk, VerifierBaseUrl, VerifierModel, option
from thinkpause.errors import InputError

if TYPE_CHECKING:
    from thinkpause.events import Intervention
    from thinkpause.orchestration.orchestrator import Orchestrator
    from thinkpause.orchestration.result import RunResult
    from thinkpause.settings import Config

VerifierKind = StrEnum("VerifierKind", "symbolic model both none")
SummarizerKind = StrEnum("SummarizerKind", "model ledger window none")
ProtocolKind = StrEnum("ProtocolKind", "text tools json operations")


def solve_command(
    problem: Annotated[
        str | None, typer.Argument(help="The problem, or - for standard input.", show_default=False)
    ] = None,
    model: Annotated[
        str | None,
        option("An embedded or an endpoint's model, or a GGUF file. Default: smollm3-3b.", "NAME"),
    ] = None,
    base_url: Annotated[str | None, option("An OpenAI-compatible endpoint.", "URL")] = None,
    config: Annotated[Path | None, option("A TOML file; flags win over it.", "FILE")] = None,
    verifier: Annotated[VerifierKind | None, option("Default: both; symbolic on SmolLM2.")] = None,
    summarizer: Annotated[
        SummarizerKind | None, option("Default: ledger on the embedded model, else model.")
    ] = None,
    protocol: Annotated[ProtocolKind | None, option("How the Solver writes its steps.")] = None,
    max_steps: Annotated[
        int | None, option("Default: 100; 40 on the embedded model.", "N", min=1)
    ] = None,
    max_tokens: Annotated[int | None, option("For the run, over all roles.", "N", min=1)] = None,
    max_seconds: Annotated[float | None, option("For the run.", "S")] = None,
    context_tokens: Annotated[
        int | None, option("The longest prompt. Default: 6000.", "N", min=1)
    ] = None,
    ladder: Annotated[str | None, option("Such as hint,value,patch.", "RUNGS")] = None,
    prefill: Annotated[bool | None, option("Continue the Solver's own message.")] = None,
    trace: Annotated[Path | None, option("Write the run here as it goes.", "FILE")] = None,
    resume: Annotated[Path | None, option("Go on with a saved trace.", "TRACE")] = None,
    fork: Annotated[
        int | None, option("With --resume: redo it from this step (from 1).", "STEP", min=1)
    ] = None,
    edit: Annotated[str | None, option("With --fork: that step's new text.", "TEXT")] = None,
    reply: Annotated[str | None, option("With --resume: answer its question.", "TEXT")] = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Step in at pauses; Enter asks for one.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    verifier_model: VerifierModel = None,
    verifier_base_url: VerifierBaseUrl = None,
    method: Method = None,
    thinking: Annotated[bool | None, option("Let the model think before it replies.")] = None,
    thinking_budget: Annotated[int | None, option("Tokens of thought.", "N", min=1)] = None,
    calibration: Calibration = None,
    risk: Risk = None,
    image: Annotated[
        list[Path] | None, option("A picture or a PDF that belongs to the problem.", "FILE")
    ] = None,
    reader_model: ReaderModel = None,
    reader_base_url: ReaderBaseUrl = None,
) -> None:
    """Solve a problem, pausing to verify each step."""
    import asyncio

    from thinkpause.agents.prompting import posed
    from thinkpause.cli.interactive import Keyboard
    from thinkpause.cli.live import LiveView
    from thinkpause.cli.terminal import console, plain, print_json
    from thinkpause.files.decoding import decode
    from thinkpause.files.pictures import all_pages
    from thinkpause.orchestration.config import build_team, load_config
    from thinkpause.orchestration.trace import read_trace
    from thinkpause.settings import Config

    if image and resume:
        raise InputError("--resume takes its pictures from the trace; leave out --image")
    if image and problem is None:
        problem = ""
    if (problem is None) == (resume is None):
        raise InputError("give either a problem or --resume TRACE")
    if problem == "-":
        problem = decode(sys.stdin.buffer.read()).strip()
    elif problem:
        problem = decode(os.fsencode(problem)) if not problem.isprintable() else problem
    task = None if problem is None else posed(problem, all_pages(image or ()))
    flags = {
        "model": {
            "model": model,
            "base_url": base_url,
            "thinking": thinking,
            "thinking_budget": thinking_budget,
        },
        "solver": {"protocol": protocol},
        "summarizer": {"kind": summarizer},
        "run": {
            "max_steps": max_steps,
            "max_tokens": max_tokens,
            "max_seconds": max_seconds,
            "context_tokens": context_tokens,
            "ladder": ladder and ladder.replace(",", " ").split(),
            "prefill": prefill,
            "calibration": calibration and str(calibration),
            "risk": risk,
        },
    }
    settings = _with_flags(load_config(config) if config else Config(), flags)
    settings = settings.with_verifier(verifier, verifier_model, verifier_base_url, method)
    settings = settings.with_reader(reader_model, reader_base_url)
    intervention = _intervention(resume is not None, fork, edit, reply)
    screen = console(stderr=as_json)
    view = LiveView(screen)
    keyboard = Keyboard(screen) if interactive else None
    team = build_team(settings, person=keyboard, trace=trace, on_event=view)
    if resume:
        team.load_trace(resume)
        for event in read_trace(resume):
            view(event)

    async def run() -> "RunResult":
        if keyboard:
            keyboard.listen(team.request_pause)
        return await until_interrupted(
            team, partial(team.run, task=task, intervention=intervention)
        )

    result = asyncio.run(run())
    for warning in result.warnings:
        console(stderr=True).print(plain(f"warning: {warning}", "yellow"), soft_wrap=True)
    if as_json:
        hidden = {"messages", "stop_reason", "events"}
        print_json(result.model_dump(exclude=hidden))
    elif result.status == "model_error" and not screen.is_terminal:
        console(stderr=True).print(plain(f"error: {result.detail}"), soft_wrap=True)
    raise typer.Exit(result.exit_status)


def _with_flags(config: "Config", flags: dict[str, Any]) -> "Config":
    changes: dict[str, Any] = {
        table: {
            key: value.value if isinstance(value, StrEnum) else value
            for key, value in values.items()
            if value is not None
        }
        for table, values in flags.items()
    }
    return config.merged(changes, "options")


def _intervention(
    resuming: bool, fork: int | None, edit: str | None, reply: str | None
) -> "Intervention | None":
    from thinkpause.events import Intervention

    if (fork or reply is not None) and not resuming:
        raise InputError("--fork and --reply need --resume TRACE")
    if edit is not None and not fork:
        raise InputError("--edit needs --fork STEP")
    if fork and reply is not None:
        raise InputError("give either --fork or --reply")
    if fork:
        kind: Any = "redo" if edit is None else "edit"
        return Intervention(kind=kind, step=fork - 1, text=edit or "")
    return None if reply is None else Intervention(kind="reply", text=reply)


async def until_interrupted(
    team: "Orchestrator", run: Callable[..., Awaitable["RunResult"]]
) -> "RunResult":
    """Ctrl-C cancels the run, which then ends like any other, with its trace whole."""
    import asyncio
    import signal
    import threading

    from autogen_core import CancellationToken

    token, loop = CancellationToken(), asyncio.get_running_loop()
    stops = (signal.SIGINT, signal.SIGTERM) * (
        threading.current_thread() is threading.main_thread()
    )
    handlers = {
        stop: signal.signal(stop, lambda *_: loop.call_soon_threadsafe(token.cancel))
        for stop in stops
    }
    try:
        return await run(cancellation_token=token)
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        await team.close()
