"""What `thinkpause bench` prints."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from thinkpause.cli.terminal import console, plain, print_json

if TYPE_CHECKING:
    from thinkpause.findings import CheckResult
    from thinkpause.studies.data.bench_sets import Labelled
    from thinkpause.studies.reporting.bench import Outcome, Score


def print_solution(
    solution: "Labelled", result: "CheckResult", outcome: "Outcome", as_json: bool
) -> None:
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


def print_scores(scores: list[tuple[str, str, "Score"]]) -> None:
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
    _columns(rows, labels=2)
    for name, layers, score in scores:
        if score.unjudged:
            reasons = ", ".join(f"{count} {reason}" for reason, count in score.unjudged.items())
            note = f"{name}, {layers}: {sum(score.unjudged.values())} claims unjudged: {reasons}"
            console().print(plain(note, "dim"), soft_wrap=True)
        if score.unscored:
            note = f"{name}, {layers}: {score.unscored} more had no verdict and are left out"
            console().print(plain(note, "yellow"), soft_wrap=True)
    for name, layers, score in scores:
        if score.step_scores:
            _sweep(f"{name}, {layers}", score)


def _sweep(title: str, score: "Score") -> None:
    steps, best = score.step_scores, score.step_scores.best
    areas = ["-" if area is None else f"{area:.3f}" for area in (steps.auroc, steps.step_auroc)]
    heading = f"\n{title}: AUROC {areas[0]} for solutions, and {areas[1]} for steps"
    console().print(plain(heading, "bold"), soft_wrap=True)
    rows: list[tuple[str, ...]] = [("threshold", "errors located", "clean left alone", "F1", "")]
    for cut in sorted({*steps.sweep, best}, key=lambda cut: cut.threshold):
        shares = _share(cut.located, score.wrong), _share(cut.left_alone, score.clean)
        f1 = "-" if cut.f1 is None else f"{cut.f1:.1f}"
        mark = "best on these rows" if cut == best and cut.f1 else ""
        rows.append((f"{cut.threshold:g}", *shares, f1, mark))
    _columns(rows, labels=1)


def _columns(rows: Sequence[Sequence[str]], labels: int) -> None:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for index, row in enumerate(rows):
        cells = (
            cell.ljust(width) if at < labels else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        console().print(plain("  ".join(cells).rstrip(), "" if index else "bold"), soft_wrap=True)
