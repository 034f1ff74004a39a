"""`thinkpause check`: verdicts on solutions in a file."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from thinkpause.cli.options import Cache, Method, method_name
from thinkpause.cli.terminal import console, counted, plain, print_json
from thinkpause.errors import InputError

if TYPE_CHECKING:
    from thinkpause.files.rows import Row
    from thinkpause.findings import CheckResult, Finding
    from thinkpause.studies.reporting.sheet import Marked
    from thinkpause.studies.running.checking import Refusal, Work

Column = Annotated[
    list[str] | None, typer.Option(metavar="ROLE=NAME", help="Name a column, as in problem=Text.")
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
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
_STYLES = {"pass": "green", "fail": "red", "unchecked": "yellow", "error": "red"}
_SHOWN_CHARACTERS = 400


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
            help="Rows of problems and solutions, solutions as text, or - for standard input."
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
) -> None:
    """Find the first wrong step of each solution in a file. Needs no model."""
    from thinkpause.checking.formulas import load_formulas
    from thinkpause.files.rows import ReadOptions, read_rows
    from thinkpause.studies.running.checking import Refusal, check_all, review_all

    require_model(model, base_url, method)
    if model and ray:
        raise InputError("--ray spreads the symbolic checks only; leave out --model or --ray")
    files = tuple(formulas or ())
    load_formulas(files)
    _require_outputs(file, as_json, html, csv)
    out, errors = console(), console(stderr=True)
    note = lru_cache(lambda text: errors.print(plain(text), soft_wrap=True))
    rows = read_rows(file, ReadOptions.from_flags(column, encoding, sheet, decimal), on_note=note)
    work = partial(_work, note=note)
    if model:
        results = review_all(
            rows,
            work,
            model,
            base_url,
            "both",
            formulas=files,
            jobs=jobs,
            method=method_name(method),
            cache=cache,
        )
        results = counted(results, "Verifying")
    else:
        results = check_all(rows, work, formulas=files, jobs=jobs, ray=ray)
    shows = not as_json and "-" not in (html, csv)
    status, verdicts, kept = 0, Counter[str](), []
    for row, result in results:
        marked = _marked(row, result, note)
        kept += [marked] if html or csv else []
        if isinstance(result, Refusal):
            status = max(status, result.status)
            verdicts["error"] += 1
            errors.print(plain(f"row {row.number}: {result.reason}", "red"), soft_wrap=True)
            if as_json:
                print_json(_refused(row, result))
            continue
        status = max(status, {"fail": 1, "error": 3}.get(result.verdict, 0))
        verdicts[result.verdict] += 1
        if as_json:
            graded = {} if marked.gold is None else {"correct": marked.correct}
            print_json({"id": row.id, **result.model_dump(mode="json"), **graded})
        for line, style in _lines(marked, result, unjudged) if shows else ():
            out.print(plain(line, style), soft_wrap=True)
    if shows and verdicts.total() > 1:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        out.print(plain(f"{verdicts.total()} rows: {counts}", "bold"))
    _write_sheets(kept, "standard input" if file == "-" else Path(file).name, html, csv)
    raise typer.Exit(status)


def require_model(model: str | None, base_url: str | None, method: str | None = None) -> None:
    if method and not model:
        raise InputError("--method needs --model: the checker alone has only one")
    if base_url and not model:
        raise InputError("--base-url needs --model: the name that the endpoint knows it by")


def _require_outputs(file: str, as_json: bool, html: str | None, csv: str | None) -> None:
    if as_json + [html, csv].count("-") > 1:
        raise InputError("only one output fits on standard output; give --html or --csv a file")
    paths = [Path(name).resolve() for name in (file, html, csv) if name and name != "-"]
    if len(set(paths)) < len(paths):
        raise InputError("--html and --csv each need a file of their own, other than the input")
    # `check --csv class.csv` most likely means to read that file.
    if file == "-" and (existing := next(filter(Path.exists, paths), None)):
        raise InputError(f"{existing.name} exists, and no input is named; put the input first")


def _steps(row: "Row") -> list[str]:
    from thinkpause.checking.steps import solution_steps

    return solution_steps(row.steps() or row.solution() or "")


def _work(row: "Row", note: Callable[[str], None]) -> "Work | Refusal":
    from thinkpause.studies.running.checking import Refusal

    try:
        if not any(step.strip() for step in row.steps() or [row.solution() or ""]):
            raise row.missing("solution")
        if row.lacks("problem"):
            missing = str(row.missing("problem"))
            if "problem" in row.options.columns or row.has_other_text():
                raise InputError(f"{missing}, or give --column problem=none")
            note(f"checking without problems: {missing}")
        return row.problem(required=False), _steps(row)
    except InputError as error:
        return Refusal(str(error))


def _marked(row: "Row", result: "CheckResult | Refusal", note: Callable[[str], None]) -> "Marked":
    from thinkpause.checking.grading import final_answer, grade
    from thinkpause.studies.reporting.sheet import Marked
    from thinkpause.studies.running.checking import Refusal

    if isinstance(result, Refusal):
        return Marked(row.id, row.name(), error=result.reason)
    steps = _steps(row)
    marked = partial(Marked, row.id, row.name(), row.problem(required=False), steps, result)
    try:
        if not (gold := row.answer()):
            return marked()
        answer = row.own_answer() or final_answer("\n".join(steps))
    except InputError as error:
        note(f"row {row.number} is not graded: {error}")
        return marked()
    # Pupils seldom label an answer. Theirs is what the last line comes to.
    answer = answer or next((step for step in reversed(steps) if step.strip()), None)
    return marked(answer=answer, gold=final_answer(gold) or gold, correct=grade(gold, answer))


def _refused(row: "Row", refusal: "Refusal") -> dict[str, Any]:
    unjudged: dict[str, Any] = {"verdict": "error", "first_error": None, "findings": []}
    return {"id": row.id, **unjudged, "row": row.number, "error": refusal.reason}


def _lines(row: "Marked", result: "CheckResult", unjudged: bool) -> Iterator[tuple[str, str]]:
    """What the terminal shows of one row, each line with its style."""
    where = "" if result.first_error is None else f" at step {result.first_error}"
    share = f"{result.steps_checked} of {result.steps} steps checked"
    head = f"{result.verdict}{where} ({share}, {result.claims_unchecked} claims unchecked)"
    if row.gold is not None:
        graded = {True: "right", False: f"wrong, not {row.gold}", None: "unreadable"}
        head += f"; the answer is {graded[row.correct]}"
    yield f"{row.id}{f' ({row.name})' if row.name else ''}: {head}", _STYLES[result.verdict]
    shown = set()
    for finding in result.findings:
        kind = (
            "carried"
            if finding.carried
            else "opinion"
            if finding.basis == "opinion"
            else finding.severity
        )
        text = f"  step {finding.step} {kind} [{finding.code}] {finding.evidence} ({finding.basis})"
        yield text, "" if finding.severity == "error" else "dim"
        if finding.step not in shown and finding.step < len(row.steps):
            shown.add(finding.step)
            yield from ((f"    | {line}", "dim") for line in _excerpt(row, finding).split("\n"))
    for claim in result.unjudged if unjudged else ():
        yield (
            f"  step {claim.step} unjudged [{claim.reason}] {' '.join(claim.claim.split())}",
            "dim",
        )
    for note in result.notes:
        yield f"  note: {note}", "yellow"


def _excerpt(row: "Marked", finding: "Finding") -> str:
    """The step, or of a long one the part around the fault."""
    step = row.steps[finding.step]
    start = max(min(finding.span[0] - 80, len(step) - _SHOWN_CHARACTERS), 0)
    end = start + _SHOWN_CHARACTERS
    return "…" * (start > 0) + step[start:end] + "…" * (end < len(step))


def _write_sheets(rows: "list[Marked]", title: str, html: str | None, csv: str | None) -> None:
    from thinkpause.storage import write_atomically
    from thinkpause.studies.reporting.sheet import sheet_page, sheet_table

    # Excel needs the byte-order mark to read a table as UTF-8.
    sheets = [(html, sheet_page(rows, title), "utf-8")] if html else []
    sheets += [(csv, sheet_table(rows), "utf-8-sig")] if csv else []
    for name, text, encoding in sheets:
        if name == "-":
            sys.stdout.buffer.write(text.encode("utf-8"))
        else:
            write_atomically(Path(name), text, encoding)
