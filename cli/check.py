"""`thinkpause check`: verdicts on solutions in a file."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from thinkpause.cli.options import Cache, Method, option
from thinkpause.cli.terminal import console, plain, print_json
from thinkpause.errors import InputError

Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=NAME", help="Name a column or a dotted path, as in problem=doc.text."
    ),
]
Encoding = Annotated[
    str | None, typer.Option(help="The file's encoding, if it is guessed wrongly.")
]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, help="Processes, or reviews by a model, at once. Default: every core; 4."),
]
Model = Annotated[str | None, typer.Option(help="Also have this model review the steps.")]
BaseUrl = Annotated[str | None, typer.Option(help="The model's OpenAI-compatible endpoint.")]
ReaderModel = Annotated[str | None, option("A vision model that reads the pictures.", "NAME")]
ReaderBaseUrl = Annotated[str | None, option("The Reader's own endpoint.", "URL")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


class CheckCommand(TyperCommand):
    """Lets `--html` and `--csv` stand without a file, which Typer's options can't."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled = [
            f"{word}=-" if word in ("--html", "--csv") and following.startswith("--") else word
            for word, following in zip(args, [*args[1:], "--"], strict=False)
        ]
        return super().parse_args(ctx, spelled)


def check_command(
    file: Annotated[
        str,
        typer.Argument(
            help="Solutions, a form's export, transcripts, a tool's log, a picture, a PDF or a "
            "folder of pictures; - for standard input."
        ),
    ] = "-",
    as_json: AsJson = False,
    formulas: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A TOML file of further formulas.")
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    jobs: Jobs = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the rows over a Ray cluster.")
    ] = None,
    column: Column = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    method: Method = None,
    cache: Cache = True,
    decimal: Annotated[
        str | None, typer.Option(metavar="point|comma", help="The decimal mark of the answers.")
    ] = None,
    unjudged: Annotated[
        bool, typer.Option("--unjudged", help="List each claim left unjudged, with the reason.")
    ] = False,
    html: Annotated[
        str | None, typer.Option(metavar="[FILE]", help="Write the marked solutions as a page.")
    ] = None,
    csv: Annotated[
        str | None, typer.Option(metavar="[FILE]", help="Write the marked solutions as a table.")
    ] = None,
    handouts: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write a page to print for each pupil.")
    ] = None,
    reader_model: ReaderModel = None,
    reader_base_url: ReaderBaseUrl = None,
    problem: Annotated[str | None, option("The problem that the pictures solve.", "TEXT")] = None,
) -> None:
    """Find the first wrong step of each solution or transcript in a file. Needs no model."""
    from thinkpause.checking.formulas import load_formulas
    from thinkpause.cli.check_files import Outputs
    from thinkpause.cli.check_lines import as_object, lines, summary
    from thinkpause.files.classwork import read_entries
    from thinkpause.files.entries import Entry
    from thinkpause.files.options import ReadOptions
    from thinkpause.files.pictures import is_picture
    from thinkpause.settings import Config
    from thinkpause.studies.running.checking import Refusal, check_all
    from thinkpause.studies.running.marking import mark, work_of

    require_model(model, base_url, method)
    if (model or reader_model) and ray:
        raise InputError("--ray spreads the symbolic checks only; leave out the model or --ray")
    of_pictures = is_picture(file) or Path(file).is_dir()
    if problem is not None and not of_pictures:
        raise InputError("--problem goes with pictures; a file of rows has a column for it")
    files = tuple(formulas or ())
    load_formulas(files)
    outputs = Outputs(file, as_json, html, csv, handouts)
    out, errors = console(), console(stderr=True)
    notes: dict[str, None] = {}

    def note(text: str) -> None:
        if text not in notes:
            notes[text] = None
            errors.print(plain(text), soft_wrap=True)

    verifier = {"layers": "both" if model else "symbolic", "method": method, "formulas": files}
    tables = {"model": {"model": model, "base_url": base_url}, "verifiers": [verifier]}
    config = Config.parse(tables, "options").with_reader(reader_model, reader_base_url)
    entries: Iterable[Entry]
    if of_pictures:
        from thinkpause.studies.running.photos import Photos, reader_of

        photos = Photos(reader_of(config, cache), problem or "", files, jobs)
        entries = photos.entries(Path(file), note)
    else:
        entries = read_entries(file, ReadOptions.from_flags(column, encoding, sheet, decimal), note)
    asks = bool(model or (reader_model and not of_pictures))
    work = partial(work_of, note=note, folder=Path(file).parent if asks else None)
    if asks:
        from thinkpause.studies.running.reviewing import review_all

        results = review_all(entries, work, config, title="Verifying", jobs=jobs, cache=cache)
    else:
        results = check_all(entries, work, formulas=files, jobs=jobs, ray=ray)
    if of_pictures:
        results = photos.settled(results)
    status, verdicts, marks = 0, Counter[str](), []
    for entry, result in results:
        marked = mark(entry, result, note)
        if outputs.keeps_marks or (outputs.shows and entry.in_class):
            marks.append(marked)
        if isinstance(result, Refusal):
            status = max(status, result.status)
            verdicts["error"] += 1
            place = ", ".join(filter(None, [f"row {entry.row.number}", entry.question]))
            place = str(entry.id) if of_pictures else place
            errors.print(plain(f"{place}: {result.reason}", "red"), soft_wrap=True)
        else:
            status = max(status, {"fail": 1, "error": 3}.get(result.verdict, 0))
            verdicts[result.verdict] += 1
        if as_json:
            print_json(as_object(marked, entry.row.number))
        for line, style in lines(marked, unjudged) if outputs.shows else ():
            out.print(plain(line, style), soft_wrap=True)
    for line, style in summary(verdicts, marks) if outputs.shows else ():
        out.print(plain(line, style), soft_wrap=True)
    title = "standard input" if file == "-" else Path(file).name
    outputs.write(marks, title, list(notes), note)
    raise typer.Exit(status)


def require_model(model: str | None, base_url: str | None, method: str | None = None) -> None:
    if method and not model:
        raise InputError("--method needs --model: the checker alone has only one")
    if base_url and not model:
        raise InputError("--base-url needs --model: the name that the endpoint knows it by")
