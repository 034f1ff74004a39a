"""The arms that a study will run, and what is refused before any model is called."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from thinkpause.errors import InputError
from thinkpause.models import catalogue
from thinkpause.models.weights import validate
from thinkpause.settings import Config
from thinkpause.studies.data.manifest import ArmRecord
from thinkpause.studies.running.arms import Arm, resolve_arms
from thinkpause.studies.running.replay import names_a_solver, without_solver
from thinkpause.studies.running.resuming import as_begun, model_at_start
from thinkpause.studies.running.task_setup import tools_for

if TYPE_CHECKING:
    from thinkpause.studies.running.study import Study


def planned_arms(study: "Study", stored: Mapping[str, ArmRecord]) -> list[Arm]:
    """`stored` are the arms that have results already, which go on as they began."""
    arms = _arms_on_stored_model(study, stored)
    arms = [as_begun(arm, stored.get(arm.name, ArmRecord()).kept) for arm in arms]
    _validate(study, arms)
    return arms


def _arms_on_stored_model(study: "Study", stored: Mapping[str, ArmRecord]) -> list[Arm]:
    arms = _arms(study, study.config)
    named = study.config.model.model or study.open_client or study.replay
    if named or not (model := model_at_start(stored, arms)):
        return arms
    if model != validate(catalogue.DEFAULT.name):
        study.on_note(f"going on with {model}, the model that this study began with")
    return _arms(study, study.config.merged({"model": {"model": model}}))


def _arms(study: "Study", config: Config) -> list[Arm]:
    tasks = list(dict.fromkeys(problem.task for problem in study.problems)) or ["maths"]
    if len(tasks) > 1:
        raise InputError(f"a study has one task, and these problems are {' and '.join(tasks)}")
    if study.objection is not None:
        config = config.merged({"study": {"objection": study.objection}})
    arms = resolve_arms(study.arms, config, study.sweep, tasks[0])
    if not study.replay or study.open_client:
        return arms
    return [
        arm
        if names_a_solver(arm.config)
        else arm.model_copy(update={"config": without_solver(arm.config)})
        for arm in arms
    ]


def _validate(study: "Study", arms: Sequence[Arm]) -> None:
    if min(study.repeats, study.concurrency) < 1:
        raise InputError("repeats and concurrency must be at least 1")
    if not study.problems:
        raise InputError("a study needs at least one problem")
    if len({str(problem.id) for problem in study.problems}) < len(study.problems):
        raise InputError("two problems have the same id")
    objects = any(problem.plant and problem.plant.kind == "objection" for problem in study.problems)
    if not objects and (study.objection or any("objection" in arm.swept for arm in arms)):
        raise InputError("the sentence of an objection needs --plant objection")
    for arm in arms:
        strategy = arm.search.strategy
        if strategy == "checker" and not all(problem.plant for problem in study.problems):
            raise InputError(f"the arm '{arm.name}' only checks planted steps; give --plant")
        if study.recorded and (strategy not in ("vote", "verified-vote") or arm.matched):
            raise InputError(f"--recorded is for vote and verified-vote, not '{arm.name}'")
        if study.replay and (strategy not in ("single", "self-check") or arm.second):
            raise InputError(f"--replay gives one solution to a verifier, and '{arm.name}' samples")
        if study.problems[0].environment and (strategy != "single" or not arm.config.solver.tools):
            raise InputError(f"the arm '{arm.name}' can't act in an environment; try act or react")
    tools_for(study.problems[0])
    for problem in study.problems if study.replay else ():
        if problem.plant or problem.task != "maths":
            raise InputError("--replay is for solutions of mathematics, with no --plant")
        if not (problem.solution or "").strip():
            raise InputError(
                f"problem {problem.id} has no solution to replay; if its column has another "
                "name, give --column solution=NAME"
            )
    for problem in study.problems if study.recorded else ():
        if not problem.recorded:
            raise InputError(f"problem {problem.id} has no recorded solutions to vote over")
