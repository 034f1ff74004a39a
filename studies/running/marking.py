"""From a file's entry to the work to check, and from its result to a mark."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from thinkpause.checking import grading
from thinkpause.checking.figures.pictured import pictured
from thinkpause.checking.steps import solution_steps
from thinkpause.errors import InputError
from thinkpause.files.columns import Ambiguous, is_blank
from thinkpause.files.entries import Entry
from thinkpause.files.picture_cells import picture_columns, pictures_of
from thinkpause.files.row import Row
from thinkpause.findings import CheckResult
from thinkpause.messages import Message
from thinkpause.studies.data.marks import Marked
from thinkpause.studies.running.checking import Conversation, Illustrated, Refusal, Work

Note = Callable[[str], None]


def work_of(entry: Entry, note: Note, folder: Path | None = None) -> Work | Refusal:
    """`folder` is where the row's pictures are, if there is a model to show them to."""
    row = entry.row
    try:
        if entry.skipped:
            return "", []
        if messages := row.messages():
            return Conversation(messages)
        if not any(step.strip() for step in row.steps() or [_written(row)]):
            raise row.missing("solution")
        if not entry.picture and row.lacks("problem") and not row.problem(required=False):
            missing = str(row.missing("problem"))
            if "problem" in row.options.columns or row.has_other_text():
                raise InputError(f"{missing}, or give --column problem=none")
            note(f"checking without problems: {missing}")
        problem, steps, background = row.problem(required=False), _steps(row), row.background()
        if folder and (images := pictures_of(row, folder)):
            return Illustrated(problem, steps, background, images)
        if any(not is_blank(row.fields[name]) for name in picture_columns(row)):
            background = pictured(background)
        return problem, steps, background
    except InputError as error:
        return Refusal(str(error))


def mark(entry: Entry, result: CheckResult | Refusal, note: Note) -> Marked:
    row, marked = entry.row, Marked(entry.id, entry.pupil, entry.question, skipped=entry.skipped)
    marked = replace(marked, picture=entry.picture)
    with suppress(InputError):
        marked = replace(marked, problem=row.problem(required=False))
    if isinstance(result, Refusal):
        return replace(marked, error=result.reason)
    if messages := row.messages():
        shown = [_shown(message) for message in messages]
        marked = replace(marked, steps=shown, speakers=[message.role for message in messages])
    else:
        marked = replace(marked, steps=_steps(row))
    marked = replace(marked, result=result)
    if entry.doubt:
        note(f"no answer is graded: {entry.doubt}")
        return replace(marked, ungraded=entry.doubt)
    try:
        return _graded(marked, row)
    except InputError as error:
        note(f"row {row.number} is not graded: {error}")
        return replace(marked, ungraded=str(error))


def _graded(marked: Marked, row: Row) -> Marked:
    working = (row.solution() or "") if marked.speakers else "\n".join(marked.steps)
    given = row.own_answer() or working
    try:
        gold = row.answer()
        given = (gold and row.retyped_answer()) or given
    except Ambiguous:
        # An answer that is spelled as the key is, is right whichever way the two are read.
        gold = str(row.value("answer")).strip()
        if _result(grading.mark(gold, given, marked.problem).answer) != gold:
            raise
    if not gold:
        return replace(marked, answer=row.own_answer())
    marks = [grading.mark(key, given, marked.problem) for key in (gold, *row.other_answers())]
    answer, correct = next((one for one in marks if one.correct), marks[0])
    gold = _result(grading.final_answer(gold) or gold)
    return replace(marked, answer=_result(answer), gold=gold, correct=correct)


def _result(answer: str | None) -> str | None:
    """7 for the calculation `9 - 2 = 7`. An equation with letters is an answer as it stands."""
    calculation = answer and re.fullmatch(r"(?:[-+*/×÷^().\d\s]+=)+([^=]+)", answer)
    return calculation[1].strip() if calculation else answer


def _written(row: Row) -> str:
    """A pupil may give an answer and no working."""
    return row.solution() or row.own_answer() or ""


def _steps(row: Row) -> list[str]:
    return solution_steps(row.steps() or _written(row))


def _shown(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.calls)
    return "\n".join(filter(None, [message.text, *calls, *(r.text for r in message.results)]))
