"""`thinkpause study`: arms against each other on the same problems."""

import tomllib
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from thinkpause.cli.options import Calibration, Risk, VerifierBaseUrl, VerifierModel
from thinkpause.cli.study_output import note, print_table, run_study, show_report
from thinkpause.cli.terminal import console, plain, print_json
from thinkpause.errors import InputError

if TYPE_CHECKING:
    from thinkpause.settings import Config

Text = str | None
_STUDY_FILES = ("study", "problems", "results", "summary", "report")


def study_command(
    data: Annotated[
        Text,
        Argument(
            help="A file, a folder of games, or hf:NAME[:CONFIG][@SPLIT]. [default: generated]"
        ),
    ] = None,
    arms: Annotated[
        Text, Option(help="Such as cot,symbolic,team,vote@team. [default: react,symbolic]")
    ] = None,
    out: Annotated[Path, Option(help="The study's folder. The same command resumes.")] = Path(
        "study"
    ),
    model: Annotated[Text, Option(help="The model. [default: the embedded one]")] = None,
    base_url: Annotated[Text, Option(help="An OpenAI-compatible endpoint.")] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file with the team, arms and sweeps.")
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, help="Problems to take. [default: all rows, or 24 generated]")
    ] = None,
    offset: Annotated[int, Option(min=0, help="Problems to skip first.")] = 0,
    kinds: Annotated[
        Text,
        Option(
            help="products (default), arithmetic, linear, quadratic, variance, integral or all."
        ),
    ] = None,
    seed: Annotated[int, Option(help="Of generated problems and planted faults.")] = 0,
    plant: Annotated[
        Text, Option(help="To plant: sign, variable, formula, arithmetic, none, objection.")
    ] = None,
    plant_step: Annotated[int | None, Option(min=0, help="Plant at this step, from 0.")] = None,
    sweep: Annotated[
        list[str] | None, Option(help="KEY=A,B runs each arm with each value. Repeatable.")
    ] = None,
    matrix: Annotated[Text, Option(help="Models to try as both Solver and Verifier.")] = None,
    repeats: Annotated[int, Option(min=1, help="Runs of each arm on each problem.")] = 1,
    recorded: Annotated[bool, Option("--recorded", help="Vote over the file's solutions.")] = False,
    concurrency: Annotated[int, Option(min=1, help="Runs at once.")] = 4,
    budget: Annotated[
        int | None, Option(min=1, help="Stop after paying for this many tokens.")
    ] = None,
    cache: Annotated[Path | None, Option(help="Folder of replies. [default: OUT/cache]")] = None,
    ray: Annotated[Text, Option(help="Run on the Ray cluster at this address.")] = None,
    report: Annotated[bool, Option("--report", help="Only rebuild the report of OUT.")] = False,
    regrade: Annotated[bool, Option("--regrade", help="Only grade OUT's answers again.")] = False,
    column: Annotated[list[str] | None, Option(help="ROLE=NAME, such as answer=Gold.")] = None,
    encoding: Annotated[Text, Option(help="The file's encoding. [default: detected]")] = None,
    sheet: Annotated[Text, Option(help="The sheet of a workbook.")] = None,
    decimal: Annotated[Text, Option(help="A table's decimal mark: point or comma.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print each result as JSON.")] = False,
    verifier_model: VerifierModel = None,
    verifier_base_url: VerifierBaseUrl = None,
    replay: Annotated[
        bool, Option("--replay", help="Take each row's solution as the first attempt.")
    ] = False,
    contrast: Annotated[
        list[str] | None, Option(help="A comparison to report, such as 'team vs cot'. Repeatable.")
    ] = None,
    task: Annotated[
        Text, Option(help="maths, hotpotqa, fever, or an environment's dotted path.")
    ] = None,
    pages: Annotated[
        Text, Option(help="What search reads: wikipedia, a MediaWiki API's URL, or a folder.")
    ] = None,
    learn_trigger: Annotated[
        Path | None, Option(help="Only fit a trigger on OUT's traces, and save it in this file.")
    ] = None,
    group_by: Annotated[
        list[str] | None, Option(help="A column of the file, or family, to report by. Repeatable.")
    ] = None,
    calibrate: Annotated[
        Path | None, Option(help="Only fit a calibration on OUT's results, and save it here.")
    ] = None,
    calibration: Calibration = None,
    risk: Risk = None,
    objection: Annotated[
        Text, Option(help="The sentence that --plant objection says to the Solver.")
    ] = None,
) -> None:
    """Compare ways of solving on the same problems, and write a report."""
    from thinkpause.files.rows import ReadOptions
    from thinkpause.studies.data.generators import generate_problems
    from thinkpause.studies.data.planting import plant_faults
    from thinkpause.studies.data.problems import load_problems
    from thinkpause.studies.reporting.report import load_report
    from thinkpause.studies.running import study as studies

    if report:
        raise typer.Exit(
            show_report(load_report(out, contrast or (), group_by or ()).write(), as_json)
        )
    if learn_trigger:
        _learn(out, learn_trigger)
        return
    if calibrate:
        _calibrate(out, calibrate, _items(arms or ""), as_json)
        return
    if data is None and (replay or task or pages):
        raise InputError("--replay, --task and --pages need a file of problems")
    bad_rows: list[str] = []
    if data is None:
        kinds = kinds or "products"
        problems = generate_problems(offset + (limit or 24), _items(kinds), seed)[offset:]
        source = f"generated ({kinds}; seed {seed})"
    elif kinds:
        raise InputError("--kinds is for generated problems; leave out either it or the file")
    else:
        options = ReadOptions.from_flags(column, encoding, sheet, decimal)
        problems = load_problems(
            data,
            limit=limit,
            offset=offset,
            options=options,
            on_note=note,
            on_bad_row=bad_rows.append,
            task=task,
            pages=pages,
        )
        source = data if data.startswith("hf:") else Path(data).name
    for fault in bad_rows:
        note(f"skipped {fault}")
    if plant:
        given, problems = len(problems), plant_faults(problems, _items(plant), plant_step, seed)
        planted = Counter[str](problem.plant.kind for problem in problems if problem.plant)
        if short := [
            f"{kind} in {planted[kind]}" for kind in _items(plant) if planted[kind] < given
        ]:
            note(f"Not every problem can take every plant. Of {given}: {', '.join(short)}.")
    elif plant_step is not None:
        raise InputError("--plant-step needs --plant")
    if regrade:
        finished = studies.regrade(out, problems if data else ())
    else:
        usual = "team" if matrix else "react,team" if verifier_model else "react,symbolic"
        if problems[0].task != "maths" and not (matrix or verifier_model):
            usual = "react,grounded"
        team = _config(config, model, base_url)
        trust = {"calibration": calibration and str(calibration.resolve()), "risk": risk}
        team = team.merged({"run": {k: v for k, v in trust.items() if v is not None}}, "options")
        study = studies.Study(
            problems,
            _items(usual if arms is None else arms),
            out,
            config=team.with_verifier(None, verifier_model, verifier_base_url),
            sweep=_sweep(sweep or [], matrix),
            repeats=repeats,
            cache=cache,
            concurrency=concurrency,
            budget=budget,
            recorded=recorded,
            data=source,
            replay=replay,
            contrasts=contrast or (),
            group_by=group_by or (),
            objection=objection,
        )
        finished = run_study(study, ray)
    raise typer.Exit(max(show_report(finished, as_json), 2 * bool(bad_rows)))


