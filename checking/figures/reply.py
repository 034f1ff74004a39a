"""Tracing one text: a figure is matched, then derived, and joins the table once it has a source."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from thinkpause.checking.figures import matching
from thinkpause.checking.figures.accusing import Suspect, is_constant
from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.deriving import Search
from thinkpause.checking.figures.directions import misdirected
from thinkpause.checking.figures.sources import scales_in
from thinkpause.checking.figures.table import RECENT, Source, Table
from thinkpause.checking.figures.terms import Term, Totals, calendar_terms
from thinkpause.checking.figures.vocabulary import WORDS
from thinkpause.checking.figures.written import Worked, results_of, written_arithmetic
from thinkpause.figures import Figure, Status
from thinkpause.findings import Code, Finding

_UNREAD = re.compile(r"sqrt|√|∛|\b(?:log|ln|exp|sin|cos|tan)\b|\d!|[²³π]|\\(?:pi|sum|binom)")
_MOST_FIGURES = 2000
_MOST_SEARCHES = 200
"""For derivations in one text. Figures past that are left open."""


class Traced(NamedTuple):
    figures: list[Figure]
    findings: list[Finding]
    checked: int = 0
    """Figures that were confirmed or refuted by what a tool or a document gave."""
    unread: int = 0
    """Figures past the limit for one text."""

    @classmethod
    def joined(cls, parts: Sequence["Traced"]) -> "Traced":
        return cls(
            [figure for part in parts for figure in part.figures],
            [finding for part in parts for finding in part.findings],
            sum(part.checked for part in parts),
            sum(part.unread for part in parts),
        )


class _Doubt(NamedTuple):
    status: Status
    nearest: str | None = None
    code: Code = "ungrounded"


class Reply:
    """A figure may rest on one that comes later, as a total above its parts does."""

    def __init__(
        self,
        table: Table,
        step: int,
        text: str,
        amounts: list[Amount],
        *,
        tool: str | None = None,
        reporting: bool = True,
    ) -> None:
        self.table, self.step, self.text, self.tool = table, step, text, tool
        self.reporting = reporting and table.has("tools")
        self.sourced = self.reporting or table.has("documents")
        self.unread, amounts = amounts[_MOST_FIGURES:], amounts[:_MOST_FIGURES]
        self.written = list(written_arithmetic(text, amounts))
        self.operands = {operand for worked in self.written for operand in worked.operands}
        self.amounts = [
            a
            for a in amounts
            if a.number and not a.is_name and not (a in self.operands and is_constant(a))
        ]
        self.at = {amount: at for at, amount in enumerate(self.amounts)}
        self.results = results_of(text, self.written, self.amounts)
        self.declared = scales_in(text)
        self.found: dict[Amount, Source] = {}
        self.doubts: dict[Amount, _Doubt] = {}
        self.closest: dict[Amount, str] = {}
        self.searches, self.first = _MOST_SEARCHES, len(table.sources)

    def traced(self, start: int = 0) -> Traced:
        """The figures from `start` on, placed from there."""
        waiting: list[Amount | Worked] = sorted([*self.amounts, *self.written], key=lambda e: e.end)
        left = waiting = self._resolve(waiting, search=False)
        if self.sourced or any(amount.column for amount in self.amounts):
            left = self._resolve(waiting, search=True)
        for each in left:
            self._settle(each)
        for amount, change in (
            misdirected(self.amounts, self.found, self.table) if self.sourced else ()
        ):
            self.doubts[amount] = _Doubt("contradicted", change, "sign")
        for amount in self.amounts[-RECENT:]:
            if amount not in self.doubts:
                self.table.journal.append(self.table.recent, self._as_stated(amount))
        figures = {
            amount: self._figure(amount, start) for amount in self.amounts if amount.start >= start
        }
        findings = [_finding(f, self.doubts[a].code) for a, f in figures.items() if f.faulty]
        decided = [figure for figure in figures.values() if figure.status != "open"]
        if not self.sourced:
            return Traced(decided, findings, len(findings))
        return Traced([*figures.values()], findings, len(decided), len(self.unread))

    def _resolve(
        self, waiting: Sequence[Amount | Worked], *, search: bool
    ) -> list[Amount | Worked]:
        left: list[Amount | Worked] = []
        for each in waiting:
            if isinstance(each, Worked):
                done = self._is_ready(each) and self._add_worked(each)
            else:
                done = self._accept(
                    each, self._match(each) or (self._derive(each) if search else None)
                )
            left += [] if done else [each]
        return left

    def _is_ready(self, worked: Worked) -> bool:
        return all(operand in self.found or operand not in self.at for operand in worked.operands)

    def _accept(self, amount: Amount, source: Source | None) -> bool:
        if source is not None:
            self.found[amount] = source
            self.doubts.pop(amount, None)
            if source.origin in ("worked", "derived") and amount not in self.operands:
                self.table.add(Source(amount, "derived", source.place, source.scales))
            elif source.origin == "open" and source.amount is amount:
                self.table.add(replace(source, amount=replace(amount, supposed=True)))
        return source is not None

    def _add_worked(self, worked: Worked) -> bool:
        used = [self.found[operand] for operand in worked.operands if operand in self.found]
        origin = "open" if any(source.origin == "open" for source in used) else "worked"
        scales = {s.amount.scale or k for s in used for k in s.scales or matching.POWERS}
        for value in {abs(value) for value in worked.values if 0 < abs(value) < 1e30}:
            amount = Amount(f"{value:,.6g}", value, digit=0.0, supposed=True)
            self.table.add(Source(amount, origin, worked.quote(self.text), tuple(sorted(scales))))
        return True

    def _match(self, amount: Amount) -> Source | None:
        """The source that it restates. One that it misstates is noted as a doubt."""
        worked = amount in self.operands or amount in self.results
        bare = worked or not amount.kind or bool(self.declared)
        near, fitting = (
            self.table.with_digits(amount),
            self.table.fitting(amount.label or amount.around),
        )
        scales = (*self.table.scales, *self.declared)
        matches = [s for s in (*fitting, *near) if matching.restates(amount, s, scales, bare=bare)]
        # To have said it before with no source is no source, unless it was only supposed.
        matches = [
            s for s in matches if s.origin != "open" or s.serial >= self.first or s.amount.supposed
        ]
        if amount in self.results:
            matches = [s for s in matches if s.origin != "prose" or matching.digits(amount) > 3]
            matches.sort(key=lambda source: source.origin != "worked")
        for source in matches:
            other = None if worked else matching.rival(amount, source, fitting)
            if other is None:
                return source
            self.doubts.setdefault(amount, _Doubt("contradicted", str(other), "variable"))
        for source in (*fitting[:8], *self.table.latest(8)) if self.sourced and not matches else ():
            if source in near and matching.is_misscaled(amount, source):
                self.doubts[amount] = _Doubt("contradicted", str(source), "unit")
                break
            if matching.converts(amount, source):
                return Source(amount, "derived", f"converted from {source}")
        return None

    def _derive(self, amount: Amount) -> Source | None:
        self.searches -= 1
        misscaled = amount in self.doubts and self.doubts[amount].code == "unit"
        if misscaled or self.searches < 0 or amount in self.results:
            return None
        table, at = self.table, self.at[amount]
        before = [a for a in self.amounts[max(0, at - 30) : at][::-1] if a in self.found]
        after = [a for a in self.amounts[at + 1 : at + 30] if a in self.found]
        close = sorted(
            [*before[:8], *after[:8]],
            key=lambda a: (a.sentence != amount.sentence, abs(self.at[a] - at + 0.4)),
        )
        theirs = [self.found[a] for a in close]
        fitting = [source for source in table.about(amount) if source.origin != "open"]
        siblings = [s for source in fitting[:2] if len(source.series) <= 6 for s in source.series]
        recent, latest = table.recent[: -RECENT - 1 : -1], table.latest(12)
        sources = [*map(self._as_stated, close), *fitting[:4], *recent[:4], *table.counts[:-5:-1]]
        sources += [*siblings, *theirs, *recent[4:], *fitting[4:14], *latest]
        totals = Totals()
        for beside in (before, after):
            totals.add_runs(amount, [self._as_stated(a) for a in beside if a not in self.operands])
        totals.add_series(amount, [*fitting, *theirs, *latest])
        sources = [s for s in sources if not (s.amount.is_name and s.amount.number >= 1900)]
        terms = [Term.of(s) for s in sources if s.amount.number not in (0, 1, amount.number)]
        terms[6:6] = calendar_terms(amount)
        search = Search(amount, terms, totals)
        term = search.find(wary=amount in self.doubts or _is_total(amount))
        if term is None:
            self.closest |= {amount: search.closest.equation} if search.closest else {}
            return None
        sound = search.sure and all(source.origin != "open" for source in term.sources)
        return Source(amount, "derived" if sound else "open", str(term))

    def _as_stated(self, amount: Amount) -> Source:
        """A figure of this text as an operand, in the scale of its source if it gives none."""
        source = self.found[amount]
        if amount.scale is None and amount.number == source.amount.number:
            return replace(source, amount=replace(amount, scale=source.amount.scale))
        return Source(amount, "open" if source.origin == "open" else "derived", str(source))

    def _settle(self, each: Amount | Worked) -> None:
        """Decide about a figure with no source. What only follows from it is not accused."""
        if isinstance(each, Worked):
            self._add_worked(each)
            return
        if self._accept(each, self._match(each)):
            return
        doubt = self._doubt(each)
        if doubt.status == "contradicted":
            self.doubts[each] = doubt
        if doubt.status != "open" and self._accept(each, self._derive(each)):
            return
        if doubt.code == "ungrounded" and doubt.status != "open":
            doubt = doubt._replace(nearest=self.closest.get(each, doubt.nearest))
        self.doubts[each] = doubt
        self.found[each] = Source(each, "open", f"{each.text}, which has no source")
        if doubt.status == "open":
            self.table.add(self.found[each])

    def _doubt(self, amount: Amount) -> _Doubt:
        table = self.table
        line = self.text[max(amount.sentence, amount.start - 200, 0) : amount.start]
        unreadable = table.has("pictures") or self.searches < 0 or _UNREAD.search(line)
        if unreadable or amount.supposed:
            return _Doubt("open")
        if amount in self.doubts:
            return self.doubts[amount]
        if worked := self.results.get(amount):
            # A slip is near the true value. Further off, the expression was misread.
            sizes = (
                amount.value,
                amount.number,
                amount.number / (100 if amount.unit == "%" else 1),
            )
            gaps = [
                (abs(abs(value) / size - 1), value) for value in worked.values for size in sizes
            ]
            gap, value = min(gaps)
            rounded = amount.digit == 1 and abs(abs(value) - amount.number) < 1
            if not self.reporting or gap > 0.5 or rounded:
                return _Doubt("open")
            return _Doubt("contradicted", f"{worked.quote(self.text)} = {value:,.6g}", "arithmetic")
        suspect = Suspect(amount, table.about(amount), [*table.recent[-RECENT:], *table.latest(40)])
        if not self.reporting:
            if amount in self.operands or self.tool or "=" in line or "\\" in line.rstrip("\\"):
                return _Doubt("open")
            if same := suspect.restated():
                return _Doubt("contradicted", str(same), "variable")
            accused = False
        elif amount in self.operands and not amount.kind and not amount.scale:
            accused = suspect.is_operand()
        elif self.tool and not amount.kind:
            accused = suspect.is_argument()
        else:
            accused = suspect.is_reported(
                amount in self.closest,
                max((s.amount.number for s in table.counts[-20:]), default=0),
            )
        if not accused and not self._breaks_column(amount):
            return _Doubt("open")
        return _Doubt("unsourced", str(suspect.nearest) if suspect.nearest else None)

    def _breaks_column(self, amount: Amount) -> bool:
        """Whether it is the one cell of its column that has no source."""
        at = self.at[amount]
        beside = self.amounts[max(0, at - 200) : at + 200] if amount.column else ()
        cells = [
            self.found.get(a)
            for a in beside
            if a.column == amount.column
            and a is not amount
            and not (_is_total(a) and a.start > amount.start)
        ]
        # With no tool, a column of given figures may well go on with one that was worked out.
        origins = (
            "derived",
            "worked",
            *("field", "prose") * bool(self.reporting or _is_total(amount)),
        )
        traced = all(source and source.origin in origins for source in cells)
        return len(cells) > (amount not in self.closest) and traced and not is_constant(amount)

    def _figure(self, amount: Amount, start: int) -> Figure:
        source, doubt = self.found[amount], self.doubts.get(amount)
        if doubt is None and source.origin == "open":
            doubt = _Doubt("open", str(source))
        given = source.origin in ("field", "prose", "count")
        return Figure(
            step=self.step,
            text=amount.text,
            value=-amount.value if amount.negative else amount.value,
            span=(amount.start - start, amount.end - start),
            call=self.tool,
            status=doubt.status if doubt else "given" if given else "derived",
            source=None if doubt else str(source),
            nearest=doubt.nearest if doubt else None,
        )


def _is_total(cell: Amount) -> bool:
    return bool(cell.column and cell.label & WORDS["totals"] - cell.field)


def _finding(figure: Figure, code: Code) -> Finding:
    name = f"{figure.text} in the call to {figure.call}" if figure.call else figure.text
    evidence = f"{name} contradicts {figure.nearest}"
    if figure.status == "unsourced":
        evidence = f"{name} was not given, returned by a tool or worked out"
        evidence += f"; the nearest is {figure.nearest}" if figure.nearest else ""
    return Finding(
        code=code,
        step=figure.step,
        span=(0, 0) if figure.call else figure.span,
        evidence=evidence,
        hint=f"{evidence}.",
        basis="inferred",
    )
