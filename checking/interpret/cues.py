"""Patterns for the prose around a claim.

Lists of cue words are in cues.toml, and each becomes an attribute of this module on first use.
The patterns here are about layout and grammar. All expect lower-case text.
"""

import re
import tomllib
from functools import cache
from importlib import resources
from typing import Any

from thinkpause.checking.reader.layout import CLOSES, OPENS
from thinkpause.checking.sieve import Sieved

_PLACEHOLDERS = {
    "{claim}": OPENS + "$",
    "{is}": r"(?: (?:of|that|for|to) [^,.;:=]{0,60}?)?"
    rf" ?(?:is|equals|will be|[=:：为是]){OPENS}$",
}


@cache
def word_lists() -> dict[str, dict[str, Any]]:
    return tomllib.loads(resources.files(__package__).joinpath("cues.toml").read_text("utf-8"))


def __getattr__(name: str) -> Sieved:
    if not name.isupper() or name not in word_lists():
        raise AttributeError(name)
    cue = globals()[name] = _cue(name)
    return cue


@cache
def _cue(name: str) -> Sieved:
    row = word_lists()[name]
    either = "|".join([f"(?<![a-z])(?:{'|'.join(row['en'])})", *row.get("zh", ())])
    pattern = f"(?:{either}){row.get('then', '')}"
    for placeholder, meaning in _PLACEHOLDERS.items():
        pattern = pattern.replace(placeholder, meaning)
    return Sieved(pattern)


def length(prose: str) -> int:
    """In words, counting two Chinese characters as one."""
    return len(prose.split()) + (0 if prose.isascii() else len(CHINESE.findall(prose)) // 2)


def _only(words: str, chinese: str) -> str:
    """Nothing but these words, punctuation and LaTeX commands."""
    return rf"(?:\\[a-z]++|[\W_]|(?:{'|'.join(words.split())})(?![a-z])|{chinese})*+"


# Layout
CHINESE = re.compile(r"[\u4e00-\u9fff]")
ENGLISH = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,} [a-z]{2,}")
SIGNIFICANT = re.compile(r"([1-9]|one|two|three|four) ?(?:sig|s\.?f\b|位有效)")
NUMBERED = re.compile(r"(?m)^\W*\d{1,2}[.)] ")
DECIMAL_COMMA = re.compile(r"[€£$] ?\d+,\d\d?(?![\d,$])|(?<![\d,(])\d+,\d\d? ?(?:[€%]|[a-z])")
STEP_LABEL = re.compile(r"(?m)^[^\w\n]*(?:(?:step|thought|步骤|思考) ?\d*[:：.]|\d{1,2}[.)、] )")
OPENS_ITEM = Sieved(r"(?:^|\n)\s*(?:- |\* |• |\d{1,2}(?:\. |\) ))[\s$*\\(]*\Z")
HEADS_ITEM = re.compile(r"[ $*\\)]*[:：]")
NOUN = re.compile(r" [a-z]{2,}s\b")
DERIVED_MATRIX = re.compile(r"\b[A-Z] ?[-+*^²]|\b[\dA-Z][A-Z]\b|[Ii]nverse|[Aa]dj|逆|伴随")
ANY_BASE = re.compile("base|进制")
BULLET = re.compile(r"(?:\n|\\\)|\$)\s*[-*•] ")
ANSWER = Sieved(r"answer|boxed|fbox|####|答|(?<![^\n]) *a:")

# Just before a claim
AFTER_DELIMITER = re.compile(r"(?:\\[(\[\\]|[$&]|\\(?:implies|rightarrow|q?quad)|\w\*?\})\s*$")
JOINS_NUMBER = re.compile(
    r"\d[\d,.]*+[^\d=.,;:。，]{0,30}(?<![a-z])(?:of|and|with|at|for|each|plus)[ $\\(]*$"
)
"""A number that may belong to the calculation: "3 boxes of"."""
QUALIFIED = re.compile(r"(?:[a-z表底侧]|surface |base |lateral |section\w* )$")
"""What makes "area" another area."""

