"""Keeps a stored study on the model and the team that it began with, though defaults change."""

from collections.abc import Mapping, Sequence

from thinkpause.models import catalogue
from thinkpause.studies.data.folder import ArmRecord
from thinkpause.studies.running.arms import Arm

_FORMER_TRIGGER = "on_request | conflict | ambiguity | key_step | every(3)"


def model_at_start(stored: Mapping[str, ArmRecord], arms: Sequence[Arm]) -> str | None:
    """The embedded model that solved in the stored arms which name none of their own."""
    own = {arm.name for arm in arms if arm.config.solver.model and arm.config.solver.model.model}
    for name, record in stored.items():
        swept = any(key.endswith("model.model") and key[0] != "v" for key in record.swept)
        for first in () if swept or name in own else record.settings.get("models", ())[:1]:
            if "endpoint" not in first and catalogue.find(str(first.get("model"))):
                return str(first["model"])
    return None


def with_attempts_at_start(arm: Arm, record: ArmRecord | None) -> Arm:
    """A verifier that names no number of attempts keeps the default that was stored for it."""
    stored = record.settings.get("verifiers") if record else None
    if not stored or not arm.config.verifiers or len(stored) != len(arm.config.verifiers):
        return arm
    verifiers = [
        {"attempts": old.get("attempts", entry.attempts)} | entry.model_dump(exclude_unset=True)
        for old, entry in zip(stored, arm.config.verifiers, strict=True)
    ]
    return arm.model_copy(update={"config": arm.config.merged({"verifiers": verifiers})})


def as_at_start(arm: Arm, record: ArmRecord) -> Arm:
    """An arm from before the Verifier had methods, when its model reviewed every few steps."""
    listed = [entry.model_dump(exclude_unset=True) for entry in arm.config.verifiers or ()]
    if arm.config.verifiers is None:
        embedded = any("endpoint" not in model for model in record.settings.get("models", ())[:1])
        scripted = record.settings.get("models") == [{"model": "scripted"}]
        checks_only = embedded and not scripted and arm.search.strategy != "self-check"
        listed = [{"layers": "symbolic" if checks_only else "both"}]
    verifiers = []
    for entry in listed:
        if entry.get("agent") or entry.get("layers") == "symbolic":
            verifiers.append(entry)
        elif entry.get("trigger") or entry.get("view") == "blind":
            verifiers.append(entry | {"method": "review"})
        else:
            # A trigger holds for both layers, and the symbolic one looked at every step.
            model = {"layers": "model", "method": "review", "trigger": _FORMER_TRIGGER}
            verifiers.append(entry | model)
            if entry.get("layers") != "model":
                verifiers.append(entry | {"layers": "symbolic", "method": None})
    return arm.model_copy(update={"config": arm.config.merged({"verifiers": verifiers})})
