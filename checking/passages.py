"""The passage that holds an answer: made ready to read, and judged finished or not."""

import re

from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader import answer_words
from thinkpause.checking.reader.answer_forms import in_digits, maths_in, spellings
from thinkpause.checking.reader.answer_values import Value, last_sentence
from thinkpause.checking.reader.numerals import spelled

_NOISE = re.compile(
    r"<<[^<>\n]{1,200}>>|^[ \t]*[-_=─]{3,}[ \t]*$|\*\*(?![\d(-])|(?<![\w)])\*\*|(?<=\s)[:;]-?[)D]"
    r"|^[ \t]*(?:(?:step|q|question) ?\d+[.:)]?|\(?(?:\d\d?|[a-h])\)|[1-9][.、]|[•*])[ \t]+(?=.*\d)"
    r"|^[ \t]*\d\d?\) | i (?:think|guess)$| (?:<-+|←).*",
    re.IGNORECASE | re.MULTILINE,
)
_ASIDE = re.compile(r"(?<=[\w%°]) +\((?=[^()\n]*(?:=|[A-Za-z]{3,} ))(?:[^()\n]|\([^()\n]*\))*\)")
_SHOWN = re.compile(r"(?<![-+*/×÷\d.])(?<![-+*/×÷] )(\d[\d.]*) +\(([-+*/×÷x\d. ]{3,60})\)$", re.M)
_MOST_LINES = 60
_A_DAY = re.compile(r"(?<=\d) an? (?=[a-z]{3})(?!and)")


def is_taken_back(rest: str) -> bool:
    """Whether the text after a stated answer withdraws it, or breaks off while in doubt of it."""
    rest = answer_words.plain(rest).strip()
    unfinished = rest[-1:].isalpha() or rest.endswith((",", "，", "...", "…", "="))
    doubts = answer_words.SECOND_THOUGHT.search(rest) and not answer_words.WRAPS_UP.match(
        rest, last_sentence(rest)
    )
    return bool(answer_words.TAKEN_BACK.search(rest) or (unfinished and doubts))


def readable(passage: str) -> str:
    """With numbers in digits, and without numbering, calculator notes or remarks in brackets."""
    lines = []
    has_figures = bool(figures(passage))
    for line in _NOISE.sub("", spellings(passage)[0]).split("\n")[-_MOST_LINES:]:
        # Beside working, a lone "one" or 一 is a word, as in 一共.
        numbers = [value for _, _, value in spelled(line)] if not figures(line) else []
        lines.append(line if set(numbers) == {1} and has_figures else in_digits(line))
    text = _SHOWN.sub(_if_another_value, _A_DAY.sub(" per ", "\n".join(lines)))
    return _ASIDE.sub(_if_it_matters, text).strip()


def _if_another_value(shown: re.Match[str]) -> str:
    """`86 (200 - 114)` shows where 86 comes from, and is no product."""
    both = maths_in(f"{shown[1]}, {shown[2]}") or []
    values = {value_of(one.sides[0]) for one in both}
    return shown[1] if len(both) == 2 and len(values) == 1 and None not in values else shown[0]


def _if_it_matters(aside: re.Match[str]) -> str:
    said = answer_words.plain(aside[0])
    doubts = answer_words.ALTERNATIVE.search(said) or answer_words.UNSURE.search(said)
    has_value_before = figures(aside.string[: aside.start()].rpartition("\n")[2])
    if doubts or answer_words.DENIED_AFTER.match(said) or not has_value_before:
        return f", {aside[0].strip()[1:-1]}"
    return ""


def breaks_off(text: str, last: Value, ended: bool) -> bool:
    rest = answer_words.plain(text[last.end :])
    ending = answer_words.plain(text[-40:])
    if answer_words.OPEN_SUM.search(ending) or (not ended and answer_words.DANGLING.search(ending)):
        return True
    if answer_words.MORE_TO_DO.search(f"|{rest}") or answer_words.TAKEN_BACK.search(
        rest.partition("\n")[2]
    ):
        return True
    sentence = answer_words.plain(text[last.sentence : last.read.end])
    plan = answer_words.MORE_TO_DO.search(sentence)
    if plan and last.sentence and not answer_words.RESULT.search(sentence, plan.end()):
        return True
    # One who ends sentences with a full stop has not finished a sentence that has none.
    start = last_sentence(text)
    closing = answer_words.plain(text[start:])
    punctuates = not ended and start > last.start and text[:start].rstrip().endswith((".", "。"))
    return punctuates and closing[-1:].isalpha() and not answer_words.WRAPS_UP.match(closing)
