"""Reading what a tool or a person gave: JSON, tables and prose, each value with its label."""

import ast
import csv
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from thinkpause.checking.figures.amounts import Amount, find_amounts, is_ordinary
from thinkpause.checking.figures.labels import caption, declare, read_amounts
from thinkpause.checking.figures.table import Source
from thinkpause.checking.figures.vocabulary import CURRENCIES, SCALES, WORDS, Words, tokens, words
from thinkpause.checking.reader.numerals import spelled

_HEADING_SCALE = re.compile(
    r"(?<![\d.] )\b(?:(thousand|million|billion|cent)s|in (?:\S+ )?(thousand|million|billion))\b"
    r"|(000s)|(?:单位[:：]\s?)(万|亿|千)",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3}){1,4}(?:[.,]\d\d?)?(?!\d)")
_FIGURE_FIRST = re.compile(r"\s*(?:[A-Z]{3} |US|\W{0,3})\W?\d\S*(?: \S+){0,2}\s*$")
_DIGIT_FIRST = re.compile(r"(?<![A-Za-z0-9_])\d")
_IN_AN_ID = re.compile(r"(?<=[A-Za-z_#-])\d{3,9}(?!\d)|(?<!\d)\d{2,3}(?=st|nd|rd|th)")
_DEEPEST = 40
_LONGEST_NAME = 60
_MOST_NAMES = 40


def scales_in(text: str) -> tuple[float, ...]:
    """The scales that a text declares for its figures, as in "(in millions)"."""
    found = ("".join(groups).lower() for groups in _HEADING_SCALE.findall(text))
    return tuple(dict.fromkeys(SCALES.get(word, 1.0) for word in found))


def structured(text: str) -> Any:
    """The value of JSON, JSON lines, CSV or a printed Python value. None for other text."""
    text = text.strip()
    if text[:1] not in ("{", "["):
        return _csv_rows(text)
    for parse in (json.loads, lambda lines: [*map(json.loads, lines.splitlines())], _literal):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def _csv_rows(text: str) -> list[dict[str, str]] | None:
    lines = text.splitlines()
    for mark in "\t;,":
        if len(lines) > 1 and mark in lines[0] and f"{mark} " not in lines[0]:
            try:
                header, *rows = filter(None, csv.reader(lines, delimiter=mark))
            except csv.Error:
                return None
            is_header = all(amount.is_name for amount in find_amounts(" ; ".join(header)))
            if is_header and all(len(row) == len(header) == len(set(header)) for row in rows):
                return [dict(zip(header, row, strict=True)) for row in rows]
    return None


def read_sources(text: str, place: str, asked: str = "") -> list[Source]:
    """Every value in a text. `asked` is what the tool was asked for, which labels its result."""
    value = structured(text)
    reader = _Records(place, scales_in(text))
    if value is None:
        reader.sources += _prose(text, place, asked)
    else:
        reader.read(value, (), (asked,) if asked else (), "")
    ids = (
        Source(Amount(digits, int(digits), is_name=True, caption="an id"), "field", place)
        for digits in dict.fromkeys(_IN_AN_ID.findall(f"{asked} {text}"))
    )
    return [*ids, *reader.sources]


def asked_for(arguments: str) -> str:
    """The short values among a call's arguments, such as `Q1`."""
    value = structured(arguments)
    values = map(str, value.values()) if isinstance(value, dict) else [arguments]
    return ", ".join(text for text in values if len(text) <= _LONGEST_NAME)[: 2 * _LONGEST_NAME]


def fields(arguments: str) -> list[Amount]:
    """The values of a call's arguments that stand under a key."""
    reader = _Records("", ())
    reader.read(structured(arguments), (), (), "")
    return [source.amount for source in reader.sources if source.origin == "field"]


def _prose(text: str, place: str, names: str) -> Iterator[Source]:
    amounts, scales, named = read_amounts(text), scales_in(text), words(names)
    series: dict[tuple[int, int | str], list[Source]] = defaultdict(list)
    for amount in amounts:
        source = Source(amount, "field" if amount.column else "prose", place, scales)
        if not amount.label and len(amounts) == 1:
            source.origin, amount.caption, amount.is_name = "field", caption(names), False
        if not amount.is_name:
            source.series = series[amount.column or (amount.sentence, amount.kind)]
            source.series.append(source)
        amount.label |= named
        yield source
    for start, end, value in spelled(text):
        label = words(text[max(0, start - 30) : start]) | words(text[end : end + 20])
        amount = Amount(text[start:end], abs(float(value)), field=label, label=label)
        yield Source(amount, "prose", place)
    for match in _GROUPED.finditer(text):
        number = float(match[0].replace(" ", "").replace(",", "."))
        yield Source(Amount(match[0], number), "prose", place, scales)


