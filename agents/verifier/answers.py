"""Finds the answer that a solution reports, and compares two answers."""

import re
from collections.abc import Sequence

from thinkpause.agents.verifier.quantities import last_result
from thinkpause.checking.grading import final_answer, grade
from thinkpause.checking.numbers import figures

_SENTENCE = re.compile(r"(?<=[.!。])\s+|\n|(?<=\\\])")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:/\d+)?")
_WORD, _WORDS_OF_A_SENTENCE = re.compile(r"(?<![\\\w])[^\W\d]{2,}"), 3
_MATHS = re.compile(r"[=<>≤≥^√]|\\[a-z]|\d[a-z]\b")


def same(one: str, other: str) -> bool | None:
    """Either may be the rounded one."""
    verdicts = grade(one, other), grade(other, one)
    return None if verdicts == (None, None) else any(verdicts)


def could_be_meant(theirs: str, answer: str, other_readings: Sequence[str]) -> bool:
    """The wrong number may have been picked, or a sentence may hold the parts of an answer."""
    for sentence, other in ((theirs, answer), (answer, theirs)):
        if is_sentence(sentence) and set() < figures(other) <= figures(sentence):
            return True
    return any(figures(other) <= figures(theirs) for other in other_readings)


def conclusion(problem: str, steps: Sequence[str]) -> str | None:
    """The stated answer, or else the number that a closing sentence of plain words reports."""
    if answer := final_answer("\n".join(steps[-2:])):
        return answer
    return reported(problem, steps, closing_numbers(steps))


def reported(problem: str, steps: Sequence[str], written: set[str]) -> str | None:
    """Which of the numbers that are `written` in a sentence is the result of the steps.

    Of several, that is the only new one, or else the result of the last calculation.
    """
    numbers = written
    if len(numbers) > 1:
        given = figures(problem)
        numbers = {number for number in written if not figures(number) <= given}
    if written and len(numbers) != 1:
        last = last_result(problem, steps)
        numbers = {number for number in written if set(map(float, figures(number))) == {last}}
    return next(iter(numbers)) if len(numbers) == 1 else None


def closing_numbers(steps: Sequence[str]) -> set[str]:
    """Those that could be the answer of a solution that ends in plain words and marks none."""
    sentence = next((s for s in reversed(_SENTENCE.split(steps[-1][-2000:])) if s.strip()), "")
    return set() if final_answer("\n".join(steps[-2:])) else plain_numbers(sentence)


def plain_numbers(sentence: str) -> set[str]:
    """The numbers of a sentence that has no mathematics besides."""
    return set() if _MATHS.search(sentence) else set(_NUMBER.findall(sentence))


def is_sentence(answer: str) -> bool:
    return len(_WORD.findall(answer)) >= _WORDS_OF_A_SENTENCE
