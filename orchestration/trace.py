"""Trace files: a header line, then one event to a line, written as the run goes."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from thinkpause.errors import InputError
from thinkpause.events import Call, Event, Note, Pause, Retraction, Start, Step, Summary
from thinkpause.files.decoding import decode
from thinkpause.settings import explain

FORMAT, VERSION = "thinkpause.trace", 2


@cache
def _reader() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


class TraceWriter:
    """Flushes each event. If the disk fails, the run goes on and `failure` says why."""

    def __init__(self, path: str | Path) -> None:
        self.path, self.failure = Path(path), ""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("wb")
        except OSError as error:
            raise InputError(f"can't write the trace {path}: {error.strerror}") from None
        self._pictures: dict[str, str] = {}
        self._line({"format": FORMAT, "version": VERSION})

    def write(self, event: Event) -> None:
        if isinstance(event, Start):
            self._pictures = {url: name for name, url in _named_pictures(event).items()}
        self._line(_with_urls(event, self._pictures).model_dump())

    def _line(self, value: dict[str, Any]) -> None:
        if self.failure:
            return
        text = json.dumps(value, ensure_ascii=False, default=str) + "\n"
        try:
            # A lone surrogate comes out as the JSON escape that stands for it.
            self._file.write(text.encode("utf-8", "backslashreplace"))
            self._file.flush()
        except OSError as error:
            self.failure = f"the trace {self.path} is incomplete: {error.strerror}"

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()


def _named_pictures(start: Start) -> dict[str, str]:
    """Every prompt holds the pictures again. In a file, prompts only name those of `Start`."""
    return {f"picture:{number}": url for number, url in enumerate(start.images, 1)}


def _with_urls(event: Event, urls: Mapping[str, str]) -> Event:
    """`event`, with each picture's URL in a call replaced by what `urls` gives for it."""
    if not (urls and isinstance(event, Call)):
        return event

    def swapped(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(swapped, value))
        if not isinstance(value, dict):
            return value
        if isinstance(url := value.get("url"), str):
            return value | {"url": urls.get(url, url)}
        return {key: swapped(inner) for key, inner in value.items()}

    return event.model_copy(update={"messages": tuple(map(swapped, event.messages))})


def write_trace(path: str | Path, events: Iterable[Event]) -> None:
    """Save events as a trace file."""
    writer = TraceWriter(path)
    for event in events:
        writer.write(event)
    writer.close()
    if writer.failure:
        raise InputError(writer.failure)


def read_trace(path: str | Path) -> list[Event]:
    """A trace's events. A last line that was cut off gives a note in its place."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"can't read the trace {path}: {error.strerror}") from None
    # Ours are UTF-8, even when cut inside a character. Others were saved again by an editor.
    text = data.decode("utf-8", "replace") if data.startswith(b'{"') else decode(data)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    header = _json(lines[0][1]) if lines else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is not a thinkpause trace")
    check_version(header.get("version"), str(path))
    values = [(number, _json(line)) for number, line in lines[1:]]
    if values and values[-1][1] is None:
        note = Note(kind="incomplete_trace", text=f"Line {values[-1][0]} is cut off.")
        values[-1] = (values[-1][0], note.model_dump())
    return read_events(values, str(path), header["version"])


def check_version(version: Any, source: str) -> None:
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{source} has no valid format version")
    if version > VERSION:
        raise InputError(
            f"{source} has format version {version}, and this thinkpause reads up to {VERSION}; "
            "upgrade thinkpause"
        )


def _json(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def read_events(values: Iterable[tuple[int, Any]], source: str, version: int) -> list[Event]:
    """Numbered JSON values as events that make sense in their order."""
    events: list[Event] = []
    standing = 0
    pictures: dict[str, str] = {}
    for number, value in values:
        where = f"{source}, line {number}"
        if value is None:
            raise InputError(f"{where}: not valid JSON")
        try:
            event = _reader().validate_python(_from_version_1(value) if version == 1 else value)
        except ValidationError as error:
            raise InputError(f"{where}: {explain(error)[:300]}") from None
        if not events and not isinstance(event, Start):
            raise InputError(f"{where}: the trace doesn't begin with a problem")
        if not _in_order(event, standing):
            raise InputError(f"{where}: this {event.type} names a step that isn't there")
        if isinstance(event, Step | Retraction):
            standing = standing + 1 if isinstance(event, Step) else event.step
        if isinstance(event, Start):
            pictures = _named_pictures(event)
        events.append(_with_urls(event, pictures))
    if not events:
        raise InputError(f"{source} holds no run")
    return events


def _from_version_1(value: Any) -> Any:
    """A finding had a flag `opinion`, and was `exact` where it named no basis.

    A review's scores were out of 10.
    """
    if isinstance(value, list):
        return [_from_version_1(inner) for inner in value]
    if not isinstance(value, dict):
        return value
    if {"code", "evidence", "opinion"} <= value.keys():
        return {**value, "basis": "opinion" if value["opinion"] else value.get("basis", "exact")}
    if isinstance(scores := value.get("scores"), dict):
        tenths = {k: v / 10 if isinstance(v, int | float) else v for k, v in scores.items()}
        value = value | {"scores": tenths}
    return value | {k: _from_version_1(value[k]) for k in ("findings", "reviews") if k in value}


def _in_order(event: Event, standing: int) -> bool:
    match event:
        case Step():
            return event.index == standing
        case Retraction():
            return 0 <= event.step <= standing
        case Summary():
            return 0 <= event.upto <= standing
        case Pause():
            placed = all(0 <= finding.step < standing for finding in event.findings)
            return placed and (event.verdict != "fail" or bool(event.findings))
    return True
