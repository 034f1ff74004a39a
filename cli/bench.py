"""`thinkpause bench`: how well verifiers do on labelled solutions."""

import json
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from thinkpause.cli.bench_output import print_scores, print_solution
from thinkpause.cli.check import (
    AsJson,
    BaseUrl,
    Column,
    Encoding,
    Jobs,
    Model,
    Sheet,
    require_model,
)
from thinkpause.cli.options import Cache, Method
from thinkpause.cli.terminal import console, plain, print_json
from thinkpause.errors import InputError

if TYPE_CHECKING:
    from thinkpause.files.rows import ReadOptions
    from thinkpause.findings import CheckResult
    from thinkpause.settings import Config
    from thinkpause.studies.data.bench_sets import Labelled
    from thinkpause.studies.reporting.bench import Score
    from thinkpause.studies.running.checking import Refusal, Work


class Part(StrEnum):
    all = "all"
    tuning = "tuning"
    aside = "aside"


class Layer(StrEnum):
    symbolic = "symbolic"
    model = "model"
    both = "both"


def bench_command(
    files: Annotated[list[str], typer.Argument(help="Labelled sets, each in its own row format.")],
    misses: Annotated[
        bool, typer.Option("--misses", help="List errors that were not located.")
    ] = False,
    false_alarms: Annotated[
        bool, typer.Option("--false-alarms", help="List accusations of correct steps.")
    ] = False,
    part: Annotated[
        Part, typer.Option(help="A third of the problems, by hash, is set aside.")
    ] = Part.all,
    plant: Annotated[
        bool, typer.Option("--plant", help="Plant a slip in half of GSM8K's reference solutions.")
    ] = False,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="Solutions to take from each file, wrong and clean in turn."),
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    layers: Annotated[
        list[Layer] | None, typer.Option(help="What to score. Default: all three with a model.")
    ] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
    column: Column = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    method: Method = None,
    cache: Cache = True,
    config: Annotated[
        Path | None, typer.Option(help="A TOML file whose verifiers are scored as one team.")
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(help="Write each solution's verdict and step scores here.")
    ] = None,
) -> None:
    """Score verifiers on labelled solutions: errors located, clean ones left alone, and F1."""
    from thinkpause.files.rows import ReadOptions
    from thinkpause.studies.data.bench_sets import some_of_each

    teams = _teams(config, model, base_url, layers or [], method)
    options = ReadOptions.from_flags(column, encoding, sheet)
    if scores and scores.resolve() in [Path(name).resolve() for name in (*files, config or "")]:
        raise InputError("--scores needs a file of its own, other than the input")
    statuses = [0]
    scored: list[tuple[str, str, Score]] = []
    with scores.open("w", encoding="utf-8") if scores else nullcontext() as kept:
        for file, (label, team) in product(files, teams.items()):
            solutions = some_of_each(_solutions(file, options, part, plant, statuses), limit)
            scoring = _Scoring(file, label, statuses, misses, false_alarms, as_json, kept)
            score = scoring.run(solutions, team, limit, jobs, cache)
            scored.append((Path(file).name, label, score))
    if as_json:
        for name, label, score in scored:
            print_json({"set": name, "layers": label, **score.figures()})
    else:
        print_scores(scored)
    raise typer.Exit(max(statuses))


def _teams(
    path: Path | None,
    model: str | None,
    base_url: str | None,
    layers: list[Layer],
    method: Method,
) -> dict[str, "Config | None"]:
    """What is scored, by its label. None is the checker alone, which can use every core."""
    from thinkpause.settings import Config

    flags = {key: value for key, value in (("model", model), ("base_url", base_url)) if value}
    if path is None:
        require_model(model, base_url, method)
        if not model and set(layers) - {Layer.symbolic}:
            raise InputError("--layers model and --layers both need --model or --config")
        config = Config().merged({"model": flags})
        layers = layers or (list(Layer) if model else [Layer.symbolic])
    else:
        from thinkpause.orchestration.config import load_config

        config = load_config(path).merged({"model": flags})
        if config.verifiers == ():
            raise InputError(f"{path} lists no verifiers, so there is nothing to score")
        if not layers:
            return {"config": config.with_verifier(method=method)}
    teams: dict[str, Config | None] = {}
    for layer in layers:
        if layer != Layer.symbolic:
            teams[layer.value] = config.with_verifier(layer.value, method=method)
        else:
            teams[layer.value] = config.with_verifier(layer.value) if path else None
    return teams


