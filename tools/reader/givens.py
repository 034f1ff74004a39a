"""Values that a problem gives in words: "a radius of 5", "X的方差为2"."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from thinkpause.tools.reader.tokens import NUMBER, narrow, number_of
from thinkpause.tools.reader.tree import Exact

_VALUE = rf"(-?(?:{NUMBER})(?:/\d+)?)(?![\d^√]|\.\d|\s*\\(?:sqrt|pi))"
_IS = r" ?(?:is|of|=|为|是|等于)? ?"
_X = r"(?<![A-Za-z])([A-Z])(?![A-Za-z])"
_MOMENTS = {
    "Var({}) = {}": r"(?:variance|方差)",
    "Var({}) = ({})^2": r"(?:standard deviation|标准差)",
    "E({}) = {}": r"(?:mean|expected value|expectation|期望|均值)",
}
_NORMAL = re.compile(
    rf"{_X} ?(?:~|∼|\\sim|服从(?:正态分布)?) ?N ?\({_VALUE}[,，] ?([\d.]+(?:\^2|²)?)\)"
)
_CORRELATION = re.compile(
    rf"(?:correlation(?: coefficient)?|相关系数|ρ|\\rho)(?:_\{{?[A-Z]{{2}}\}}?)?(?: (?:between|of) (?:them|[A-Z] and [A-Z]))?{_IS}{_VALUE}"
)
_COVARIANCE = re.compile(
    rf"(?:covariance|协方差)(?: (?:between|of) (?:them|[A-Z] and [A-Z]))?{_IS}{_VALUE}"
)
_MARKUP = re.compile(r"\\[()]|\$")
_STATISTICAL = re.compile(r"varian|deviation|expect|方差|标准差|期望|N ?\(")


def stated_moments(problem: str) -> list[str]:
    """Means, variances and a covariance that the problem describes, each as an equation."""
    if not _STATISTICAL.search(problem):
        return []
    text = _MARKUP.sub("", narrow(problem))
    found = [form.format(*pair) for form, word in _MOMENTS.items() for pair in _moments(text, word)]
    for name, mean, variance in _NORMAL.findall(text):
        found += [f"E({name}) = {mean}", f"Var({name}) = {variance}"]
    variances = dict(
        re.findall(
            r"Var\((\w)\) ?= ?((?:\([\d./]+\)|[\d./]*\d)(?:\^2|²)?)", " ".join([text, *found])
        )
    )
    names = sorted(variances)
    if len(names) == 2:
        covariance = "Cov({}, {})".format(*names)
        if match := _COVARIANCE.search(text):
            found.append(f"{covariance} = {match[1]}")
        elif match := _CORRELATION.search(text):
            found.append(f"{covariance} = ({match[1]})*sqrt({'*'.join(variances.values())})")
    return found


def _moments(text: str, word: str) -> Iterator[tuple[str, str]]:
    word = rf"(?<![a-z协]){word}"
    yield from re.findall(rf"{word} of {_X}{_IS}{_VALUE}", text)
    yield from re.findall(
        rf"(?<!and ){_X}(?: has| with|的)[^A-Z.。]{{0,30}}?{word}{_IS}{_VALUE}", text
    )
    pair = rf"{_X} ?(?:and|和|与|[,，、]) ?{_X}[^A-Z.。]{{0,50}}?{word}s?(?: are|分别[为是])? ?{_VALUE} ?(?:and|和|与|[,，、]) ?{_VALUE}"
    for first, second, a, b in re.findall(pair, text):
        yield from ((first, a), (second, b))


@lru_cache(maxsize=256)
def _quantity(meaning: str) -> re.Pattern[str]:
    word = re.escape(meaning)
    if not meaning.isascii():
        return re.compile(rf"(?<![周边棱上下]){word}(?:长度?|度)?(?:[a-z] ?=)?{_IS}{_VALUE}")
    owner = r"(?: of (?:the|a|an|each|its) [a-z]+)?(?: [a-z](?= ?=))?"
    return re.compile(rf"(?<![a-z]){word}{owner}{_IS}\$?{_VALUE}")


def described(text: str, meanings: Iterable[str]) -> Exact | None:
    """The one value that lower-case prose gives for a quantity with any of these names."""
    text = _MARKUP.sub("", text)
    for meaning in meanings:
        found = {match[1] for match in _quantity(meaning).finditer(text)}
        if found:
            literal = found.pop()
            plain = not found and "/" not in literal and len(literal) < 30
            return (
                number_of(literal.lstrip("-")) * (-1 if literal[0] == "-" else 1) if plain else None
            )
    return None
