"""Text to tokens. Plain text, Unicode and LaTeX all end in the same few kinds."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from thinkpause.checking import limits
from thinkpause.checking.reader import symbols, words
from thinkpause.checking.reader.regions import regions
from thinkpause.checking.reader.tree import Exact

NUMBER = (
    r"(?:[1-9][0-9]{0,2}(?:(?:,(?:\\! ?)?|\{,\}|\\,)[0-9]{3})+(?![0-9]|,[0-9])|[0-9]+)(?:\.[0-9]+)?"
    r"|(?<![\w.)])\.[0-9]+"
)
_GLUED = [name + letter for name in ("sin", "cos", "tan") for letter in "xyzABC"]
_NOT_WORDS = frozenset({*symbols.FUNCTIONS, *symbols.STATISTICS, *_GLUED, "infinity"})
_SHAPES = {
    "letters": r"[A-Za-z][A-Za-z]*+(?:'(?:s|t|re|ll|ve|d|m)\b|'(?<=[a-z]{2}s')(?= )|)",
    "sign": r"[+(){}^_,]|/(?!/)|=(?![=>])|-(?!>)",
    "digits": r"[0-9][0-9]*+(?![.,eE{\\])",
    "text": r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|it|sf)|mbox|operatorname) ?\{[^{}]*\}",
    "environment": r"\\(?:begin|end)\{[A-Za-z]+\*?\}(?:\{[lcr|@ ]+\})?",
    "label": r"\\(?:tag|label|hspace|vspace|phantom)\*?\{[^{}]*\}",
    "command": r"\\(?:left\.|right\.|[A-Za-z]+|[\s\S])",
    "line": r"\n",
    "note": r"<<[^<>\n]{1,300}>>",
    "tag": r"</?su[pb]>",
    "stars": r"\*\*+",
    "dots": r"\.\.\.+|…+|·{3,}",
    "repeating": r"[0-9]*\.[0-9]*\\(?:overline|bar|dot) ?(?:\{[0-9]{1,50}\}|[0-9])",
    "number": rf"(?:{NUMBER})(?:[eE][-+]?[0-9]{{1,3}}(?![\w.]))?",
    "han": r"[\u4e00-\u9fff]+",
    "raised": f"[{''.join(symbols.SUPERSCRIPTS)}]+|[{''.join(symbols.SUBSCRIPTS)}]+",
    "mark": r"//|<=|>=|==|=>|->|(?<= )!=|\S",
}
"""The first that fits is taken. `sign` and `digits` are short cuts for the commonest tokens."""
_SHAPE = re.compile("|".join(f"(?P<{name}>{shape})" for name, shape in _SHAPES.items()))
_PIECES = re.compile(rf"([^\S\n]*+)({'|'.join(_SHAPES.values())}|\Z)(?:(?<=[\n.])(?s:.*)|)")
"""A gap and a token. A search for all of them ends with the line or the sentence."""
_VARYING = frozenset({"%", r"\%", "~", "，", "、"})
"""Marks whose token depends on where they stand, as do those that end a line or a sentence."""
_MARKER = re.compile(
    r"[ \t]*(?:[-*•+>#]{1,6}[ \t]+|\*\*){0,3}"
    r"(?:(?:[Ss]tep|[Pp]art|[Ll]ine|步骤|第) ?\d+ ?步?(?:[:：.)]| ?[-—] )"
    r"|\d{1,2}[.)](?=[ \t])|\d{1,2}、"
    r"|\(\d{1,2}\)(?! ?[-+*/×÷^(]|=| = [^=\n]*$))?"
)
_PLAIN_PROSE = re.compile(r"[A-Za-z ,.:']*[a-z]{3}[,.:](?=\s|$)")
_SEPARATORS = re.compile(r"[^0-9.eE+-]")
_MODULUS = (re.compile(r"\d"), re.compile(r" ?[\d(]| [b-z] ?[=≠!)]"))
"""What follows a percent sign that means a remainder, without and with a space before it."""
_WIDE_FACTORIAL = re.compile(r"[\d)]！ ?[-+*/×÷=(]")
"""A full-width mark that is calculated with is a factorial, and then so are the others."""
_NAMED_NEXT = re.compile(r" ?=")
_SYMBOLIC = re.compile(r"\\(?:int|[lg]e)|[∫≤≥<>]")
_BEFORE_FIGURES = ("distance ", " of ", "line ", "segment ", "triangle ")
_VOWEL = re.compile("[aeiou]")


@dataclass(slots=True)
class Token:
    kind: str
    text: str
    start: int
    end: int
    gap: bool = True
    """Whether white space comes before it."""
    typeset: bool = False
    number: Exact = 0
    dashed: bool = False
    """Whether a dash before it was taken for a bullet, which may have been a minus."""


def narrow(text: str) -> str:
    """Full-width marks as ASCII, with every position kept."""
    return text if text.isascii() else text.translate(symbols.NARROW)


def number_of(literal: str) -> Exact:
    """The value of digits that match `NUMBER`."""
    if literal.isdigit():
        return int(literal)
    value = Fraction(*Decimal(_SEPARATORS.sub("", literal)).as_integer_ratio())
    return value.numerator if value.denominator == 1 else value


def tokenize(text: str, *, typeset: bool = False, whole: bool = False) -> list[Token]:
    """All tokens of a text.

    `typeset` reads it as if it stood between LaTeX delimiters. `whole` says that it is one
    formula, so that it starts with no bullet or step number.
    """
    lexer = _Lexer(narrow(text), markers=not whole)
    for mode, start, end in regions(lexer.text):
        if mode == "prose":
            lexer.scan(start, end, typeset)
        elif mode == "code":
            lexer.tokens.append(Token("stop", "#", start, end))
        else:
            lexer.tokens.append(Token("soft", mode, start, start))
            lexer.scan(start, end, True)
            lexer.tokens.append(Token("soft", mode, end, end))
    for token in lexer.tokens if lexer.dashes else ():
        if token.start in lexer.dashes:
            token.dashed = not token.typeset
    return lexer.tokens


def _read(written: str, typeset: bool, quoted: bool) -> tuple[str, str, str, Exact]:
    """A token's shape, kind, text and number. It has no kind yet if its neighbours decide that."""
    match = _SHAPE.match(f"{written} ")
    shape = (match and match.lastgroup) or "mark"
    if shape in ("digits", "number"):
        fits = len(written) <= limits.DIGITS
        return (
            (shape, "number", written, number_of(written)) if fits else (shape, "junk", written, 0)
        )
    if shape == "letters":
        if len(written) == 1 and not quoted:
            return shape, "symbol", written, 0
        short = written.lower() in words.SHORT_WORDS and written[1:].islower()
        is_word = (short or len(written) > 3) and written[1:].islower() and not typeset
        return shape, "word" if is_word and written not in _NOT_WORDS else "", written, 0
    if shape in ("sign", "command", "mark"):
        kind, meant = symbols.MARKS.get(written, ("", ""))
        if kind in ("", "soft", "stop") or written in _VARYING:
            return "mark", "", written, 0
        return shape, kind, meant, 0
    return shape, "", written, 0


