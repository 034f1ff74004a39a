"""Finding the stretches of mathematics in a stream of tokens."""

from dataclasses import dataclass
from itertools import takewhile

from thinkpause.checking.reader import symbols
from thinkpause.checking.reader.prose import ENDS_OPERAND, STARTS_OPERAND, read_words
from thinkpause.checking.reader.tokens import Token, number_of

_EDGE = Token("stop", "#", 0, 0)
_LINKS = ("op", "rel")


@dataclass(slots=True)
class Span:
    """Tokens that form one expression or one chain of relations."""

    tokens: list[Token]
    opener: Token
    """The token that ended whatever came before."""
    relates: bool = False
    """Whether it has a relation outside all brackets."""


_BINDING = ("integral", "sum", "product", "limit")
_LONGEST_BOUNDS = 16


def find_spans(tokens: list[Token]) -> list[Span]:
    tokens = _join(tokens)
    texts = {token.text for token in tokens}
    if "{" in texts or "box" in texts:
        tokens = _braces(tokens)
    if ")" in texts:
        tokens = _asides(_labels(tokens))
    tokens = _brackets(read_words(tokens))
    span = Span([], _EDGE)
    spans, depth = [span], 0
    for index, token in enumerate(tokens):
        kind, current = token.kind, span.tokens
        if kind in ("stop", "doubt") or (
            depth == 0
            and (kind in ("comma", "implies") or (token.text == ":" and _is_colon(tokens, index)))
        ):
            depth = 0
            if kind == "comma" and _is_decimal_comma(tokens, index):
                _join_digits(current, token, *[*tokens[index + 1 : index + 3], _EDGE][:2])
            elif current:
                spans.append(span := Span([], token))
            elif span.opener.kind != "implies" or kind == "doubt":
                span.opener = token
            continue
        plain = span.relates and depth == 0 and token.gap and not token.typeset
        if plain and _starts_afresh(span, tokens, index):
            spans.append(span := Span([], Token("stop", "line", token.start, token.start)))
        if kind == "open":
            depth += 1
        elif kind == "close":
            depth -= 1
        elif kind == "rel" and depth == 0:
            span.relates = True
        span.tokens.append(token)
    return [span for span in spans if span.tokens]


def _is_colon(tokens: list[Token], index: int) -> bool:
    """A colon of punctuation, as opposed to that of a ratio or a time."""
    token = tokens[index]
    if token.kind != "op":
        return False
    if not 0 < index < len(tokens) - 1:
        return True
    before, after = tokens[index - 1], tokens[index + 1]
    if before.kind not in ENDS_OPERAND or after.kind not in STARTS_OPERAND:
        return True
    if before.kind == "symbol" and ((after.gap and not token.gap) or after.text == before.text):
        return True
    if token.typeset:
        return before.kind in ("name", "unit")
    return before.kind in ("name", "unit") or token.gap != after.gap or after.typeset


def _is_decimal_comma(tokens: list[Token], index: int) -> bool:
    """`3,5` may be one number or two, so neither side of it can be trusted."""
    if not 0 < index < len(tokens) - 1:
        return False
    before, comma, after = tokens[index - 1 : index + 2]
    tight = not (comma.gap or after.gap or comma.typeset)
    return tight and before.kind == after.kind == "number"


def _join_digits(current: list[Token], comma: Token, after: Token, then: Token) -> None:
    """`5,3715` is one number with its comma out of place, and `3,5` may be a decimal."""
    if current and current[-1].text.isdigit() and len(after.text) > 2 and after.text[:3].isdigit():
        before = current.pop()
        after.text, after.start, after.gap = f"{before.text},{after.text}", before.start, before.gap
        after.number = number_of(after.text)
    elif current and (current[-1].text + after.text).isdigit() and _is_worked(current, then):
        before = current.pop()
        after.number = number_of(f"{before.text}.{after.text}")
        after.text, after.start, after.gap = f"{before.text}.{after.text}", before.start, before.gap
    else:
        current.append(Token("junk", ",", comma.start, comma.end))


def _is_worked(current: list[Token], then: Token) -> bool:
    """Whether `2,50` stands in a calculation, where it is a decimal and no list."""
    return any(t.kind in ("op", "money", "unit") and t.text not in "-_" for t in (*current, then))