# Between two claims, or between a formula's name and the formula
LISTS = re.compile(
    r"(?=(?s:.*)(?:[,，、;；或和且]|\b(?:and|or)\b|quad))" + _only("and or", "或者?|[和且]")
)
CONCLUDES = re.compile(
    _only(
        """so thus hence therefore then this which that gives give giving yields yielding implies
        implying means meaning leads leading results resulting we us get find have obtain to in is
        it follows now finally next i e from""",
        "所以|因此|从而|于是|可得|得到|[得即则故]",
    )
)
AS = re.compile(rf"{CLOSES} (?:as|into|to get){OPENS}")
INTRODUCES = re.compile(
    r"(?: ?\(?[$\\( ]*[a-z][$\\) ]*(?![a-z]))?"
    r"(?: (?:with|of) (?:radius|side|base|length|height)[^,.;:=]{0,50}?)?"
    + _only(
        """is are equals will would be then therefore thus now just simply equal to given by
        calculated computed found as using the formula we have get gives states that says""",
        "公式|可得|[为是得即有]",
    )
)

# Just after a claim
CONTINUES = re.compile(
    rf"{CLOSES}[.。]?\s*(?:this|which|that|but|however|since this|[这但与]|显然)"
)
ENDS_CLAUSE = re.compile(
    r"\s*(?:\\\]|\$\$|\\end)"
    r"|[ $\\)]*(?:[.,:;，。；\n]|$|which|simplif|becomes|can be|reduces|expands)"
)
CALLED_FALSE = re.compile(
    r"[^,.;:(=，。]{0,30}?[,;:(—，。]?\W*(?:text\W*)?(?:(?:but|and|so|however|clearly)\W+)?"
    r"(?:(?:which|that|this|it|(?:the )?(?:equation|statement))\W+)?"
    r"(?:(?:is|s|was|would be|gives|leads to|clearly|obviously|also|an?) )*"
    r"(?:false|incorrect|invalid|untrue|wrong|contradict|impossible|absurd|nonsens|inconsistent|"
    r"no\)|nope|fails?\b|never (?:true|holds)|mistake|error|can(?:'t| ?not) be(?: true| right)?|"
    r"(?:is|does)?(?:n't| ?not) (?:true|possible|valid|correct|right|hold|equal|the case)|"
    r"[^，。]{0,6}(?:矛盾|不成立|不可能|不正确|错误|有误|不对).*)"
    r"[a-z]*(?: statement)?"
    r"(?= ?[^a-z ]| ?$| (?:since|because|as|so|and|here|for|in|with|when|the|our)\b)"
)
"""What follows a calculation calls it false, and is no remark on something else."""
TAKEN_BACK = re.compile(
    r"[^.!?\n=。]{0,30}[.!?,。，]?[\W_]*(?:(?:but|oh|hmm+|actually|sorry)\W+)*"
    r"(?:(?:wait|hold on|no|oops|sorry)\W+(?:no\b|i mean|actually|"
    r"(?:that|this|it)(?:'s| is| was| can|'s| does)[a-z' ]{0,12}(?:wrong|not|'t|incorrect|mistake))"
    r"|oops|correction|scratch that|i (?:made a|mis(?:calc|spoke))|等等|不对|算错)"
)
FAILS = re.compile(
    r"[^.!?\n=]{0,30}[.!?,]?[\W_]*(?:no\W+)?"
    r"(?:that|this|which)(?:'s| is| does)(?: false| untrue| not true|(?: not|n't) (?:work|hold))"
)
NEGATED = re.compile(r"(?:\b(?:no|without|not an?|any)|没有)\W*$")
RESTRICTS = re.compile(
    r"[\s$\\)\],，(]*(?:\\?text\{ ?)?(?:quad )?"
    r"(?:for(?! all| any| every| some)|if|when|on\b|当|[a-z0-9-]+ ?(?:[<>≤≥]|\\[lg]e))"
)
"""A definition that holds only on part of the domain."""
FOR_ALL = re.compile(rf"{CLOSES},? ?for (?:all|any|every) (?:real|positive)")
LIST_GOES_ON = re.compile(rf"{CLOSES}[,，、] ?[$\\( ]*-?\d+(?![\d.]* ?[a-z])")
FROM_INDEX = re.compile(r"(?:[>≥]|\\geq?) ?[2-9]|> ?1")
"""A recurrence that starts late: "for n ≥ 3"."""


def is_telling(sentence: str) -> bool:
    """Whether it has any word by which a sentence bears on how one line leads to the next."""
    names = ("SUBJECT", "PART", "NEW_PREMISE", "SUPPOSED", "MANIPULATES", "SUBSTITUTES")
    return any(_cue(name).search(sentence) for name in (*names, "REWRITES", "SYSTEM", "NEW_SCOPE"))
