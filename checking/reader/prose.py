"""What the words inside and around a calculation are: operators, units, names or its edges."""

from thinkpause.checking.reader import words
from thinkpause.checking.reader.tokens import Token

ENDS_OPERAND = frozenset(
    {"number", "symbol", "close", "post", "constant", "vulgar", "unit", "name", "scale", "bar"}
)
STARTS_OPERAND = frozenset(
    {"number", "symbol", "open", "money", "constant", "vulgar", "function", "command", "box"}
)
_LINKS = frozenset({"op", "rel"})
_EDGE = Token("stop", "#", 0, 0)
_OPENINGS = frozenset(
    " ".join(phrase.split()[:size]) for phrase in words.OPERATORS for size in range(1, 6)
)
"""Each operator in words, and each start of one."""
_LONGEST_UNIT = 6
_LONGEST_NAME = 12


def read_words(tokens: list[Token]) -> list[Token]:
    """Replace every word. A `doubt` token is an edge beside which a side may be incomplete."""
    tokens = _operators(_letters(tokens))
    out: list[Token] = []
    phrase: list[Token] = []
    for index, token in enumerate(tokens):
        if token.kind == "word":
            phrase.append(token)
            continue
        if phrase:
            _phrase(phrase, out, [*tokens[index : index + 3], _EDGE, _EDGE])
            phrase = []
        out.append(token)
    if phrase:
        _phrase(phrase, out, [_EDGE] * 3)
    return out


def _letters(tokens: list[Token]) -> list[Token]:
    """Settle single letters and hyphens: `x` as times, `a` as an article, `m` as metres."""
    padded = [_EDGE, _EDGE, *tokens, _EDGE, _EDGE]
    out = []
    for index, token in enumerate(tokens, 2):
        if token.kind == "symbol" and len(token.text) == 1:
            if token.text in "xX" and _is_times(padded, index):
                token.kind, token.text = "op", "*"
            elif (
                not token.typeset
                and _is_word(*padded[index - 1 : index + 3])
                and padded[index - 2].text != "^"
            ):
                token.kind = "word"
        elif token.text == "-" and not token.typeset:
            before, after = padded[index - 1], padded[index + 1]
            if after.kind == "word" and before.kind in ("word", "number", "symbol"):
                if not token.gap and not after.gap:
                    continue
                if token.gap and after.text.istitle() and before.kind == "number":
                    token.kind = "stop"
        out.append(token)
    return out


def _is_times(tokens: list[Token], index: int) -> bool:
    before, letter, after, then = tokens[index - 1 : index + 3]
    if before.kind == "word":
        counted = any(t.kind in ("number", "close") for t in tokens[max(0, index - 6) : index])
        if before.text.lower() in words.CLAUSE_WORDS or not (counted or after.gap):
            return False
    elif before.kind not in ("number", "close", "post", "vulgar") and not (
        before.kind == "symbol" and letter.gap and after.gap and not letter.typeset
    ):
        return False
    if after.kind in ("number", "money", "vulgar"):
        # In `5x 8x = 80` a line break was lost.
        return letter.gap or not after.gap or then.kind != "symbol" or then.gap
    if not (letter.gap and after.gap) or letter.typeset:
        return False
    if after.kind == "word":
        return before.kind != "word" and after.text.lower() not in words.CLAUSE_WORDS
    return after.text == "(" or (after.text == "-" and not then.gap and then.kind == "number")


def _is_word(before: Token, letter: Token, after: Token, then: Token) -> bool:
    text = letter.text
    if before.kind == "number" and letter.gap and text in "mgLlsh":
        return True
    if before.kind == "number" and text in "Rr" and after.kind == "number":
        return True
    if before.text == "(" and text == "A":
        return after.kind == "word" and after.text not in ("or", "and")
    if text == "A" and (
        before.text in words.BEFORE_A_NAME or after.text in ("has", "is", "and", "to")
    ):
        return False
    if text in "aAI" and after.gap and after.kind in ("word", "number", "money"):
        return before.kind not in _LINKS and (before.kind != "number" or letter.gap)
    if before.kind == "word" and before.text.lower() not in words.CLAUSE_WORDS:
        named = before.text.lower() == "of"
        return not named and after.kind == "word" and after.text.lower() not in words.OPERATORS
    return after.text == "-" and not after.gap and then.kind == "word" and not then.gap


