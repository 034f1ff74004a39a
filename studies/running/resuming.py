"""Keeps a stored study on the model and the team that it began with, though defaults change."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from thinkpause.models import catalogue
from thinkpause.studies.data.manifest import ArmRecord, Kept, is_served
from thinkpause.studies.running.arms import Arm


def model_at_start(stored: Mapping[str, ArmRecord], arms: Sequence[Arm]) -> str | None:
    """The embedded model that solved in the stored arms which name none of their own."""
    own = {arm.name for arm in arms if arm.config.solver.model and arm.config.solver.model.model}
    for name, record in stored.items():
        swept = any(key.endswith("model.model") and key[0] != "v" for key in record.swept)
        for first in () if swept or name in own else record.settings.get("models", ())[:1]:
            if not is_served(first) and catalogue.find(str(first.get("model"))):
                return str(first["model"])
    return None


def as_begun(arm: Arm, kept: Kept | None) -> Arm:
    """The arm, with what was kept for it wherever it names nothing itself."""
    if kept is None:
        return arm
    config = arm.config
    changes: dict[str, Any] = {
        "run": kept.run | config.run.model_dump(exclude_unset=True),
        "summarizer": kept.summarizer | config.summarizer.model_dump(exclude_unset=True),
    }
    if config.verifiers:
        named = (entry.model_dump(exclude_unset=True) for entry in config.verifiers)
        pairs = zip(chain(kept.verifiers, repeat({})), named, strict=False)
        changes["verifiers"] = [under | own for under, own in pairs]
    elif config.verifiers is None and kept.verifiers:
        changes["verifiers"] = kept.verifiers
    update = {
        "config": config.merged(changes, f"arm '{arm.name}'"),
        "matched": arm.matched and as_begun(arm.matched, kept.matched),
        "second": arm.second and as_begun(arm.second, kept.second),
    }
    return arm.model_copy(update=update)
