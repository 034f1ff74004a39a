"""Splitting a reply or a solution into steps."""

import re
from collections.abc import Sequence

from thinkpause.checking.reader.answers import announces_answer, reply_only
from thinkpause.checking.reader.reply_text import masked

_THOUGHT = re.compile(r"[ \t>#*_-]*(?:Thought|思考)(?: ?\d+)?[*_]*\s?[:：]", re.IGNORECASE)
_ATTACHED = re.compile(
    r"[ \t>#*_-]*(?:Action(?: Input)?|Observation|行动(?:输入)?|观察)(?: ?\d+)?[*_]*\s?[:：]",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r"[ \t>#*_-]*(?:(?:Final Answer|最终答案)[*_]*\s?[:：]|Pause\W*$|【思考暂停】)", re.IGNORECASE
)
_ASKS_PAUSE = re.compile(r"\W*pause\W*$", re.IGNORECASE)
"""Until its line ends, this may be the first word of a sentence."""
_DISPLAYED = re.compile(r"\s*(?:\$\$|\\\[|\\begin\{|```|\[asy\]|[=≈＝](?!=))")
_DELIMITER = re.compile(r"\\\\|\$\$|\\\[|\\\]|\\begin\{|\\end\{|```|\[/?asy\]")
_LINE = re.compile(r"\S[^\n]*")
_JOINING_STARTS = (
    "$$",
    r"\[",
    r"\begin{",
    "```",
    "[asy]",
    "action input",
    "observation",
    "行动输入",
    "观察",
)
_RULE = re.compile(r"^[ \t]*(?:(?:[-*_—─][ \t]*){3,}|={3,})\r?$", re.MULTILINE)
_HEADING = re.compile(
    r"\#{1,6}\ (?!\s*[-$\\(.\d][\d.,/ ]*$).*"
    r"|(?:\d{1,2}\.\ )?(?:\*\*|__)[^=*]*[^\W\d]{2}[^=*]*(?:\*\*|__)[:：]?"
    r"|(?:Step\ \d+|Solution|Proof|Working|解答?|证明)[.:：]?",
    re.IGNORECASE | re.VERBOSE,
)
_ONLY_MARKUP = re.compile(r"(?:\$\$|\\\[|\\\]|```\w*|</?(?:answer|solution)>|\s)*")


def solution_steps(solution: str | Sequence[str]) -> list[str]:
    """The steps to judge in a finished solution. Reasoning in tags is never one.

    In a text, a rule or a stray `$$` is no step, and a heading belongs to the step below it. Steps
    that come as a list keep their places, so one that was all reasoning is left empty.
    """
    if not isinstance(solution, str):
        whole, at, steps = masked("\n".join(solution)), 0, []
        for step in solution:
            seen, at = whole[at : at + len(step)], at + len(step) + 1
            steps.append(step if seen == step else seen.strip())
        return steps
    text = _RULE.sub("", reply_only(solution))
    if text.count("$$") % 2:
        # Left in, it would open a display that runs to the end and makes one step of all the rest.
        stray = list(re.finditer(r"^[ \t]*\$\$[ \t\r]*$", text, re.MULTILINE))[-1:]
        text = "".join(text[: one.start()] + text[one.end() :] for one in stray) or text
    steps, headings = [], []
    for step in (line for whole in split_steps(text) for line in _chain_lines(whole)):
        if _is_heading(step):
            headings.append(step)
        elif not _ONLY_MARKUP.fullmatch(step):
            steps.append("\n".join([*headings, step]))
            headings = []
    return steps + [line for line in headings if re.search(r"\d", line) or not steps]


def _chain_lines(step: str) -> list[str]:
    """In finished working, a line that starts with `=` is a step, unless it is inside a block."""
    if _DELIMITER.search(step) or _THOUGHT.match(step) or "\\(" in step or step.count("$") > 1:
        return [step]
    return [line.strip() for line in re.split(r"\n(?=[ \t]*[=≈＝](?!=))", step)]


def _is_heading(step: str) -> bool:
    if len(step) > 200 or not _HEADING.fullmatch(step):
        return False
    states_something = re.search(r"\d ?[-+*/×÷^] ?\d.*=", step) or (
        announces_answer(step) and re.search(r"\d", step)
    )
    return not states_something


def split_steps(text: str) -> list[str]:
    """The steps of a text. See `step_spans`."""
    return [text[start:end] for start, end in step_spans(text)]


def step_spans(text: str) -> list[tuple[int, int]]:
    """Where each step starts and ends, without the white space around it.

    A step is a `Thought:` block, or else a line. An action, an observation, displayed maths, a
    drawing, a code fence and a line that starts with `=` stay with what precedes them. Only the
    last span can change when the text grows.
    """
    spans: list[tuple[int, int]] = []
    in_thought = False
    block = _Block()
    for match in _LINE.finditer(text):
        line, unfinished = match[0].rstrip(), match.end() == len(text)
        start, end = match.start(), match.start() + len(line)
        starts_thought = bool(_THOUGHT.match(line))
        closes = _CLOSING.match(line) and not (unfinished and _ASKS_PAUSE.match(line))
        if block.fenced:
            joins = True
        elif starts_thought or closes:
            joins, in_thought, block = False, starts_thought, _Block()
        else:
            attached = _ATTACHED.match(line) or _DISPLAYED.match(line)
            joins = in_thought or block.open or bool(attached) or (unfinished and _may_join(line))
        if joins and spans:
            start = spans.pop()[0]
        spans.append((start, end))
        block.read(line)
    return spans


def _may_join(line: str) -> bool:
    """Whether an unfinished last line could still turn out to belong to the step before."""
    bare = line.lstrip(" >#*_-").lower()
    start = bare.rstrip("*_ 0123456789")
    return bool(start or not bare) and any(mark.startswith(start) for mark in _JOINING_STARTS)


class _Block:
    """Tracks whether displayed maths, a drawing or a code fence is open."""

    def __init__(self) -> None:
        self.fenced = self.dollars = False
        self.depth = 0

    @property
    def open(self) -> bool:
        return self.dollars or self.depth > 0

    def read(self, line: str) -> None:
        for mark in _DELIMITER.findall(line):
            if mark == "```":
                self.fenced = not self.fenced
            elif mark.endswith("asy]"):
                self.fenced = mark == "[asy]"
            elif self.fenced or mark == "\\\\":
                continue
            elif mark == "$$":
                self.dollars = not self.dollars
            else:
                self.depth = max(0, self.depth + (1 if mark in (r"\[", r"\begin{") else -1))
