"""`thinkpause bench`: how well the checks do on labelled solutions."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
from thinkpause.cli.options import Cache, Method, method_name
from thinkpause.cli.terminal import console, counted, plain, print_json
from thinkpause.errors import InputError

if TYPE_CHECKING:
    from thinkpause.files.rows import ReadOptions
    from thinkpause.findings import CheckResult
    from thinkpause.studies.data.bench_sets import Labelled
    from thinkpause.studies.reporting.bench import Outcome, Score
    from thinkpause.studies.running.checking import Layers, Work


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
        int | None, typer.Option(min=1, help="Solutions to take from each file.")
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
) -> None:
    """Score the checks on labelled solutions: errors located, clean ones left alone, and F1."""
    from thinkpause.files.rows import ReadOptions
    from thinkpause.studies.reporting.bench import Score
    from thinkpause.studies.running.checking import Refusal, check_all, review_all

    require_model(model, base_url, method)
    options = ReadOptions.from_flags(column, encoding, sheet)
    if not model and set(layers or ()) - {Layer.symbolic}:
        raise InputError("--layers model and --layers both need --model")
    statuses = [0]
    scores: list[tuple[str, str, Score]] = []
    for file in files:
        for layer in layers or (Layer if model else [Layer.symbolic]):
            solutions = islice(_solutions(file, options, part, plant, statuses), limit)
            if model and layer != Layer.symbolic:
                reviewers: Layers = "model" if layer == Layer.model else "both"
                results = review_all(
                    solutions,
                    _work,
                    model,
                    base_url,
                    reviewers,
                    jobs=jobs,
                    method=method_name(method),
                    cache=cache,
                )
                results = counted(results, f"{Path(file).name}, {layer}", limit)
            else:
                results = check_all(solutions, _work, jobs=jobs)
            score, started = Score(), time.perf_counter()
            for solution, result in results:
                if isinstance(result, Refusal) or result.verdict == "error":
                    refusal = (
                        result
                        if isinstance(result, Refusal)
                        else Refusal("; ".join(result.notes) or "the model failed", 3)
                    )
                    _complain(f"{file}: {solution.id} is not scored: {refusal.reason}")
                    statuses.append(refusal.status)
                    score.unscored += 1
                    continue
                outcome = score.add(solution, result)
                early = outcome == "misplaced" and (result.first_error or 0) < (
                    solution.first_error or 0
                )
                if (misses and outcome in ("missed", "misplaced")) or (
                    false_alarms and (early or outcome == "false alarm")
                ):
                    _list(solution, result, outcome, as_json)
            score.seconds = round(time.perf_counter() - started, 2)
            scores.append((Path(file).name, layer.value, score))
    if as_json:
        for name, scored, score in scores:
            figures = {**asdict(score), "f1": score.f1, **score.intervals}
            print_json({"set": name, "layers": scored, **figures})
    else:
        _table(scores)
    raise typer.Exit(max(statuses))


def _work(solution: "Labelled") -> "Work":
    return solution.problem, solution.steps


def _complain(text: str) -> None:
    console(stderr=True).print(plain(text, "red"), soft_wrap=True)


def _solutions(
    file: str, options: "ReadOptions", part: Part, plant: bool, statuses: list[int]
) -> Iterator["Labelled"]:
    """A file's solutions. Bad rows are reported, unless nothing in the file is of any use."""
    from thinkpause.files.rows import read_rows
    from thinkpause.studies.data.bench_sets import labelled

    complaints: list[str] = []
    usable = False
    for row in read_rows(file, options, on_note=_complain):
        try:
            found = list(labelled(row, plant=plant))
        except InputError as error:
            complaints.append(f"{file}: row {row.number}: {error}")
        else:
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


def _list(solution: "Labelled", result: "CheckResult", outcome: "Outcome", as_json: bool) -> None:
    finding = next((finding for finding in result.findings if finding.severity == "error"), None)
    label = solution.first_error
    if as_json:
        found = finding.model_dump(mode="json") if finding else None
        print_json({"id": solution.id, "outcome": outcome, "label": label, "finding": found})
        return
    out = console()
    out.print(plain(f"{solution.id}: {outcome}", "bold"))
    if label is not None and label < len(solution.steps):
        out.print(
            plain(f"  labelled step {label}: {' '.join(solution.steps[label].split())}"),
            soft_wrap=True,
        )
    if finding:
        out.print(
            plain(f"  accused step {finding.step} [{finding.code}]: {finding.evidence}"),
            soft_wrap=True,
        )


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} {100 * part / whole:.1f}%" if whole else "-"


def _table(scores: list[tuple[str, str, "Score"]]) -> None:
    rows = [("set", "layers", "errors located", "clean left alone", "F1", "steps checked", "time")]
    for name, layers, score in scores:
        shares = _share(score.located, score.wrong), _share(score.left_alone, score.clean)
        f1 = "-" if score.f1 is None else f"{score.f1:.1f}"
        checked = f"{100 * score.steps_checked / score.steps:.1f}%" if score.steps else "-"
        rows.append((name, layers, *shares, f1, checked, f"{score.seconds:.1f} s"))
    for layers in dict.fromkeys(layers for _, layers, _ in scores):
        values = [score.f1 for _, each, score in scores if each == layers and score.f1 is not None]
        if len(values) > 1:
            mean = f"{sum(values) / len(values):.1f}"
            rows.append((f"mean of {len(values)}", layers, "", "", mean, "", ""))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for index, row in enumerate(rows):
        cells = (
            cell.rjust(width) if at > 1 else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        console().print(plain("  ".join(cells).rstrip(), "" if index else "bold"), soft_wrap=True)
    for name, layers, score in scores:
        if score.unjudged:
            reasons = ", ".join(f"{count} {reason}" for reason, count in score.unjudged.items())
            note = f"{name}, {layers}: {sum(score.unjudged.values())} claims unjudged: {reasons}"
            console().print(plain(note, "dim"), soft_wrap=True)
        if score.unscored:
            note = f"{name}, {layers}: {score.unscored} more had no verdict and are left out"
            console().print(plain(note, "yellow"), soft_wrap=True)