def _operators(tokens: list[Token]) -> list[Token]:
    out: list[Token] = []
    resumed = 0
    for index, token in enumerate(tokens, 1):
        if index <= resumed:
            continue
        if token.kind != "word" or not out:
            out.append(token)
            continue
        word, last = token.text.lower(), out[-1]
        if word in _OPENINGS and (found := _operator_at(tokens, index - 1, out)):
            token.kind, token.text = found[0]
            resumed = index + found[1] - 1
            token.end = tokens[resumed - 1].end
        elif word in ("or", "and") and _is_event(out, tokens[index : index + 2]):
            token.kind, token.text = "op", "∪" if word == "or" else "∩"
        elif word == "of" and _is_share(out) and _starts_operand(tokens, index):
            token.kind, token.text = "op", "of"
        elif last.kind in ("number", "close", "vulgar", "scale"):
            if word == "in" and (
                index == len(tokens) or tokens[index].kind in ("stop", "rel", "op")
            ):
                token.text = "inches"
            elif word in words.SCALES:
                token.kind, token.number = "scale", words.SCALES[word]
            elif word in ("percent", "degrees", "degree", "度"):
                token.kind, token.text = "post", "%" if word == "percent" else "°"
            elif word in words.POWERS:
                out.append(Token("op", "^", token.start, token.start))
                token.kind, token.number = "number", words.POWERS[word]
        elif last.kind == "rel" and word in words.HEDGES:
            last.text = "≈" if last.text == "=" else last.text
            continue
        out.append(token)
    return out


def _is_event(out: list[Token], following: list[Token]) -> bool:
    """The middle of `P(A or B)`."""
    if len(out) < 3 or len(following) < 2:
        return False
    return out[-3].text == "P" and out[-2].text == "(" and following[1].text == ")"


def _is_share(out: list[Token]) -> bool:
    """Whether what precedes "of" is a percentage or a fraction."""
    last = out[-1]
    if last.text == "%" or last.kind == "vulgar" or (last.kind == "number" and 0 < last.number < 1):
        return True
    if last.kind == "number":
        return len(out) > 2 and out[-2].text == "/" and not last.gap
    return last.text == "}" and len(out) > 6 and out[-7].text == "frac"


def _starts_operand(tokens: list[Token], index: int) -> bool:
    if index < len(tokens) and tokens[index].text == "-":
        index += 1
    return index < len(tokens) and tokens[index].kind in STARTS_OPERAND


def _operator_at(
    tokens: list[Token], index: int, out: list[Token]
) -> tuple[tuple[str, str], int] | None:
    phrases = [tokens[index].text.lower()]
    for token in tokens[index + 1 : index + 5]:
        if (longer := f"{phrases[-1]} {token.text.lower()}") not in _OPENINGS:
            break
        phrases.append(longer)
    for size in range(len(phrases), 0, -1):
        meaning = words.OPERATORS.get(phrases[size - 1])
        if meaning is None or not _starts_operand(tokens, index + size):
            continue
        if meaning[1] == "mod" and out[-1].text == "(":
            return meaning, size
        for earlier in reversed(out[-4:]):
            if earlier.kind != "word":
                return (meaning, size) if earlier.kind in ENDS_OPERAND else None
            if earlier.text.lower() in words.CLAUSE_WORDS or meaning[1] in ("choose", "mod"):
                break
    return None


def _merged(kind: str, phrase: list[Token]) -> Token:
    text = " ".join([token.text for token in phrase])
    first = phrase[0]
    return Token(kind, text.lower(), first.start, phrase[-1].end, first.gap, first.typeset)


def _breaks(word: Token, *, in_name: bool = False) -> bool:
    text = word.text.lower()
    if not text.isascii():
        return text.endswith(words.CLAUSE_ENDINGS) or text.startswith(words.CLAUSE_ENDINGS)
    return text in words.CLAUSE_WORDS and not (in_name and text in words.NAME_WORDS)


def _unit_length(first: Token, texts: list[str]) -> int:
    """How many leading words surely belong to the number before them."""
    if _breaks(first) or texts[0][0] == "的" or texts[0] in ("for", "in", "on", "at", "of", "the"):
        return 0
    if not texts[0].isascii() and len(texts[0]) > 5:
        return 0
    size = 2 if texts[0] in words.UNIT_POWERS and len(texts) > 1 else 1
    return size + 2 if texts[size : size + 1] == ["per"] and len(texts) > size + 1 else size


def _phrase(phrase: list[Token], out: list[Token], following: list[Token]) -> None:
    before = out[-1] if out else _EDGE
    after = following[0]
    if before.kind in ENDS_OPERAND and before.kind != "bar":
        _after_operand(phrase, out, following)
    elif before.text == "/" and len(out) > 1 and _is_rate(phrase, out, after):
        out.pop()
        out.append(Token("unit", "per", before.start, before.end, False, before.typeset))
        _after_operand(phrase, out, following)
    elif before.kind in _LINKS and before.text != ":":
        size = next(
            (i for i, word in enumerate(phrase) if _breaks(word, in_name=True)), len(phrase)
        )
        out.append(_merged("name" if size else "junk", phrase[: size or 1]))
        if size < len(phrase):
            _before_operand(phrase[size:], out, following)
        elif after.kind in STARTS_OPERAND and after.text != "(":
            out[-1].kind = "junk"
    elif before.kind == "open" and after.kind == "close" and len(phrase) <= _LONGEST_NAME:
        out.append(_merged("name", phrase))
    else:
        _before_operand(phrase, out, following)


