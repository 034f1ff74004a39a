"""A study's folder made from given results, so that a report's figures can be worked by hand."""

import json

from thinkpause import Problem, load_report
from thinkpause.events import Usage
from thinkpause.studies.data.manifest import Manifest
from thinkpause.studies.data.results import GRADING, Result
from thinkpause.support import Support


def result(id, arm, correct, **fields):
    """`correct` is None for a run that ended in an error."""
    usual = {
        "answer": None if correct is None else "1" if correct else "2",
        "error": "the server said 500" if correct is None else None,
        "expected": "1",
        "usage": {"solver": Usage(prompt_tokens=70, completion_tokens=30, calls=1)},
        "paid_tokens": 100,
        "support": Support(),
        "reading": GRADING,
        "grading": GRADING,
    }
    return Result(id=id, arm=arm, correct=correct, **usual | fields)


def stored(out, results, problems=None, **manifest):
    """Its report, written."""
    arms = {each.arm: {} for each in results}
    columns = {each.id: each.columns for each in results}
    ids = range(problems) if problems else columns
    rows = [Problem(id=n, text=f"Problem {n}", answer="1", columns=columns.get(n, {})) for n in ids]
    out.mkdir(exist_ok=True)
    (out / "study.json").write_text(Manifest(arms=arms, **manifest).model_dump_json())
    for name, records in (("problems", rows), ("results", results)):
        lines = (each.model_dump_json() + "\n" for each in records)
        (out / f"{name}.jsonl").write_text("".join(lines), "utf-8")
    return load_report(out).write()


def summary(report):
    return json.loads(report.path.with_name("summary.json").read_text("utf-8"))


def table(report, title):
    found = next(table for table in report.tables if table.title == title)
    return [dict(zip(found.header, row, strict=True)) for row in found.rows]
