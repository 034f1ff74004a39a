import subprocess
import sys
from contextlib import ExitStack

import pytest
from mock_endpoint import serve


@pytest.fixture(autouse=True)
def no_real_models(monkeypatch, request, tmp_path_factory):
    """No test reaches an endpoint named in the environment, or loads the engine by accident."""
    for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY", "WOLFRAM_ALPHA_APPID"):
        monkeypatch.delenv(name, raising=False)
    if not request.node.get_closest_marker("engine"):
        monkeypatch.setattr("thinkpause.models.embedded._start", _refuse)
        monkeypatch.setenv("THINKPAUSE_CACHE", str(tmp_path_factory.mktemp("cache")))


def _refuse(name, *options):
    raise AssertionError(f"this test tried to load {name}")


@pytest.fixture
def endpoint():
    """Starts a mock endpoint with a script."""
    with ExitStack() as stack:
        yield lambda script, **options: stack.enter_context(serve(script, **options))


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, and gives its exit status and output."""
    from thinkpause.cli.main import main

    def run(*arguments):
        monkeypatch.setenv("COLUMNS", "200")
        monkeypatch.setattr(sys, "argv", ["thinkpause", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return subprocess.CompletedProcess(arguments, exit_.value.code, *capsys.readouterr())

    return run
