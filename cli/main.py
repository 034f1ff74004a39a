"""The `thinkpause` command: its subcommands, and errors as messages and exit statuses."""

import atexit
import gc
import io
import os
import sys

import typer

from thinkpause.cli.bench import bench_command
from thinkpause.cli.chat import chat_command
from thinkpause.cli.check import CheckCommand, check_command
from thinkpause.cli.scenario import scenario_command
from thinkpause.cli.serve import mcp_command, serve_command
from thinkpause.cli.show import show_command
from thinkpause.cli.solve import solve_command
from thinkpause.cli.study import study_command
from thinkpause.cli.terminal import console, plain
from thinkpause.errors import ModelError, ThinkpauseError

app = typer.Typer(
    help="Pause a language model's mathematics, verify each step, and repair what is wrong.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command("solve")(solve_command)
app.command("chat")(chat_command)
app.command("check", cls=CheckCommand)(check_command)
app.command("bench")(bench_command)
app.command("study")(study_command)
app.command("scenario")(scenario_command)
app.command("show")(show_command)
app.command("serve")(serve_command)
app.command("mcp")(mcp_command)


def main() -> None:
    # The last collection would walk every imported module, and takes a sixth of a short command.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (ThinkpauseError, OSError) as error:
        console(stderr=True).print(plain(f"error: {error}", "red"), soft_wrap=True)
        sys.exit(3 if isinstance(error, ModelError) else 2)
    except KeyboardInterrupt:
        sys.exit(130)
