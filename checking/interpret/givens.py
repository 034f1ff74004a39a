"""Values that a problem gives in words: "a radius of 5", "X的方差为2"."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations

from thinkpause.checking.interpret.distributions import stated_distributions
from thinkpause.checking.maths.polynomials import coefficients
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.tokens import NUMBER, narrow, number_of
from thinkpause.checking.reader.tree import Exact, difference, symbol
from thinkpause.checking.sieve import Sieved

_VALUE = rf"(-?(?:{NUMBER})(?:/\d+)?)(?![\d^√π]|\.\d|[a-z](?![a-z])(?<![mg])|\s*\\(?:sqrt|pi))"
_IS = r" ?(?:is|of|=|为|是|等于)? ?"
_X = r"(?<![A-Za-z])([A-Z])(?![A-Za-z])"
_BETWEEN = r"(?: (?:between|of) (?:them|[A-Z] and [A-Z]))?"
_AND = r" ?(?:and|和|与|[,，、]) ?"
_MOMENTS = {
    "Var({}) = {}": r"(?:variance|方差)",
    "Var({}) = ({})^2": r"(?:standard deviation|标准差)",
    "E({}) = {}": r"(?:mean|expected value|expectation|期望|均值)",
}
_CORRELATION = re.compile(
    rf"(?:correlation(?: coefficient)?|相关系数|ρ|\\rho)"
    rf"(?:_\{{?[A-Z]{{2}}\}}?)?{_BETWEEN}{_IS}{_VALUE}"
)
_COVARIANCE = re.compile(rf"(?:covariance|协方差){_BETWEEN}{_IS}{_VALUE}")
_AFTER = {
    "length": "long",
    "width": "wide",
    "height": "high|tall",
    "sides": "sides",
    "years": "years",
}
"""Words that name a quantity from behind its value: "8 m long"."""
_KINDS = {
    "continuous": "continuous|连续", "discrete": "discrete|离散",
    "even": "even|偶", "odd": "odd|奇",
    "positive": "positive|正", "negative": "negative|负", "rational": "rational|有理",
    "irrational": "irrational|无理", "an integer": r"(?:[a-z-]{1,12} )?integer|正?整数",
}  # fmt: skip
OPPOSITE_KINDS = {kind: list(_KINDS)[at ^ 1] for at, kind in enumerate(list(_KINDS)[:-1])}
_KIND = "|".join(f"(?P<k{at}>{words})" for at, words in enumerate(_KINDS.values()))
_IS_OF_KIND = re.compile(
    r"(?<![\w\\^'+*/-])(?<![-+*/=] )(?P<name>[A-Za-z])[$\\) ]*"
    rf"(?:(?:is|be|as|has|follows) (?:an? )?|(?:[是为]|看作|服从)(?:一个)?)(?:{_KIND})"
    r"(?![a-z]| or|整?数或)(?P<whole> integer|整数)?",
    re.ASCII,
)
_KIND_OF_VARIABLE = re.compile(
    rf"(?:{_KIND})(?:型?随机变量| random variable)[$\\( ]*(?P<name>[A-Z])(?![A-Za-z])(?P<whole>)"
)
_POINT = re.compile(r"(?<!~ )(?<!sim )(?<![A-Za-z\\])([A-Z]) ?(\((?: ?-?\d+(?:\.\d+)? ?[,)]){2,3})")
_ROOT = r"(?:\b[a-zA-Z]|\\[a-z]+|[α-ω])(?:_\{?\d\}?|[₁-₄])?"
_ROOTS = re.compile(
    rf"({_ROOT}(?:,? (?:and )?{_ROOT}){{1,3}}),? (?:be|are|denote) the (?:[a-z]+ ){{0,2}}"
    r"(?:roots|zeroe?s|solutions) (?:of|to) (?:the )?(?:[a-z]+ ){0,2}[\s\\\[]*$"
)
_HAN_ROOTS = re.compile(rf"({_ROOT}(?:[,，、和与] ?{_ROOT}){{1,3}}) ?[是为]\w{{0,8}}方程 ?$")
_MARKUP = re.compile(r"\\[()]|\$")
_STATISTICAL = Sieved(r"varian|deviation|expect|方差|标准差|期望|N\(|N \(")


def stated_equations(problem: str, claims: list[Claim]) -> list[str]:
    """What a problem gives in words or in shorthand, each as an equation."""
    places = _POINT.findall(narrow(problem))
    points = [f"{name} = {place}" for name, place in places if len(dict(places)) > 1]
    return [*_stated_moments(problem), *points, *_vieta(problem, claims)]


def _vieta(problem: str, claims: list[Claim]) -> Iterator[str]:
    """The symmetric functions of roots that the problem names: "r and s are the roots of ..."."""
    for claim in claims if re.search("root|zero|solution|根", problem) else ():
        before = _MARKUP.sub("", claim.step.text[max(0, claim.start - 120) : claim.start])
        named = _ROOTS.search(before) or _HAN_ROOTS.search(before)
        if not named or claim.relations not in ((), ("=",)) or not claim.readable:
            continue
        names = [name for name in re.split(r"[\s,，、和与]+|\band\b", named[1]) if name]
        whole = (
            claim.sides[-1] if claim.subject or not claim.relations else difference(*claim.sides)
        )
        unknown = min(whole.free, key=lambda name: name not in "xztyw", default="")
        parts = coefficients(whole, unknown)
        if parts is None or len(parts) != len(names) + 1:
            continue
        for size in range(1, len(parts)):
            products = " + ".join(map(" * ".join, combinations(names, size)))
            yield f"${products} = {'-' * (size % 2)}({parts[-1 - size]})/({parts[-1]})$"


def _stated_moments(problem: str) -> list[str]:
    """Means, variances and a covariance that the problem describes, each as an equation."""
    if not _STATISTICAL.search(problem):
        return []
    text = _MARKUP.sub("", narrow(problem))
    found = [form.format(*pair) for form, word in _MOMENTS.items() for pair in _moments(text, word)]
    for name, row in stated_distributions(problem).items():
        variance = row.of("Var", symbol(name), name)
        found += [f"Var({name}) = {variance}"] if variance and row.variance == "b" else []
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
    pair = rf"{_X}{_AND}{_X}[^A-Z.。]{{0,50}}?{word}s?(?: are|分别[为是])? ?{_VALUE}{_AND}{_VALUE}"
    for first, second, a, b in re.findall(pair, text):
        yield from ((first, a), (second, b))


@lru_cache(maxsize=256)
def _quantity(meaning: str) -> re.Pattern[str]:
    word = re.escape(meaning)
    if not meaning.isascii():
        return re.compile(rf"(?<![周边棱上下]){word}(?:长度?|度)?(?:[a-z] ?=)?{_IS}{_VALUE}")
    owner = r"(?: of (?:the|a|an|each|its) [a-z]+)?(?: [a-z](?= ?=))?"
    after = rf"|{_VALUE}(?: [a-z]+)? (?:{_AFTER[meaning]})\b" if meaning in _AFTER else ""
    return re.compile(rf"(?<![a-z]){word}{owner}{_IS}\$?{_VALUE}{after}")


def described(text: str, meanings: Iterable[str]) -> Exact | None:
    """The one value that lower-case prose gives for a quantity with any of these names."""
    text = _MARKUP.sub("", text)
    for meaning in meanings:
        found = {match[match.lastindex or 1] for match in _quantity(meaning).finditer(text)}
        if found:
            literal = found.pop()
            plain = not found and "/" not in literal and len(literal) < 30
            return (
                number_of(literal.lstrip("-")) * (-1 if literal[0] == "-" else 1) if plain else None
            )
    return None


def stated_kinds(text: str) -> Iterator[tuple[int, int, str, str]]:
    """The start, end, name and kind of each "n is even" or "连续型随机变量X"."""
    random = "random var" in text or "随机变量" in text
    for match in (*_IS_OF_KIND.finditer(text), *_KIND_OF_VARIABLE.finditer(text if random else "")):
        kinds = [kind for at, kind in enumerate(_KINDS) if match[f"k{at}"]]
        for kind in [*kinds, "an integer"] if match["whole"] else kinds:
            yield match.start(), match.end(), match["name"], kind
