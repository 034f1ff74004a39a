"""`thinkpause serve` and `thinkpause mcp`."""

import os
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from thinkpause.cli.options import Calibration, Method, Risk, VerifierBaseUrl, VerifierModel, option
from thinkpause.cli.solve import VerifierKind
from thinkpause.cli.terminal import console, plain
from thinkpause.errors import InputError

KEY_VARIABLE = "THINKPAUSE_API_KEY"


class ModeKind(StrEnum):
    repair = "repair"
    report = "report"


def _require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f'this needs the extra "{extra}": run pip install ".[{extra}]" in a clone')


def serve_command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8400,
    host: Annotated[
        str, typer.Option(help=f"Any but loopback needs a key in {KEY_VARIABLE}.")
    ] = "127.0.0.1",
    model: Annotated[str | None, option("Default: the embedded model.", "NAME")] = None,
    base_url: Annotated[str | None, option("The endpoint behind the proxy.", "URL")] = None,
    config: Annotated[Path | None, option("A TOML file; flags win over it.", "FILE")] = None,
    verifier: Annotated[
        VerifierKind | None, option("Default: symbolic; both with a calibration.")
    ] = None,
    verifier_model: VerifierModel = None,
    verifier_base_url: VerifierBaseUrl = None,
    method: Method = None,
    calibration: Calibration = None,
    risk: Risk = None,
    mode: Annotated[
        ModeKind, typer.Option(help="At a fault, ask the model again or only report it.")
    ] = ModeKind.repair,
    allow_origin: Annotated[
        list[str] | None, option("A web page that may use the proxy. It can be repeated.", "URL")
    ] = None,
    max_runs: Annotated[int, typer.Option(min=1, help="Requests at once.")] = 256,
    max_body_bytes: Annotated[int, typer.Option(min=1, help="The largest request.")] = 4_000_000,
) -> None:
    """Serve an OpenAI-compatible endpoint that relays another's replies and verifies them."""
    import asyncio
    import socket

    _require_extra("serve", "starlette", "uvicorn")
    import uvicorn

    from thinkpause import Config, load_config
    from thinkpause.integrations.proxy.access import is_loopback
    from thinkpause.integrations.proxy.app import create_app

    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key or is_loopback(host)):
        raise InputError(
            f"other machines can reach {host}, so set {KEY_VARIABLE} to a key for them"
        )
    flags: dict[str, dict[str, object]] = {
        "model": {"model": model or None, "base_url": base_url or None},
        "run": {"calibration": calibration and str(calibration.resolve()), "risk": risk},
    }
    given = {table: {k: v for k, v in flags[table].items() if v is not None} for table in flags}
    chosen = (load_config(config) if config else Config()).merged(given, "options")
    chosen = chosen.with_verifier(verifier, verifier_model, verifier_base_url, method)
    app = create_app(
        chosen,
        key=key,
        mode=mode.value,
        origins=allow_origin or (),
        max_body_bytes=max_body_bytes,
        max_runs=max_runs,
    )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"can't listen on {host}, port {port}: {error.strerror}") from None
    with listener:
        # Without this, asyncio leaves Nagle's algorithm on, and each reply waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        asyncio.run(app.state.relay.start())
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1"
        console(stderr=True).print(
            plain(f"Serving {app.state.relay.upstream.client.label} at {address}")
        )
        settings = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
        uvicorn.Server(settings).run([listener])


def mcp_command() -> None:
    """Serve the tools `check`, `check_draft` and `grade` over MCP, on standard input and output."""
    _require_extra("mcp", "mcp")
    from thinkpause.integrations.mcp_server import create_server

    create_server().run()
