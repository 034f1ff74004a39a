"""Fits a calibration on a finished study. No model is called."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from thinkpause.agents.verifier.calibration import Calibration, Features, Lineup, features
from thinkpause.errors import InputError
from thinkpause.models.cache import digest
from thinkpause.settings import unknown
from thinkpause.studies.data.folder import Folder
from thinkpause.studies.data.scoring import is_natural
from thinkpause.support import Vote

FEWEST_PROBLEMS, FEWEST_RUNS, FEWEST_OF_A_KIND = 10, 20, 3
_FOLDS, _BINS = 5, 10
_SHRINKAGE = 0.5
Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Tally:
    """The votes of one run, and the answers among them that are right."""

    problem: str
    repeat: int
    arm: str
    votes: tuple[Vote, ...]
    right: tuple[str, ...]


def calibrate(out: str | os.PathLike[str], arms: Sequence[str] = ()) -> Calibration:
    """A calibration for the teams of the study in `out`.

    Without `arms`, it is fitted on those in which a verifier made attempts of its own, or, if
    there are none, on the Solver's answers alone.
    """
    folder = Folder(out).read()
    tallies = _tallies(folder, arms)
    _require_enough(tallies)
    problems = list(dict.fromkeys(tally.problem for tally in tallies))
    unseen: list[tuple[float, bool]] = []
    for fold in range(_FOLDS):
        aside = set(problems[fold::_FOLDS])
        fitted = fit([tally for tally in tallies if tally.problem not in aside])
        for tally in (tally for tally in tallies if tally.problem in aside):
            answer, chance = next(iter(fitted.weigh(tally.votes).items()))
            unseen.append((chance, answer in tally.right))
    about = {"data": folder.manifest.data, "problems": len(problems), "runs": len(tallies)}
    return fit(tallies).model_copy(update=about | {"error": round(calibration_error(unseen), 4)})


def calibration_error(claims: Sequence[tuple[float, bool]]) -> float:
    """The mean gap between the chance that was given and the share that was right, in ten bins."""
    gaps: dict[int, float] = defaultdict(float)
    for chance, right in claims:
        gaps[min(int(chance * _BINS), _BINS - 1)] += chance - right
    return sum(map(abs, gaps.values())) / len(claims)


def _tallies(folder: Folder, arms: Sequence[str]) -> list[Tally]:
    known = folder.manifest.arms
    for name in arms:
        if name not in known and name not in (families := [arm.family for arm in known.values()]):
            raise InputError(unknown("arm", name, list(dict.fromkeys(families))))
    chosen = {name for name, arm in known.items() if not arms or {name, arm.family} & set(arms)}
    results = [r for r in folder.ordered() if r.arm in chosen and r.error is None]
    if results and all(result.support is None for result in results):
        raise InputError(
            f"the results in {folder.path} are of a release that kept no votes; run the study "
            f"again with another --out, and --cache {folder.path / 'cache'} to reuse its replies"
        )
    tallies = []
    for result in results:
        settings, problem = known[result.arm].settings, folder.problems[str(result.id)]
        own = settings.get("strategy") == "single" and not settings.get("replay")
        if own and not result.fell_back and is_natural(problem) and result.support:
            votes, right = result.support.votes, result.right_answers
            posed = digest([problem.text, problem.images])
            tallies += [Tally(posed, result.repeat, result.arm, votes, right)] * bool(votes)
    if not tallies:
        raise InputError(
            f"{folder.path} has no answer that a team reached by itself; a calibration needs an "
            "arm such as team, with no --plant and no --replay"
        )
    attempted = {t.arm for t in tallies if any(vote.role != "solver" for vote in t.votes)}
    return [tally for tally in tallies if arms or not attempted or tally.arm in attempted]


def _require_enough(tallies: Sequence[Tally]) -> None:
    problems = len({tally.problem for tally in tallies})
    if problems < FEWEST_PROBLEMS or len(tallies) < FEWEST_RUNS:
        raise InputError(
            f"too few results to calibrate on: {len(tallies)} runs of {problems} problems, where "
            f"it takes {FEWEST_RUNS} runs of {FEWEST_PROBLEMS}. Add problems, or --repeats"
        )
    for kind, right, advice in ("right", True, "easier"), ("wrong", False, "harder"):
        having = {t.problem for t in tallies for v in t.votes if (v.answer in t.right) is right}
        if len(having) < FEWEST_OF_A_KIND:
            raise InputError(
                f"the results are too one-sided to calibrate on: {len(having)} of {problems} "
                f"problems got a {kind} answer, where it takes {FEWEST_OF_A_KIND}. Add more "
                f"problems, or {advice} ones"
            )


def fit(tallies: Sequence[Tally]) -> Calibration:
    """By penalised likelihood, over every prefix of the votes, since a run may stop at any."""
    lengths: dict[str, list[int]] = defaultdict(list)
    for vote in (vote for tally in tallies for vote in tally.votes if vote.tokens > 0):
        lengths[vote.model].append(vote.tokens)
    usual = {model: float(median(tokens)) for model, tokens in lengths.items()}
    # Arms share their replies, so a prefix that several have was seen only once.
    prefixes = {
        (tally.problem, tally.repeat, tally.votes[:count]): tally.right
        for tally in tallies
        for count in range(1, len(tally.votes) + 1)
    }
    choices = []
    for (_, _, votes), right in prefixes.items():
        options = features(votes, usual)
        truth = next((place for place, answer in enumerate(options) if answer in right), -1)
        choices.append((list(options.values()), truth % len(options)))
    # Runs of one problem err together, and so count for less than as many problems would.
    worth = (len({tally.problem for tally in tallies}) / len(tallies)) ** 0.5
    weights = _softmax_weights(choices, worth)
    return Calibration(teams=_teams(tallies), usual_tokens=usual, weights=weights)


def _teams(tallies: Iterable[Tally]) -> tuple[Lineup, ...]:
    by_arm: dict[str, list[Vote]] = defaultdict(list)
    for tally in tallies:
        by_arm[tally.arm] += tally.votes
    teams = (
        Lineup.of(solver, [vote.model for vote in votes if vote.role != "solver"])
        for votes in by_arm.values()
        for solver in sorted({vote.model for vote in votes if vote.role == "solver"})
    )
    return tuple(dict.fromkeys(teams))


def _softmax_weights(choices: Sequence[tuple[list[Features], int]], worth: float) -> Features:
    """Each choice is its options' features, and the place of the true one."""
    rows = [option for options, _ in choices for option in options]
    names = sorted({name for row in rows for name in row})
    table = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    sizes = np.array([len(options) for options, _ in choices])
    starts = np.cumsum(sizes) - sizes
    true = np.zeros(len(rows))
    true[starts + [place for _, place in choices]] = 1
    # Where the results say nothing, an answer's odds go with its number of votes.
    centre = np.array([float(name == "votes") for name in names])
    pull = _SHRINKAGE * np.array([0.1 if name == "none" else 1 for name in names])

    def loss(weights: Vector) -> tuple[float, Vector]:
        scores = table @ weights
        logs = scores - np.repeat(np.logaddexp.reduceat(scores, starts), sizes)
        away = weights - centre
        value = pull @ away**2 / 2 - worth * true @ logs
        return float(value), pull * away + worth * table.T @ (np.exp(logs) - true)

    found = minimize(loss, centre, jac=True, method="L-BFGS-B")
    return {name: round(float(weight), 5) for name, weight in zip(names, found.x, strict=True)}
