"""Answers that are a letter or a few words."""

import re

from thinkpause.checking.reader import answer_words
from thinkpause.checking.reader.answer_forms import untypeset, wording

_CHOICE = re.compile(
    r"(?:(?:option|choice|选项?)\s*)?(?:\(([A-H])\)(?:\s.*)?|([A-H])(?:[).:]\s.*|\)|选项)?)",
    re.IGNORECASE,
)
_LETTER = re.compile(
    r"(?<![A-Za-z\d_^\\'])(?:\(([A-Ha-h])\)"
    r"|([B-H]|A(?! (?!or|and|is|because)[a-z]))(?![A-Za-z\d_']))"
)
_JOINED = re.compile(r"[\W_]*(?:and|和)?[\W_]*|.*(?:\bor|maybe|perhaps|或者?|还是)[\w ]{0,12}\W*")
_QUALIFIES = {"not", "no", "never", "or", "and", "t", "maybe", "不", "非", "或", "和"}


def choice_of(text: str) -> str | None:
    """The letter of a text that is one option, with or without its wording."""
    match = _CHOICE.fullmatch(untypeset(text))
    if match is None or (match[2] or "").islower():
        return None
    return (match[1] or match[2]).upper()


def choices_in(text: str) -> set[str] | None:
    """The options that a text picks. None if it names none, and empty if it only denies some."""
    text = untypeset(text)
    found = list(_LETTER.finditer(text))
    alone = choice_of(text)
    if not alone and re.search(r"[=+^]|\d", text[: found[0].start()] if found else ""):
        return None
    if not alone and (not found or re.match(r" ?[-+=*/^(<>]", text[found[0].end() :])):
        return None
    picked: set[str] = set()
    end = None
    for letter in found:
        gap = answer_words.plain(text[end : letter.start()])
        listed = end is None or letter[1] or _JOINED.fullmatch(gap)
        after = answer_words.plain(text[letter.end() :])
        if listed and not (
            answer_words.DENIED_BEFORE.search(gap) or answer_words.DENIED_AFTER.match(after)
        ):
            picked.add((letter[1] or letter[2]).upper())
        end = letter.end()
    return picked if found or not alone else {alone}


def same_words(want: str, got: str) -> bool | None:
    """An answer in words may end a short sentence that doesn't deny it, or come before a reason.

    None where it stands elsewhere in the sentence, whose sense is then not known.
    """
    a, b = (re.findall(r"[a-z]+|\S", wording(text, spaces=True)) for text in (want, got))
    if b[-len(a) :] == a:
        return _QUALIFIES.isdisjoint(b[: -len(a)])
    if b[: len(a)] != a or not {"or", "maybe", "或"}.isdisjoint(b):
        return False
    return True if b[len(a)] in (",", ".", "!", "-", "(", "because", "since", "as") else None
