"""The ledger as short texts for a summary. It is worked out only when someone asks for it."""

import re
from collections.abc import Iterable
from typing import Literal

from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.ledger import Ledger, Line
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.journal import History
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader import layout
from thinkpause.checking.reader.claims import Claim, Step
from thinkpause.checking.reader.tree import Exact, is_literal, numbers_in
from thinkpause.findings import LedgerEntry

Kind = Literal["given", "definition", "assumption", "result", "observation"]
_LONGEST = 200
_LONGEST_NAME = 60
_OPENING = re.compile(
    r"^[\W\d]*?(?:(?:thought|step \d+|思考)\W+)?[\W_]*"
    r"(?:(?:so|then|now|next|first|second|finally|thus|therefore|and|所以|因此|那么)\b,? *)*",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[,，;]\s*")
_MARKUP = re.compile(r"\\[()\[\]]|\$\$|\*\*|\\\\|&|<<[^<>]*>>")


class Entries:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._entries: list[LedgerEntry] = []
        self._progress = [(-1, 0)]
        """The next step and the next line to take in."""
        self._holders: History[str | Exact, int] = History(ledger.journal)
        self._superseded: History[int, None] = History(ledger.journal)
        self._uses: History[int, int] = History(ledger.journal)

    def current(self) -> list[LedgerEntry]:
        ledger = self._ledger
        first, at = self._progress[-1]
        for index in range(first, len(ledger.steps)):
            start = at
            while at < len(ledger.lines) and ledger.lines[at].claim.step.index == index:
                at += 1
            self._take(ledger.steps[index] if index >= 0 else None, ledger.lines[start:at])
            ledger.journal.append(self._progress, (index + 1, at))
        return [
            entry.model_copy(update={"last_used": self._uses.latest(place)})
            if place in self._uses
            else entry
            for place, entry in enumerate(self._entries)
            if place not in self._superseded
        ]

    def _take(self, step: Step | None, lines: list[Line]) -> None:
        for line in lines:
            claim = line.claim
            if not claim.relations or claim.kind == "fact":
                continue
            result = claim.sides[-1] if is_literal(claim.sides[-1]) else None
            operands = (
                n.number for side in claim.sides if side is not result for n in numbers_in(side)
            )
            self._use((*claim.free, *operands), claim.step.index)
            if (kind := _kind(line)) is not None:
                holds = [n.number for n in numbers_in(result)] if result else []
                self._supersede(line)
                self._add(
                    kind,
                    _with_its_name(claim),
                    claim.step.index,
                    [*filter(None, [claim.subject]), *holds],
                )
        if step is None:
            return
        if not any(line.faulty for line in lines) and step.index not in self._ledger.refuted_steps:
            self._take_prose(step)
        if step.observation is not None:
            self._use(figures(step.action or ""), step.index)
            text = f"{step.action} = {step.observation}" if step.action else step.observation
            self._add("observation", text, step.index, figures(step.observation))

    def _supersede(self, line: Line) -> None:
        """A name that is set anew drops its last definition, unless this is a further root."""
        claim = line.claim
        holder = self._holders.latest(claim.subject or "")
        if holder is None or claim.subject is None or cues.LISTS.fullmatch(prose_of(claim).lead):
            return
        earlier = self._entries[holder]
        if earlier.kind == _kind(line) == "definition" and not claim.sides[-1].free:
            if earlier.step == claim.step.index or not figures(earlier.text):
                return
            self._superseded.add(holder, None)

    def _take_prose(self, step: Step) -> None:
        """Sentences without an equation that define, assume or state a figure."""
        relations = [claim for claim in step.claims if claim.relations and claim.kind != "fact"]
        ends = [match.end() for match in layout.SENTENCE_END.finditer(step.lowered)]
        for start, end in zip([0, *ends], [*ends, len(step.text)], strict=True):
            sentence = step.lowered[start:end]
            if any(start < c.end and c.start < end for c in relations) or cues.ANSWER.search(
                sentence
            ):
                continue
            text = _OPENING.sub("", step.text[start:end])
            if cues.DEFINES.search(sentence):
                self._add("definition", text, step.index, figures(text))
            elif cues.ASSUMES.search(sentence):
                self._add("assumption", text, step.index, figures(text))
            elif cues.STATES_VALUE.search(sentence):
                new = [figure for figure in figures(text) if figure not in self._holders]
                if not self._ledger.givens.issuperset(new):
                    self._add("definition", text, step.index, new)

    def _add(self, kind: Kind, text: str, step: int, keys: Iterable[str | Exact]) -> None:
        text = " ".join(_MARKUP.sub("", text).split()).rstrip(".。")
        if len(text) > _LONGEST:
            head, tail = text[: _LONGEST // 2], text[-_LONGEST // 2 :]
            text = f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"
        for key in keys:
            self._holders.add(key, len(self._entries))
        entry = LedgerEntry(kind=kind, text=text, step=step if step >= 0 else None)
        self._ledger.journal.append(self._entries, entry)

    def _use(self, keys: Iterable[str | Exact], step: int) -> None:
        for key in keys:
            holder = self._holders.latest(key)
            if holder is not None and step >= 0 and self._entries[holder].step != step:
                self._uses.add(holder, step)


def _kind(line: Line) -> Kind | None:
    claim = line.claim
    if line.faulty or claim.echo is not None or claim.partial:
        return None
    if line.status == "given":
        return "given" if claim.readable else None
    if claim.mood == "doubted":
        return None
    if (
        claim.kind == "definition"
        and claim.readable
        and cues.DEFINES.search(prose_of(claim).before)
    ):
        return "definition"
    if line.status == "confirmed":
        return "result"
    if not claim.free or not claim.readable:
        return None
    return "definition" if claim.kind == "definition" and claim.mood == "asserted" else "assumption"


def _with_its_name(claim: Claim) -> str:
    """A bare calculation keeps the clause that says what it is of: "the subtotal is 3 * 4 = 12"."""
    if claim.free or claim.step.index < 0:
        return claim.text
    clause = _CLAUSE.split(claim.step.text[claim.start - len(prose_of(claim).near) : claim.start])[
        -1
    ]
    name = _OPENING.sub("", clause).rstrip("$") if len(clause) <= _LONGEST_NAME else ""
    return name + claim.text