def _is_rate(phrase: list[Token], out: list[Token], after: Token) -> bool:
    """Whether the word after a slash is the second half of a unit, as in `$3/box`."""
    if out[-2].kind == "unit" or phrase[0].text.lower() in words.UNITS:
        return out[-2].kind in ("unit", "number", "close", "post")
    if out[-2].kind != "number" or len(out) < 3:
        return False
    return out[-3].kind == "money" or (out[-3].kind == "rel" and after.kind not in _LINKS)


def _after_operand(phrase: list[Token], out: list[Token], following: list[Token]) -> None:
    before, after = out[-1], following[0]
    texts = [token.text.lower() for token in phrase]
    left_maths = before.typeset and not phrase[0].typeset
    continues = (after.kind in _LINKS and after.text != ":") or after.kind == "close"
    if left_maths and (after.text == "-" or after.kind == "close"):
        continues = False
    if after.text == "-" and after.gap and not following[1].gap and len(phrase) > 2:
        continues = False
    named = before.kind == "symbol" and not phrase[0].typeset
    if continues and len(phrase) <= _LONGEST_UNIT and not any(map(_breaks, phrase)) and not named:
        modified = any(text in words.RESULT_MODIFIERS for text in texts) or "of" in texts[:1]
        out.append(_merged("junk" if modified else "unit", phrase))
        return
    if after.kind == "number" and _is_compound(texts, following):
        out += [_merged("unit", phrase[:1]), Token("op", "compound", after.start, after.start)]
        return
    if texts == ["and"] and before.kind == "number" and _is_fraction(following):
        out.append(Token("op", "mixed", phrase[0].start, phrase[0].end))
        return
    compares = texts[1:] == ["than"] and after.kind in STARTS_OPERAND
    foreign = left_maths and not texts[0].isascii() and texts[0] not in words.MEASURE_WORDS
    size = 0 if named or foreign else _unit_length(phrase[0], texts)
    modifies = texts[0] in words.RESULT_MODIFIERS and texts[0] != "倍"
    if modifies or texts[:2] == ["out", "of"] or compares:
        out.append(_merged("junk", phrase[:1]))
    elif size:
        out.append(_merged("unit", phrase[:size]))
    if size < len(phrase):
        _before_operand(phrase[size:], out, following, attached=len(phrase) < 4)
    elif after.kind in STARTS_OPERAND:
        takes = (
            after.text == "("
            or texts[-1].endswith(("的", "比", "分之"))
            or texts[-1] in words.OPERAND_TAKERS
        )
        out.append(Token("doubt" if takes else "stop", "#", after.start, after.start))


def _is_compound(texts: list[str], following: list[Token]) -> bool:
    """`2 hours and 30 minutes`, `3元5角`."""
    if texts[1:] not in ([], ["and"]):
        return False
    first, second = words.UNITS.get(texts[0]), words.UNITS.get(following[1].text.lower())
    return f"{first}/{second}" in words.COMPOUNDS


def _is_fraction(following: list[Token]) -> bool:
    top, slash, bottom = following[:3]
    return top.kind == bottom.kind == "number" and slash.text == "/" and top.number < bottom.number


def _before_operand(
    phrase: list[Token], out: list[Token], following: list[Token], *, attached: bool = False
) -> None:
    """End the last span, and start the next with a name if an operator needs one."""
    after, last = following[0], phrase[-1].text.lower()
    edge = Token("stop", "words", phrase[0].start, phrase[-1].end)
    out.append(edge)
    signed = after.text in ("-", "±") and (
        (after.gap and not following[1].gap and not phrase[-1].typeset)
        or after.typeset != phrase[-1].typeset
        or _breaks(phrase[-1])
    )
    called = after.text == "(" and not after.gap and last.isascii()
    if (after.kind in _LINKS and after.text != ":" and not signed) or (
        called and not _breaks(phrase[-1])
    ):
        size = 1
        while size < min(len(phrase), _LONGEST_NAME) and not _breaks(
            phrase[-size - 1], in_name=True
        ):
            size += 1
        edge.end = phrase[-size].start
        out.append(_merged("name", phrase[-size:]))
    elif last == "of":
        noun = phrase[-2].text.lower() if len(phrase) > 1 else ""
        if noun.removesuffix("s") in words.TAKES_OF or (attached and not noun):
            edge.kind = "doubt"
    elif last in words.OPERAND_TAKERS or (
        not last.isascii() and last.endswith(("的", "负", "根号"))
    ):
        edge.kind = "doubt"
