"""Arms: named changes to a team's config, with a strategy on top, and sweeps over them."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from itertools import product
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from thinkpause.errors import InputError
from thinkpause.redaction import redact, without_secrets
from thinkpause.settings import Config, Settings, VerifierConfig, unknown
from thinkpause.studies.data.tasks import Task
from thinkpause.studies.running.task_setup import arms_for, team_for

Sweep = Mapping[str, Sequence[Any]]
_SHARED_WITH_CONFIG = ("model", "run", "solver", "verifiers", "summarizer", "roles")
_FOR_MODELS = {
    *("model", "view", "threshold", "prompt", "prompt_file"),
    *("method", "attempts", "subject", "tools", "options", "locator"),
}


class Search(Settings):
    """How an arm uses its team."""

    strategy: Literal["single", "self-check", "vote", "verified-vote", "tree", "checker"] = "single"
    samples: int = Field(5, gt=0)
    """Solutions in a vote, or expansions in a tree."""
    temperature: float = Field(0.7, ge=0)
    """Of the Solver, for those samples."""
    width: int = Field(2, gt=0)
    """Expansions of one node of a tree before the search goes back to its parent."""
    match: str | None = None
    """A vote takes samples until it has spent what this arm spent on the same problem."""
    fallback: str | None = None
    """The arm that takes over when a run has no answer in time, or a vote no half agrees."""
    objection: str | None = Field(None, pattern=r"\S")
    """What a planted objection says. None is the built-in sentence."""


class ArmConfig(Search):
    """An arm as `[study.arms.NAME]` spells it. Its tables are laid over the file's own."""

    base: str | None = None
    model: dict[str, Any] | None = None
    run: dict[str, Any] | None = None
    solver: dict[str, Any] | None = None
    verifiers: list[dict[str, Any]] | None = None
    verifier: dict[str, Any] | None = None
    """Laid over each verifier."""
    summarizer: dict[str, Any] | None = None
    roles: list[dict[str, Any]] | None = None
    sweep: dict[str, Any] = Field(default_factory=dict)


class StudyConfig(Settings):
    """The `[study]` table."""

    arms: dict[str, ArmConfig] = Field(default_factory=dict)
    sweep: dict[str, Any] = Field(default_factory=dict)
    contrasts: tuple[str, ...] = ()
    objection: str | None = Field(None, pattern=r"\S")


class Arm(Settings):
    """An arm with everything worked out."""

    name: str
    config: Config
    search: Search = Field(default_factory=Search)
    matched: "Arm | None" = None
    second: "Arm | None" = None
    """The arm that `search.fallback` names."""
    family: str = ""
    """Its name without the swept values."""
    swept: dict[str, str] = Field(default_factory=dict)

    def changed(self, changes: ArmConfig) -> "Arm":
        source, given = f"arm '{self.name}'", changes.model_dump(exclude_unset=True)
        config = self.config.merged(
            {k: given[k] for k in _SHARED_WITH_CONFIG if k in given}, source
        )
        if changes.verifier:
            present = (VerifierConfig(),) if config.verifiers is None else config.verifiers
            if "layers" in changes.verifier:
                present = tuple(v for v in present if not v.agent) or (VerifierConfig(),)
            verifiers = [v.merged(changes.verifier, source) for v in present]
            config = config.merged({"verifiers": verifiers}, source)
        search = self.search.merged(
            {k: given[k] for k in Search.model_fields if k in given}, source
        )
        return self.model_copy(update={"config": config, "search": search})


@cache
def built_in_arms(task: Task = "maths") -> dict[str, ArmConfig]:
    tables = tomllib.loads(Path(__file__).with_name("arms.toml").read_text("utf-8"))
    # A baseline is not spoiled by a prompt that the config file wrote for another way of working.
    own_words = dict.fromkeys(("prompt", "prompt_file", "examples", "examples_file"))
    changes = {} if task == "maths" else arms_for(task)
    for name, table in tables.items():
        for key, changed in changes.get(name, {}).items():
            table[key] = table.get(key, {}) | changed
        if "solver" in table:
            table["solver"] = {"protocol": "text", **own_words, **table["solver"]}
    return {name: ArmConfig.parse(table, name) for name, table in tables.items()}


def resolve_arms(
    names: Sequence[str], config: Config, sweep: Sweep | None = None, task: Task = "maths"
) -> list[Arm]:
    """The arms called `names`, each once for every combination of the swept values it can feel.

    `vote@symbolic` is `vote` at the token cost of `symbolic`. An arm of the config takes the place
    of a built-in one of the same name.
    """
    study = StudyConfig.parse(config.study, "[study]")
    known = _with_judge(built_in_arms(task), config) | study.arms
    plain = team_for(task, config).model_copy(update={"study": {}})
    plain = plain.merged({"run": {"stream": False}})
    team = Arm(name="", config=plain, search=Search(objection=study.objection))
    common = _flat(study.sweep) | _flat(sweep or {})
    arms: dict[str, Arm] = {}
    for name in names:
        arm, own = _resolved(name, team, known)
        for variant in _variants(_with_second(arm, team, known), common | own):
            arms |= {one.name: one for one in _with_match(variant, team, known, common | own)}
    if not arms:
        raise InputError(f"name at least one arm: {', '.join(known)}")
    return list(arms.values())


