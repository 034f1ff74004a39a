"""Tracing one text: a figure is matched, then derived, and joins the table once it has a source."""

from dataclasses import replace

from thinkpause.checking.figures import matching
from thinkpause.checking.figures.accusing import doubt_about, looks_miscopied
from thinkpause.checking.figures.amounts import Amount, is_ordinary
from thinkpause.checking.figures.deriving import Search
from thinkpause.checking.figures.directions import misdirected
from thinkpause.checking.figures.outcome import Traced
from thinkpause.checking.figures.sources import scales_in
from thinkpause.checking.figures.statement import Doubt, Statement
from thinkpause.checking.figures.table import RECENT, Origin, Source
from thinkpause.checking.figures.terms import operands_for
from thinkpause.checking.figures.written import Worked
from thinkpause.figures import Figure
from thinkpause.findings import Finding

_MOST_SEARCHES = 200
"""For derivations in one text. Figures past that are left open."""

_Part = Amount | Worked


def traced(text: Statement, step: int, start: int = 0) -> Traced:
    """The figures of a text from `start` on, placed from there."""
    _Tracer(text).run()
    ids = {a for a, s in text.found.items() if s.origin == "field" and s.amount.is_name}
    shown = (amount for amount in text.amounts if amount.start >= start and amount not in ids)
    figures = {amount: _figure(text, amount, step, start) for amount in shown}
    findings = [_finding(f, text.doubts[amount]) for amount, f in figures.items() if f.faulty]
    decided = [figure for figure in figures.values() if figure.status != "open"]
    if not text.sourced:
        return Traced(decided, findings, len(findings))
    return Traced([*figures.values()], findings, len(decided), text.unread)