class _Records:
    """A value's label is its path of keys, and the short texts beside it and above it."""

    def __init__(self, place: str, scales: tuple[float, ...]) -> None:
        self.place, self.scales = place, scales
        self.sources: list[Source] = []
        self._words: dict[str, Words] = {}

    def words(self, *texts: str) -> Words:
        for text in texts:
            if text not in self._words:
                self._words[text] = words(text)
        return frozenset().union(*map(self._words.__getitem__, texts))

    def read(
        self, value: Any, path: tuple[str, ...], names: tuple[str, ...], unit: str
    ) -> list[Source]:
        """Read a value, and return the fields that are its own, for a list to line up."""
        if len(path) > _DEEPEST:
            return []
        if isinstance(value, dict):
            return self._read_record(value, path, names, unit)
        if isinstance(value, list | tuple):
            rows = [self.read(item, (*path, ""), names, unit) for item in value]
            self._line_up(rows, lambda amount: amount.field | amount.around)
            self._count(len(value), path, names)
            return rows[0] if len(rows) == 1 else []
        key = next(filter(None, path[::-1]), "")
        amount = _leaf(value, key)
        if amount is None:
            if isinstance(value, str) and (inner := structured(value)) is not None:
                self.read(inner, (*path, ""), names, unit)
            elif isinstance(value, str) and _DIGIT_FIRST.search(value):
                self.sources += _prose(value, self.place, " ".join((*path, *names[-4:])))
            return []
        declare(amount, " ".join(path))
        amount.field, amount.label = self.words(key), self.words(*path, *names)
        amount.around = self.words(*path)
        if amount.field & WORDS["amounts"] and not amount.field & {"quantity", "rate"}:
            declare(amount, unit)
        keys = ".".join(filter(None, path))
        beside = caption(", ".join(names[:-3:-1]))
        amount.caption = f"{caption(keys)} ({beside})" if keys and beside else caption(keys)
        self.sources.append(Source(amount, "field", self.place, self.scales))
        return self.sources[-1:]

    def _read_record(
        self, record: dict[Any, Any], path: tuple[str, ...], names: tuple[str, ...], unit: str
    ) -> list[Source]:
        own = []
        for key, value in record.items():
            if isinstance(value, str | int) and len(text := str(value)[:99]) <= _LONGEST_NAME:
                leaf = _leaf(value, str(key))
                if text.lower() in CURRENCIES:
                    unit = text
                elif not isinstance(value, bool) and (leaf is None or leaf.is_name):
                    own.append(text)
        names = tuple(dict.fromkeys([*names, *own[::-1]]))[-_MOST_NAMES:]
        rows = [self.read(value, (*path, str(key)), names, unit) for key, value in record.items()]
        values = list(record.values())
        inner = [row for row, v in zip(rows, values, strict=True) if isinstance(v, dict)]
        self._line_up(inner, lambda amount: amount.field)
        flat = [s for row, v in zip(rows, values, strict=True) for s in row if _is_scalar(v)]
        flat = [source for source in flat if not source.amount.is_name]
        if all(isinstance(value, dict) for value in values):
            self._count(len(values), path, names)
        if len(flat) == len(values):
            for source in flat:
                source.series = flat
        return [*flat, *self._line_amounts(flat), *(source for row in inner for source in row)]

    def _line_amounts(self, record: list[Source]) -> Iterator[Source]:
        """A quantity times each price beside it, so that an order's lines can be added up."""
        counts = [
            s for s in record[:8] if s.amount.field and s.amount.field <= WORDS["multipliers"]
        ]
        for count in counts[:1]:
            for price in (
                s for s in record[:8] if s.amount.field & WORDS["amounts"] - {"quantity"}
            ):
                a, b = count.amount, price.amount
                line = replace(b, number=a.number * b.number, field=a.field | b.field, other=None)
                line.text = f"{line.number:.10g}"
                line.label |= {"total", "subtotal"}
                how = f"{a.text} × {b.text}: {b.caption}, {self.place}"
                self.sources.append(Source(line, "derived", how, self.scales))
                yield self.sources[-1]

    def _line_up(self, rows: list[list[Source]], key: Callable[[Amount], Words]) -> None:
        columns: dict[Words, list[Source]] = defaultdict(list)
        for row in rows if len(rows) > 1 else ():
            for source in row:
                columns[key(source.amount)].append(source)
        for column in columns.values():
            for source in column if len(column) > 1 else ():
                source.series = column

    def _count(self, size: int, path: tuple[str, ...], names: tuple[str, ...]) -> None:
        key = next(filter(None, path[::-1]), "items")
        amount = Amount(str(size), size, field=self.words(key), label=self.words(key, *names))
        amount.caption = caption(f"the number of {key}")
        self.sources.append(Source(amount, "count", self.place))


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list | tuple)


def _leaf(value: Any, key: str) -> Amount | None:
    """A number, or a text that is only an amount, such as "$12.50" or "4 kg"."""
    if isinstance(value, str) and len(value) < _LONGEST_NAME and _FIGURE_FIRST.match(value):
        found = find_amounts(value.strip())
        if len(found) != 1 or found[0].start > 1:
            return None
        amount = found[0]
        amount.is_name = amount.is_name and not (value.isdigit() and value[0] != "0")
    elif type(value) in (int, float) and is_ordinary(value):
        text = f"{value:.12g}" if isinstance(value, float) else str(value)
        places = len(text.partition(".")[2])
        amount = Amount(text, abs(float(value)), digit=10.0**-places, negative=value < 0)
    else:
        return None
    if amount.text.isdigit() and (parts := tokens(key)):
        amount.is_name |= parts[-1] in WORDS["identifiers"] and parts[-2:-1] != ["per"]
    return amount
