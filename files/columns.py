"""The usual names of a column, and cell values as spreadsheets retype them."""

import ast
import datetime
import json
import math
import re
import unicodedata
import warnings
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

from thinkpause.errors import InputError

DecimalMark = Literal["point", "comma"]


class Ambiguous(InputError):
    """A file can be read in two ways, and an option says which."""


class Merged(str):
    """The text of a workbook's merged cell, in a row below its first."""


_GOLD = (
    "target", "targets", "groundtruth", "gold", "goldanswer", "expected", "expectedanswer",
    "correctanswer", "referenceanswer", "answerkey", "rightanswer", "trueanswer", "markscheme",
    "officialanswer", "teacheranswer", "teachersanswer", "correctresult", "expectedresult",
    "标准答案", "正确答案", "参考答案",
)  # fmt: skip
NAMES: dict[str, tuple[str, ...]] = {
    "id": ("id", "uid", "uniqueid", "problemid", "questionid", "编号", "序号", "题号"),
    "name": ("name", "student", "pupil", "learner", "fullname", "姓名", "学生", "名字"),
    "first_name": ("firstname", "forename", "givenname", "名"),
    "surname": ("surname", "lastname", "familyname", "姓", "姓氏"),
    "pupil_id": (
        "studentid", "studentidnumber", "studentnumber", "studentno", "pupilid", "pupilnumber",
        "candidatenumber", "rollnumber", "rollno", "学号", "考号", "学籍号",
    ),
    "email": ("email", "emailaddress", "username", "邮箱", "电子邮件", "电子邮件地址"),
    "problem": (
        "problem", "question", "input", "prompt", "query", "task", "problemtext", "questiontext",
        "problemstatement", "题目", "问题", "题干",
    ),
    "steps": ("steps", "solutionsteps", "步骤", "解题步骤"),
    "solution": (
        "solution", "response", "modeloutput", "modelsolution", "completion", "working",
        "workings", "workingout", "studentwork", "pupilwork", "showyourwork", "showyourworking",
        "解答", "解析", "解题过程", "解法", "过程",
    ),
    "messages": ("messages",),
    "answer": (*_GOLD, "answer", "answers", "finalanswer", "答案"),
    "own_answer": ("ownanswer", "givenanswer", "answergiven", "myanswer", "作答", "我的答案"),
    "label": (),
}  # fmt: skip
GOLD_NAMES = frozenset(_GOLD)
"""Names that can only mean the right answer, where `answer` may be a solution's own."""
PUPIL_ROLES = ("name", "first_name", "surname", "pupil_id", "email")

_ROLES = {name: role for role, names in NAMES.items() for name in names}
# "Pupil's answer", and the ways in which a form asks for a name: "1. What is your name?".
_WHOSE = re.compile(
    r"\d{0,2}(?:whatis|whats|(?:please)?(?:enter|type|write)|请输入|请填写)?"
    r"(?:your|[你您]的|(?:student|pupil|learner)(?:s(?!urname|olution|teps))?|学生的?)?(.+?)\d?"
)
_NO_KEY = re.compile(r"n/a|#n/a|n\.a\.?|(?-i:NA)|nan|tb[acd]|not applicable|[-–—?]{1,3}|暂无", re.I)
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(rf"\d\d?-({_MONTH})(-\d+)?|({_MONTH})-\d\d?|\d\d?月\d\d?日", re.IGNORECASE)
_HALF_WIDTH = str.maketrans("０１２３４５６７８９．－−", "0123456789.--")
_SHEET_ERROR = re.compile(r"#(N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!)|#{3,}")