class _Tracer:
    """It makes several passes, since a figure may rest on a later one, as a total on its parts."""

    def __init__(self, text: Statement) -> None:
        self.text, self.table = text, text.table
        self.declared = scales_in(text.text)
        self.searches, self.first = _MOST_SEARCHES, len(text.table.sources)

    def run(self) -> None:
        text = self.text
        parts: list[_Part] = [*text.amounts, *text.written]
        parts.sort(key=lambda part: part.end)
        left = [part for part in parts if not self._resolve(part, search=False)]
        if text.sourced or any(amount.column for amount in text.amounts):
            left = [part for part in left if not self._resolve(part, search=True)]
        for part in left:
            if not self._resolve(part, search=False) and isinstance(part, Amount):
                self._settle(part)
        for amount, doubt in misdirected(text) if text.sourced else ():
            text.doubts[amount] = doubt
        for amount in text.amounts[-RECENT:]:
            if amount not in text.doubts and not amount.is_constant:
                self.table.journal.append(self.table.recent, text.as_operand(amount))

    def _resolve(self, part: _Part, *, search: bool) -> bool:
        if isinstance(part, Amount):
            return self._accept(part, self._match(part) or (self._derive(part) if search else None))
        if not self.text.is_ready(part):
            return False
        used = [self.text.found[each] for each in part.operands if each in self.text.found]
        origin: Origin = "open" if any(source.origin == "open" for source in used) else "worked"
        scales = sorted({s.amount.scale or k for s in used for k in s.scales or matching.POWERS})
        for value in {abs(value) for value in part.values if value and is_ordinary(value)}:
            amount = Amount(f"{value:,.6g}", value, digit=0.0, supposed=True)
            fetched = any(source.fetched for source in used)
            place = part.quote(self.text.text)
            self.table.add(Source(amount, origin, place, tuple(scales), fetched=fetched))
        return True

    def _accept(self, amount: Amount, source: Source | None) -> bool:
        if source is None:
            return False
        self.text.found[amount] = source
        self.text.doubts.pop(amount, None)
        if source.amount is amount:
            # A derivation that was searched for may be a coincidence, and contradicts nothing.
            self.table.add(replace(source, amount=replace(amount, supposed=True)))
        elif source.origin == "worked" and amount not in self.text.operands:
            self.table.add(replace(source, amount=amount, origin="derived"))
        return True

    def _match(self, amount: Amount) -> Source | None:
        """The source that it restates. One that it misstates is noted as a doubt."""
        text, table = self.text, self.table
        in_arithmetic = amount in text.operands or amount in text.results
        bare = in_arithmetic or not amount.kind or bool(self.declared)
        near, fitting = table.with_digits(amount), table.fitting(amount.label or amount.around)
        scales = (*table.scales, *self.declared)
        matches = [
            source
            for source in (*fitting, *near)
            # To have said it before with no source is no source, unless it was only supposed.
            if source.origin != "open" or source.serial >= self.first or source.amount.supposed
            if matching.restates(amount, source, scales, bare=bare)
        ]
        if amount in text.results:
            matches = [s for s in matches if s.origin != "prose" or matching.digits(amount) > 3]
            matches.sort(key=lambda source: source.origin != "worked")
        for source in matches:
            other = None if in_arithmetic or text.tool else matching.rival(amount, source, fitting)
            if other is None:
                return source
            text.doubts.setdefault(amount, Doubt.against(other, "contradicted", "variable"))
        for source in (*fitting[:8], *table.latest(8)) if text.sourced and not matches else ():
            if (
                source in near
                and source.origin in ("field", "prose")
                and matching.is_misscaled(amount, source)
            ):
                text.doubts[amount] = Doubt.against(source, "contradicted", "unit")
                break
            if matching.converts(amount, source):
                return Source(amount, "derived", f"converted from {source}", fetched=source.fetched)
        return None

    def _derive(self, amount: Amount) -> Source | None:
        text, doubt = self.text, self.text.doubts.get(amount)
        self.searches -= 1
        if self.searches < 0 or amount in text.results or (doubt and doubt.code == "unit"):
            return None
        search = Search(amount, *operands_for(amount, text))
        is_copy = amount in text.operands or looks_miscopied(amount, text)
        term = search.find(wary=doubt is not None or amount.is_total, far=not is_copy)
        if term is None:
            text.closest |= {amount: search.closest.equation} if search.closest else {}
            return None
        sound = search.sure and all(source.origin != "open" for source in term.sources)
        fetched = any(source.fetched for source in term.sources)
        return Source(amount, "derived" if sound else "open", str(term), fetched=fetched)

    def _settle(self, amount: Amount) -> None:
        """Decide about a figure with no source. What only follows from it is not accused."""
        text = self.text
        doubt = doubt_about(amount, text) if self.searches > 0 else Doubt("open")
        if doubt.status == "contradicted":
            text.doubts[amount] = doubt
        if doubt.status != "open" and self._accept(amount, self._derive(amount)):
            return
        if doubt.status == "unsourced" and amount in text.closest:
            doubt = doubt._replace(nearest=text.closest[amount], firm=True)
        text.doubts[amount] = doubt
        text.found[amount] = Source(amount, "open", f"{amount.text}, which has no source")
        if doubt.status == "open":
            self.table.add(text.found[amount])


def _figure(text: Statement, amount: Amount, step: int, start: int) -> Figure:
    source, doubt = text.found[amount], text.doubts.get(amount)
    if doubt is None and source.origin == "open":
        doubt = Doubt("open", str(source))
    given = source.origin in ("field", "prose", "count")
    return Figure(
        step=step,
        text=amount.text,
        value=-amount.value if amount.negative else amount.value,
        span=(amount.start - start, amount.end - start),
        call=text.tool,
        status=doubt.status if doubt else "given" if given else "derived",
        source=None if doubt else str(source),
        nearest=doubt.nearest if doubt else None,
    )


def _finding(figure: Figure, doubt: Doubt) -> Finding:
    name = f"{figure.text} in the call to {figure.call}" if figure.call else figure.text
    evidence = f"{name} contradicts {figure.nearest}"
    if figure.status == "unsourced":
        evidence = f"{name} was not given, returned by a tool or worked out"
        evidence += f"; the nearest is {figure.nearest}" if figure.nearest else ""
    return Finding(
        code=doubt.code,
        step=figure.step,
        span=(0, 0) if figure.call else figure.span,
        evidence=evidence,
        hint=f"{evidence}.",
        basis="inferred",
        rule=f"figure, against a {'calculation' if doubt.firm else 'statement'}",
    )
