"""A report for other programs: flat rows, CSV, JSON and Markdown."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from thinkpause.redaction import printable
from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting.analysis import Analysis
from thinkpause.studies.reporting.costs import total_cost
from thinkpause.studies.reporting.signals import Signal
from thinkpause.studies.reporting.summaries import ArmSummary, Rate
from thinkpause.studies.reporting.table import Table
from thinkpause.studies.reporting.trust import by_support, by_verdict

_FIRST = (
    "id", "arm", "repeat", "correct", "answer", "expected", "unreadable", "status", "verdict",
    "error", "scripted", "steps", "tool_calls", "retractions", "paid_tokens",
)  # fmt: skip
_LATER = ("release", "task", "score", "fell_back", "reading", "grading")


def result_rows(found: Analysis) -> list[dict[str, Any]]:
    """One flat row for each result. A column of the input never takes the place of one of ours."""
    arms = found.folder.manifest.arms
    rows = [
        _flat(result) | arms[result.arm].swept | {"compared": found.completeness.compares(result)}
        for result in found.results
    ]
    taken, names = {name for row in rows for name in row}, {}
    theirs = dict.fromkeys(name for result in found.results for name in result.columns)
    for name in theirs:
        names[name] = name
        while names[name] in taken or (names[name] != name and names[name] in theirs):
            names[name] = f"input_{names[name]}"
        taken.add(names[name])
    return [
        row | {names[name]: value for name, value in result.columns.items()}
        for row, result in zip(rows, found.results, strict=True)
    ]


def _flat(result: Result) -> dict[str, Any]:
    row = {name: getattr(result, name) for name in _FIRST} | result.total.model_dump()
    row |= {"pauses": sum(result.pauses.values()), "findings": sum(result.findings.values())}
    for role, usage in result.usage.items():
        row |= {f"{role}_{name}": n for name, n in usage.model_dump(exclude={"estimated"}).items()}
    planted = result.plant.model_dump() if result.plant else {}
    row |= {f"plant_{name}": value for name, value in planted.items()}
    row |= {name: getattr(result, name) for name in _LATER}
    if first := result.first:
        row |= {f"first_{k}": getattr(first, k) for k in ("answer", "correct", "objected")}
        row |= {f"{by}_lowest_score": min(own.values()) for by, own in first.scores.items() if own}
    support = result.support
    row |= {"support": support and support.state, "confidence": support and support.confidence}
    row |= {"family": result.family, "verifier_family": result.verifier_family}
    return row | {f"{role}_model": model for role, model in result.models.items()}


def arm_rows(found: Analysis) -> Iterator[dict[str, Any]]:
    arms = [arm for arm in found.arms if arm.results]
    for arm in arms:
        row = {"arm": arm.name, **_figures(arm)}
        if arm is not arms[0] and arm.solves and (paired := arm.against(arms[0])):
            row |= {"against": arms[0].name}
            row |= {f"paired_{k}": v for k, v in vars(paired).items() if k != "spread"}
        yield row | asdict(arm.catches) | {"family": arm.record.family} | arm.record.swept


def summary(found: Analysis, sentences: Sequence[str], notices: Sequence[str]) -> dict[str, Any]:
    folder, done = found.folder, found.completeness
    contrasts = [
        {"outcome": each.outcome, "arm": each.arm.name, "against": each.baseline.name}
        | {k: getattr(each.test, k) for k in ("problems", "difference", "low", "high", "p")}
        | {"holm_p": each.adjusted, "token_ratio": each.cost}
        for each in found.comparisons
    ]
    groups = {
        name: {
            arm: {value: _figures(part) | asdict(part.catches) for value, part in parts.items()}
            for arm, parts in by_arm.items()
        }
        for name, by_arm in found.groups.items()
    }
    return {
        "format": "thinkpause-summary",
        "version": 1,
        **folder.manifest.model_dump(include={"data", "repeats"}),
        "problems": len(folder.problems),
        "compared": done.compared,
        "complete": done.whole,
        "running": folder.running,
        "stopped": folder.stopped,
        "found": sentences,
        "notices": notices,
        "cost": total_cost(found.results),
        "arms": {arm.name: _arm(arm, found) for arm in found.arms},
        "contrasts": contrasts,
        "overlaps": [asdict(each) | {"overlap": each.overlap} for each in found.overlaps],
        "groups": groups,
    }


def _arm(arm: ArmSummary, found: Analysis) -> dict[str, Any]:
    return {
        **arm.record.model_dump(include={"family", "swept"}),
        **_figures(arm),
        **asdict(found.completeness.arms[arm.name]),
        **asdict(arm.catches),
        "verifiers": {k: asdict(part.catches) for k, part in arm.by_verifier().items()},
        "cost": total_cost([result for result in found.results if result.arm == arm.name]),
        "by_verdict": {name: _rate(rate) for name, rate in by_verdict(arm).items()},
        "by_support": {name: _rate(rate) for name, rate in by_support(arm).items()},
        "signals": {each.name: _signal(each) for each in found.signals if each.arm is arm},
        "vote_curve": [asdict(point) for point in found.votes.get(arm.name, ())],
    }


def _figures(arm: ArmSummary) -> dict[str, Any]:
    known = arm.solves and arm.results
    accuracy, (low, high) = (arm.accuracy, arm.interval) if known else (None, (None, None))
    row: dict[str, Any] = {"problems": len(arm.scores), "errors": arm.errors}
    row |= {"accuracy": accuracy, "low": low, "high": high, "tokens": arm.tokens}
    row |= {"scripted": any(result.scripted for result in arm.results)}
    if any(result.score is not None for result in arm.results):
        row["score"] = arm.mean(lambda result: result.score or 0)
    return row


def _rate(rate: Rate) -> dict[str, float]:
    low, high = rate.interval
    counts = {"answers": rate.total, "right": rate.count}
    return counts | {"accuracy": rate.share, "low": low, "high": high}


def _signal(signal: Signal) -> dict[str, Any]:
    low, high = signal.interval or (None, None)
    return {
        "answers": len(signal.rated),
        "auroc": signal.auroc,
        "low": low,
        "high": high,
        "calibration_error": signal.calibration_error,
        "risk_coverage": [asdict(cut) for cut in signal.curve],
        "reliability": [asdict(band) for band in signal.bins],
    }


def as_markdown(sentences: Iterable[str], tables: Iterable[Table]) -> str:
    return "\n\n".join([*map(_literal, sentences), *map(_markdown, tables)]) + "\n"


def _literal(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$])", r"\\\1", printable(" ".join(text.split())))


def _markdown(table: Table) -> str:
    lines = [f"| {' | '.join(map(_literal, row))} |" for row in (table.header, *table.rows)]
    lines.insert(1, "|---" * len(table.header) + "|")
    return "\n\n".join(filter(None, [f"## {_literal(table.title)}", "\n".join(lines), table.note]))


def as_csv(records: Iterable[dict[str, Any]]) -> str:
    rows, text = list(records), io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text, or taking 1/2 for a date."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return round(value, 6) if isinstance(value, float) and value > 1e-4 else value
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", value):
        return value
    retyped = re.match(r"\s*[-=+@＝＋－＠]|[\t\r]|\d+[-/:]\d+([-/:]\d+)?$|\d+$", value)
    return "'" * bool(retyped) + printable(value)