def _with_judge(arms: Mapping[str, ArmConfig], config: Config) -> dict[str, ArmConfig]:
    """Built-in arms that list their own verifiers run them on the model of the file's Verifier."""
    model = next((v.model for v in config.verifiers or () if v.model and not v.agent), None)
    own = {"model": model.model_dump(exclude_unset=True)} if model else {}
    return {
        name: arm.merged({"verifiers": [own | entry for entry in arm.verifiers]})
        if arm.verifiers
        else arm
        for name, arm in arms.items()
    }


def _resolved(
    name: str, team: Arm, known: Mapping[str, ArmConfig]
) -> tuple[Arm, dict[str, Sequence[Any]]]:
    current: str | None
    current, _, match = name.partition("@")
    lineage: list[str] = []
    while current is not None:
        if current not in known:
            raise InputError(unknown("arm", current, list(known)))
        if current in lineage:
            raise InputError(f"the arm '{current}' is based on itself")
        lineage.insert(0, current)
        current = known[current].base
    layers = [known[ancestor] for ancestor in lineage] + [ArmConfig(match=match)] * bool(match)
    arm = reduce(Arm.changed, layers, team.model_copy(update={"name": name, "family": name}))
    return arm, {key: values for layer in layers for key, values in _flat(layer.sweep).items()}


def _flat(sweep: Mapping[str, Any], prefix: str = "") -> dict[str, Sequence[Any]]:
    """TOML reads an unquoted `run.retries = [...]` as nested tables."""
    flat: dict[str, Sequence[Any]] = {}
    for key, values in sweep.items():
        if isinstance(values, Mapping):
            flat |= _flat(values, f"{prefix}{key}.")
        elif isinstance(values, list | tuple) and values:
            flat[prefix + key] = values
        else:
            raise InputError(f"the sweep of {prefix}{key} needs a list of values")
    return flat


def _setting(key: str, value: Any) -> ArmConfig:
    nested = reduce(lambda inner, part: {part: inner}, reversed(key.split(".")), value)
    return ArmConfig.parse(nested, f"sweep of {key}")


def _felt(arm: Arm, key: str) -> bool:
    """A verifier's settings need a verifier, and a vote's need a vote."""
    if arm.second and _felt(arm.second, key):
        return True
    if key.startswith("verifier."):
        verifiers = arm.config.verifiers
        for_models = key.split(".")[1] in _FOR_MODELS
        return verifiers is None or any(v.layers != "symbolic" or not for_models for v in verifiers)
    sampled = arm.search.strategy in ("vote", "verified-vote", "tree")
    return sampled or key not in ("samples", "temperature", "width")


def _labelled(key: str, values: Sequence[Any]) -> dict[str, Any]:
    """Swept values by their names, which hold no secret. Any that look alike are numbered."""
    labelled: dict[str, Any] = {}
    for value in values:
        shown: Any = without_secrets(_setting(key, value).model_dump(exclude_unset=True))
        for part in key.split("."):
            shown = shown[part] if isinstance(shown, Mapping) else shown
        if "[hidden" not in str(shown):
            shown = value
        text = "+".join(map(str, shown)) if isinstance(shown, list | tuple) else str(shown)
        text = redact(re.sub(r"(?<=://)[^/]*@|\?[\w-]+=[^\s']*", "", text))
        if value not in labelled.values():
            labelled[f"{text}#{len(labelled) + 1}" if text in labelled else text] = value
    return labelled


def _named(arm: Arm, swept: dict[str, str]) -> Arm:
    label = ", ".join(f"{key}={shown}" for key, shown in swept.items())
    name = f"{arm.family}[{label}]" if label else arm.family
    return arm.model_copy(update={"name": name, "swept": swept})


def _variants(arm: Arm, sweep: Sweep) -> list[Arm]:
    choices = {key: _labelled(key, values) for key, values in sweep.items() if _felt(arm, key)}
    variants = []
    for labels in product(*choices.values()):
        swept = dict(zip(choices, labels, strict=True))
        variant = _named(arm, swept)
        for key, shown in swept.items():
            change = _setting(key, choices[key][shown])
            second = variant.second and variant.second.changed(change)
            variant = variant.changed(change).model_copy(update={"second": second})
        variants.append(variant)
    return variants


def _with_match(arm: Arm, team: Arm, known: Mapping[str, ArmConfig], sweep: Sweep) -> list[Arm]:
    """A vote for each variant of the arm whose cost it matches."""
    if arm.search.match is None:
        return [arm]
    if arm.search.strategy not in ("vote", "verified-vote"):
        raise InputError(f"arm '{arm.name}': only a vote can match another arm's cost")
    other, own = _resolved(arm.search.match, team, known)
    if other.search.match is not None:
        raise InputError(f"arm '{arm.name}': '{other.name}' has no cost of its own to match")
    same = {key: [_labelled(key, sweep[key])[shown]] for key, shown in arm.swept.items()}
    return [
        _named(arm, arm.swept | matched.swept).model_copy(update={"matched": matched})
        for matched in _variants(_with_second(other, team, known), {**sweep, **own, **same})
    ]


def _with_second(arm: Arm, team: Arm, known: Mapping[str, ArmConfig]) -> Arm:
    if arm.search.fallback is None:
        return arm
    second, _ = _resolved(arm.search.fallback, team, known)
    if second.search.fallback or second.search.match:
        raise InputError(f"arm '{arm.name}': '{second.name}' leans on yet another arm")
    return arm.model_copy(update={"second": second})
