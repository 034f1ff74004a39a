"""Keeps the symbolic checker level with the standing steps."""

import asyncio
import json
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

from thinkpause.checking.checker import Checker
from thinkpause.events import Action, Operation, Step
from thinkpause.figures import Figure
from thinkpause.findings import LedgerEntry, StepReport


def _with_names(action: Action) -> str:
    """A call as text. Among several arguments, the trace needs the names to tell an amount."""
    if isinstance(action.arguments, str) or len(action.arguments) < 2:
        return str(action)
    return f"{action.tool}[{json.dumps(action.arguments, ensure_ascii=False)}]"


class RunChecker:
    """Givens, definitions and checked results, with a report on each step."""

    def __init__(
        self,
        problem: str,
        checks: Sequence[Any] = (),
        formulas: Sequence[str | Path] = (),
        background: str = "",
    ) -> None:
        self._problem, self._background, self._formulas = problem, background, formulas
        self._checks = [self._guarded(check) for check in checks]
        self._checker: Checker | None = None
        self._steps: list[Step] = []
        self.reports: list[StepReport] = []
        self.failures: dict[int, str] = {}
        """Steps on which a check raised, with the cause."""

    async def follow(self, steps: Sequence[Step]) -> None:
        """Forget what was retracted and check what is new, off the event loop."""
        kept = min(len(steps), len(self._steps))
        while kept and steps[kept - 1] is not self._steps[kept - 1]:
            kept -= 1
        if self._checker is None or kept < max(len(steps), len(self._steps)):
            await asyncio.to_thread(self._advance, kept, list(steps[kept:]))

    @property
    def figures(self) -> tuple[Figure, ...]:
        """The figures that the standing steps state, each with its source."""
        return tuple(figure for report in self.reports for figure in report.figures)

    def entries(self) -> list[LedgerEntry]:
        return self._checker.entries() if self._checker is not None else []

    def _advance(self, kept: int, new: list[Step]) -> None:
        if self._checker is None:
            self._checker = Checker(
                self._problem, self._background, checks=self._checks, formulas=self._formulas
            )
        if kept < len(self._steps):
            self._checker.rewind(min(kept, len(self._checker)))
            del self._steps[kept:], self.reports[kept:]
            self.failures = {index: why for index, why in self.failures.items() if index < kept}
        for step in new:
            report = StepReport(unchecked=1)
            # After a step that the checker refused, its step numbers are no longer ours.
            if len(self._checker) == len(self._steps):
                try:
                    report = self._report(self._checker, step)
                except Exception as error:
                    self._fail(error)
            self._steps.append(step)
            self.reports.append(report)

    def _fail(self, error: Exception) -> None:
        self.failures[len(self._steps)] = f"a check raised {type(error).__name__}: {error}"

    def _guarded(self, check: Callable[..., Any]) -> Callable[..., Any]:
        """A user's check whose failure is recorded, and doesn't stop the other checks."""

        @wraps(check)
        def guarded(*arguments: Any) -> Any:
            try:
                outcome = check(*arguments)
                return list(outcome) if isinstance(outcome, Iterator) else outcome
            except Exception as error:
                self._fail(error)
                return None

        return guarded

    def _report(self, checker: Checker, step: Step) -> StepReport:
        if step.operation:
            checker.add("")
            return self._operation_report(step, step.operation)
        return checker.add(
            step.text,
            action=_with_names(step.action) if step.action else None,
            observation=None if step.failure else step.full_observation or step.observation,
            final=step.answer is not None,
        )

    def _operation_report(self, step: Step, move: Operation) -> StepReport:
        """Syntax, then mathematics, then for an answer completeness."""
        from thinkpause.tools import operations

        findings = []
        if move.operation != "finish":
            findings = operations.check_operation(
                move.before, move.operation, move.argument, move.result
            )
        if step.answer is not None and not findings:
            start = operations.starting_equation(self._problem) or move.before
            findings = operations.check_complete(start, move.result)
        return StepReport(
            findings=tuple(found.model_copy(update={"step": step.index}) for found in findings),
            checked=1,
            settled=() if findings else (move.result,),
        )