def _starts_afresh(span: Span, tokens: list[Token], index: int) -> bool:
    """Whether, after a finished relation in plain text, a space stands for a lost line break."""
    token, last = tokens[index], span.tokens[-1]
    if last.kind not in ENDS_OPERAND or last.kind == "bar" or token.kind in _LINKS:
        return False
    recent = takewhile(lambda each: each.kind != "rel", reversed(span.tokens[-_LONGEST_BOUNDS:]))
    if any(each.kind == "command" and each.text in _BINDING for each in recent):
        return False
    raised_letter = tokens[index - 2].text == "^" and tokens[index - 3].kind != "number"
    if token.kind == "symbol" and (
        last.kind in ("symbol", "constant") or last.text == "}" or raised_letter
    ):
        return False
    ahead = tokens[index + 1 : index + 200]
    if token.text in symbols.STATISTICS.values() or (token.text == "E" and last.kind == "number"):
        return False
    if token.kind in ("number", "money"):
        if last.kind == "number" and token.kind == "number":
            mixed = bool(ahead) and ahead[0].text == "/" and tokens[index - 2].text != "/"
            if mixed or (len(token.text) == 3 and len(last.text) <= 3):
                return False
    elif (token.kind != "symbol" and token.text != "(") or (ahead and ahead[0].text == "mod"):
        return False
    depth = int(token.text == "(")
    for later in ahead:
        if later.kind in ("stop", "doubt") or (depth == 0 and later.kind in ("comma", "implies")):
            break
        if depth == 0 and later.kind in _LINKS and (later.kind == "rel" or token.text == "("):
            return token.text != "("
        depth += (later.kind == "open") - (later.kind == "close")
    return token.kind != "symbol" and last.kind != "symbol"


def _join(tokens: list[Token]) -> list[Token]:
    """Drop the line breaks and delimiters that a calculation runs across; the rest end it."""
    out: list[Token] = []
    breaks: set[str] = set()
    first, depth = _EDGE, 0
    for index, token in enumerate(tokens):
        if token.kind == "soft":
            first = first if breaks else token
            breaks.add(token.text)
            continue
        if breaks and out:
            if "inline" in breaks or "display" in breaks:
                depth = 0
            minus = token.text == "-"
            if (
                depth > 0
                or _runs_on(out[-1], breaks, token)
                or (minus and _is_overflow(tokens, index, breaks))
            ):
                token.gap = True
            else:
                kind = "doubt" if minus and _ends_unfinished(out) else "stop"
                out.append(Token(kind, "line", first.start, tokens[index - 1].end))
            if token.typeset and out[-1].text == "-" and _is_bullet(out, first):
                out.pop()
        if breaks:
            breaks.clear()
        if token.typeset and token.text in ("(", ")", "{", "}"):
            depth = max(0, depth + (1 if token.kind == "open" else -1))
        out.append(token)
    return out


def _is_overflow(tokens: list[Token], index: int, breaks: set[str]) -> bool:
    """A row of a display that starts with a minus and has no relation ends the row above."""
    if not breaks >= {"row", "&"}:
        return False
    row = takewhile(lambda token: token.text not in ("row", "display"), tokens[index : index + 200])
    return all(token.kind != "rel" for token in row)


def _ends_unfinished(tokens: list[Token]) -> bool:
    """Whether the last line is a bare expression, which a minus on the next line may continue."""
    line = list(takewhile(lambda t: t.kind not in ("stop", "word"), reversed(tokens[-200:])))
    return bool(line) and line[0].kind in ENDS_OPERAND and all(t.kind != "rel" for t in line)


def _is_bullet(tokens: list[Token], opener: Token) -> bool:
    """A dash that opens a clause and stands apart, outside the typeset mathematics after it."""
    before, dash = [_EDGE, _EDGE, *tokens[-2:]][-2:]
    apart = not dash.typeset and opener.start > dash.end + 1
    return apart and (before.kind in ("stop", "doubt") or before.text == ":")


def _labels(tokens: list[Token]) -> list[Token]:
    """A spaced `(2)` after a result numbers an equation, or the next part, and is an edge."""
    closers = [at for at, token in enumerate(tokens) if token.text == ")" and not token.typeset]
    for at in reversed(closers):
        if at > 2 and tokens[at - 3].kind == "number":
            opener, figure, closer, after = [*tokens[at - 2 : at + 2], _EDGE][:4]
            numbered = opener.text == "(" and figure.text.isdigit() and len(figure.text) == 1
            apart = opener.gap and after.gap and after.kind in ("word", "number", "symbol")
            if numbered and apart:
                tokens[at - 2 : at + 1] = [Token("stop", "#", opener.start, closer.end)]
    return tokens


