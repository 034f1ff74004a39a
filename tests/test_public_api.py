"""What programs written against a release rely on.

`samples/public-api.json` pins the first release. What came later is pinned by subject in
`samples/public-api/`. Add to those files; never remove from them.
"""

import inspect
import json
import subprocess
import sys
from dataclasses import is_dataclass
from pathlib import Path

import pytest
import typer
from pydantic import BaseModel

import thinkpause
from thinkpause import events
from thinkpause.cli.main import app

PINNED = Path(__file__).parent / "samples" / "public-api.json"


def members(value):
    """A function's parameters, or a class's parameters or fields and its own methods."""
    if inspect.isfunction(value):
        return list(inspect.signature(value).parameters)
    if not inspect.isclass(value) or issubclass(value, Exception):
        return []
    if issubclass(value, BaseModel):
        return list(value.model_fields)
    methods = ("run", "run_stream", "check", "context", "load_trace", "request_pause", "close")
    own = [] if is_dataclass(value) else [name for name in methods if name in vars(value)]
    return [*inspect.signature(value).parameters, *own]


def surface():
    names = {name: members(getattr(thinkpause, name)) for name in thinkpause.__all__}
    records = {
        f"events.{name}": members(value)
        for name, value in vars(events).items()
        if inspect.isclass(value) and issubclass(value, BaseModel)
    }
    flags = {
        f"thinkpause {name}": [flag for option in command.params for flag in option.opts]
        for name, command in typer.main.get_command(app).commands.items()
    }
    return names | records | flags


def test_nothing_pinned_is_gone():
    pinned = {}
    for path in [PINNED, *PINNED.with_suffix("").glob("*.json")]:
        for name, parts in json.loads(path.read_text()).items():
            pinned.setdefault(name, set()).update(parts)
    now = surface()
    gone = {name: parts - set(now.get(name, ())) for name, parts in pinned.items()}
    assert {name: parts for name, parts in gone.items() if parts or name not in now} == {}


def test_released_arguments_and_fields_keep_their_order():
    now = surface()
    for name, parts in json.loads(PINNED.read_text()).items():
        assert [part for part in now[name] if part in parts] == parts


@pytest.mark.parametrize(
    "code",
    [
        "import thinkpause",
        "import thinkpause.cli.main",
        "import thinkpause; thinkpause.check('p', ['1 + 1 = 2']); thinkpause.grade('1', '1')",
    ],
)
def test_light_uses_load_no_heavy_library_and_write_nothing(code, tmp_path):
    heavy = {"autogen_core", "openai", "scipy", "xllamacpp"}
    script = f"{code}\nimport sys; print(sorted({heavy} & set(sys.modules)))"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("[]\n", "", [])
