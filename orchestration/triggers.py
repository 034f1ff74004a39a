"""When to pause. Join triggers with `|` and `&`."""

import re
from collections.abc import Callable
from typing import Any

from thinkpause import plugins
from thinkpause.agents.case import Case
from thinkpause.agents.verifier.seats import Seat
from thinkpause.errors import InputError
from thinkpause.findings import Signal
from thinkpause.orchestration.learned import load_risk


class Trigger:
    """A condition that is asked after each step. It also works as a decorator."""

    def __init__(self, condition: Callable[[Case], object], name: str | None = None) -> None:
        self._condition = condition
        self.name = name or str(getattr(condition, "__name__", "custom"))

    def __call__(self, case: Case) -> str | None:
        """The name under which it fired, or None. A condition may return that name itself."""
        fired = self._condition(case)
        return (fired if isinstance(fired, str) else self.name) if fired else None

    def __or__(self, other: Callable[[Case], object]) -> "Trigger":
        right = as_trigger(other)
        return Trigger(lambda case: self(case) or right(case), f"({self.name} | {right.name})")

    def __and__(self, other: Callable[[Case], object]) -> "Trigger":
        right = as_trigger(other)

        def both(case: Case) -> str | None:
            first = self(case)
            second = first and right(case)
            return second and f"{first} & {second}"

        return Trigger(both, f"({self.name} & {right.name})")

    def __repr__(self) -> str:
        return self.name


def every(steps: int) -> Trigger:
    """After each `steps` steps that the verifier has not seen."""
    if steps < 1:
        raise InputError(f"every({steps}) should be every(1) or more")

    def interval(case: Case) -> str | None:
        unseen = len(case.steps) - case.start
        return "interval" if unseen and unseen % steps == 0 else None

    return Trigger(interval, f"every({steps})")


def _on(name: str, *signals: Signal) -> Trigger:
    return Trigger(lambda case: case.reports and case.reports[-1].signals & {*signals}, name)


ambiguity = _on("ambiguity", "rebound", "two_readings", "far_from_estimate")
key_step = _on("key_step", "formula", "substitution")
conflict = _on("conflict", "conflict")
on_request = Trigger(lambda case: "request" if case.requested else None, "on_request")
final_only = Trigger(lambda case: False, "final_only")

_BUILT_IN = {found.name: found for found in (ambiguity, key_step, conflict, on_request, final_only)}
_WORD = re.compile(r"every\(\s*\d{1,9}\s*\)|[\w.:/\\~-]+\.json\b|[\w.:]+|\S")


def usual(interval: int) -> Trigger:
    """Every built-in trigger, the most telling first."""
    return on_request | conflict | ambiguity | key_step | every(interval)


def is_live(seat: Seat) -> bool:
    """Whether a real model sits there, whose every call takes time or money."""
    return bool(seat.responder and seat.responder.client and not seat.responder.scripted)


def for_seat(seat: Seat) -> Trigger:
    if seat.solves:
        return final_only
    if seat.trigger:
        return as_trigger(seat.trigger)
    return usual(1) if seat.layer == "symbolic" else on_request if is_live(seat) else usual(3)


def as_trigger(given: Callable[[Case], object] | str) -> Trigger:
    """A trigger from a function, or from text such as `every(3) | key_step & my_package.rule`."""
    if isinstance(given, str):
        return _parse(given)
    if not callable(given):
        raise InputError(f"a trigger is a function of the case, not {given!r}")
    return given if isinstance(given, Trigger) else Trigger(given)


def _parse(text: str) -> Trigger:
    words = _WORD.findall(text)[::-1]
    malformed = InputError(f"can't read the trigger '{text}'; write it like 'every(3) | key_step'")

    def take(word: str) -> bool:
        return bool(words and words[-1] == word and words.pop())

    def either() -> Trigger:
        left = both()
        return left | either() if take("|") else left

    def both() -> Trigger:
        left = single()
        return left & both() if take("&") else left

    def single() -> Trigger:
        if take("("):
            inner = either()
            if not take(")"):
                raise malformed
            return inner
        if words and words[-1].endswith(".json"):
            path = words.pop()
            return Trigger(load_risk(path).fires, path)
        if not words or not words[-1][0].isalpha() or words[-1] == "every":
            raise malformed
        word = words.pop()
        if word.startswith("every("):
            return every(int(word[6:-1]))
        found: Any = plugins.load(word, "triggers", _BUILT_IN)
        return as_trigger(found)

    trigger = either() if len(words) < 200 else None
    if words or trigger is None:
        raise malformed
    return trigger
