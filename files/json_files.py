"""The rows of JSON Lines and of JSON documents, read one at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from thinkpause.files import lines
from thinkpause.files.columns import role_of
from thinkpause.files.json_window import Damaged, TooLong, Window, not_json
from thinkpause.files.layouts import has_conversation, is_message
from thinkpause.files.lines import TOO_LONG, Item, Known, flaw_in

_ASIDES = ("#", "//", "```")
"""Comments, and the fence that comes with text copied from a chat."""
_Found = tuple[dict[str, Any] | str, int]
"""A row's fields or its fault, with the length of its text."""


def json_rows(text: TextIO, known: Known) -> Iterator[Item]:
    """JSON Lines, or one JSON document, whichever the file holds."""
    found: Iterator[tuple[int, _Found]]
    if _is_document(lines.head_lines(text, 20)):
        found = enumerate(_document(Window(text), known), 1)
    else:
        found = (
            (number, _line(line))
            for number, line in enumerate(lines.lines(text), 1)
            if line.strip(" \t\r\n\ufeff\x1a") and not line.lstrip().startswith(_ASIDES)
        )
    yield from _conversation(found)


def _is_document(head: list[str]) -> bool:
    head = [line for line in head if not line.startswith(_ASIDES)]
    if head[1:] and all(re.match(r"\[\s*\{", line) for line in head[:2]):
        return False  # a list of messages on each line
    if not head or re.match(r"\s*(\[\s*(\{|$)|\{\s*$)", head[0]):
        return True
    if len(head) == 1:
        return head[0].lstrip()[0] in "[{"
    whole = any(line[0] == "{" and isinstance(_line(line)[0], dict) for line in head)
    return head[1][0] != "{" and not whole and bool(re.match(r'\s*\{\s*"', head[0]))


def _conversation(found: Iterator[tuple[int, _Found]]) -> Iterator[Item]:
    """A file of nothing but messages is one row. Other rows pass, if they are within the limit."""
    first = next(found, None)
    if first is None:
        return
    rows = chain([first], found)
    if not is_message(first[1][0]):
        for number, (row, size) in rows:
            long = size > lines.MAX_ROW_CHARACTERS and not has_conversation(row)
            yield number, TOO_LONG if long and isinstance(row, dict) else row
        return
    messages: list[dict[str, Any]] = []
    total = 0
    for number, (message, size) in rows:
        total += size
        if isinstance(message, str) or total > lines.MAX_READ_CHARACTERS:
            yield number, message if isinstance(message, str) else TOO_LONG
            return
        messages.append(message)
    yield 1, {"messages": messages}


def _row(value: Any, raw: str) -> _Found:
    if isinstance(value, list) and value and is_message(value[0]):
        value = {"messages": value}
    row = value if isinstance(value, dict) else "a row must be a JSON object, {...}"
    return flaw_in(raw, lines.MAX_READ_CHARACTERS) or row, len(raw.rstrip())


def _line(line: str) -> _Found:
    line = line.lstrip("\ufeff\x1e")
    try:
        flaw = flaw_in(line, lines.MAX_READ_CHARACTERS)
        if flaw:
            return flaw, 0
        return _row(json.loads(line.rstrip().removesuffix(","), strict=False), line)
    except (ValueError, RecursionError) as error:
        return not_json(error), 0


def _document(window: Window, known: Known) -> Iterator[_Found]:
    """Rows are decoded one by one, so that those around a damaged one are kept."""
    in_list = window.peek() == "["
    if in_list:
        window.step()
    window.peek()
    next_row = re.compile(rf"[\r\n]{re.escape(window.indent)}(?=\{{)")
    while mark := window.peek():
        if mark == "]":
            window.step()
            continue
        try:
            yield from [_item(window)] if in_list else _outermost(window, known)
        except Damaged as error:
            yield str(error) + ("" if window.find(next_row) else "; no row follows it"), 0


def _item(window: Window) -> _Found:
    try:
        return _row(*window.value())
    except TooLong:
        window.skip()
        return TOO_LONG, 0


def _outermost(window: Window, known: Known) -> Iterator[_Found]:
    """One row, or the rows that an object wraps."""
    try:
        value, raw = window.value()
    except TooLong:
        if window.peek() == "{":
            yield from _large_object(window, known)
        else:
            window.skip()
            yield TOO_LONG, 0
        return
    inner = _unwrapped(value, known)
    yield from [_row(value, raw)] if inner is None else map(_inner_row, inner)


def _inner_row(row: Any) -> _Found:
    return _row(row, json.dumps(row, ensure_ascii=False))


def _is_table(first: Any, known: Known) -> bool:
    """Whether a list that opens with `first` holds rows."""
    return isinstance(first, dict) and any(map(known, first)) and not is_message(first)


def _owns_its_lists(key: str) -> bool:
    return role_of(key) in ("problem", "steps", "messages") or key in ("doc_id", "custom_id")


def _unwrapped(value: Any, known: Known) -> list[Any] | None:
    """The rows of `{"data": [...]}`, of rows by id, or of pandas' columns; None for one row."""
    if not isinstance(value, dict) or not value:
        return None
    tables = [v for v in value.values() if isinstance(v, list) and v and _is_table(v[0], known)]
    if len(tables) == 1 and not any(map(_owns_its_lists, value)):
        return tables[0]
    if not all(isinstance(inner, dict) for inner in value.values()):
        return None
    if any(map(known, value)):
        first = next(iter(value.values()))
        return [{name: column.get(key) for name, column in value.items()} for key in first]
    return [{"id": key, **row} for key, row in value.items()]


def _large_object(window: Window, known: Known) -> Iterator[_Found]:
    """As `_unwrapped`, member by member. Only pandas' columns and rows by id must be held."""
    held: dict[str, Any] | None = {}
    is_row = streamed = False
    for _ in window.inside():
        key = str(_bounded(window))
        mark = window.peek()
        is_row |= _owns_its_lists(key)
        if mark == "{" and held is not None:
            held[key] = {str(_bounded(window)): _bounded(window) for _ in window.inside()}
            continue
        held = None
        if mark != "[" or is_row or streamed:
            window.skip()
            continue
        for place, _ in enumerate(window.inside()):
            if place and not streamed:
                window.skip()
                continue
            row = _item(window)
            streamed = streamed or row[0] == TOO_LONG or _is_table(row[0], known)
            yield from [row] * streamed
    if not streamed:
        rows = _unwrapped(held, known)
        yield from [(TOO_LONG, 0)] if rows is None else map(_inner_row, rows)


def _bounded(window: Window) -> Any:
    """The next value. For one past the limit, a text that puts its row past the limit too."""
    try:
        return window.value()[0]
    except TooLong:
        window.skip()
        return " " * (lines.MAX_ROW_CHARACTERS + 1)
