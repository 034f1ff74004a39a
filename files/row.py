"""One row of a file, and which of its columns holds what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from thinkpause.errors import InputError
from thinkpause.files import columns, conversations
from thinkpause.files.columns import as_list, as_text, is_blank, is_no_key, normal, role_of
from thinkpause.files.layouts import MISSING, Layout, at_path
from thinkpause.files.options import ReadOptions
from thinkpause.messages import Message


@dataclass(frozen=True)
class Row:
    """One row. Its methods raise `InputError` with the reason when the row can't supply a value."""

    number: int
    """Where to find it: the line of JSON Lines, the row of a table, the item of a JSON list."""
    position: int
    """Its place among the rows, from 1; the same in every format."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
    """Why the row could not be read at all."""
    options: ReadOptions = field(default_factory=ReadOptions)
    delimiter: str | None = None
    """Set for a table, whose cells have no types; empty for a workbook."""
    layout: Layout = field(default_factory=Layout)

    @property
    def id(self) -> str | int:
        """The row's own id, or else its position."""
        found = self._candidates("id")
        order = {name: rank for rank, name in enumerate(columns.NAMES["id"])}
        value = found[min(found, key=lambda name: order.get(normal(name), 0))] if found else None
        if isinstance(value, float) or (isinstance(value, str) and self.delimiter is not None):
            whole = re.fullmatch(r"(0|[1-9]\d{0,14})(\.0+)?", str(value).strip())
            return int(whole[1]) if whole else str(value).strip()
        if isinstance(value, str):
            return as_text(value, "the id")
        return self.position if value is None else value if type(value) is int else str(value)

    def get(self, name: str, default: Any = None) -> Any:
        """The raw value of any column or dotted path, whatever the case and spacing of its name."""
        found = at_path(self.fields, name)
        if found is MISSING:
            return next((v for k, v in self.fields.items() if normal(k) == normal(name)), default)
        return found

    def problem(self, required: bool = True) -> str:
        """From a column of text, or else the user's last turn in a list of messages."""
        value = self._asked()
        if value is None and required:
            raise self.missing("problem")
        if isinstance(value, tuple):
            return str(value[1])
        return "" if value is None else conversations.text_of(value, "the problem").strip()

    def background(self) -> str:
        """The system message and the earlier turns, where the problem comes with them."""
        value = self._asked()
        return value[0] if isinstance(value, tuple) else ""

    def messages(self) -> list[Message] | None:
        """The conversation, in a row that has no solution apart from it."""
        chosen = "messages" in self.options.columns
        return self._messages() if chosen or not self._has_working() else None

    def lacks(self, role: str) -> bool:
        """Whether no column is found for `role`, unless the user said that there is none."""
        return not self.columns_for(role) and self.options.columns.get(role) != "none"

    def has_other_text(self) -> bool:
        """Whether a column that nothing reads holds words or a calculation."""
        return any(
            isinstance(value, str) and re.search(r"\S\s+\S|\d[-+*/×÷=^x]|[\u4e00-\u9fff]{4}", value)
            for name, value in self.fields.items()
            if not self.options.known(name) and not self.layout.tool
        )

    def steps(self) -> list[str] | None:
        """From a list, a cell with a list or with a step on each line, or numbered columns."""
        value = as_list(self.value("steps"))
        if value is None:
            numbered = {columns.step_number(key): cell for key, cell in self.fields.items()}
            ordered = (numbered[n] for n in sorted(n for n in numbered if n is not None))
            value = [cell for cell in ordered if not is_blank(cell)] or None
        if value is None:
            return None
        if not isinstance(value, list):
            return [line for line in as_text(value, "the steps").split("\n") if line.strip()]
        return [as_text(step, f"step {index}") for index, step in enumerate(value)]

    def solution(self) -> str | None:
        """From its column, or else the assistant's last words in the row's conversation."""
        value = self.value("solution")
        if value is None:
            return conversations.last_reply(self.messages() or ())
        if conversations.is_conversation(value):
            return conversations.last_reply(conversations.read(value))
        return conversations.text_of(value, "the solution")

    def attempts(self) -> Iterator["Row"]:
        """This row once for each response that a tool logged in it."""
        if "solution" in self.options.columns or not self.layout.responses:
            yield self
            return
        for response in self.layout.responses:
            yield replace(self, layout=replace(self.layout, responses=(response,)))

    def own_answer(self) -> str | None:
        """The solution's own answer, where the row has that beside the right one."""
        value = self.value("own_answer")
        return None if value is None else _joined(value)

    def retyped_answer(self) -> str | None:
        """In a table, a pupil's bare answer with a spreadsheet's spelling of it undone."""
        value = self.value("own_answer")
        value = self.value("solution") if value is None else value
        if not isinstance(value, str) or self.delimiter is None:
            return None
        # A pupil's 3,5 and (3) can be graded as they stand.
        if not self.options.decimal and re.search(r"[,(]", value):
            return None
        number = columns.retyped_number(value, self.options.decimal, self.delimiter)
        return None if number == value.strip() or re.search(r"\s", number) else number

    def answer(self) -> str | None:
        """The right answer as the file gives it, which may be a whole worked solution."""
        value = self.value("answer")
        if is_no_key(value):
            return None
        if isinstance(value, str) and self.delimiter is not None:
            value = columns.retyped_number(value, self.options.decimal, self.delimiter)
        return _joined(value) or None

    def other_answers(self) -> list[str]:
        """Further answers that a tool's log accepts."""
        named = "answer" in self.options.columns
        return [] if named else [_joined(one) for one in self.value("other_answers") or ()]

    def missing(self, role: str) -> InputError:
        """The error for a row that has no `role`."""
        if self.error:
            return InputError(self.error)
        if self.columns_for(role):
            return InputError(f"the {role} is empty")
        names = ", ".join(name[:40] for name in list(self.fields)[:12]) or "nothing"
        wanted = self.options.columns.get(role, role)
        if self.layout.tool and role not in self.options.columns:
            return InputError(
                f"this row of {self.layout.tool} holds no {role} (it has {names}); "
                f"add a '{role}' column, or name one with --column {role}=PATH"
            )
        return InputError(
            f"no '{wanted}' column (the row has {names}); name it with --column {role}=NAME"
        )

    def columns_for(self, role: str) -> list[str]:
        """What the user named, else what the row's layout says, else those of a usual name."""
        if (chosen := self.options.columns.get(role)) is not None:
            alike = [name for name in self.fields if normal(name) == normal(chosen)]
            return [chosen] if chosen in alike else alike or self._present([chosen])
        if role == "solution" and self.layout.responses:
            return self._present(self.layout.responses[:1])
        if (place := self.layout.places.get(role)) is not None:
            return self._present([place] if place else [])
        if role in ("answer", "own_answer"):
            return self._answer_columns()[role == "own_answer"]
        return self._named(role)

    def value(self, role: str) -> Any:
        """The raw value for `role`, or None."""
        if self.error:
            raise InputError(self.error)
        found = self._candidates(role)
        values = list(found.values())
        if any(str(value).strip() != str(values[0]).strip() for value in values[1:]):
            names = " and ".join(f"'{name.strip()}'" for name in found)
            raise columns.Ambiguous(
                f"the columns {names} could each be the {role}; choose with --column {role}=NAME"
            )
        return values[0] if values else None

    def _present(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if at_path(self.fields, path) is not MISSING]

    def _named(self, role: str) -> list[str]:
        return self._usual_names.get(role, [])

    @cached_property
    def _usual_names(self) -> dict[str | None, list[str]]:
        taken = set(map(normal, self.options.columns.values()))
        found: dict[str | None, list[str]] = {}
        for name in self.fields:
            if normal(name) not in taken and columns.step_number(name) is None:
                found.setdefault(role_of(name), []).append(name)
        return found

    def _answer_columns(self) -> tuple[list[str], list[str]]:
        """The key's and the solution's own. Beside a key, a plain `Answer` is the latter."""
        named, own = self._named("answer"), self._named("own_answer")
        plain = [name for name in named if normal(name) not in columns.GOLD_NAMES]
        keys = [name for name in named if name not in plain]
        pupils = any(map(self.columns_for, columns.PUPIL_ROLES))
        if pupils and self.delimiter is not None and not keys:
            keys = [name for name in self.fields if normal(name) == "key"]
        if "answer" in self.options.columns or "answer" in self.layout.places:
            return [], own or plain
        # In a set of problems with nobody's work, both columns can only hold right answers.
        unfilled = all(is_blank(self.fields[key]) for key in keys)
        if keys and not (unfilled and not pupils and not self._has_working()):
            return keys, own or plain
        return plain or keys, own

    def _has_working(self) -> bool:
        numbered = any(columns.step_number(name) is not None for name in self.fields)
        return numbered or bool(self._candidates("steps") or self._candidates("solution"))

    def _candidates(self, role: str) -> dict[str, Any]:
        found = {name: at_path(self.fields, name) for name in self.columns_for(role)}
        return {name: value for name, value in found.items() if not is_blank(value)}

    def _messages(self) -> list[Message] | None:
        value = self.value("messages")
        return None if value is None else conversations.read(value, self.get("system"))

    def _asked(self) -> Any:
        """The problem's raw value, or the background and the question of a conversation."""
        value = self.value("problem")
        if conversations.is_conversation(value):
            return conversations.question(conversations.read(value))
        if value is None and "problem" not in self.options.columns:
            return conversations.question(self._messages() or ())
        return value


def _joined(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return ", ".join(as_text(part, "the answer").strip() for part in parts)