def _runs_on(before: Token, breaks: set[str], after: Token) -> bool:
    if after.kind == "rel" or before.kind == "rel":
        return before.kind != after.kind
    inline = breaks == {"inline"}
    if before.kind == "op" and before.text != ":":
        return before.typeset or inline or before.text != "-"
    if inline and (before.kind == "word" or after.kind == "word"):
        return True
    if breaks == {"&"}:
        return after.kind == "op"
    if after.text == "pmod" or (inline and after.kind == "post" and after.text == "%"):
        return True
    if after.kind != "op" or after.text == ":":
        return False
    if after.text == "-":
        return after.typeset and (breaks == {"line"} or ("quad" in breaks and "&" in breaks))
    return True


def _braces(tokens: list[Token]) -> list[Token]:
    """Remove braces that change nothing: those of `\\boxed{...}`, `{a}_1` and `{{\\sin}^2}`."""
    gone: set[int] = set()
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind == "box":
            gone.add(index)
        elif token.text == "{":
            opened.append(index)
        elif token.text == "}" and opened:
            start = opened.pop()
            before = tokens[start - 1] if start else _EDGE
            if before.kind in ("command", "accent") or before.text in ("^", "_", "}"):
                continue
            scripted = index + 1 < len(tokens) and tokens[index + 1].text in ("_", "^")
            single = index == start + 2 and tokens[start + 1].kind in ("symbol", "function")
            function = start + 1 in gone and tokens[start + 2].kind == "function"
            if before.kind == "box" or (single and scripted) or function:
                gone |= {start, index}
    return [token for index, token in enumerate(tokens) if index not in gone] if gone else tokens


def _asides(tokens: list[Token]) -> list[Token]:
    """Make one word of whatever words stand in brackets: `6 (by her sister)`, `P(red | red)`."""
    out: list[Token] = []
    start = None
    for token in tokens:
        if token.text == "(":
            start = len(out)
        elif token.text == ")" and start is not None and len(out) - start > 2:
            inside, before = out[start + 1 :], out[start - 1] if start else _EDGE
            event = before.text in ("P", "E") and not out[start].gap
            kinds = {each.kind for each in inside} if event or before.kind == "number" else set()
            wordy = "word" in kinds and any(
                t.kind == "word" and (len(t.text) > 2 + event or t.text == "not") for t in inside
            )
            if wordy and (
                event or (kinds <= {"word", "comma", "symbol"} and before.kind == "number")
            ):
                text = " ".join(each.text for each in inside).lower()
                out[start + 1 :] = [Token("name", text, inside[0].start, inside[-1].end, False)]
            elif (
                before.kind == "number"
                and kinds == {"number", "word"}
                and not inside[-1].text.isascii()
            ):
                inside[0].kind = "junk"
            start = None
        out.append(token)
    return out


def _brackets(tokens: list[Token]) -> list[Token]:
    """Brackets that are unmatched, or hold a remark, are punctuation. `(apples)` is a unit."""
    opened: list[int] = []
    remarks: set[int] = set()
    units = False
    for index, token in enumerate(tokens):
        if token.kind == "open":
            opened.append(index)
        elif token.kind == "close":
            if not opened:
                token.kind = "junk" if token.typeset or not _ends_here(tokens, index) else "stop"
                continue
            start = opened.pop()
            if start not in remarks and tokens[start + 1].kind != "name":
                continue
            before = tokens[start - 1] if start else _EDGE
            opener = tokens[start]
            argument = before.kind in ("symbol", "op", "command") and (
                not opener.gap or opener.typeset
            )
            if start in remarks and not (argument and before.text not in "+-*/"):
                inside = before.kind in _LINKS or not _ends_here(tokens, index)
                opener.kind = "junk" if before.kind == "op" and before.text != ":" else "stop"
                token.kind = "doubt" if inside else "stop"
            elif (
                index == start + 2
                and tokens[start + 1].kind == "name"
                and opener.text == "("
                and before.kind in ENDS_OPERAND
                and before.kind != "symbol"
            ):
                tokens[start + 1].kind = "unit"
                tokens[start + 1].start, tokens[start + 1].end = opener.start, token.end
                opener.kind = token.kind = "gone"
                units = True
        elif opened and token.kind in ("stop", "doubt", "rel") and tokens[opened[-1]].text != r"\{":
            remarks.add(opened[-1])
    for index in opened:
        after_operator = index > 0 and tokens[index - 1].kind == "op"
        tokens[index].kind = "junk" if after_operator and tokens[index - 1].text != ":" else "stop"
    return [token for token in tokens if token.kind != "gone"] if units else tokens


def _ends_here(tokens: list[Token], index: int) -> bool:
    return index + 1 == len(tokens) or tokens[index + 1].kind not in _LINKS
