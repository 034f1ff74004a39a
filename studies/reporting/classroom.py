"""What a class's marks come to: who needs help, on which question, and which slips they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from thinkpause.checking.grading import grade
from thinkpause.studies.data.marks import Marked

Item = TypeVar("Item")
_ANSWERS_COMPARED = 30


@dataclass(frozen=True)
class Piece:
    """A mark in its place in the class."""

    place: int
    who: str
    """The pupil, named so that no other pupil is named alike."""
    question: str
    mark: Marked


@dataclass(frozen=True)
class Group:
    """The work of one pupil, on one question, or with one slip."""

    title: str
    pieces: Sequence[Piece]

    def count(self, *standings: str) -> int:
        return sum(piece.mark.standing in standings for piece in self.pieces)

    @property
    def missed(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.mark.is_missed]


class Classroom:
    """A file's marks, by pupil and by question."""

    def __init__(self, marks: Sequence[Marked]) -> None:
        who = _distinct_names(marks)
        problems = dict.fromkeys(_asked(mark) for mark in marks if mark.problem)
        numbers = {problem: f"Q{number}" for number, problem in enumerate(problems, 1)}
        self.pieces = [
            Piece(place, who[mark.pupil.key], mark.question or numbers.get(_asked(mark), ""), mark)
            for place, mark in enumerate(marks)
        ]
        self.named = any(mark.pupil.label or mark.question for mark in marks)
        self.pupils = [Group(p[0].who, p) for p in _grouped(self.pieces, lambda p: p.who)]
        asked = _grouped((p for p in self.pieces if p.question), lambda p: p.question)
        self.questions = [Group(pieces[0].question, pieces) for pieces in asked]

    @property
    def needing_help(self) -> list[Group]:
        """Pupils with wrong or blank work, those with the most first."""
        return sorted((p for p in self.pupils if p.missed), key=lambda p: -len(p.missed))

    @property
    def commonest_faults(self) -> list[Group]:
        """Each kind of first fault."""
        kinds = _grouped((p for p in self.pieces if p.mark.fault), lambda p: p.mark.kind)
        return _largest_first(Group(pieces[0].mark.kind, pieces) for pieces in kinds)

    @property
    def shared_slips(self) -> list[Group]:
        """A wrong answer, or else a false step, that several pupils have on one question."""
        shared = [group for question in self.questions for group in _alike(question.missed)]
        return _largest_first(g for g in shared if len({piece.who for piece in g.pieces}) > 1)


def _asked(mark: Marked) -> str:
    return " ".join(mark.problem.split())


def _distinct_names(marks: Sequence[Marked]) -> dict[Hashable, str]:
    first = {mark.pupil.key: mark for mark in reversed(marks)}
    uses = Counter(mark.pupil.label.casefold() for mark in first.values())
    names: dict[Hashable, str] = {}
    for key, mark in first.items():
        pupil = mark.pupil
        more = [pupil.number]
        if uses[pupil.label.casefold()] > 1 or not pupil.label:
            more += [pupil.email, f"row {pupil.row}" if pupil.row else ""]
        detail = ", ".join(part for part in more if part and part != pupil.label)
        names[key] = (pupil.label or "No name") + f" ({detail})" * bool(detail)
    return names


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _largest_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: -len(group.pieces))


def _alike(missed: Sequence[Piece]) -> list[Group]:
    answers: dict[str, list[Piece]] = {}
    for piece in missed:
        if piece.mark.correct is False and (given := piece.mark.answer):
            equal = (a for a in list(answers)[:_ANSWERS_COMPARED] if grade(a, given))
            answers.setdefault(next(equal, given), []).append(piece)
    groups = []
    for answer, pieces in answers.items():
        slip = next(iter(_same_step(pieces)), None)
        cause = f": {slip.title}" if slip and len(slip.pieces) == len(pieces) else ""
        groups += [Group(f"The wrong answer {answer}{cause}", pieces)] * (len(pieces) > 1)
    told = {piece.place for group in groups for piece in group.pieces}
    return groups + _same_step([piece for piece in missed if piece.place not in told])


def _same_step(pieces: Sequence[Piece]) -> list[Group]:
    def evidence(piece: Piece) -> str:
        return piece.mark.fault.evidence if piece.mark.fault else ""

    def spelled_alike(piece: Piece) -> str:
        return re.sub(r"\\times|\\cdot|[×·]", "*", evidence(piece)).replace(" ", "")

    groups = _grouped(filter(evidence, pieces), spelled_alike)
    return [Group(evidence(group[0]), group) for group in groups]
