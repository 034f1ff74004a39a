"""What a reader must know before trusting a study's figures."""

from collections import Counter
from collections.abc import Sequence

from thinkpause.studies.data.results import GRADING, Result

_MOST_WARNINGS = 5


def notices(results: Sequence[Result]) -> list[str]:
    finished = [result for result in results if result.error is None]
    lines = []
    if len(releases := dict.fromkeys(result.release for result in results)) > 1:
        lines.append(
            f"Run with thinkpause {' and '.join(releases)}, whose checks may differ. "
            "For results of one release, use a new --out with this study's --cache."
        )
    if any(min(result.reading, result.grading) < GRADING for result in finished):
        lines.append(older_rules(finished))
    warnings = Counter(text for result in finished for text in result.warnings)
    lines += [f"In {runs(n)}: {text}" for text, n in warnings.most_common(_MOST_WARNINGS)]
    if len(warnings) > _MOST_WARNINGS:
        lines.append(f"results.jsonl has {len(warnings) - _MOST_WARNINGS} more such warnings.")
    if failed := sum(any(each.failed for each in r.reviews.values()) for r in finished):
        lines.append(f"In {runs(failed)} a verifier gave no usable verdict, and so no objection.")
    natural = [r for r in finished if r.pauses and not r.plant and r.task != "environment"]
    if unknown := sum(result.first is None for result in natural):
        lines.append(
            f"The first attempts of {runs(unknown)} are not recorded, so their errors caught are "
            "not counted. A new --out with this study's --cache records them."
        )
    if any(result.scripted for result in results):
        lines.append("Scripted replies: these are not a model's results.")
    return lines


def older_rules(results: Sequence[Result]) -> str:
    graded = sum(result.grading < GRADING for result in results)
    read = sum(result.reading < GRADING for result in results)
    again = "A new --out with this study's --cache reads the same replies again."
    if graded:
        return (
            f"{graded} of {len(results)} results were graded by older rules than today's. "
            f"--regrade grades their stored answers again. {again}"
        )
    return (
        f"In {read} of {len(results)} results, older rules took the answer from the reply. {again}"
    )


def runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"
