"""Finds scenarios: built-in ones by name, and users' TOML and Python files and folders."""

import os
import re
import runpy
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from thinkpause import plugins
from thinkpause.errors import InputError
from thinkpause.files.decoding import decode
from thinkpause.orchestration.config import anchored, load_config
from thinkpause.scenarios.harness.scenario import Expect, Scenario
from thinkpause.settings import Config, unknown

Source = str | os.PathLike[str] | Scenario
_BUILT_IN = Path(__file__).parents[1]


@cache
def built_in_names() -> list[str]:
    return sorted({path.stem for path in _BUILT_IN.glob("*.py")} - {"__init__", "stage"})


def load_scenarios(sources: Iterable[Source]) -> list[Scenario]:
    """Each gets a name of its own. `all` stands for every built-in one."""
    named: dict[str, Scenario] = {}
    for scenario in (scenario for source in sources for scenario in _from(source)):
        name, copies = scenario.name or "scenario", 1
        while name in named:
            copies += 1
            name = f"{scenario.name or 'scenario'}-{copies}"
        named[name] = scenario.model_copy(update={"name": name})
    return list(named.values())


def _from(source: Source) -> list[Scenario]:
    if isinstance(source, Scenario):
        return [source]
    name, path = os.fspath(source), Path(source)
    if name in built_in_names() or name == "all":
        return [_built_in(each) for each in built_in_names() if name in (each, "all")]
    if path.is_dir():
        if not (found := list(_in_folder(path))):
            raise InputError(f"there are no scenarios in {path}: no .toml or .py file holds one")
        return found
    if path.is_file():
        if not (found := _python(path) if path.suffix.lower() == ".py" else [_toml(path)]):
            raise InputError(f"{path} holds no scenario; add a line like SCENARIO = Scenario(...)")
        return found
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path}: No such file or folder")
    raise InputError(unknown("scenario", name, built_in_names()))


def _built_in(name: str) -> Scenario:
    module = import_module(f"thinkpause.scenarios.{name}")
    return _called(module.SCENARIO, name, module.__doc__)


def _called(scenario: Scenario, name: str, about: str | None) -> Scenario:
    about = scenario.about or (about or "").strip().partition("\n")[0]
    return scenario.model_copy(update={"name": scenario.name or name, "about": about})


def _in_folder(folder: Path) -> Iterator[Scenario]:
    """Config files and plug-ins may lie beside the scenarios that use them, and are not run."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "_")) or (path / "pyvenv.cfg").exists():
            continue
        if path.is_dir():
            yield from () if path.is_symlink() else _in_folder(path)
        elif path.suffix.lower() == ".py" and re.search(r"\bScenario\(", _read(path)):
            yield from _python(path)
        elif path.suffix.lower() == ".toml" and not _is_config(path):
            yield _toml(path)


def _is_config(path: Path) -> bool:
    return path.name == "pyproject.toml" or _table(path).keys() <= {*Config.model_fields, "formula"}


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"can't read the scenario {path}: {error.strerror}") from None


def _table(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(_read(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = "; put LaTeX in 'single quotes'" * ("Unescaped" in str(error))
        raise InputError(f"{path} is not valid TOML: {error}{advice}") from None


def _toml(path: Path) -> Scenario:
    data, folder = _table(path), path.resolve().parent
    plugins.look_in(str(folder))
    try:
        if isinstance(team := data.get("team"), str):
            data["team"] = load_config(folder / team)
        elif team is not None:
            data["team"] = anchored(team, folder)
        for table, kind in (("team", Config), ("expect", Expect)):
            for key in data.keys() & kind.model_fields.keys():
                raise InputError(f"unknown key '{key}'; did you mean '{table}.{key}'?")
        return _called(Scenario(**data), path.stem, None)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _python(path: Path) -> list[Scenario]:
    """Every `Scenario` that the file names, or that a list which it names holds."""
    plugins.look_in(str(path.resolve().parent))
    try:
        names = runpy.run_path(str(path), run_name=path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        raise InputError(f"can't load {path}: {type(error).__name__}: {error}") from None
    found: dict[int, tuple[str, Scenario]] = {}
    for name, value in names.items():
        for each in value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, Scenario):
                found.setdefault(id(each), (name.lower(), each))
    return [
        _called(each, f"{path.stem}.{name}" if len(found) > 1 else path.stem, names["__doc__"])
        for name, each in found.values()
    ]
