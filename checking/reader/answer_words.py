"""The words around a value that make it less than an answer, in English and Chinese.

A pattern named `..._BEFORE` is searched in the text that ends at the value, and one named
`..._AFTER` is matched at the text that follows it. Both see text that `plain` has made.
"""

import re

_MARKUP = re.compile(r"\\(?:text\w*|mbox|mathrm|boxed|q?quad)\b|\\[()\[\],;:! ]|[$£€¥*`{}\"“”]")


def plain(text: str) -> str:
    """Lower case, without typesetting or currency signs."""
    return re.sub(r"[ \t~]+", " ", _MARKUP.sub(" ", text.lower().replace("’", "'")))


def _words(pattern: str) -> re.Pattern[str]:
    """In `pattern`, white space is layout and `_` is a space."""
    return re.compile(re.sub(r"\s+", "", pattern).replace("_", " "))


_NOUN = r"_?(?:[a-z%]+_?|[\u4e00-\u9fff]{1,2}?)?"
_BOUNDED = r"_?(?:about_|approximately_)?$"

DENIED_BEFORE = _words(
    r"""(?:(?:\bnot|n't|\bcannot|\bisnt|\bnever|\bneither|\bnor|\bno_way)
        (?:_(?:be|equal|equals|to|exactly|just|possibly|really|quite|even|think|believe|that|it|it's|is|get))*
    | \b(?:rather_than|instead_of|other_than|except|anything_but|different_(?:from|to)|rule[ds]?_out
        |(?:wrong|mistake)_to_say)
    | ^_?(?:≠|!=|\\neq?)
    | 不(?:可能|会|能|应该?)?(?:是|为|等于|选) | [而并]非 )_?\(?$"""
)
DENIED_AFTER = _words(
    _NOUN
    + r"""[,(_]*(?:(?:is|was|which_is|but_that_is|would_be)_)?(?:
        (?:(?<=[s(]_)(?:wrong|incorrect)|(?<=[,(])_?wrong|impossible|invalid|extraneous|reject(?:ed)?|discard(?:ed)?|n/a
            |too_(?:big|small|high|low|large))_?(?:[.,;!)\n]|$|as\b|since|because|so\b)
      | (?:is_?n't|not|can't_be|cannot_be|doesn't|does_not)_
            (?:the_(?:\w+_)?answer|a_solution|right|correct|possible|valid|work\b|it\b)
      | \?_?(?:no|nope)\b | 舍去? | 不对 | 是错的 | 不合 | 不是(?:正确)?答案 | ✗ | ✘ )"""
)
STRICT_BEFORE = _words(
    r"""(?:(?<!no_)(?<!not_)\b(?:more|less|fewer|greater|larger|smaller|bigger|higher|lower)_than
    | \b(?:exceeds?|exceeding|in_excess_of|almost|between|upwards_of)
    | (?:^_?|\b(?:is|are|be|it's|just|well|somewhere|something|bit|little
        |anything|number|value)_)
        (?:over|under|above|below)
    | (?<!不)(?:大于|小于|多于|少于|高于|低于|超过) | 不到 | 不足 | 不止 | 介于 )"""
    + _BOUNDED
)
INCLUSIVE_BEFORE = _words(
    r"""(?:\bat_(?:least|most) | \ba_(?:min|max)imum_of
    | \bnot?_(?:more|less|fewer|greater)_than | than_or_equal_to
    | (?:^_?|\b(?:is|be)_)up_to | (?:至少|至多|最多|最少)[是为有]?
    | 不(?:大于|小于|多于|少于|低于|超过)
    | [大小]于或?等于 )"""
    + _BOUNDED
)
BOUND_AFTER = _words(
    _NOUN
    + r"""(?:,?_?(?:or|and)_(?:more|less|fewer|greater|higher|lower|above|below|over|under|up)\b
    | at_(?:least|most)\W*$ | [或及]?以[上下内] | 或更[多少大小] | (?<=^)多(?![\d少出]))"""
)
ASKS_FOR_AN_EXTREME = _words(
    r"""\b(?:least|most|fewest|smallest|largest|greatest|minimum|maximum|need\w*|requir\w+|must)\b
    | 至少|至多|最[多少大小]|需要"""
)
"""Where the problem or the sentence has one of these, "at least 5" is the answer 5."""

