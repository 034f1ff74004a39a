"""The table of formulas, and users' additions to it."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

from thinkpause.checking.reader.cursor import Notation
from thinkpause.checking.reader.statements import read_maths
from thinkpause.checking.reader.tree import Node, Unreadable, rewrite, substitute, symbol
from thinkpause.checking.sieve import Sieved
from thinkpause.errors import InputError

FormulaFile = str | os.PathLike[str]
_FIELDS = {
    "name": str, "formula": str, "topic": str, "names": list, "conditions": str, "letters": dict,
    "also": list, "mistakes": list, "unless": list,
}  # fmt: skip
_OF_A_SHAPE = re.compile(r"(.+) of an? (.+)|(.+)的(.+)")
_TELLING_LEFT = re.compile(r"(?!d/d|∫|E\(|Cov|Var\(a)[^=]*\(")
"""A left side that says by itself which formula is meant."""
_WORD = re.compile("[a-z]{3,}")
_NOTATION = Notation(constants=frozenset("e"))


@dataclass(frozen=True)
class Formula:
    """One row of the table. docs/checks.md describes the fields."""

    name: str
    formula: str
    topic: str = ""
    names: tuple[str, ...] = ()
    conditions: str = ""
    letters: tuple[tuple[str, tuple[str, ...]], ...] = ()
    also: tuple[str, ...] = ()
    mistakes: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()

    @cached_property
    def sides(self) -> tuple[Node, Node]:
        return sides_of(self.formula)

    @cached_property
    def forms(self) -> list[tuple[Node, Node]]:
        """The formula and its other right forms."""
        return [self.sides, *map(sides_of, self.also)]

    @cached_property
    def slips(self) -> list[tuple[Node, Node]]:
        return list(map(sides_of, self.mistakes))

    @cached_property
    def cue(self) -> Sieved:
        """Matches any of its names in lower-case prose, with or without articles."""
        return Sieved("|".join(map(_name_pattern, (self.name, *self.names))))

    def __str__(self) -> str:
        letters = ", ".join(f"{letter}: {meanings[0]}" for letter, meanings in self.letters)
        notes = "; ".join(filter(None, (letters, self.conditions)))
        return f"{self.name}: {self.formula}" + (f" ({notes})" if notes else "")


def _name_pattern(name: str) -> str:
    if not name.isascii():
        return "的?".join(map(re.escape, name.lower().replace("的", "")))
    words = [re.escape(word) for word in name.lower().split() if word not in ("a", "an", "the")]
    return r"(?<![a-z])" + r"(?:'s)? (?:(?:a|an|the|this|each|one) )?".join(words) + "(?![a-z])"


@cache
def sides_of(formula: str) -> tuple[Node, Node]:
    found = read_maths(formula, _NOTATION)
    if len(found) != 1 or found[0].relations != ("=",):
        raise Unreadable("it is not one equation")
    return found[0].sides[0], found[0].sides[1]


class Table:
    """Formulas, with the indexes that the checks and the look-up tool need."""

    def __init__(self, formulas: Iterable[Formula]) -> None:
        self.formulas = tuple({formula.name: formula for formula in formulas}.values())
        self.mentioned = lru_cache(maxsize=16)(self._mentioned)
        self._by_word: dict[str, list[Formula]] = {}
        self._shapes: list[tuple[str, str, Formula]] = []
        for formula in self.formulas:
            for name in map(str.lower, (formula.name, *formula.names)):
                word = (
                    max(re.findall("[a-z]+", name), key=len)
                    if re.match("[a-z]", name)
                    else name[-2:]
                )
                self._by_word.setdefault(word, []).append(formula)
                if formula.letters and (match := _OF_A_SHAPE.fullmatch(name)):
                    self._shapes.append((match[1] or match[4], match[2] or match[3], formula))

    def _mentioned(self, prose: str) -> list[Formula]:
        """A quick sieve: the formulas with a telling word in some lower-case prose."""
        words = set(_WORD.findall(prose))
        if not prose.isascii():
            words |= {prose[at : at + 2] for at in range(len(prose) - 1)}
        return list(
            dict.fromkeys(
                f for word in sorted(words & self._by_word.keys()) for f in self._by_word[word]
            )
        )

    def about(self, problem: str) -> list[tuple[str, Formula]]:
        """Quantities with their formulas, if a lower-case problem is about exactly one shape."""
        found = [row for row in self._shapes if row[1] in problem and _mentions(problem, row[1])]
        shapes = {shape for _, shape, _ in found}
        shapes = {shape for shape in shapes if not any(shape in other != shape for other in shapes)}
        return [(quantity, formula) for quantity, shape, formula in found if shapes == {shape}]

    @cached_property
    def _by_left(self) -> dict[Node, list[tuple[Formula, Node, Node, bool]]]:
        found: dict[Node, list[tuple[Formula, Node, Node, bool]]] = {}
        for formula in self.formulas:
            for text in (formula.formula, *formula.also, *formula.mistakes):
                if _TELLING_LEFT.match(text):
                    left, right = sides_of(text)
                    row = (formula, left, right, text in formula.mistakes)
                    found.setdefault(_lettered(left)[0], []).append(row)
        return found

    @cached_property
    def _outlines(self) -> set[object]:
        return set(map(_outline, self._by_left))

    def starting_with(self, left: Node) -> Iterator[tuple[Formula, Node, bool]]:
        """Rows with this left side in other letters: the right side, and if it is a mistake."""
        if (
            left.depth <= 5
            and left.has("call", "apply", "pow")
            and _outline(left) in self._outlines
        ):
            pattern, letters = _lettered(left)
            for formula, own, right, is_slip in self._by_left.get(pattern, ()):
                renaming = dict(zip(_lettered(own)[1], map(symbol, letters), strict=True))
                yield formula, substitute(right, renaming), is_slip


def _mentions(problem: str, shape: str) -> bool:
    if shape in ("square", "cube"):
        return bool(re.search(rf"\b(?:a|the) {shape}\b(?! root| of)", problem))
    return not shape.isascii() or bool(re.search(rf"\b{re.escape(shape)}\b", problem))


def _outline(tree: Node) -> object:
    """What no change of letters alters, which is quicker to compare than the tree."""
    return tree.ops - {"group"}, tree.bare.op


def _lettered(tree: Node) -> tuple[Node, list[str]]:
    """A tree with its letters numbered in order of appearance, and those letters."""
    letters = list(dict.fromkeys(node.name for node in tree.walk() if node.op == "symbol"))

    def change(node: Node) -> Node:
        if node.op == "symbol":
            return symbol(str(letters.index(node.name)))
        return node.args[0] if node.op == "group" else node

    return rewrite(tree, change), letters


def load_formulas(files: Iterable[FormulaFile] = ()) -> Table:
    """The built-in table with the files' rows added. A row replaces any of the same name."""
    if isinstance(files, str | os.PathLike):
        files = [files]
    added = [formula for file in files for formula in _read_file(Path(file))]
    if not added:
        return _built_in()
    return Table((*_built_in().formulas, *added))


