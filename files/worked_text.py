"""Problems and their solutions in a text or Markdown file, told apart by their labels."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TextIO

from thinkpause.files.lines import MAX_ROW_CHARACTERS, Item, flaw_in

_LABEL = re.compile(
    r"^[ \t]*(?:#+[ \t]*)?[*_【]*"
    r"(?:(?P<problem>problem|question|exercise|task|q|题目|问题|第 ?\d+ ?题)"
    r"|solution|working|steps|解答|解题过程|解)"
    r"(?:[ #]{0,2}\d+[a-z]?[.)](?!\d)[*_]*"
    r"|(?:[ #]{0,2}\d+[a-z]?)?[*_]*[ \t]*(?:[:：】][*_]*|\.?[*_ \t]*$))",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBERED = re.compile(r"^[ \t]*(?:#+ )?\(?\d{1,3}[.)、]", re.MULTILINE)


def text_rows(text: TextIO) -> Iterator[Item]:
    """A row for each problem, numbered by its first line. With no label, all is one solution."""
    body = text.read(MAX_ROW_CHARACTERS + 3)
    if flaw := flaw_in(body):
        yield 1, flaw
        return
    body = re.sub(r"\x1b\[[\d;]*m", "", re.sub(r"\r\n?", "\n", body))
    line = 1
    for start, end in pairwise([0, *_later_problems(body), len(body)]):
        if part := body[start:end].strip():
            yield line, _row(part)
        line += body.count("\n", start, end)


def _later_problems(body: str) -> Iterator[int]:
    """Where each problem after the first begins."""
    labels = list(_LABEL.finditer(body))
    if any(label["problem"] for label in labels):
        for before, label in pairwise(labels):
            between = body[before.end() : label.start()].strip()
            # Two labels of a problem with no working between them are a heading and its text.
            if label["problem"] and (not before["problem"] or "\n" in between):
                yield label.start()
    elif labels and body[: labels[0].start()].strip():
        # Only the solutions have labels, so a problem is the numbered item or paragraph above one.
        for before, label in pairwise(labels):
            between = body[before.end() : label.start()].rstrip()
            items = [item.start() for item in _NUMBERED.finditer(between)]
            paragraph = between.rfind("\n\n")
            if (start := paragraph + 2 if paragraph > 0 else max(items, default=0)) > 0:
                yield before.end() + start


def _row(text: str) -> dict[str, str]:
    labels = list(_LABEL.finditer(text))
    solution = next((label for label in labels if not label["problem"]), None)
    problem = labels[0] if labels and labels[0]["problem"] else None
    if problem and labels[1:] and labels[1]["problem"]:
        problem = problem if text[problem.end() : labels[1].start()].strip() else labels[1]
    if solution:
        parts = text[problem.end() if problem else 0 : solution.start()], text[solution.end() :]
    elif problem:
        rest = text[problem.end() :].strip()
        parts = rest.partition("\n\n" if "\n\n" in rest else "\n")[::2]
    else:
        parts = "", text
    return {"problem": parts[0].strip(), "solution": parts[1].strip()}
