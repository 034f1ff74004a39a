"""Where sentences and clauses begin and end. The patterns expect lower-case text."""

import re

OPENS = r"[\s$*\\(\[:：]*"
CLOSES = r"[\s$\\)\]]*"
_LINE_END = r"(?<![:：,，\[$\s][\s\S])(?:(?<=\n)|[ \t]*+\n)(?!\s*(?:\\\]|\\\[|\$\$|=|&))"
# Each choice opens with a plain character, so that `re` can skip to the next of those.
SENTENCE_END = re.compile(
    r"\.(?=\s|$)(?<!\.\.\.)|!(?=\s|$)|\?(?=\s|$)|。|；|！|？"
    rf"|\n{_LINE_END}|\t{_LINE_END}| (?=\s){_LINE_END}"
)
OPENS_CLAUSE = re.compile(
    r"(?:^|[.,:;，。：；\n]|所以|因为|即|则|那么|因此|(?<![a-z])(?:so|and|then|that|since|because"
    rf"|thus|hence|therefore|now|first|next|as|but|well|number|however)){OPENS}$"
)
