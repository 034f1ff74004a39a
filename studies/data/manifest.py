"""`study.json`: the arms of a study with their settings, and what counts as a change to them."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from pydantic import Field, field_validator

from thinkpause.models.cache import digest
from thinkpause.records import Record
from thinkpause.redaction import without_secrets
from thinkpause.settings import (
    ExtraRoleConfig,
    RunSettings,
    Settings,
    SolverConfig,
    SummarizerConfig,
    VerifierConfig,
)
from thinkpause.studies.data.results import VERSION

_TABLES: dict[str, type[Settings]] = {
    "run": RunSettings,
    "solver": SolverConfig,
    "verifiers": VerifierConfig,
    "summarizer": SummarizerConfig,
    "roles": ExtraRoleConfig,
}


class Kept(Record):
    """What an arm ran with but did not name, and goes on with though the defaults have changed."""

    run: dict[str, Any] = Field(default_factory=dict)
    verifiers: tuple[dict[str, Any], ...] = ()
    summarizer: dict[str, Any] = Field(default_factory=dict)
    matched: "Kept | None" = None
    second: "Kept | None" = None


class ArmRecord(Record):
    family: str = ""
    swept: dict[str, str] = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)
    """Everything that decides the arm's results, and no secret."""
    kept: Kept | None = None

    @field_validator("settings")
    @classmethod
    def _hidden(cls, settings: dict[str, Any]) -> Any:
        return without_secrets(settings)


class Manifest(Record):
    format: str = "thinkpause-study"
    version: int = VERSION
    data: str = ""
    repeats: int = 1
    arms: dict[str, ArmRecord] = Field(default_factory=dict)
    contrasts: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    open: bool = False
    """True from the start of a sitting until it closes, which a killed one never does."""
    stopped: str | None = None


def distinct(models: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """An arm's `models`, the Solver's first. One that is named in two ways is there once."""
    return list({digest(model): model for model in models}.values())


def is_served(model: Mapping[str, Any]) -> bool:
    """Whether one of an arm's stored `models` is on an endpoint, and not embedded or scripted."""
    return "://" in str(model.get("endpoint"))


def differences(old: Any, new: Any, path: tuple[str, ...] = ()) -> list[str]:
    """How two arms' settings differ. One that is left out stands at its default.

    The release is no difference: a study goes on after an upgrade, and its report says so.
    """
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        usual = _defaults(path)
        return [
            difference
            for key in {**old, **new}
            if key != "release"
            for difference in differences(
                old.get(key, usual.get(key)), new.get(key, usual.get(key)), (*path, str(key))
            )
        ]
    if old == new:
        return []
    alike = sum(takewhile(bool, map(str.__eq__, str(old), str(new))))
    was, now = (
        "..." + str(v)[alike - 20 :][:60] if alike > 40 else str(v)[:60] for v in (old, new)
    )
    return [f"{'.'.join(path)} was {was}, and is now {now}"]


def _defaults(path: tuple[str, ...]) -> dict[str, Any]:
    table = next((part for part in reversed(path) if not part.isdigit()), "")
    return _TABLES[table]().model_dump(mode="json") if table in _TABLES else {}
