"""The wide table that a form exports: a row for each pupil, and a column for each question."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from thinkpause.errors import InputError
from thinkpause.files.columns import GOLD_NAMES, PUPIL_ROLES, is_blank, is_no_key, normal, role_of
from thinkpause.files.entries import Entry, has_pupils, labels_of, pupil_of
from thinkpause.files.row import Row

_ABOUT_THE_REPLY = re.compile(
    r"\d{0,2}(?:your|[你您]的)?(?:timestamp|date|(?:start|completion|lastmodified|gradeposted)time"
    r"|(?:total)?(?:score|points|marks?|total|grade)(?:outof)?\d*|(?:quiz)?feedback|comments?"
    r"|remarks?|notes?"
    r"|class|form|group|set|period|section|year|teacher"
    r"|时间戳记|提交答卷时间|提交时间|所用时间|来源|来源详情|来自ip|总分|得分|分数|班级)"
)
_TIME_OR_ADDRESS = re.compile(r"\d+[-/.]\d+[-/.]\d+,?[ T]\d+:\d+.*|[^@\s]+@\w[\w.-]+")
_ONLY_A_NUMBER = re.compile(
    r"(?:q|qn|question|problem|exercise|task|no|第|题目?)?[\s._#]*\d+[a-z]?\s*题?[.:)]?", re.I
)
_PART = re.compile(r"(.*?\d[a-z]?题?)[\s:：.)(_–-]+([^\d]+?)\)?")
_KEY_ROWS = {*GOLD_NAMES, "key", "answer", "answers", "correctanswers", "rightanswers", "答案"}
_KEY_ROWS |= {"solutions", "modelanswer", "modelanswers", "teacher", "teacherkey", "老师"}
_FIELDS = {"solution": "solution", "own_answer": "own_answer", "answer": "answer_key"}


@dataclass
class Question:
    """The columns of one question, by role. `solution` is where the pupils wrote."""

    title: str
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Form:
    """What a wide table's columns and its special rows hold."""

    questions: Sequence[Question]
    first: Row
    left_out: Sequence[str]
    key: Row | None
    wording: Row | None
    """The row that gives the questions' text, under headers such as Q1."""

    def described(self) -> str:
        who = [_quoted(name) for role in PUPIL_ROLES for name in self.first.columns_for(role)]
        titles = [_quoted(question.title) for question in self.questions]
        keyed = any("answer" in question.columns for question in self.questions)
        key = "no key: to grade answers, add a row with the name 'Answer key'"
        if self.key or keyed:
            key = f"row {self.key.number} for the key" if self.key else "the key from its columns"
        parts = [
            f"{', '.join(who) or 'the row number'} for the pupil",
            f"{len(titles)} columns for questions ({', '.join(titles)})",
            *([f"row {self.wording.number} for their text"] if self.wording else []),
            key,
        ]
        left = f"; left out {', '.join(map(_quoted, self.left_out))}"
        return f"read as a row for each pupil: took {'; '.join(parts)}{left * bool(self.left_out)}"

    def entries(self, rows: Iterable[Row]) -> Iterator[Entry]:
        """One for each cell, row by row."""
        for row in rows:
            pupil = pupil_of(row)
            if not (pupil.number or pupil.email):
                pupil = replace(pupil, row=row.number)
            if row.error:
                yield Entry(row, row.id, pupil)
            elif row is not self.key and row is not self.wording:
                for number, question in enumerate(self.questions, 1):
                    cell = self._cell(row, question)
                    blank = all(is_blank(cell.fields.get(at)) for at in ("solution", "own_answer"))
                    yield Entry(cell, f"{row.id}-Q{number}", pupil, f"Q{number}", skipped=blank)

    def _cell(self, row: Row, question: Question) -> Row:
        """As a row of the long table."""
        found = {_FIELDS[role]: row.fields.get(name) for role, name in question.columns.items()}
        problem = _first(self.wording, question.columns.values())
        if problem is None and not _ONLY_A_NUMBER.fullmatch(question.title):
            problem = question.title
        key = _first(self.key, reversed(question.columns.values()))
        fields = {"problem": problem, "answer_key": key} | found
        fields["answer_key"] = key if is_blank(fields["answer_key"]) else fields["answer_key"]
        return replace(row, fields=fields, options=replace(row.options, columns={}))