@dataclass
class _Scoring:
    """One team on one file."""

    file: str
    label: str
    statuses: list[int]
    misses: bool
    false_alarms: bool
    as_json: bool
    kept: TextIO | None

    def run(
        self,
        solutions: Iterator["Labelled"],
        team: "Config | None",
        total: int | None,
        jobs: int | None,
        cache: bool,
    ) -> "Score":
        from thinkpause.studies.reporting.bench import Score
        from thinkpause.studies.running.checking import check_all

        score, started = Score(), time.perf_counter()
        if team is None:
            results = check_all(solutions, _work, jobs=jobs)
        else:
            from thinkpause.studies.running.reviewing import review_all

            title = f"{Path(self.file).name}, {self.label}"
            results = review_all(
                solutions, _work, team, title=title, total=total, jobs=jobs, cache=cache, whole=True
            )
        for solution, result in results:
            self._take(score, solution, result)
        score.seconds = round(time.perf_counter() - started, 2)
        return score

    def _take(self, score: "Score", solution: "Labelled", result: "CheckResult | Refusal") -> None:
        from thinkpause.studies.reporting.step_scores import scores_of
        from thinkpause.studies.running.checking import Refusal

        if not isinstance(result, Refusal) and result.verdict == "error":
            result = Refusal("; ".join(result.notes) or "the model failed", 3)
        if isinstance(result, Refusal):
            _complain(f"{self.file}: {solution.id} is not scored: {result.reason}")
            self.statuses.append(result.status)
            score.unscored += 1
            return
        outcome, label = score.add(solution, result), solution.first_error
        early = outcome == "misplaced" and (result.first_error or 0) < (label or 0)
        if (self.misses and outcome in ("missed", "misplaced")) or (
            self.false_alarms and (early or outcome == "false alarm")
        ):
            print_solution(solution, result, outcome, self.as_json)
        if self.kept:
            line = {
                "set": Path(self.file).name,
                "layers": self.label,
                "id": solution.id,
                "label": label,
                "outcome": outcome,
                **result.model_dump(mode="json", include={"verdict", "first_error", "support"}),
                "scores": list(map(scores_of(result).get, range(len(solution.steps)))),
            }
            print(json.dumps(line), file=self.kept, flush=True)


def _work(solution: "Labelled") -> "Work":
    return solution.problem, solution.steps


def _complain(text: str) -> None:
    console(stderr=True).print(plain(text, "red"), soft_wrap=True)


def _solutions(
    file: str, options: "ReadOptions", part: Part, plant: bool, statuses: list[int]
) -> Iterator["Labelled"]:
    """A file's solutions. Bad rows are reported, unless nothing in the file is of any use."""
    from thinkpause.files.rows import columns_taken, read_rows
    from thinkpause.studies.data.bench_sets import labelled

    complaints: list[str] = []
    usable = False
    for row in read_rows(file, options, on_note=_complain):
        try:
            found = list(labelled(row, plant=plant))
        except InputError as error:
            complaints.append(f"{file}: row {row.number}: {error}")
        else:
            tabular = row.layout.tool or row.delimiter is not None
            if not usable and tabular and (taken := columns_taken(row)):
                console(stderr=True).print(plain(f"{file}: {taken}", "yellow"), soft_wrap=True)
            usable = True
            yield from (
                one for one in found if part == Part.all or one.set_aside == (part == Part.aside)
            )
        while usable and complaints:
            _complain(complaints.pop(0))
            statuses.append(2)
    if complaints:
        _complain(f"{complaints[0]}; no row of this file can be scored")
        statuses.append(2)
