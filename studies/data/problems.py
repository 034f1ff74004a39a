"""Problems with their gold answers, from a file or a Hugging Face data set."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, model_validator

from thinkpause.errors import InputError
from thinkpause.files.columns import Ambiguous, as_text
from thinkpause.files.picture_cells import pictures_of
from thinkpause.files.pictures import all_pages
from thinkpause.files.rows import ReadOptions, Row, columns_taken, read_rows, row_of
from thinkpause.records import Record
from thinkpause.settings import unknown
from thinkpause.studies.data.groups import other_columns
from thinkpause.studies.data.tasks import Task, label_in, paragraphs_of, task_of

Fault = Literal["sign", "variable", "formula", "arithmetic"]
PlantKind = Literal["sign", "variable", "formula", "arithmetic", "none", "objection"]
_ALFWORLD = "thinkpause.tools.environments_alfworld.Alfworld"


class WorkedStep(Record):
    """A step of a correct solution, and the same step with each fault that it can have."""

    text: str
    faults: dict[Fault, str] = Field(default_factory=dict)


class Plant(Record):
    """The steps that the Solver is made to start from. All before `step` are correct."""

    kind: PlantKind
    step: int
    opening: tuple[str, ...]


class Problem(Record):
    """One problem. Agents get `text`, and `plant.opening` if there is a plant."""

    id: str | int
    text: str
    answer: str = ""
    worked: tuple[WorkedStep, ...] = ()
    recorded: tuple[str, ...] = ()
    """Solutions that some model wrote earlier, for voting without a model."""
    plant: Plant | None = None
    solution: str | None = None
    """Someone's solution, right or wrong, to replay or to plant faults in."""
    author: str | None = None
    """The model that wrote `solution`."""
    task: Task = "maths"
    pages: dict[str, str] | str | None = None
    """For `search` and `lookup`: texts by title, `wikipedia`, a MediaWiki API's URL or a folder."""
    environment: str | None = None
    """The dotted path of what makes an `Environment`, whose reward takes the place of `answer`."""
    setup: dict[str, Any] = Field(default_factory=dict)
    """The arguments that it is called with."""
    columns: dict[str, Any] = Field(default_factory=dict)
    """The row's other columns, which its results keep and can be grouped by."""
    steps: tuple[str, ...] = ()
    """`solution` as the row divides it, where it does."""
    images: tuple[str, ...] = Field((), repr=False)
    """Its pictures, as data URLs, so that a study's folder needs no other file."""

    @model_validator(mode="before")
    @classmethod
    def _can_be_scored(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("environment"):
            return {**data, "task": "environment"}
        if isinstance(data, dict) and (data.get("task") == "environment" or "answer" not in data):
            raise ValueError("a problem needs an answer, or an environment that gives a reward")
        return data


def load_problems(
    source: str | os.PathLike[str],
    *,
    limit: int | None = None,
    offset: int = 0,
    options: ReadOptions | None = None,
    on_note: Callable[[str], None] | None = None,
    on_bad_row: Callable[[str], None] | None = None,
    task: str | None = None,
    pages: str | None = None,
) -> list[Problem]:
    """`limit` rows after the first `offset` of a file, or of `hf:NAME[:CONFIG][@SPLIT]`.

    A bad row is passed to `on_bad_row` and left out; without that function it is an error.
    So is a row that can be read in two ways, since the same doubt hangs over the others.
    `task` is told from a row's columns unless it is given; an environment's dotted path is one
    too. `pages` takes the place of the rows' own. A folder is read as ALFWorld games.
    """
    name, end = os.fspath(source), None if limit is None else offset + limit
    tasks = [known for known in get_args(Task) if known != "environment"]
    if task is not None and task not in tasks and not _is_path(task):
        raise InputError(unknown("task", task, tasks))
    if pages and re.match(r"https?://(?:[^/]*@|.*\?)", pages):
        raise InputError("a study stores --pages, so its URL can't have a password or a query")
    if os.path.isdir(name) or name.endswith(".tw-pddl"):
        return _games(Path(name), offset, end)
    options = options or ReadOptions()
    hub = name.startswith("hf:")
    rows = _hub_rows(name[3:], options) if hub else read_rows(name, options, on_note=on_note)
    problems: dict[str, Problem] = {}
    faults = []
    for row in _window(rows, offset, end):
        if row.layout.epoch > 1:
            if first := problems.get(str(row.id)):
                recorded = first.recorded + _recorded(row)
                problems[str(row.id)] = first.model_copy(update={"recorded": recorded})
            continue
        try:
            images = all_pages(pictures_of(row, Path(name).parent))
            more = {"columns": other_columns(row), "images": images}
            problem = _read(row, task, pages).model_copy(update=more)
        except Ambiguous as error:
            raise InputError(f"{name}, row {row.number}: {error}") from None
        except InputError as error:
            faults.append(f"{name}, row {row.number}: {error}")
            continue
        if on_note and not problems and (taken := columns_taken(row)):
            on_note(f"{name}: {taken}")
        while str(problem.id) in problems:
            problem = problem.model_copy(update={"id": f"{problem.id}#{row.position}"})
        problems[str(problem.id)] = problem
    if faults and not (problems and on_bad_row):
        others = f" ({len(faults) - 1} more rows are bad too)" if faults[1:] else ""
        raise InputError(faults[0] + others)
    if not problems:
        raise InputError(f"{name}: there are no rows after the first {offset}")
    if on_bad_row:
        for fault in faults:
            on_bad_row(fault)
    return list(problems.values())


def _window(rows: Iterator[Row], offset: int, end: int | None) -> Iterator[Row]:
    """Some of the problems. An Inspect log is read on, for the later epochs of those problems."""
    logged = False
    for row in islice(rows, offset, end):
        logged = "epoch" in row.fields and bool(row.layout.tool)
        yield row
    yield from (row for row in (rows if logged else ()) if row.layout.epoch > 1)


def _read(row: Row, task: Any, pages: str | None) -> Problem:
    task = task or task_of(row)
    if _is_path(task):
        if not isinstance(setup := row.get("setup", {}), dict):
            raise InputError("the setup should be an object of the environment's arguments")
        return Problem(id=row.id, text=row.problem(), environment=task, setup=setup)
    if task == "maths":
        if pages:
            raise Ambiguous("--pages is for HotpotQA and FEVER; name one with --task")
        return _problem(row)
    if task == "fever":
        text, answer = str(row.get("claim") or "").strip(), label_in(str(row.get("label")))
        if not (text and answer):
            wanted = "a claim, and the label SUPPORTS, REFUTES or NOT ENOUGH INFO"
            raise InputError(row.error or f"a row of FEVER needs {wanted}")
    else:
        text, answer = row.problem(), row.answer()
    if not answer:
        raise row.missing("answer")
    library = pages or paragraphs_of(row) or "wikipedia"
    return Problem(id=row.id, text=text, answer=answer, task=task, pages=library)


def _is_path(task: str) -> bool:
    return "." in task or ":" in task


def _games(path: Path, offset: int, end: int | None) -> list[Problem]:
    from thinkpause.tools.environments_alfworld import Alfworld

    files = sorted(path.rglob("*.tw-pddl")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} is a folder with no ALFWorld games (*.tw-pddl); name a file")
    if not files[offset:]:
        raise InputError(f"{path}: there are no games after the first {offset}")
    return [
        Problem(
            id=file.relative_to(path if path.is_dir() else path.parent).as_posix(),
            text=Alfworld(str(file)).reset(),
            environment=_ALFWORLD,
            setup={"game": str(file.resolve())},
        )
        for file in files[offset:end]
    ]


def _problem(row: Row) -> Problem:
    from thinkpause.checking.grading import final_answer

    text, answer = row.problem(), row.answer()
    # A `solution` beside an answer may be anyone's attempt, so it is only a last resort.
    working = answer
    anyones = row.layout.tool or (row.columns_for("answer") and row.columns_for("own_answer"))
    if not (answer or anyones or row.steps()) and "\\boxed" in (row.solution() or ""):
        working = row.solution()
    if not working:
        raise row.missing("answer")
    marked = re.search(r"(?:####|^A:)[ \t]*(\S.*)\Z", working, re.MULTILINE)
    worked: tuple[WorkedStep, ...] = ()
    if marked:
        answer = marked[1]
        lines = re.sub(r"<<[^<>]*>>", "", working[: marked.start()]).splitlines()
        worked = tuple(WorkedStep(text=line.strip()) for line in lines if line.strip())
    elif "\\boxed" in working:
        answer = final_answer(working)
    if not answer:
        raise row.missing("answer")
    author = row.get("model") or row.get("generator")
    return Problem(
        id=row.id,
        text="\n\n".join(filter(None, [row.background(), text])),
        answer=answer,
        steps=_given_steps(row),
        worked=worked,
        recorded=_recorded(row),
        solution=_solution(row),
        author=author if isinstance(author, str) else None,
    )


def _solution(row: Row) -> str | None:
    """One that can't be read costs nothing until a study asks for it."""
    try:
        return row.solution() or "\n".join(row.steps() or ()) or None
    except InputError:
        return None


def _given_steps(row: Row) -> tuple[str, ...]:
    try:
        return () if row.solution() else tuple(row.steps() or ())
    except InputError:
        return ()


def _recorded(row: Row) -> tuple[str, ...]:
    """A tool's responses, a `solutions` list, or each column that has a `solution` inside."""
    if row.layout.tool:
        return tuple(filter(None, map(_solution, row.attempts())))
    listed = row.get("solutions")
    inner = [v.get("solution") for v in row.fields.values() if isinstance(v, dict)]
    found = listed if isinstance(listed, list) else inner
    return tuple(as_text(text, "a solution") for text in found if isinstance(text, str))


def _hub_rows(name: str, options: ReadOptions) -> Iterator[Row]:
    try:
        import datasets
    except ImportError:
        raise InputError(
            "Hugging Face data sets need an extra: pip install 'thinkpause[datasets]'"
        ) from None
    path, _, split = name.partition("@")
    path, _, config = path.partition(":")
    try:
        splits = datasets.load_dataset(path, config or None, streaming=True)
        split = split or ("test" if "test" in splits or len(splits) > 1 else next(iter(splits)))
        if split not in splits:
            raise InputError(f"no split '{split}'; add one of @{', @'.join(splits)} to the name")
        for position, fields in enumerate(splits[split], 1):
            yield row_of(fields, position, position, options)
    except Exception as error:  # the library raises a dozen unrelated types
        raise InputError(f"hf:{name}: {error}") from None