_read_once = lru_cache(maxsize=8192)(_read)
_LONGEST_KEPT = 32


class _Lexer:
    def __init__(self, text: str, *, markers: bool = False) -> None:
        self.text = text
        self.markers = markers
        self.tokens: list[Token] = []
        self.bold = False
        self.dashes: set[int] = set()
        self.matrices = 0
        self.factorials = "！" in text and bool(_WIDE_FACTORIAL.search(text))

    def _after_marker(self, position: int, end: int) -> int:
        """Skip a bullet or a step's number at the start of a line."""
        marker = _MARKER.match(self.text, position, end) if self.markers else None
        if marker is None:
            return position
        if marker[0].lstrip(" \t") == "- ":
            self.dashes.add(marker.end())
        self.bold ^= marker[0].count("**") % 2 == 1
        return marker.end()

    def _after_plain_prose(self, position: int, end: int) -> int:
        """Skip the clauses at the start of a sentence that hold nothing but words."""
        plain = _PLAIN_PROSE.match(self.text, position, end) if self.markers else None
        return plain.end() if plain else position

    def scan(self, position: int, end: int, typeset: bool, *, quoted: bool = False) -> None:
        text, add = self.text, self.tokens.append
        if position == 0 and not typeset:
            position = self._after_plain_prose(self._after_marker(0, end), end)
        skipped = position
        while (position := max(position, skipped)) < end:
            for gap, written in _PIECES.findall(text, position, end):
                start = position + len(gap)
                position = start + len(written)
                if start < skipped or not written:
                    continue
                if len(gap) > 2 and not typeset:
                    # A wide gap is what is left of a line break.
                    add(Token("soft", "line", start - len(gap), start))
                read = _read_once if position - start < _LONGEST_KEPT else _read
                shape, kind, meant, number = read(written, typeset, quoted)
                token = Token(kind, meant, start, position, gap != "", typeset, number)
                if kind:
                    add(token)
                elif shape == "letters":
                    self._letters(token, quoted)
                elif shape == "line":
                    if not self.matrices:
                        self._emit(token, "soft", "line")
                    if not typeset:
                        skipped = self._after_marker(position, end)
                else:
                    getattr(self, f"_{shape}")(token)
                    if token.kind == "stop" and shape == "mark" and not typeset:
                        skipped = self._after_plain_prose(position, end)

    def _emit(self, token: Token, kind: str, text: str | None = None) -> None:
        token.kind = kind
        if text is not None:
            token.text = text
        self.tokens.append(token)

    def _mark(self, token: Token) -> None:
        mark = token.text
        known = symbols.MARKS.get(mark)
        if mark in ("%", r"\%") and _MODULUS[token.gap].match(self.text, token.end):
            self._emit(token, "op", "%")
        elif mark == "！" and self.factorials and self.text[token.start - 1] in "0123456789)n":
            self._emit(token, "post", "!")
        elif known is not None:
            if self.matrices and known[0] == "soft":
                self._emit(token, "cell", known[1])
            elif mark != "~" or not token.typeset:
                token.gap |= mark in "，、"
                self._emit(token, *known)
        elif mark in symbols.VULGAR:
            top, bottom = unicodedata.normalize("NFKC", mark).split("⁄")
            token.number = Fraction(int(top), int(bottom))
            self._emit(token, "vulgar")
        elif mark == "//":
            self._emit(token, "op")
        elif mark == "!=":
            self._emit(token, "rel", "≠")
        elif mark not in symbols.SILENT:
            self._emit(token, "word" if mark == "¢" else "junk")

    def _letters(self, token: Token, quoted: bool) -> None:
        run = token.text
        called = self.text.startswith(("(", "[", r"\left"), token.end)
        name = symbols.FUNCTIONS.get(run)
        if name and (called or self._is_function(token, name, quoted)):
            return self._emit(token, "function", name)
        if run in symbols.STATISTICS and (called or token.typeset or quoted):
            return self._emit(token, "symbol", symbols.STATISTICS[run])
        if run in ("pi", "oo", "infinity", "inf") and not quoted:
            return self._emit(token, "constant", "π" if run == "pi" else "∞")
        if run == "lim":
            return self._emit(token, "command", "limit")
        if quoted or not self._is_algebra(token):
            return self._emit(token, "word")
        if run.isupper():
            return self._emit(token, "symbol")
        if len(run) == 4 and run[:3] in symbols.FUNCTIONS:
            self.tokens.append(Token("function", run[:3], token.start, token.end - 1, token.gap))
            run = run[3:]
        for offset, letter in enumerate(run, token.end - len(run)):
            gap = token.gap and offset == token.start
            self.tokens.append(Token("symbol", letter, offset, offset + 1, gap, token.typeset))
        return None

    def _is_function(self, token: Token, name: str, quoted: bool) -> bool:
        if name in ("gcd", "lcm", "max", "rank", "tr"):
            return self.text[token.end : token.end + 8].lstrip("} ").startswith(("(", r"\left"))
        if name in symbols.NEED_BRACKETS or (quoted and name == "sec"):
            return False
        after = self.text[token.end : token.end + 4].lstrip(" ")
        return token.typeset or bool(
            after and (after[0] not in ".,=+*/)" and not after[:2].isalpha())
        )

    def _is_algebra(self, token: Token) -> bool:
        """Whether a run of letters is a product of symbols, or a segment, and not a word."""
        run, text = token.text, self.text
        if "'" in run or run == "mod":
            return False
        if run in _GLUED:
            return True
        if token.typeset:
            if run in ("cm", "kg", "km", "mm") and self.tokens and self.tokens[-1].kind == "number":
                return False
            return (
                len(run) < 4
                or run.isupper()
                or run in "abcdefg wxyz pqrs"
                or not _VOWEL.search(run)
            )
        lower = run.lower()
        if (
            len(run) > 3
            or lower in words.UNITS
            or (lower in words.SHORT_WORDS and run[1:].islower())
        ):
            return False
        if run in ("AM", "PM") or (
            run in ("st", "nd", "rd", "th") and text[token.start - 1].isdigit()
        ):
            return False
        before = text[max(0, token.start - 2) : token.start].rstrip(" ")[-1:]
        after = text[token.end : token.end + 2].lstrip(" ")[:1]
        if (
            run.islower()
            and not _VOWEL.search(run)
            and _SYMBOLIC.search(text, max(0, token.start - 40), token.end + 8)
        ):
            return True
        if run.isupper() and text.endswith(_BEFORE_FIGURES, 0, token.start):
            return True
        if before.isdigit():
            return not token.gap
        return bool((before and before in "=+-*/^({π∠△∂|") or (after and after in "=+-*/^²³"))

    def _repeating(self, token: Token) -> None:
        head, tail = token.text.split("\\")
        if len(head) > limits.DIGITS:
            return self._emit(token, "junk")
        cycle = "".join(filter(str.isdigit, tail))
        shift = 10 ** len(head.partition(".")[2]) * (10 ** len(cycle) - 1)
        token.number = Fraction(f"0{head}0") + Fraction(int(cycle), shift)
        return self._emit(token, "number", "")

    def _text(self, token: Token) -> None:
        start, end = token.start + token.text.index("{") + 1, token.end - 1
        upright = token.text.startswith(r"\math") and self.text[start:end].strip() in "deiCAPE"
        first = len(self.tokens)
        self.scan(start + self.text.startswith("~", start), end, upright, quoted=not upright)
        for inner in self.tokens[first:]:
            inner.typeset = token.typeset
        if len(self.tokens) > first and self.tokens[-1].kind == "word":
            self.tokens[-1].end = token.end
        if len(self.tokens) > first and self.tokens[first].kind == "word":
            self.tokens[first].start = token.start

    def _environment(self, token: Token) -> None:
        name = token.text.split("{")[1].rstrip("}*")
        opening = token.text.startswith(r"\begin")
        if name == "array" and (self.matrices or (opening and self._after_bracket())):
            name = "matrix"
        if name in symbols.MATRICES:
            token.gap = False
            self.matrices = max(0, self.matrices + (1 if opening else -1))
            self._emit(token, "open" if opening else "close", "matrix" + symbols.MATRICES[name])
        elif name in ("cases", "array", "tabular"):
            self._emit(token, "stop", "cases" if opening else "#")
        else:
            self._emit(token, "soft", "display")

    def _after_bracket(self) -> bool:
        return bool(self.tokens) and self.tokens[-1].text in ("(", "[", "|")

    def _tag(self, token: Token) -> None:
        """HTML's `<sup>` and `<sub>`."""
        if token.text[1] != "/":
            mark = "^" if "p" in token.text else "_"
            self.tokens.append(Token("op", mark, token.start, token.start, False))
        self._emit(token, *(("close", "}") if token.text[1] == "/" else ("open", "{")))

    def _label(self, token: Token) -> None:
        self._emit(token, "soft", "quad")

    def _note(self, token: Token) -> None:
        self._emit(token, "note")

    def _stars(self, token: Token) -> None:
        """`**` is a power between two operands, and else Markdown."""
        last = self.tokens[-1] if self.tokens else None
        after = self.text[token.end : token.end + 1]
        operand = last is not None and last.kind in ("number", "symbol", "close", "constant")
        follows = after == " " if token.gap else after.isalnum() or after in ("(", "-", "{")
        if operand and follows and not self.bold and len(token.text) == 2:
            self._emit(token, "op", "^")
        else:
            self.bold = not self.bold

    def _dots(self, token: Token) -> None:
        last = self.tokens[-1] if self.tokens else None
        after = self.text[token.end : token.end + 2].lstrip(" ")[:1]
        if after.isdigit() and last is not None and last.kind in ("number", "close", "word"):
            self._emit(token, "op", "remainder")
        else:
            self._emit(token, "dots", "…")

    def _han(self, token: Token) -> None:
        """Part a scale from the front of a run of characters, and an operator from its end."""
        run, cuts = token.text, [0]
        follows_word = token.gap and bool(self.tokens) and self.tokens[-1].kind == "word"
        if follows_word and _NAMED_NEXT.match(self.text, token.end):
            # Chinese has no spaces in a phrase, so "5元 利息 =" is what is left of two lines.
            self.tokens.append(Token("soft", "line", token.start, token.start))
        if self.tokens and self.tokens[-1].kind in ("number", "close"):
            scale = next((size for size in (3, 2, 1) if run[:size] in _HAN_FRONTS), 0)
            cuts.append(min(scale, len(run)))
            for size in (3, 2, 1):
                middle = run[cuts[-1] : -size]
                if run[-size:] in words.OPERATORS and middle in words.MEASURE_WORDS:
                    cuts.append(len(run) - size)
                    break
        for start, end in zip(cuts, [*cuts[1:], len(run)], strict=True):
            if end > start:
                span = (token.start + start, token.start + end)
                self.tokens.append(Token("word", run[start:end], *span, token.gap, token.typeset))

    def _raised(self, token: Token) -> None:
        raised = token.text[0] in symbols.SUPERSCRIPTS
        table = symbols.SUPERSCRIPTS if raised else symbols.SUBSCRIPTS
        inner = _Lexer("{" + "".join(table[mark] for mark in token.text) + "}")
        inner.scan(0, len(inner.text), True)
        self._emit(token, "op", "^" if raised else "_")
        for part in inner.tokens:
            part.start, part.end, part.typeset = token.start, token.end, token.typeset
            self.tokens.append(part)


_HAN_FRONTS = frozenset(words.SCALES) | frozenset(words.POWERS)
