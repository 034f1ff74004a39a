"""Finding the answer that a text states."""

import re
from itertools import islice
from typing import NamedTuple

from thinkpause.checking import limits
from thinkpause.checking.reader import answer_parts, answer_words
from thinkpause.checking.reader.reply_text import masked

_BOX = re.compile(r"\\(?:boxed|fbox|framebox)[ \t]{0,4}(\{)?|(<\|begin_of_box\|>)")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_LABEL = re.compile(
    r"""(?=[fa<\[最答\#]|^)  # which spares trying each label at every other character
    (?:(?P<strong>final[\ _-]?answer[*_]{0,4}\ ?
        (?:is\b[*_]{0,4}\ ?[:：]?|s?\ are\b\ ?:?|s?[:：=\]】]|[-–—]\ (?!\ ))
        | 最终答案[*_]{0,4}\ ?(?:[是为]\ ?[:：]?|[:：]))
    | (?P<tag><(?:final_)?answer>|\[ANSWER\])
    | (?<![a-z])answer(?:\ to\ (?:the|this)\ (?:question|problem))?[*_]{0,4}
        (?:\ (?:is|would\ be|should\ be)\b[*_]{0,4}\ ?[:：]?|s\ are\b\ ?:?|s?\ ?[:：])
    | (?<![a-z])(?:ans|final\ result)[*_]{0,4}\ ?[:：]
    | 答案[*_]{0,4}\ ?(?:[是为]\ ?[:：]?|[:：]) | (?<![解回作问])答\ ?[:：]
    | (?<!\#)\#\#\#\#(?!\#)(?=\s{0,8}[-$\\(.\d])(?!\s{0,8}\d+\.\ [^\W\d]) | ^[ \t]{0,8}(?-i:A):
    | (?P<heading>^[\#*\ ]{0,8}(?:final\ answer|最终答案)[*\ ]{0,4}(?=\r?\n)))""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_CLOSING_TAG = re.compile(r"</(?:final_)?answer>|\[/ANSWER\]", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:^[ \t#*\[]{0,8}|(?<=[.。]) ?(?![a-z]))"
    r"(?:(?i:(?:next |new |another )?(?:question|problem|exercise))|Q|Human|User|问题|题目|问)"
    r"(?P<number> ?\d{1,3})?[*\]]{0,3}(?:[:：]|(?<=\])|[ \t]*$)",
    re.MULTILINE,
)
_END = re.compile(r"(?<!\b[ap]\.m)(?<!\.\.)\.(?=\s{1,40}[A-Z]|\s*\Z)|。|\n")
_HAS_VALUE = re.compile(r"[\d\\$]|^\W*(?:[A-H]|[Yy]es|[Nn]o)\W*$")
_WRAPPERS = (
    ("**", "**"), ("__", "__"), ("`", "`"), ("$$", "$$"), ("$", "$"), (r"\(", r"\)"),
    (r"\[", r"\]"), ("【", "】"), ('"', '"'), ("*", "*"),
)  # fmt: skip
_DISPLAY = re.compile(r"\$\$.*?\$\$|\\\[.*?\\\]", re.DOTALL)
# What follows a label that is only spoken of, as in an instruction that the model repeats.
_MENTION = re.compile(
    r"""["'”’`][.,)]*(?:\s+[a-z(]|\s*$)|[ *]*(?:\$answer\b(?! ?[:=])|[<\[{](?:your |final )*"""
    r"""(?:answer|number|value|result)\w*(?: here)?[>\]}]|(?:correct|right|reasonable)[.!])""",
    re.IGNORECASE | re.MULTILINE,
)
_INTRODUCTION = re.compile(r"[^=\n]{1,200}[:：][* \t\r]{0,8}\n")


class Stated(NamedTuple):
    """An answer, and where it stands. The text of one in several parts is those parts as a list."""

    text: str
    start: int
    end: int


class Statement(NamedTuple):
    """An answer, and the stretch of text that states it, from its label or its first box."""

    answer: Stated
    start: int
    end: int


def stated_answer(text: str) -> Stated | None:
    """The last answer given, whether it is boxed or follows a label."""
    found = statement_in(reply_only(text))
    return found.answer if found else None


def reply_only(text: str) -> str:
    """`text` with reasoning blanked out, and cut where the reply should have ended."""
    text = masked(text).rstrip()
    return text[: invented_question(text)]


def invented_question(text: str) -> int | None:
    """Where a model that has given its answer goes on to set itself another question."""
    numbered = False
    for heading in islice(_QUESTION.finditer(text), 20):
        # Numbered questions from the start are the parts of one problem.
        continues = numbered and heading["number"]
        if not continues and statement_in(text[: heading.start()][-limits.STEP_CHARACTERS :]):
            return heading.start()
        numbered |= bool(heading["number"])
    return None


def announces_answer(text: str) -> bool:
    """Whether `text` has an answer's label, though the answer may be yet to come."""
    return bool(_LABEL.search(text) or _BOX.search(text))


def statement_in(text: str) -> Statement | None:
    """As `stated_answer`, in a text that is all reply."""
    labels = [label for label in _LABEL.finditer(text) if not _MENTION.match(text, label.end())]
    boxed = _boxed(text)
    if boxed and not (labels and labels[-1].start() >= boxed.end and _overrides_box(labels[-1])):
        return boxed
    for label in reversed(labels[-3:]):
        if found := _tagged(text, label) if label["tag"] else _labelled(text, label):
            return found
    return boxed


def _overrides_box(label: re.Match[str]) -> bool:
    return bool(label["strong"] or label["tag"] or label["heading"]) or label[0].startswith("####")


def _labelled(text: str, label: re.Match[str]) -> Statement | None:
    answer, end = _answer_from(text, label.end())
    return Statement(answer, label.start(), end) if answer else None


def _tagged(text: str, label: re.Match[str]) -> Statement | None:
    closing = _CLOSING_TAG.search(text, label.end())
    inside = text[: closing.start()] if closing else text
    answer, end = _answer_from(inside, label.end())
    if answer and closing and "\n" in inside[end:].rstrip():
        # The tags hold a whole solution, which ends with its result.
        answer, _ = _answer_from(inside, max(map(inside.rstrip().rfind, "\n=")) + 1)
    return Statement(answer, label.start(), closing.end() if closing else end) if answer else None


def _answer_from(text: str, label_end: int) -> tuple[Stated | None, int]:
    """The answer that follows a label, and where its last line ends."""
    start = _past_gap(text, label_end)
    if introduction := _INTRODUCTION.match(text, start):
        start = _past_gap(text, introduction.end() - 1)
    own_line = "\n" in text[label_end:start]
    lines = answer_parts.answer_lines(text, start, own_line)
    if len(lines) > 1:
        parts = (unwrapped(answer_parts.without_joiner(text[a:b])) for a, b in lines)
        return Stated(", ".join(parts), lines[0][0], lines[-1][1]), lines[-1][1]
    if own_line and lines:
        start = lines[0][0]  # past a bullet or a fence
    display = _DISPLAY.match(text, start)
    end = display or _end_of_answer(text, start)
    stop = len(text) if end is None else end.end() if display else end.start()
    if not (answer := unwrapped(_CLOSING_TAG.sub("", text[start:stop]))):
        return None, stop
    at = text.find(answer, start, stop)
    return Stated(answer, at, at + len(answer)) if at >= 0 else Stated(answer, start, stop), stop


def _past_gap(text: str, at: int) -> int:
    """Past the white space and Markdown after a label, but not past a bullet."""
    rest = text[at:].lstrip("*_ \t\r\n:：")
    gap = text[at : len(text) - len(rest)]
    bullet = re.search(r"\n[ \t]{0,8}(\* )", gap)
    return at + (bullet.start(1) if bullet else len(gap))


def _end_of_answer(text: str, start: int) -> re.Match[str] | None:
    """The end of the line, or of the first sentence that has a value in it."""
    for end in islice(_END.finditer(text, start), 8):
        if end[0] == "\n" or _HAS_VALUE.search(text[start : end.start()]):
            return end
    return None


def _boxed(text: str) -> Statement | None:
    """The last box, with those before it that are listed with it."""
    boxes: list[Statement] = []
    empty = 0
    for opening in reversed(list(_BOX.finditer(text))[-answer_parts.MOST_PARTS :]):
        box = _box(text, opening, boxes[0].start if boxes else len(text))
        if box is not None and _is_denied(text, box):
            continue
        if box is None and not boxes and (empty := empty + 1) < 3:
            continue
        if box is None or (boxes and not _listed(text, box, boxes[0])):
            break
        boxes.insert(0, box)
    if len(boxes) < 2:
        return boxes[0] if boxes else None
    names = list(answer_parts.names_before([text[max(b.start - 40, 0) : b.start] for b in boxes]))
    if names[-1] and not names[0] and "\n" in text[boxes[0].end : boxes[-1].start]:
        return boxes[-1]  # as in 2x = 8, and on the next line x = 4
    parts = [box.answer.text for box in boxes]
    if all(names) and len(set(names)) == len(names):
        parts = [f"{name} = {part}" for name, part in zip(names, parts, strict=True)]
    if len(set(parts)) == 1:
        return Statement(boxes[-1].answer, boxes[0].start, boxes[-1].end)
    answer = Stated(", ".join(parts), boxes[0].answer.start, boxes[-1].answer.end)
    return Statement(answer, boxes[0].start, boxes[-1].end)


def _is_denied(text: str, box: Statement) -> bool:
    before = answer_words.plain(text[max(box.start - 40, 0) : box.start])
    after = answer_words.plain(text[box.end : box.end + 40])
    return bool(answer_words.DENIED_BEFORE.search(before) or answer_words.DENIED_AFTER.match(after))


def _listed(text: str, first: Statement, second: Statement) -> bool:
    lead, gap = text[max(first.start - 40, 0) : first.start], text[first.end : second.start]
    return answer_parts.listed_together(lead, first.answer.text, gap, second.answer.text)


def _box(text: str, opening: re.Match[str], limit: int) -> Statement | None:
    start = end = after = opening.end()
    if opening[2]:
        end = max(text.find("<|end_of_box|>", start, limit), start)
        after = end + len("<|end_of_box|>")
    elif opening[1] is None:
        bare = re.match(r"[^\s$]+", text[start : start + 100])
        end = after = start + len(bare[0].rstrip(".")) if bare else start
    else:
        depth = 1
        for brace in _BRACE.finditer(text, start, limit):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if depth == 0:
                end, after = brace.span()
                break
    answer = unwrapped(text[start:end])
    return Statement(Stated(answer, start, end), opening.start(), after) if answer else None


def unwrapped(answer: str) -> str:
    """Without the Markdown, delimiters and full stop around it."""
    for _ in range(8):
        before = answer = answer.strip()
        if not answer.endswith(("...", r"\right.")):
            answer = answer.rstrip(".。").strip()
        for opener, closer in _WRAPPERS:
            inner = answer[len(opener) : -len(closer)]
            if (
                answer.startswith(opener)
                and answer.endswith(closer)
                and inner
                and closer not in inner.replace(r"\$", "")
            ):
                answer = inner
        if not re.search(r"[\w)]\*\*[\w(-]", answer):
            answer = answer.replace("**", "")
        if answer == before:
            break
    return answer
