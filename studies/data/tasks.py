"""The kinds of task: how each is recognised in a row, and how its answers are scored."""

import re
import string
from collections import Counter
from typing import Any, Literal

from thinkpause.checking.grading import grade
from thinkpause.errors import InputError
from thinkpause.files.rows import Row

Task = Literal["maths", "hotpotqa", "fever", "environment"]
_LABELS = {
    "SUPPORTS": r"support(s|ed)?",
    "REFUTES": r"refute[sd]?",
    "NOT ENOUGH INFO": r"not enough info(rmation)?|nei",
}
_NO_PARTIAL_CREDIT = ("yes", "no", "noanswer")


def task_of(row: Row) -> Task:
    """By the columns of the published files."""
    if row.get("claim") is not None and not row.problem(required=False):
        return "fever"
    context = row.get("context")
    paragraphs = isinstance(context, list) and context and isinstance(context[0], list)
    return "hotpotqa" if paragraphs or row.get("supporting_facts") is not None else "maths"


def paragraphs_of(row: Row) -> dict[str, str]:
    """A HotpotQA row's pages by title, in the authors' layout or in that of Hugging Face."""
    context: Any = row.get("context") or ()
    try:
        if isinstance(context, dict):
            context = zip(context["title"], context["sentences"], strict=True)
        return {
            str(title): " ".join(" ".join([text] if isinstance(text, str) else text).split())
            for title, text in context
        }
    except (KeyError, TypeError, ValueError):
        raise InputError("the context should be a list of [title, sentences] pairs") from None


def words(text: str) -> list[str]:
    """As HotpotQA's scorer compares them: in lower case, without punctuation or articles."""
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(an?|the)\b", " ", bare).split()


def label_in(text: str) -> str | None:
    """The FEVER label that `text` opens with, unless it goes on to name another."""
    said = " ".join(words(text.replace("_", " ")))
    named = [label for label, form in _LABELS.items() if re.search(rf"\b({form})\b", said)]
    return named[0] if len(named) == 1 and re.match(_LABELS[named[0]], said) else None


def matches(task: Task, expected: str, given: str, problem: str = "") -> bool | None:
    """Whether two answers are the same. None if one can't be read."""
    if task == "maths":
        return grade(expected, given, problem)
    if task == "fever":
        label = label_in(given)
        return None if label is None else label == label_in(expected)
    return words(expected) == words(given)


def word_f1(expected: str, given: str) -> float:
    wanted, said = words(expected), words(given)
    if wanted != said and any(" ".join(side) in _NO_PARTIAL_CREDIT for side in (wanted, said)):
        return 0.0
    shared = (Counter(wanted) & Counter(said)).total()
    return 2 * shared / (len(wanted) + len(said)) if shared else 0.0