UNSURE = _words(
    r"""\b(?:maybe|perhaps|possibly|might|unless|unsure|also_possible|no_idea|stuck|give_up)\b
    | (?:\bnot|n't_be)_(?:sure|certain) | (?:n'?t|not)_(?:know|tell|finish|decide)
    | 也许|或许|不确定|不知道|不会[做算了]|说不准"""
)
ONE_OF_SEVERAL = _words(r"\b(?:could|may|can)_(?:also_)?be_?$ | 可能[是为]_?$")
ALTERNATIVE = _words(r"\b(?:or|alternatively|otherwise|versus|vs)\b | 或 | 还是")
CHECK = _words(
    r"""(?:^|(?<=[\n.,;(。，]))\W*
    (?:(?:(?:now|to|let's|let_me|let_us|i|we|can|as_a|double|quick|sanity)(?:_|-))*
        (?:check(?:ing|ed)?|verify(?:ing)?|verification|test|proof|estimate
        |lhs)\b|验证|检查)
    | 验算|检验"""
)
REASON = _words(r"\b(?:(?:because|since|cos)\b|as_(?=[\d(])) | 因为 | ∵")
CONSEQUENCE = _words(
    r"""\b(?:so|therefore|thus|hence|then|gives|we_get|leaving|which_(?:is|means|gives|makes|leaves)
        |round(?:s|ed|ing)?)\b | -+> | => | [→⇒⟹∴] | \\(?:implies|[rR]ightarrow|therefore)
    | 所以|因此|[,，][即故则]"""
)

_OPERATION = r"""(?:add(?!_up_to)|subtract|multiply|divide|find|calculate|compute|solve|substitute
    |simplify|determine|convert|work_out|figure_out|take_away|re-?check|re-?do|re-?calculate)\b"""
MORE_TO_DO = _words(
    rf"""(?:(?:^|[.\n])_?|\b(?:now|next|then|first|finally|still|let's|let_me|let_us|(?:we|i)_
        (?:need|have|must|should|will|can))\b[^.\n]{{0,30}}?\b){_OPERATION}
    | \b(?:wait|hmm+|next,?_(?:we|i|step)|now,?_(?:we|i|let|for))\b
    | 接下来|下一步|等等|[还再][需要]*[加减乘除求算]"""
)
RESULT = _words(
    r"[=≈] | \b(?:get|got|gets|gives?|makes?|leaves?|is|are|equals?|obtain)\b | 得|等于|是"
)
OPEN_SUM = _words(r"(?:[+×÷=(] | [\d)]_?[-/^])_?$")
DANGLING = _words(
    r"""(?:\b(?:the|an|[a-z]{2,}_a|to|of|and|or|by|then|so|but|because|plus|minus|we|their
        |equals|(?<!it_)is)
    | \b(?:and|so|then|but)_the_(?!answer|sum_(?:is|works))[a-z_]+
    | : | 然后|所以|[再加减乘除是为]|等于)_?$"""
)
WRAPS_UP = _words(r"\W*(?:that|this|it|so|which|hope|i_hope|done|yes|correct|check)")
TAKEN_BACK = _words(
    r"""\b(?:that|this|which)(?:'s|_is|_was|_answer_is)_(?:wrong|incorrect|not_(?:right|correct))
    | \bthat_(?:can't|cannot)_be_right | \bi_made_an?_(?:mistake|error) | 不对|算错了
    | ^\W*(?:or|maybe|perhaps|或者?|也可能)(?![a-z])[^\n.=]{0,30}(?:\d|\b[a-h]\W*$)"""
)
SECOND_THOUGHT = _words(r"\b(?:wait|hmm+|actually|let_me_(?!know))|等等")
