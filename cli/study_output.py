"""What `thinkpause study` prints: its progress, its tables and its notes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from thinkpause.cli.terminal import console, plain, print_json

if TYPE_CHECKING:
    from thinkpause.studies.reporting.report import Report
    from thinkpause.studies.reporting.table import Table
    from thinkpause.studies.running.study import Study


def note(text: str) -> None:
    console(stderr=True).print(plain(text, "yellow"), soft_wrap=True)


def run_study(study: "Study", ray: str | None) -> "Report":
    try:
        with _progress() as (advance, warn):
            return replace(study, on_progress=advance, on_note=warn).run(ray)
    except (KeyboardInterrupt, SystemExit):
        note(f"Interrupted. Finished work is in {study.out}; the same command resumes.")
        raise


@contextmanager
def _progress() -> Iterator[tuple[Callable[[int, int], None], Callable[[str], None]]]:
    """A bar on a terminal, and in a log a line for each tenth."""
    from rich.progress import MofNCompleteColumn, Progress

    errors, tenths = console(stderr=True), set[int]()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=errors, disable=not errors.is_terminal, transient=True) as bar:
        task = bar.add_task("study", total=None)

        def advance(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if not errors.is_terminal and 10 * done // total not in tenths:
                tenths.add(10 * done // total)
                errors.print(f"{done} of {total} runs")

        yield advance, lambda text: errors.print(plain(f"warning: {text}", "yellow"))


def show_report(report: "Report", as_json: bool) -> int:
    """Print the report, and return the exit status."""
    if as_json:
        for result in report.results:
            print_json(result.model_dump())
    else:
        _print_tables(report)
    failed = [result for result in report.results if result.error is not None]
    if failed:
        note(f"{len(failed)} runs ended in an error; the same command retries them.")
        note(f"The first: {failed[0].error}")
    if report.stopped:
        note(f"Stopped early: {report.stopped}.")
    console(stderr=True).print(plain(f"Report: {report.path}"), soft_wrap=True)
    return 3 if failed else int(report.stopped is not None)


def _print_tables(report: "Report") -> None:
    output = console()
    for line in report.heading:
        output.print(plain(line), soft_wrap=True)
    for figures in report.tables:
        print_table(figures)
    # Last, since a terminal shows the end of what it was sent.
    output.print(plain("\nFound", "bold"))
    for line in report.found:
        output.print(plain(line), soft_wrap=True)


def print_table(figures: "Table") -> None:
    from rich import box
    from rich.table import Table

    output = console()
    if not output.is_terminal:
        output.width = 200
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(figures.header):
        label = place < figures.labels
        table.add_column(plain(name), justify="left" if label else "right", overflow="fold")
    for row in figures.rows:
        table.add_row(*map(plain, row))
    output.print(plain(f"\n{figures.title}", "bold"))
    output.print(table)
    if figures.note:
        output.print(plain(figures.note, "dim"))
