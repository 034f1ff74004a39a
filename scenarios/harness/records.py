"""What a run of scenarios leaves behind: a table, JSON, traces, a page and JUnit XML."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from thinkpause.orchestration.trace import write_trace
from thinkpause.redaction import printable
from thinkpause.scenarios.harness.judging import tokens_of
from thinkpause.scenarios.harness.running import ScenarioResult
from thinkpause.scenarios.harness.scenario import Expect
from thinkpause.storage import write_atomically
from thinkpause.studies.reporting.summaries import Rate
from thinkpause.studies.reporting.table import Table
from thinkpause.studies.reporting.trace_page import render


def table(results: Sequence[ScenarioResult]) -> Table:
    """A column for each kind of expectation that any scenario has."""
    used = {check.key for result in results for play in result.plays for check in play.checks}
    keys = [key for key in Expect.model_fields if key in used]
    repeated = any(len(result.plays) > 1 for result in results)
    rows = []
    for result in results:
        total = len(result.plays)
        row = [result.name, "passed" if result.passed else "FAILED"]
        row += [str(Rate(result.passes, total, total))] * repeated
        row += [_held(result, key) for key in keys]
        rows.append([*row, f"{tokens_of(result.runs) / total:,.0f}"])
    header = ["Scenario", "Outcome", *["Pass rate"] * repeated, *keys, "Tokens"]
    note = f"{sum(map(bool, results))} of {len(results)} passed."
    note += " Pass rates have 95% Wilson intervals." * repeated
    note += " Scripted replies: these are not a model's results." * any(map(_scripted, results))
    return Table("Scenarios", header, rows, note, labels=2)


def _held(result: ScenarioResult, key: str) -> str:
    plays = [[check.held for check in play.checks if check.key == key] for play in result.plays]
    if not any(plays):
        return "-"
    if len(plays) > 1:
        return f"{sum(map(all, plays))}/{len(plays)}"
    return "held" if all(plays[0]) else "MISSED"


def _scripted(result: ScenarioResult) -> bool:
    return any(run.scripted for run in result.runs)


def as_json(result: ScenarioResult) -> dict[str, Any]:
    """The answer, status, verdict and support are those of the last run."""
    ended = {"answer", "status", "verdict"}
    last = result.runs[-1].model_dump(include=ended) if result.runs else dict.fromkeys(ended)
    pauses = [pause for run in result.runs for pause in run.pauses]
    return {
        "name": result.name,
        "passed": result.passed,
        "passes": result.passes,
        "repeats": len(result.plays),
        "pass_rate": result.passes / len(result.plays),
        "misses": result.misses,
        **last,
        "support": result.runs[-1].support.model_dump() if result.runs else None,
        "codes": list(dict.fromkeys(f.code for pause in pauses for f in pause.findings)),
        "triggers": list(dict.fromkeys(pause.trigger for pause in pauses)),
        "tokens": tokens_of(result.runs),
        "scripted": _scripted(result),
    }


def write_traces(result: ScenarioResult, folder: Path) -> None:
    """`NAME.jsonl`, or `NAME.1.jsonl` and so on where a scenario has several runs."""
    stem = re.sub(r"[^\w-]", lambda mark: f"%{ord(mark[0]):02x}", result.name)[:150]
    for number, run in enumerate(result.runs, 1):
        write_trace(folder / f"{stem}{f'.{number}' * (len(result.runs) > 1)}.jsonl", run.events)


def write_page(results: Sequence[ScenarioResult], path: Path) -> None:
    write_atomically(path, render("scenarios.html", results=results, table=table(results)))


def write_junit(results: Sequence[ScenarioResult], path: Path) -> None:
    """A model that failed is an `error`, and an expectation that missed is a `failure`."""

    def element(parent: ElementTree.Element, tag: str, **fields: object) -> ElementTree.Element:
        return ElementTree.SubElement(parent, tag, {k: _xml(v) for k, v in fields.items()})

    errors = sum(map(model_failed, results))
    failures = sum(not result for result in results) - errors
    seconds = [sum(play.seconds for play in result.plays) for result in results]
    root = ElementTree.Element("testsuites")
    counts = {"tests": len(results), "failures": failures, "errors": errors, "skipped": 0}
    suite = element(root, "testsuite", name="scenarios", **counts, time=f"{sum(seconds):.3f}")
    for result, took in zip(results, seconds, strict=True):
        group = "scenarios.scripted" if _scripted(result) else "scenarios"
        case = element(suite, "testcase", classname=group, name=result.name, time=f"{took:.3f}")
        if not result:
            tag = "error" if model_failed(result) else "failure"
            element(case, tag, message=result.misses[0]).text = _xml("\n".join(result.misses))
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode")
    write_atomically(path, f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n')


def _xml(value: object) -> str:
    """XML has no way to spell control characters, or these two."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(str(value)))


def model_failed(result: ScenarioResult) -> bool:
    """Whether it failed with a real model down, which says nothing about the scenario."""
    down = (run.status == "model_error" and not run.scripted for run in result.runs)
    return not result and any(down)
