"""What a study cost in all, and what one problem cost each arm."""

from collections.abc import Sequence

from thinkpause.events import Usage
from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting.summaries import ArmSummary, grouped
from thinkpause.studies.reporting.table import Table

_TOKENS = ("prompt_tokens", "completion_tokens")


def total_cost(results: Sequence[Result]) -> dict[str, int | float | bool]:
    """`paid_tokens` counts each reply once, and the rest charge a shared one to each arm."""
    usage = sum((result.total for result in results), Usage())
    return usage.model_dump() | {"paid_tokens": sum(result.paid_tokens for result in results)}


def total_table(results: Sequence[Result]) -> Table:
    by_arm = list(grouped(results, lambda result: result.arm).items())
    rows = []
    for name, own in by_arm + [("All arms", list(results))] * (len(by_arm) > 1):
        cost = total_cost(own)
        tokens = (f"{'~' * bool(cost['estimated'])}{cost[k]:,}" for k in _TOKENS)
        counts = (f"{len(own):,}", f"{cost['calls']:,}", *tokens, f"{cost['paid_tokens']:,}")
        rows.append([name, *counts, f"{cost['seconds']:,.1f}"])
    header = ("Arm", "Runs", "Calls", "Tokens in", "Tokens out", "Tokens paid for", "Seconds")
    note = (
        "Of every stored run, compared or not. Paid for: tokens that were not in the cache, so a "
        "reply that arms share counts once. The other columns charge it to each. ~ is an estimate."
    )
    return Table("Total cost", header, rows, note)


def problem_table(arms: Sequence[ArmSummary]) -> Table:
    rows = []
    for arm in arms:
        for role in dict.fromkeys(role for result in arm.results for role in result.usage):
            total = sum((result.usage.get(role, Usage()) for result in arm.results), Usage())
            count, about = len(arm.results), "~" * total.estimated
            tokens = (
                f"{about}{n / count:.0f}" for n in (total.prompt_tokens, total.completion_tokens)
            )
            if total.calls or total.seconds:
                calls, seconds = total.calls / count, total.seconds / count
                rows.append([arm.name, role, f"{calls:.1f}", *tokens, f"{seconds:.2f}"])
    header = ("Arm", "Role", "Calls", "Tokens in", "Tokens out", "Seconds")
    note = (
        "Shared replies are charged to each arm. ~ is an estimate. Seconds are for uncut replies."
    )
    return Table("Cost of one problem", header, rows, note, 2, detail=True)
