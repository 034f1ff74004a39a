"""The manual's examples run, from outside the package, and its links lead somewhere.

A page's blocks run in order in one empty folder, with a stand-in for every real model. A block is
saved as a file if its first line is a comment with a file's name, or if its fence has a `title`.
One whose fence says `no-run` is only parsed.
"""

import json
import re
import runpy
import shlex
import sys
import tomllib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest
import typer

from thinkpause import Config, ScriptedClient, build_team, check, load_config
from thinkpause.cli.main import app
from thinkpause.scenarios.harness.loading import load_scenarios

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These wait for a client, a person or a cluster, and have tests of their own.
ONLY_PARSED = {"serve", "mcp", "chat", "--interactive", "--reply", "--ray"}
PROBLEM, REPLY = "What is 13 times 6?", "13 * 6 = 78\nFinal Answer: 78"
MATHS = {"problem": PROBLEM, "solution": REPLY, "answer": "78", "solutions": [REPLY], "label": -1}
SAMPLES = {
    "hotpotqa": {"question": "Where?", "answer": "Orlow", "context": [["Mill", ["In Orlow."]]]},
    "fever": {"claim": "The mill is in Orlow.", "label": "SUPPORTS"},
}


@dataclass
class Block:
    language: str
    info: str
    text: str

    @property
    def file(self):
        named = re.search(r'title="(.+)"', self.info) or re.match(r"# (\w+\.\w+)\n", self.text)
        return named and named[1]


def blocks(page, language=None):
    fenced = re.findall(r"^```(\w*)(.*)\n((?s:.*?))^```", page.read_text("utf-8"), re.MULTILINE)
    return [Block(*parts) for parts in fenced if language in (None, parts[0])]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.fixture
def stand_in(monkeypatch):
    """Every model, wherever it is said to be, is answered in this process."""

    def respond(self, request):
        reply = '{"verdict": "approve"}' if request.json_output else REPLY
        return ScriptedClient([reply]).respond(request)

    for client in ("endpoint.EndpointClient", "embedded.EmbeddedClient"):
        monkeypatch.setattr(f"thinkpause.models.{client}.respond", respond)
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-is-never-sent")


def commands(text):
    """The words of each command of ours in a shell block."""
    # A synopsis is run without its [optional parts], and a variable stands for further options.
    text = re.sub(r" \[--[^\]]*\]| \$[A-Z]\w*(?=\s)", "", text.replace("\\\n", " "))
    for line in re.sub(r"(?<=-url )URL\b", "http://127.0.0.1/v1", text).splitlines():
        words = []
        for word in [*shlex.split(line, comments=True), ";"]:
            if word not in ("&&", ";", "|", ">", "&"):
                words += [] if not words and re.match(r"[A-Z_]+=", word) else [word]
                continue
            if (words and Path(words[0]).name == "thinkpause") or (
                words[1:] and re.fullmatch(r"scenarios/\w+\.py", words[1])
            ):
                yield words[1:]
            words = []


def parse(arguments):
    """Raises if an option or a value is not one that the command takes."""
    typer.main.get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])


def make_inputs(arguments):
    """Small samples of the files that a reader is taken to have."""
    given = [word for before, word in pairwise(arguments) if not before.startswith("--")]
    for path in map(Path, given if arguments[0] in ("study", "check", "bench") else ()):
        if path.exists() or path.name.startswith("-"):
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        row = SAMPLES.get(path.stem, MATHS)
        if path.suffix == ".csv":
            path.write_text(f'problem,solution,answer\n{PROBLEM},"{REPLY}",78\n')
        elif path.suffix in (".txt", ".md"):
            path.write_text(f"Problem: {PROBLEM}\nSolution:\n{REPLY}\n")
        else:
            path.write_text(json.dumps(row | {"steps": REPLY.split("\n")}) + "\n")
    for before, word in pairwise(arguments):
        if before == "--pages" and word.endswith("/"):
            Path(word).mkdir(exist_ok=True)
            Path(word, "Mill.txt").write_text("The mill is in Orlow.")


def load_toml(path):
    keys = tomllib.loads(path.read_text("utf-8")).keys()
    if "formula" in keys:
        assert check(PROBLEM, ["13 * 6 = 78"], formulas=[path]).verdict == "pass"
    elif keys <= Config.model_fields.keys():
        assert load_config(path).model_fields_set
    else:
        assert load_scenarios([path])


@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.name)
def test_examples(page, scratch, command, monkeypatch):
    names = {"__name__": "__main__"}
    for number, block in enumerate(blocks(page)):
        path = scratch / (block.file or f"example_{number}.{block.language}")
        path.write_text(block.text, "utf-8")
        runs = "no-run" not in block.info
        if block.language == "python":
            compile(block.text, str(path), "exec")
            before = dict(names)
            names |= runpy.run_path(str(path), names, "__main__") if runs else {}
            for name in [n for n in names if n.startswith("test_") and n not in before]:
                names[name]()
        elif block.language == "toml" and runs:
            load_toml(path)
        elif block.language == "json":
            json.loads(block.text)
        for arguments in commands(block.text) if block.language in ("sh", "") else ():
            if arguments[0].endswith(".py"):
                monkeypatch.setattr(sys, "argv", arguments)
                with pytest.raises(SystemExit, match=r"^0$"):
                    runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
            elif not runs or ONLY_PARSED & {*arguments} or any("hf:" in a for a in arguments):
                parse(arguments)
            else:
                make_inputs(arguments)
                few = ["--offset", "0", "--limit", "12" if "checker" in arguments else "2"]
                done = command(*arguments, *few * (arguments[0] == "study"))
                # The stand-in solves only one problem, so a live run may end without an answer.
                allowed = (0,) if "--scripted" in arguments else (0, 1)
                assert done.returncode in allowed, (arguments, done.stdout, done.stderr)


def test_the_guides_plug_ins_load_from_its_config(scratch, endpoint, command):
    page = ROOT / "docs" / "extending.md"
    code = "\n".join(block.text for block in blocks(page, "python") if "no-run" not in block.info)
    (scratch / "my_roles.py").write_text(code, "utf-8")
    team = next(block.text for block in blocks(page, "toml") if "my_roles.price" in block.text)
    (scratch / "team.toml").write_text(team, "utf-8")
    build_team(load_config("team.toml"))
    server = endpoint(["Action: price[pen]", "9 / 2 = 4.5 people", "Final Answer: 1.5 km"])
    done = command(
        "solve", "Go 9 / 2.", "--config", "team.toml", "--model", "m", "--base-url", server.url
    )
    assert done.returncode == 0
    assert "observation: 1.5" in done.stdout
    assert "is not whole" in done.stdout


def test_the_tutorials_study_finds_what_it_says(scratch, command):
    page = ROOT / "docs" / "tutorial.md"
    for block in (block for block in blocks(page) if block.file):
        (scratch / block.file).write_text(block.text, "utf-8")
    (replay,) = (c for block in blocks(page, "sh") for c in commands(block.text) if "--replay" in c)
    assert "too small to show any difference" in command(*replay).stdout
    arms = json.loads((scratch / "replayed" / "summary.json").read_text())["arms"].values()
    assert [(arm["caught"], arm["missed"], arm["false_alarms"]) for arm in arms] == [
        (1, 1, 0),
        (2, 0, 1),
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
