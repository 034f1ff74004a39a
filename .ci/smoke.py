"""Uses an installed thinkpause, without its extras, from outside the checkout."""

import importlib
import json
import pkgutil
import subprocess
import sys
import tomllib
from pathlib import Path

import thinkpause

ROOT = Path(__file__).parents[1]
INSTALLED = Path(thinkpause.__file__).parent
COMMAND = Path(sys.executable).with_name("thinkpause")
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
NEED_EXTRAS = (
    "thinkpause.models.convert",
    "thinkpause.models.kernels",
    "thinkpause.integrations.mcp_server",
    "thinkpause.integrations.proxy",
    "thinkpause.integrations.scorers",
)


def run(*arguments, status=0):
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == status, done
    return done


assert ROOT not in INSTALLED.parents
for folder in SETUP["package-dir"].values():
    for source in (ROOT / folder).rglob("*"):
        if source.is_file() and "__pycache__" not in source.parts:
            inside = source.relative_to(ROOT / "core" if folder == "core" else ROOT)
            assert (INSTALLED / inside).exists(), f"the wheel lacks {inside}"
for module in pkgutil.walk_packages(thinkpause.__path__, "thinkpause."):
    if not module.name.startswith(NEED_EXTRAS):
        importlib.import_module(module.name)

replay = run(sys.executable, "-m", "thinkpause.scenarios.variance", "--scripted")
assert "Final Answer: 112" in replay.stdout
Path("rows.jsonl").write_text(json.dumps({"problem": "p", "steps": ["13 * 6 = 76"]}))
assert (
    json.loads(run(COMMAND, "check", "rows.jsonl", "--json", status=1).stdout)["first_error"] == 0
)
run(COMMAND, "show", ROOT / "tests/samples/trace-v1.jsonl", "--html", "run.html")
assert ".[local]" in run(COMMAND, "solve", "1 + 1", status=2).stderr
assert ".[serve]" in run(COMMAND, "serve", status=2).stderr
assert ".[mcp]" in run(COMMAND, "mcp", status=2).stderr
print("The wheel works.")
