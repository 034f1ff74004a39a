"""Brings a study of an earlier format to today's as it is read. Nothing else knows of those."""

from collections.abc import Callable
from typing import Any

from thinkpause.events import Start
from thinkpause.settings import RunSettings
from thinkpause.studies.data.manifest import Kept, distinct, is_served
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import VERSION, Result, lineup

Table = dict[str, Any]
StartOf = Callable[[str], Start | None]
"""Gives the start of one of an arm's runs, if a trace is left."""

_THRESHOLD, _ATTEMPTS = 8, 5
_EVERY_FEW_STEPS = "on_request | conflict | ambiguity | key_step | every(3)"


def manifest_of_today(manifest: Table, start_of: StartOf) -> Table:
    if manifest.get("version", VERSION) == 1:
        arms = {name: _arm(arm, start_of(name)) for name, arm in manifest.get("arms", {}).items()}
        manifest = manifest | {"version": 2, "arms": arms}
    return manifest


def result_of_today(result: Result, problem: Problem, replayed: bool, start_of: StartOf) -> Result:
    """Format 1 had no support, which stays unknown, and named the models only in its traces."""
    if result.version == 1:
        starts = filter(None, [start_of(result.arm)])
        who = lineup(list(starts), problem.author if replayed else None)
        result = result.model_copy(update={"version": 2, **who})
    return result


def _arm(arm: Table, start: Start | None) -> Table:
    settings, kept = _settings(arm["settings"], arm.get("methods", False), start)
    return arm | {"settings": settings, "kept": kept}


def _settings(stored: Table, had_methods: bool, start: Start | None) -> tuple[Table, Kept | None]:
    """Format 1 held `[run]` as it was written, and left the method to other options."""
    if "run" not in stored:
        return stored, None
    settings: Table = stored | {"models": distinct(stored["models"])}
    # Release 0.1.0 has the model's own defaults only in its traces.
    in_effect = settings.pop("run_in_effect", None) or (start.settings if start else {})
    settings["run"] = {key: in_effect.get(key, value) for key, value in stored["run"].items()}
    usual = RunSettings().model_dump(mode="json")
    unnamed = [key for key, value in stored["run"].items() if value == usual.get(key, ...)]
    kept: Table = {"run": {key: settings["run"][key] for key in unnamed if in_effect}}

    solver, *others = stored["models"] or [{}]
    scripted = solver == {"model": "scripted"}
    # A role that named no model had the embedded one, even beside a Solver on an endpoint.
    apart = is_served(solver) and not all(map(is_served, others))
    roles = start.settings.get("models", {}) if start else {}
    if roles.get("summarizer", solver) != solver:
        kept["summarizer"] = {"model": {"model": roles["summarizer"]["model"]}}
    entries, team = stored["verifiers"], {}
    if entries is None and (scripted or apart or not had_methods):
        team = {"layers": "both" if scripted or is_served(solver) else "symbolic"}
        entries = [{}]
    if entries is not None:
        kept["verifiers"] = [team | _implied(team | one, had_methods, scripted) for one in entries]
        pairs = zip(entries, kept["verifiers"], strict=True)
        settings["verifiers"] = [entry | {"attempts": None} | own for entry, own in pairs]
    if stored["strategy"] == "self-check":
        settings["verifiers"][0] |= {"prompt": None, "attempts": None}
    for side in ("matched", "second"):
        if stored.get(side):
            settings[side], kept[side] = _settings(stored[side], had_methods, None)
    return settings, Kept(**kept)


def _implied(entry: Table, had_methods: bool, scripted: bool) -> Table:
    """What a verifier did, by name. That covers the arm `both`, which reviewed."""
    threshold, view = entry.get("threshold", _THRESHOLD), entry.get("view", "all")
    implied = {"threshold": threshold}
    if view != "blind":  # which made one attempt, whatever the number
        implied["attempts"] = entry.get("attempts", _ATTEMPTS)
    if entry.get("agent") or entry.get("layers") == "symbolic":
        return implied
    worded = entry.get("prompt") is not None or entry.get("prompt_file")
    reviews = worded or entry.get("trigger") or view != "all" or threshold != _THRESHOLD
    method = entry.get("method") or ("suspicion" if entry.get("tools") else None)
    if method is None and (reviews or scripted or not had_methods):
        method = "review"
    if not (had_methods or entry.get("trigger") or view == "blind"):
        implied["trigger"] = _EVERY_FEW_STEPS
    return implied | ({"method": method} if method else {})
