"""Reads the Solver's text into steps, as it arrives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from thinkpause.agents.loose_json import find_object
from thinkpause.agents.solver import written_calls
from thinkpause.checking.grading import final_answer
from thinkpause.checking.reader.answer_parts import MOST_PARTS
from thinkpause.checking.reader.answers import Statement, announces_answer, statement_in
from thinkpause.checking.reader.reply_text import split_reasoning as split_reasoning
from thinkpause.checking.steps import step_spans
from thinkpause.events import Action, Note, Step


@dataclass(frozen=True)
class Remark:
    """Something in a reply that is not a step."""

    kind: Literal["pause", "dispute", "malformed", "reasoning", "verify"]
    text: str = ""


Move = Step | Remark | Note


@dataclass(frozen=True)
class Parsed:
    """The moves at the head of some text."""

    moves: tuple[Move, ...]
    length: int
    last: bool = False
    """Whether the rest of the reply is dropped."""


_WORDS = {
    "input": "action[ _]?input|行动输入|动作输入|工具输入",
    "action": "action|行动|动作",
    "observation": "observation|观察结果|观察",
    "final": "final[ _-]?answers?|最终答案|最后答案",
    "dispute": "dispute|异议",
    "thought": "thought|思考",
}
_KINDS = "|".join(f"(?P<{kind}>{words})" for kind, words in _WORDS.items())
_LABEL = re.compile(
    rf"^[ \t>#*_-]{{0,12}}(?:{_KINDS})(?: ?\d{{1,3}})?[*_ ]{{0,4}}[:：](?:[*_]{{1,3}}(?=\s))?"
    r"|(?P<pause>^[ \t*_\[]{0,8}pause[ \t*_\].]{0,8}(?::.*)?$|【思考暂停】)"
    r"|(?P<heading>^[#* ]{0,8}(?:final answer|最终答案)[* ]{0,4}$)"
    f"|(?P<call>{written_calls.OPENING})"
    r"|(?P<bare>^(?-i:[a-z_]{5,40})\[.*\][ \t.]*$)",
    re.IGNORECASE | re.MULTILINE,
)
# Labels that follow a sentence on its line are read as if they began a new one.
_MID_LINE = re.compile(
    r"(?<=[.!?]) (?=\**(?:Final Answer\**:|Action\**:\** ?\w+[\[(]))|(?<=[\])]) (?=Observation:)"
    r"|(?<=[。；])(?=最终答案[:：]|行动[:：])"
)
_FENCE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
_CALL = re.compile(r"[`*\s]*(?P<tool>[\w.-]+)[`*]*[ \t]*(?P<rest>.*)", re.DOTALL)
_FURTHER_CALL = re.compile(r"(?<=[\])])(?:[,;]| and| then){1,3} \w{1,40}[\[(]")
_CLOSERS = {"[": "]", "(": ")", "（": "）", "【": "】"}
_NO_TOOL = {"none", "null", "n", "no", "无"}
_LABEL_ROOM = 24
_PREFIX = "Final Answer: "


@dataclass(frozen=True)
class _Label:
    kind: str
    start: int
    end: int


def _labels(text: str) -> Iterator[_Label]:
    """Labels outside code fences, in order."""
    masked = _FENCE.sub(lambda fence: "`" * len(fence[0]), text)
    starts = [0, *(found.end() for found in _MID_LINE.finditer(masked))]
    for start, stop in zip(starts, [*starts[1:], len(masked)], strict=True):
        for found in _LABEL.finditer(masked[start:stop]):
            yield _Label(str(found.lastgroup), start + found.start(), start + found.end())


def read_text(text: str, done: bool, cut_off: bool) -> Parsed | None:
    """The next step in `text`. None when more must arrive first, or nothing whole is left."""
    whole = done and not cut_off
    unfinished = text.rpartition("\n")[2]
    if not done and len(unfinished) < _LABEL_ROOM:
        text = text[: len(text) - len(unfinished)]
    labels = list(_labels(text))
    label = next((found for found in labels if found.kind != "thought"), None)
    spans = step_spans(text[: label.start] if label else text)
    start, end = spans[0] if spans else (label.start,) * 2 if label else (0, 0)
    thought = Step(text=text[start:end], lead=text[:start])
    if label is None:
        return _read_prose(text, spans, thought, done, whole) if spans else None
    if len(spans) > 1 or (spans and label.kind in ("final", "heading", "dispute")):
        return Parsed((thought,), end)
    following = [found for found in labels if found.start >= label.end]
    if label.kind == "pause":
        return Parsed((_pausing(thought),), label.end) if done or text[label.end :] else None
    if label.kind == "observation":
        invention = Note(kind="invented_observation", text=_line(text[label.start :]))
        moves = (thought, invention) if spans else (invention,)
        return Parsed(moves, label.start, last=True) if done or following else None
    if label.kind in ("action", "input", "call", "bare"):
        return _read_action(text, label, following, thought, done, whole)
    stop = following[0].start if following else len(text)
    if not done or not (whole or following or "\n" in text[label.end : stop].lstrip()):
        return None
    if label.kind == "dispute":
        return Parsed((Remark("dispute", text[label.end : stop].strip()),), stop, last=True)
    final = _final(text[:stop], label, thought.lead)
    # In a reply that was cut off, the answer is whole only if a finished line follows it.
    if not (whole or following or "\n" in text[label.start + len(final.text) :].lstrip()):
        return None
    return Parsed((final,), len(text), last=True)


def _pausing(thought: Step) -> Step | Remark:
    return thought.model_copy(update={"asks_pause": True}) if thought.text else Remark("pause")


def _line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _read_prose(
    text: str, spans: list[tuple[int, int]], thought: Step, done: bool, whole: bool
) -> Parsed | None:
    """Unlabelled work. An answer counts when at most a closing remark follows it."""
    if announces_answer(thought.text) and len(spans) <= MOST_PARTS + 2:
        found = statement_in(text)
        remarks = [span for span in spans if found and span[0] >= found.end]
        closes = found is not None and found.start < spans[0][1] and len(remarks) <= 1
        # The line that is still being written may turn out to be a further part of the answer.
        if not done and (len(spans) <= 2 or closes):
            return None
        if found and closes and whole:
            end = spans[-len(remarks) - 1][1]
            if not re.search(r"=|\?|？", text[end:]):
                step = Step(text=text[spans[0][0] : end], lead=thought.lead, answer=_plain(found))
                return Parsed((step,), len(text), last=True)
    if len(spans) > 1 or whole or (done and text.endswith("\n")):
        return Parsed((thought,), spans[0][1])
    return None


def _final(text: str, label: _Label, lead: str) -> Step | Remark:
    body = text[label.end :]
    spans = step_spans(body)
    if not spans:
        return Remark("malformed", "The final answer was empty.")
    found = statement_in(_PREFIX + body)
    # A box further down is the answer only where the first line has no value of its own.
    if found and found.start > len(_PREFIX) + spans[0][1] and _has_value(body[: spans[0][1]]):
        found = statement_in(_PREFIX + body[: spans[0][1]])
    reach = found.end - len(_PREFIX) if found else 0
    body = body[: next((end for _, end in spans if end >= reach), spans[-1][1])]
    answer = _plain(found) if found else body.strip()
    return Step(text=text[label.start : label.end] + body, lead=lead, answer=answer)


def _has_value(step: str) -> bool:
    line = _line(step)
    return bool(re.search(r"\d", line)) and not line.rstrip("* \r").endswith((":", "："))


def _plain(found: Statement) -> str:
    return found.answer.text.replace(r"\$", "$")


def _read_action(
    text: str, label: _Label, following: list[_Label], thought: Step, done: bool, whole: bool
) -> Parsed | None:
    given = following[0] if following and following[0].kind == "input" else None
    after = next((found for found in following if found.kind not in ("input", "call")), None)
    stop = after.start if after else len(text)
    if not whole and not (after and (done or "\n" in text[after.end :])):
        return Parsed((thought,), label.start, last=True) if done and thought.text else None
    if label.kind == "call":
        action = action_from(written_calls.read_call(text[label.start : stop]))
    else:
        head = label.start if label.kind == "bare" else label.end
        written = text[head : given.start if given else stop]
        action = _action(written, text[given.end : stop] if given else None)
    if action is None or label.kind == "input":
        return Parsed((Remark("malformed", "The action names no tool."),), stop, last=True)
    if action.tool == "Dispute" and action.arguments:
        return Parsed((Remark("dispute", action.text),), stop, last=True)
    if action.tool == "Pause":
        return Parsed((_pausing(thought),), stop, last=True)
    if action.tool.lower() in _NO_TOOL:
        return Parsed((thought,) if thought.text else (), stop)
    notes = [
        Note(kind=_DROPPED[found.kind], text=_line(text[found.start :]))
        for found in following
        if found.kind in _DROPPED
    ]
    return Parsed((*notes[:2], *acting(thought, action)), stop, last=True)


_DROPPED = {"observation": "invented_observation", "action": "extra_action"}


def acting(thought: Step, action: Action) -> tuple[Step, ...]:
    """The steps for a thought and its action. `finish[answer]` is a final answer."""
    if action.tool.lower() not in ("finish", "final_answer") or not action.arguments:
        return (thought.model_copy(update={"action": action}),)
    final = answering(action.text)
    return (thought, final) if thought.text else (final,)


def answering(answer: str) -> Step:
    text = f"Final Answer: {answer.strip()}"
    return Step(text=text, answer=final_answer(text) or answer.strip())


def action_from(call: dict[str, Any]) -> Action | None:
    """A tool call written as JSON, under any of the usual keys."""
    if isinstance(inner := call.get("function") or call.get("action"), dict):
        call = inner
    tool = next((call[key] for key in ("action", "tool", "name") if call.get(key)), None)
    keys = ("arguments", "action_input", "input", "parameters", "args")
    given = next((call[key] for key in keys if call.get(key) is not None), "")
    if not isinstance(tool, str):
        return None
    return Action(tool=tool, arguments=given if isinstance(given, dict) else arguments(str(given)))


def _action(written: str, given: str | None) -> Action | None:
    if written.lstrip().startswith(("{", "```")):
        return action_from(find_object(written) or {})
    if not (call := _CALL.match(re.sub("(?i)^ *final answer", "finish", written))):
        return None
    rest = call["rest"].strip()
    if given is not None and given.strip():
        rest = given.strip()
        rest = rest if rest.startswith(("{", "```")) else _line(rest)
    elif rest[:1] in _CLOSERS:
        line = rest if rest[1:].lstrip().startswith("{") else _line(rest)
        line = _first_call(line) if _CLOSERS[rest[0]] in line else rest
        rest = line[1 : line.rfind(_CLOSERS[rest[0]])] if _CLOSERS[rest[0]] in line else line[1:]
    elif not rest.startswith("{"):
        rest = call["rest"].partition("\n")[0].lstrip(":： ")
    return Action(tool=call["tool"], arguments=arguments(rest))


def _first_call(line: str) -> str:
    """Of `[2024] and sales[2023]`, the part `[2024]`. One call is run at a time."""
    for found in _FURTHER_CALL.finditer(line):
        head = line[: found.start()]
        if head.count(line[0]) == head.count(_CLOSERS[line[0]]):
            return head
    return line


def arguments(text: str) -> str | dict[str, Any]:
    """A tool's input: a JSON object, or text without its quotes."""
    text = re.sub(r"^```\w*\n|\n?```$", "", text.strip()).strip("`").strip()
    if text.startswith("{") and (named := find_object(text)) is not None:
        return named
    quoted = re.fullmatch(r""""([^"]*)"|'([^']*)'|“([^”]*)”""", text)
    return quoted[quoted.lastindex or 0] if quoted else text
