"""The manual's examples run, from outside the package, and its links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from thinkpause import build_team, load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples(page, scratch):
    (script := scratch / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", pages_with("toml"))
def test_config_examples(page, scratch):
    for block in blocks(page, "toml"):
        if "[[formula" not in block:
            (scratch / "team.toml").write_text(block, "utf-8")
            assert load_config("team.toml").model_fields_set


def test_the_guides_plug_ins_load_from_its_config(scratch, endpoint, command):
    page = ROOT / "docs" / "extending.md"
    (scratch / "my_roles.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    (scratch / "team.toml").write_text(blocks(page, "toml")[0], "utf-8")
    build_team(load_config("team.toml"))
    server = endpoint(["Action: price[pen]", "9 / 2 = 4.5 people", "Final Answer: 1.5 km"])
    done = command(
        "solve", "Go 9 / 2.", "--config", "team.toml", "--model", "m", "--base-url", server.url
    )
    assert done.returncode == 0
    assert "observation: 1.5" in done.stdout
    assert "is not whole" in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