def form_of(rows: Sequence[Row]) -> Form | None:
    """None unless the table has pupils or times, and questions in place of a problem column."""
    rows = [row for row in rows if not row.error]
    if not rows or rows[0].delimiter is None:
        return None
    names = list(dict.fromkeys(name for row in rows for name in row.fields))
    first = replace(rows[0], fields=dict.fromkeys(names))
    long = {"problem", "solution", "steps", "messages"}
    if long & first.options.columns.keys() or any(role_of(n) in long - {"solution"} for n in names):
        return None
    labelled = [(row, labels_of(row)) for row in rows]
    keys = [row for row, labels in labelled if labels & _KEY_ROWS]
    wording = next((row for row, labels in labelled if labels & {"question", "problem"}), None)
    key = keys[0] if keys else None
    about = [name for name in names if _is_about_the_reply(name, names, rows, first)]
    questions = _questions([name for name in names if name not in about], rows, key)
    lone_solution = len(first.columns_for("solution")) == 1
    # Otherwise they are more likely a problem and a solution under unusual headers.
    asks = key or any(re.search(r"[\d?？]", question.title) for question in questions)
    if not (questions and asks) or lone_solution or not (has_pupils(first) or about or key):
        return None
    if len(keys) > 1:
        listed = " and ".join(str(row.number) for row in keys)
        raise InputError(f"rows {listed} could each be the answer key; rename or delete one")
    used = {name for question in questions for name in question.columns.values()}
    used |= {name for role in PUPIL_ROLES for name in first.columns_for(role)}
    left_out = [name for name in names if name not in used and not _goes_with(name, names)]
    return Form(questions, first, left_out, key, wording)


def _goes_with(name: str, names: Sequence[str]) -> bool:
    """Google's `Q [Score]` and Microsoft's `Points - Q`, in any language."""
    found = re.fullmatch(r"(?s)(.+?)\s*\[[^\]]+\]|[^\W\d][^\d]{0,30}? [-–] (.+)", name.strip())
    return bool(found and (found[1] or found[2]).strip() in map(str.strip, names))


def _is_about_the_reply(name: str, names: Sequence[str], rows: Sequence[Row], first: Row) -> bool:
    if any(name in first.columns_for(role) for role in ("id", *PUPIL_ROLES)):
        return True
    part = _PART.fullmatch(name.strip())
    words = [name, part[2]] if part and _ONLY_A_NUMBER.fullmatch(part[1]) else [name]
    if any(_ABOUT_THE_REPLY.fullmatch(normal(word)) for word in words) or _goes_with(name, names):
        return True
    cells = _filled(name, rows)
    timed = (type(c) is datetime.datetime and c.time() != datetime.time() for c in cells)
    return 2 * (sum(timed) + sum(bool(_TIME_OR_ADDRESS.fullmatch(str(c))) for c in cells)) > len(
        cells
    )


def _questions(names: Sequence[str], rows: Sequence[Row], key: Row | None) -> list[Question]:
    """`Q1 working` and `Q1 answer` are one question, and a plain `Working` is the last one's."""
    questions: list[Question] = []
    for name in names:
        part = _PART.fullmatch(name.strip())
        title, role = name.strip(), _part_role(name)
        if part and _ONLY_A_NUMBER.fullmatch(part[1]) and _part_role(part[2]):
            title, role = part[1], _part_role(part[2])
            if not questions or normal(questions[-1].title) != normal(title):
                questions.append(Question(title))
        elif role is None and _is_question(name, rows, key):
            questions.append(Question(title, {"solution": name}))
        if role and questions:
            taken = questions[-1].columns
            if role == "solution" and role in taken:
                taken.setdefault("own_answer", taken.pop(role))
            taken.setdefault(role, name)
    return questions


def _part_role(words: str) -> str | None:
    words = re.sub(r"\d+$", "", normal(words))  # Microsoft numbers a header that comes again
    if words in {*GOLD_NAMES, "key"}:
        return "answer"
    role = "solution" if words == "work" else role_of(words)
    return {"solution": role, "answer": "own_answer", "own_answer": role}.get(role or "")


def _is_question(name: str, rows: Sequence[Row], key: Row | None) -> bool:
    """A form may also ask how the pupil felt, or who the teacher is."""
    cells = [str(cell) for cell in _filled(name, rows)]
    keyed = not is_no_key(_first(key, [name]))
    if keyed or re.search(r"\d", name) or any("=" in cell for cell in cells):
        return True
    is_sentence = len(name.split()) > 2 or len(re.findall("[\u4e00-\u9fff]", name)) > 5
    return is_sentence and 2 * sum(bool(re.search(r"\d", cell)) for cell in cells) > len(cells)


def _filled(name: str, rows: Sequence[Row]) -> list[Any]:
    return [row.fields[name] for row in rows if not is_blank(row.fields.get(name))]


def _first(row: Row | None, names: Iterable[str]) -> Any:
    cells = (row.fields.get(name) for name in names) if row else ()
    return next((cell for cell in cells if not is_blank(cell)), None)


def _quoted(name: str) -> str:
    words = " ".join(name.split())
    return f"'{words}'" if len(words) <= 30 else f"'{words[:29]}…'"
