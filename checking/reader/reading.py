"""The reader's last stage: a step's text to its claims, in order."""

from itertools import pairwise

from thinkpause.checking.reader.claims import Claim, Step, kind_of
from thinkpause.checking.reader.cursor import Notation
from thinkpause.checking.reader.finite import finite_claims
from thinkpause.checking.reader.phrases import spoken_claims
from thinkpause.checking.reader.spans import Span, find_spans
from thinkpause.checking.reader.statements import statement
from thinkpause.checking.reader.tokens import Token, tokenize
from thinkpause.checking.reader.tree import Node
from thinkpause.checking.sieve import Sieved

_CALCULUS = Sieved("derivative|differentiat|integra|导|积分|原函数")
_WORKING = frozenset({"op", "command", "function"})


def read_step(step: Step, notation: Notation) -> list[Claim]:
    """Fills in the step's claims and numbers. What it returns ends with the `text` claim."""
    tokens = tokenize(step.text)
    step.numbers = [token.number for token in tokens if token.kind in ("number", "vulgar")]
    notes = []
    if "<<" in step.text:
        notes = [_note(step, tokens, at) for at, token in enumerate(tokens) if token.kind == "note"]
        tokens = [token for token in tokens if token.kind != "note"]
    spans = find_spans(tokens)
    least = 2 if _CALCULUS.may_match(step.lowered) else 4
    # `23 * 14` at the end of a step may be finished by a next step of `= 322`.
    open_end = (
        spans[-1] if spans and step.index >= 0 and spans[-1].tokens[-1:] == tokens[-1:] else None
    )
    claims = [
        _claim(step, span, notation)
        for span in spans
        if len(span.tokens) > 1
        and _says_something(
            span, min(least, 3) if span is open_end else least, in_problem=step.index < 0
        )
    ]
    extra = [*filter(None, notes), *spoken_claims(step, spans, notation)]
    extra += finite_claims(step, claims)
    if extra:
        claims = sorted(claims + extra, key=lambda claim: claim.end)
    done = 0
    for claim in claims:
        claim.lead_start, done = min(done, claim.start), claim.end
    for first, second in pairwise(claims):
        first.following, second.preceding = second, first
    step.claims = claims
    return [*claims, Claim(step, "text", 0, len(step.text), lead_start=done)]


def _says_something(span: Span, least: int, *, in_problem: bool) -> bool:
    """A relation does, an expression of at least `least` tokens, and a problem's interval."""
    tokens = span.tokens
    if span.relates or (in_problem and tokens[0].text == "["):
        return True
    if least == 2 and tokens[0].kind == "number" and tokens[1].kind == "symbol":
        return True
    long = len(tokens) >= least
    return any(t.kind == "rel" or (long and t.kind in _WORKING and t.text != "_") for t in tokens)


def _claim(step: Step, span: Span, notation: Notation) -> Claim:
    found = statement(span, notation)
    kind = kind_of(found.sides, found.relations, modular=found.modulus is not None)
    claim = Claim(step, kind, found.start, found.end, found.sides, found.relations, found.modulus)
    claim.partial = span.opener.kind == "doubt"
    claim.typeset = span.tokens[-1].typeset
    return claim


def _note(step: Step, tokens: list[Token], at: int) -> Claim | None:
    """A calculator note such as `<<3*4=12>>`, which is a claim of its own."""
    note = tokens[at]
    inner = tokenize(note.text[2:-2], whole=True)
    for token in inner:
        token.start += note.start + 2
        token.end += note.start + 2
    spans = find_spans(inner)
    if len(spans) != 1:
        return None
    claim = _claim(step, spans[0], Notation())
    following = [token for token in tokens[at + 1 : at + 3] if token.text not in ("-", "$")]
    if following and following[0].kind == "number" and following[0].start <= note.end + 2:
        echo = following[0]
        claim.echo = Node("number", (), echo.text, echo.start, echo.end, echo.number)
    return claim if claim.relations else None