def _learn(out: Path, path: Path) -> None:
    from thinkpause.studies.data.folder import Folder
    from thinkpause.studies.reporting.pause_timing import learn_trigger

    print_table(learn_trigger(Folder(out).read(), path))
    console(stderr=True).print(plain(f"Trigger: {path}"), soft_wrap=True)


def _calibrate(out: Path, path: Path, arms: list[str], as_json: bool) -> None:
    from thinkpause.studies.calibrating import calibrate

    if path.is_dir():
        raise InputError(f"{path} is a folder; --calibrate takes the file to write")
    if path.resolve().parent == out.resolve() and path.name.partition(".")[0] in _STUDY_FILES:
        raise InputError(f"{path} belongs to the study; give --calibrate another file")
    fitted = calibrate(out, arms)
    fitted.save(path)
    if as_json:
        print_json(fitted.model_dump(mode="json"))
    else:
        lines = [
            f"Fitted on {fitted.runs:,} runs of {fitted.problems:,} problems, for "
            f"{', and for '.join(map(str, fitted.teams))}.",
            f"Calibration error on problems left out of the fit in turn: {fitted.error:.3f}.",
            "It holds only for problems like these.",
        ]
        console().print(plain("\n".join(lines)), soft_wrap=True)
    console(stderr=True).print(plain(f"Calibration: {path}"), soft_wrap=True)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _config(path: Path | None, model: Text, base_url: Text) -> "Config":
    from thinkpause.orchestration.config import load_config
    from thinkpause.settings import Config

    flags = {key: value for key, value in (("model", model), ("base_url", base_url)) if value}
    return (load_config(path) if path else Config()).merged({"model": flags})


def _sweep(flags: list[str], matrix: Text) -> dict[str, list[Any]]:
    roles = ("solver.model.model", "verifier.model.model")
    sweep: dict[str, list[Any]] = dict.fromkeys(roles, _items(matrix)) if matrix else {}
    for flag in flags:
        key, _, values = flag.partition("=")
        try:
            sweep[key.strip()] = tomllib.loads(f"values = [{values}]")["values"]
        except tomllib.TOMLDecodeError:
            sweep[key.strip()] = _items(values)
    return sweep