@lru_cache(maxsize=1024)
def normal(name: str) -> str:
    """A header without case, width, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1024)
def role_of(name: str) -> str | None:
    """What a column of this name holds, if the name is a usual one."""
    if step_number(name) is not None:
        return "steps"
    word = normal(name)
    if word in _ROLES or not (found := _WHOSE.fullmatch(word[:100])):
        return _ROLES.get(word)
    role = _ROLES.get(found[1])
    if role in PUPIL_ROLES and found[1] not in ("student", "pupil", "learner"):
        return role
    if word.endswith(found[1]) and not word[0].isdigit() and found[1] not in GOLD_NAMES:
        return {"answer": "own_answer", "solution": "solution"}.get(role or "")
    return None


def is_no_key(value: Any) -> bool:
    """Whether a cell for the right answer is empty, or says that there is none to give."""
    return is_blank(value) or (isinstance(value, str) and bool(_NO_KEY.fullmatch(value.strip())))


@lru_cache(maxsize=1024)
def step_number(name: str) -> int | None:
    """3 for a column called `Step 3`."""
    found = re.fullmatch(r"(?:steps?|步骤)(\d{1,5})", normal(name))
    return int(found[1]) if found else None


def is_blank(value: Any) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or (isinstance(value, str) and not value.strip())


def as_text(value: Any, what: str) -> str:
    """A cell as text: 142.0 is `142`, and line ends are line feeds."""
    if isinstance(value, str):
        text = re.sub("[\ud800-\udfff]", "\ufffd", value)
        text = re.sub(r"\x1b\[[\d;]*m", "", text)  # colours, in text copied from a terminal
        return text.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, float) and math.isfinite(value):
        # Digits past the fifteenth are the noise of binary arithmetic, as in 0.30000000000000004.
        digits = repr(value) if value.is_integer() else f"{value:.15g}"
        return format(Decimal(digits).normalize(), "f")
    if isinstance(value, int | Decimal):
        return format(value.normalize(), "f") if isinstance(value, Decimal) else str(value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        raise InputError(f"{what} became the date or time {value}; format the column as text")
    kind = {"dict": "an object", "list": "a list"}.get(type(value).__name__, str(value))
    raise InputError(f"{what} must be text, not {kind}")


def as_list(value: Any) -> Any:
    """A list that a table keeps in one cell, as JSON or as pandas writes it; else `value`."""
    if not (isinstance(value, str) and re.match(r"""\s*\[\s*(["']|\]\s*$)""", value)):
        return value
    for read in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                items = read(value.strip())
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            continue
        if isinstance(items, list):
            return items
    raise InputError("the cell starts as a list of quoted texts, but is not a whole one")


def retyped_number(text: str, decimal: DecimalMark | None, delimiter: str) -> str:
    """An answer from a table, with a spreadsheet's spelling of numbers undone."""
    text = _with_minus(text.strip().translate(_HALF_WIDTH))
    if _DATE.fullmatch(text) or _SHEET_ERROR.fullmatch(text):
        raise InputError(f"a spreadsheet turned the answer into {text}; format the column as text")
    if found := re.fullmatch(r"""'([-+]?[\d.,/]+)|="(.*)\"""", text):
        text = found[1] or found[2]
    if re.fullmatch(r"-?\d{1,3}([ '’\xa0\u202f]\d{3})+([.,]\d+)?", text):
        text = re.sub("[ '’\xa0\u202f]", "", text)
    if found := re.fullmatch(r"([-+]?[$€£¥]?\s?)(\d[\d.,]*)([eE][-+]?\d{1,3})?(\s?[%€]?)", text):
        before, digits, exponent, after = found.groups()
        digits = _with_point(digits, decimal, delimiter)
        if exponent and re.fullmatch(r"\d+(\.\d*)?", digits):
            if len(digits) == len("1.23457") and int(exponent[1:]) >= 11:
                raise InputError(f"a spreadsheet rounded the answer to {text}; format it as text")
            digits, exponent = format(Decimal(digits + exponent).normalize(), "f"), ""
        return before + digits + (exponent or "") + after
    return text


def _with_minus(text: str) -> str:
    """Accountants write a negative number as (12.50) or 12.50-."""
    if re.fullmatch(r"\((\d|\d{1,3},\d{3})\)", text):
        raise InputError(f"the answer {text} may be negative; use a minus, or a space for a pair")
    amount = r"([$€£¥]?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?)"
    found = re.fullmatch(rf"\({amount}\)|{amount}-", text)
    return f"-{found[1] or found[2]}" if found else text


def _with_point(digits: str, decimal: DecimalMark | None, delimiter: str) -> str:
    """1,234 and 1.234 are read in the English way, unless the file hints at a decimal comma.

    Semicolons do, and so does a workbook that kept 1.234 as text and not as a number.
    """
    hinted = delimiter == ";" or (not delimiter and "." in digits)
    continental = re.fullmatch(r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?", digits)
    english = re.fullmatch(r"(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?", digits)
    if continental and decimal == "comma":
        return digits.replace(".", "").replace(",", ".")
    if continental and decimal is None and not digits.isdigit() and (hinted or not english):
        raise Ambiguous(
            f"the answer {digits} may be written for a decimal comma; "
            "give --decimal comma or --decimal point"
        )
    return digits.replace(",", "") if english else digits