@cache
def _built_in() -> Table:
    text = resources.files("thinkpause.checking").joinpath("formulas.toml").read_text("utf-8")
    return Table(_formula(row, "formulas.toml") for row in tomllib.loads(text)["formula"])


def _read_file(path: Path) -> list[Formula]:
    try:
        data = path.read_bytes()
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        rows = tomllib.loads(data.decode(encoding)).get("formula")
    except OSError as error:
        raise InputError(f"Can't read the formula file {path}: {error.strerror}") from error
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"The formula file {path} is not TOML in UTF-8: {error}") from error
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"The formula file {path} has no [[formula]] table")
    formulas = [_formula(row, str(path)) for row in rows]
    for formula in formulas:
        for text in (formula.formula, *formula.also, *formula.mistakes):
            try:
                sides_of(text)
            except Unreadable as error:
                raise InputError(
                    f"{path}: can't read {text!r} in {formula.name!r}: {error}"
                ) from error
    return formulas


def _formula(row: dict[str, Any], source: str) -> Formula:
    for key, value in row.items():
        if key not in _FIELDS:
            near = get_close_matches(key, _FIELDS, 1)
            advice = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(_FIELDS)}"
            raise InputError(f"{source}: unknown key {key!r}; {advice}")
        parts = (
            list(value.values())
            if isinstance(value, dict)
            else [value]
            if isinstance(value, str)
            else value
        )
        if not isinstance(value, _FIELDS[key]) or not all(
            isinstance(p, str) and p.strip() for p in parts
        ):
            shape = {str: "a string", list: "a list of strings", dict: "a table of strings"}
            raise InputError(f"{source}: {key!r} must be {shape[_FIELDS[key]]}, and not empty")
    if missing := [key for key in ("name", "formula") if key not in row]:
        raise InputError(f"{source}: a formula has no {missing[0]!r}")
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in row.items()}
    letters = row.get("letters", {}).items()
    fields["letters"] = tuple((k, tuple(word.strip() for word in v.split(","))) for k, v in letters)
    return Formula(**fields)


def look_up(query: str, table: Table) -> list[Formula]:
    """The formulas that a query names, or else those that share most words with it."""
    lowered, formulas = query.lower(), table.formulas
    named = [formula for formula in formulas if formula.cue.search(lowered)]
    if named:
        return named[:3]
    wanted = _keywords(lowered)
    scores = [
        (max(len(wanted & _keywords(name.lower())) for name in (f.name, f.topic, *f.names)), f)
        for f in formulas
    ]
    best = max(score for score, _ in scores)
    return [formula for score, formula in scores if score == best > 0][:3]


def _keywords(text: str) -> set[str]:
    latin = {word.removesuffix("s") for word in re.findall("[a-z]{3,}", text)} - {
        "the",
        "formula",
        "for",
    }
    han = re.sub("[^\u4e00-\u9fff]|的|公式", "", text)
    return latin | {han[at : at + 2] for at in range(len(han) - 1)}
