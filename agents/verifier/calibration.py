"""The chance that each answer of a tally is right, as fitted on the user's own study."""

import json
import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Self

from pydantic import Field, FiniteFloat, ValidationError

from thinkpause.errors import InputError
from thinkpause.files.decoding import decode
from thinkpause.records import Record
from thinkpause.settings import explain
from thinkpause.storage import require_version, write_atomically
from thinkpause.support import Vote

FORMAT, VERSION = "thinkpause-calibration", 1
Features = dict[str, float]
_ADVICE = "`thinkpause study --out DIR --calibrate FILE` fits one on a study"
_LARGEST = 1 << 20
_FURTHEST = 2.0
"""The log of a length over the usual one is held within this, since the fit saw none beyond."""


class Lineup(Record):
    """A Solver's model, and the models that made independent attempts beside it."""

    solver: str
    verifiers: tuple[str, ...] = ()

    @classmethod
    def of(cls, solver: str, verifiers: Sequence[str]) -> Self:
        """Attempts are drawn from the Solver's model too, so naming it or not is the same team."""
        others = sorted(set(verifiers) - {solver}) or list(verifiers[:1])
        return cls(solver=solver, verifiers=tuple(others))

    def __str__(self) -> str:
        beside = " and ".join(self.verifiers)
        return f"the Solver {self.solver} " + (f"with {beside}" if beside else "alone")


class Calibration(Record):
    """A softmax over the answers that were given and "none of these"."""

    format: str = FORMAT
    version: int = VERSION
    teams: tuple[Lineup, ...] = Field(min_length=1)
    usual_tokens: dict[str, Annotated[FiniteFloat, Field(gt=0)]]
    """The median length of each model's working."""
    weights: dict[str, Annotated[FiniteFloat, Field(ge=-1e6, le=1e6)]] = Field(min_length=1)
    data: str = ""
    """What it was fitted on. It holds only for problems like those."""
    problems: int = 0
    runs: int = 0
    error: float | None = None
    """Its expected calibration error, on problems that were left out of the fit in turn."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with open(path, "rb") as file:
                data = file.read(_LARGEST)
        except OSError as error:
            raise InputError(f"can't read the calibration {path}: {error.strerror}") from None
        try:
            fields = json.loads(decode(data))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise InputError(f"{path} is not a calibration; {_ADVICE}")
        if isinstance(version := fields.get("version"), int):
            require_version(version, VERSION, Path(path))
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"the calibration {path} is damaged: {explain(error)}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.model_dump_json(indent=2) + "\n")

    def require(self, solver: str, verifiers: Sequence[str]) -> None:
        """Refuse a team that it was not fitted for. `verifiers` are the models that will vote."""
        team = Lineup.of(solver, verifiers)
        # A Solver alone casts the first vote of any team that it leads.
        if any(team in (known, Lineup(solver=known.solver)) for known in self.teams):
            return
        raise InputError(
            f"the calibration was fitted for {', and for '.join(map(str, self.teams))}, but this "
            f"team is {team}. Other models err at other rates; {_ADVICE} of these models"
        )

    def weigh(self, votes: Sequence[Vote]) -> dict[str, float]:
        """The chance of each answer, the likeliest first. What is left is "none of these"."""
        if not votes:
            return {}
        options = features(votes, self.usual_tokens)
        scores = {
            answer: sum(self.weights.get(name, 0.0) * value for name, value in found.items())
            for answer, found in options.items()
        }
        top = max(scores.values())
        odds = {answer: math.exp(score - top) for answer, score in scores.items()}
        total = sum(odds.values())
        chances = {answer: odd / total for answer, odd in odds.items() if answer is not None}
        return dict(sorted(chances.items(), key=lambda item: -item[1]))


def features(votes: Sequence[Vote], usual: Mapping[str, float]) -> dict[str | None, Features]:
    """What is weighed for each answer, and under None for "none of these"."""

    def length(vote: Vote) -> float:
        if vote.tokens <= 0 or vote.model not in usual:
            return 0.0
        return max(-_FURTHEST, min(_FURTHEST, math.log(vote.tokens / usual[vote.model])))

    options: dict[str | None, Features] = {}
    for answer in dict.fromkeys(vote.answer for vote in votes):
        own = [vote for vote in votes if vote.answer == answer]
        models = Counter(vote.model for vote in own)
        options[answer] = {
            "votes": math.log(len(own)),
            "models agree": float(len(models) > 1),
            "length": fmean(map(length, own)),
            "faults": fmean(vote.faults > 0 for vote in own),
            "solver": float(any(vote.role == "solver" for vote in own)),
            **{f"votes of {model}": math.log1p(count) for model, count in models.items()},
        }
    options[None] = {
        "none": 1.0,
        "none by answers": math.log(len(options)),
        "none by length": fmean(map(length, votes)),
    }
    return options
