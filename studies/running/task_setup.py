"""What a task other than mathematics gives a team: its prompts, limits and tools."""

import tomllib
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from thinkpause import plugins
from thinkpause.settings import Config
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.tasks import Task, words
from thinkpause.tools.environments import Episode
from thinkpause.tools.search import Documents, Library, Wikipedia

OWN_TOOLS = "task"
"""Among the Solver's tools, this stands for those that come with the problem."""


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8"))


def _worded(value: Any, task: Task) -> Any:
    if isinstance(value, dict):
        return {key: _worded(inner, task) for key, inner in value.items()}
    for name, text in _tables()[task].get("words", {}).items() if isinstance(value, str) else ():
        value = value.replace(f"{{{name}}}", text)
    return value


def team_for(task: Task, config: Config) -> Config:
    """`config`, with the task's settings wherever it has none of its own."""
    if task == "maths":
        return config
    own = _tables()[task]
    team = Config.parse(_worded(_tables().get(own.get("like"), {}).get("team", {}), task))
    return team.merged(own["team"]).merged(config.model_dump(exclude_unset=True))


def arms_for(task: Task) -> dict[str, dict[str, Any]]:
    """The changes to the built-in arms that have prompts of their own."""
    own = _tables()[task]
    arms: dict[str, dict[str, Any]] = _worded(_tables().get(own.get("like"), own)["arms"], task)
    solver = team_for(task, Config()).solver
    lines = str(solver.examples).splitlines()
    silent = "\n".join(line for line in lines if not line.startswith("Thought:"))
    arms["act"]["solver"]["examples"] = silent
    dense = {"solver": solver.model_dump(include={"prompt", "examples"})}
    if task == "environment":
        sparse = "Put a Thought before it when you need to plan."
        dense["solver"]["prompt"] = str(solver.prompt).replace(sparse, "Put a Thought before each.")
    return arms | {"dense-react": dense}


class Paragraphs(Library):
    """Pages that are already in memory, by title."""

    def __init__(self, pages: Mapping[str, str]) -> None:
        self._pages = pages

    def page(self, title: str) -> str | None:
        """`Chris Evans` finds `Chris Evans (actor)`, if no other page has that name."""
        if title in self._pages:
            return self._pages[title]
        for cut in ("\n", " ("):
            found = [name for name in self._pages if words(name.partition(cut)[0]) == words(title)]
            if len(found) == 1:
                return self._pages[found[0]]
        return None

    def similar(self, title: str) -> list[str]:
        wanted = set(words(title))

        def closeness(name: str) -> float:
            shared = len(wanted.intersection(words(f"{name} {self._pages[name]}")))
            likeness = SequenceMatcher(None, title.casefold(), name.casefold()).ratio()
            return likeness + shared / max(1, len(wanted))

        return sorted(self._pages, key=closeness, reverse=True)


def tools_for(problem: Problem) -> Episode | Library | None:
    """The tool set that comes with the problem. It serves one run at a time."""
    if problem.environment:
        make = plugins.load(problem.environment, "environments", {})
        return Episode(partial(make, **problem.setup))
    if isinstance(problem.pages, str):
        return _library(problem.pages)
    return Paragraphs(problem.pages) if problem.pages else None


@lru_cache(maxsize=4)
def _library(source: str) -> Library:
    if source.lower() == "wikipedia":
        return Wikipedia()
    return Wikipedia(source) if source.startswith(("http://", "https://")) else Documents(source)
