"""Pictures of working as entries to check, and a second reading of those that are faulted."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import TypeVar

from thinkpause.agents.reader.agent import Reader
from thinkpause.agents.reader.readings import as_read, marks, on_second_reading
from thinkpause.checking.checker import check
from thinkpause.checking.steps import solution_steps
from thinkpause.errors import InputError, ModelError
from thinkpause.files.entries import Entry, Pupil
from thinkpause.files.pictures import pages, pictures_in
from thinkpause.files.rows import ReadOptions, Row, row_of
from thinkpause.files.worked_text import text_rows
from thinkpause.findings import CheckResult
from thinkpause.models.base import ModelClient
from thinkpause.models.cache import CachedClient, ReplyCache
from thinkpause.models.clients import open_model
from thinkpause.models.images import CannotSee
from thinkpause.models.progress import stage
from thinkpause.models.weights import cache_folder
from thinkpause.orchestration.config import build_reader
from thinkpause.settings import Config, ModelSettings
from thinkpause.studies.running.checking import Refusal

T = TypeVar("T")
Checked = tuple[Entry, CheckResult | Refusal]
_AT_ONCE = 4


def reader_of(config: Config, cache: bool) -> Reader:
    def opened(settings: ModelSettings) -> ModelClient:
        client = open_model(settings)
        return CachedClient(client, ReplyCache(cache_folder())) if cache else client

    return build_reader(config, opened)


class Photos:
    """A picture, a PDF, or a folder of them. `problem` is for pages that don't state theirs."""

    def __init__(
        self,
        reader: Reader,
        problem: str = "",
        formulas: Sequence[str] = (),
        jobs: int | None = None,
    ) -> None:
        self._reader, self._problem, self._formulas = reader, problem, formulas
        self._jobs = jobs or _AT_ONCE
        self._failures: dict[str | int, str] = {}

    def entries(self, path: Path, note: Callable[[str], None]) -> list[Entry]:
        """One for each problem on each page. In a folder, a file is named for its pupil."""
        found = list(_pages_in(path, note))
        readable = [page for page in found if page.picture]
        texts = dict(zip((p.id for p in readable), self._read(readable, again=False), strict=True))
        entries = []
        for number, page in enumerate(found, 1):
            text = texts.get(page.id)
            if isinstance(text, ModelError):
                self._failures[page.id] = str(text)
            rows = self._rows(text) if isinstance(text, str) else [page.row]
            for part, row in enumerate(rows, 1):
                name = f"{page.id} ({part})" if len(rows) > 1 else page.id
                entries.append(replace(page, id=name, row=replace(row, number=number)))
        return entries

    def settled(self, results: Iterable[Checked]) -> Iterator[Checked]:
        """The results with the rights that a reading has. No error stands on one reading."""
        held = list(results)
        faulted = {
            entry.picture: entry
            for entry, result in held
            if isinstance(result, CheckResult) and result.verdict == "fail"
        }
        texts = dict(zip(faulted, self._read(list(faulted.values()), again=True), strict=True))
        for entry, result in held:
            if entry.id in self._failures:
                yield entry, Refusal(self._failures[entry.id], 3)
            elif isinstance(result, Refusal):
                yield entry, result
            elif result.verdict == "fail":
                yield entry, self._again(entry.row, as_read(result), texts[entry.picture])
            else:
                yield entry, as_read(result)

    def _again(
        self, row: Row, result: CheckResult, text: str | ModelError
    ) -> CheckResult | Refusal:
        if isinstance(text, ModelError):
            return Refusal(f"a doubtful line could not be read a second time: {text}", 3)
        asked, first = row.problem(required=False), _steps(row)
        lines = set(map(marks, first))
        other = max(self._rows(text), key=lambda one: len(lines & set(map(marks, _steps(one)))))
        problem, second = other.problem(required=False) or asked, _steps(other)
        try:
            rechecked = check(problem, second, formulas=self._formulas)
        except InputError as error:
            return Refusal(f"the second reading: {error}")
        return on_second_reading(result, first, second, rechecked, marks(problem) == marks(asked))

    def _rows(self, text: str) -> list[Row]:
        rows = []
        for _, found in text_rows(StringIO(text)):
            if not isinstance(found, str):
                written = found["solution"]
                # Some models put the only label before the working itself.
                stated = found["problem"] if written else ""
                found = {
                    "problem": self._problem or stated,
                    "solution": written or found["problem"],
                }
            rows.append(row_of(found, 1, 1, ReadOptions()))
        return rows

    def _read(self, entries: Sequence[Entry], again: bool) -> list[str | ModelError]:
        slots = asyncio.Semaphore(self._jobs)

        async def one(entry: Entry) -> str | ModelError:
            try:
                async with slots:
                    return await self._reader.working(entry.picture, again=again)
            except CannotSee:
                raise
            except ModelError as error:
                return error
            finally:
                tally.advance(1)

        if not entries:
            return []
        with stage("Reading again" if again else "Reading", "pages") as tally:
            tally.total = len(entries)
            return asyncio.run(self._all(map(one, entries)))

    async def _all(self, tasks: Iterable[Awaitable[T]]) -> list[T]:
        try:
            return await asyncio.gather(*tasks)
        finally:
            if isinstance(client := self._reader.responder.client, ModelClient):
                await getattr(client, "inner", client).close()


def _steps(row: Row) -> list[str]:
    return solution_steps(row.solution() or "")


def _pages_in(path: Path, note: Callable[[str], None]) -> Iterator[Entry]:
    """Entries that are still to be read. In a folder, a bad file costs the others nothing."""
    folder = path.is_dir()
    files, others = pictures_in(path) if folder else ([path], [])
    if not files:
        raise InputError(f"{path} is a folder with no pictures; name a file")
    if folder:
        note("took each file's name for the pupil's")
    if others:
        names = ", ".join(other.name for other in others[:5]) + ", …" * (len(others) > 5)
        note(f"left out, since they are not pictures: {names}")
    for file in files:
        pupil, fault = Pupil(file.stem if folder else ""), "the picture was not read"
        try:
            urls = list(pages(file))
        except InputError as error:
            if not folder:
                raise
            urls, fault = [""], str(error)
        for number, url in enumerate(urls, 1):
            name = f"{file.name}#{number}" if len(urls) > 1 else file.name
            yield Entry(
                row_of(fault, 1, 1, ReadOptions()), name, pupil, in_class=folder, picture=url
            )
