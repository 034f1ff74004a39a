"""The table of words, and the reduction of a text to the words of a label."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files

Words = frozenset[str]

_TABLE = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


def _spellings(section: str) -> dict[str, str]:
    return {word: name for name, line in _TABLE[section].items() for word in line.split()}


SCALES = {word: float(size) for word, size in _spellings("scales").items()}
CURRENCIES = _spellings("currencies")
MONEY = frozenset(CURRENCIES.values())
WORDS = {name: frozenset(line.split()) for name, line in _TABLE["words"].items()}
DERIVATIONS = {name: frozenset(line.split()) for name, line in _TABLE["derivations"].items()}
CONSTANTS = {int(size): frozenset(line.split()) for size, line in _TABLE["constants"].items()}
MONTHS: list[str] = _TABLE["words"]["months"].split()
LINKING = WORDS["linking"] | WORDS["hedges"]
PLAIN = LINKING.union(*DERIVATIONS.values(), WORDS["up"], WORDS["down"]) - WORDS["measures"]
"""Words that say nothing of what a figure measures."""

_SYNONYMS = _spellings("synonyms")
_TOKEN = re.compile(r"\d{4}-\d\d(?:-\d\d)?|[^\W_\u4e00-\u9fff]+|[\u4e00-\u9fff]+|[~≈<>≤≥]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_FISCAL = re.compile(r"fy(?:20)?(\d\d)")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:-\d\d){0,2}|[qh][1-4]")


def tokens(text: str) -> list[str]:
    """The words in order, in lower case. Chinese gives each character and each pair."""
    found = _TOKEN.findall(_HUMP.sub(" ", text.replace("e.g.", "eg")).lower())
    if text.isascii():
        return found
    return [
        piece
        for word in found
        for piece in (
            [word[at : at + size] for at in range(len(word)) for size in (1, 2)]
            if "\u4e00" <= word[0] <= "\u9fff"
            else [word]
        )
    ]


@lru_cache(maxsize=8192)
def _stems(word: str) -> tuple[str, ...]:
    if word in WORDS["stop"] and word != "may":
        return ()
    if fiscal := _FISCAL.fullmatch(word):
        return (f"20{fiscal[1]}",)
    if word[4:5] == "-":
        return word, word[:4], *MONTHS[int(word[5:7]) - 1 :][:1]
    if word.isdigit():
        return (word,)
    word = _SYNONYMS.get(word, word)
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        return (word[:-3] + "y" if word.endswith("ies") else word[:-1],)
    return (word,)


def words(text: str) -> Words:
    """The words that say what a figure is of."""
    return frozenset(stem for word in tokens(text) for stem in _stems(word))


def periods(label: Words) -> tuple[str, ...]:
    """The times that a label names, in a form that sorts from earlier to later."""
    months = (f"m{MONTHS.index(word):02}" for word in label & WORDS["months"])
    return tuple(sorted([*filter(_PERIOD.fullmatch, label), *months]))
