"""Cue words that say what a writer is doing with a claim, in English and Chinese."""

import re


def _cue(english: str, chinese: str = "", *, before: str = "", after: str = "") -> re.Pattern[str]:
    """Alternatives are separated by commas. English ones must start a word."""
    latin = "|".join(part.strip() for part in english.split(","))
    either = "|".join([rf"(?<![a-z])(?:{latin})", *chinese.split()])
    return re.compile(f"{before}(?:{either}){after}")


REJECTED = _cue(
    r"""false, contradict, impossible, absurd, incorrect, invalid, untrue, wrong, fails?\b, nonsens,
    not (?:a |an |be )?(?:true|possible|valid|correct|equal|solution|root|satisf|hold|work|match|right),
    (?:does|do|did|is|can|could|wo)(?:n't|not| not) (?:hold|work|satisf|true|be\b|happen|equal|match|make sense|possible|valid|right),
    no (?:real |integer |valid )?solution, never, inconsistent, mistake, an error, extraneous, reject,
    discard, not the case, no\), nope""",
    "矛盾 不成立 不可能 不符 不满足 不正确 错误 有误 无解 舍 不合 不对 不等 增根",
)
TESTED = _cue(
    r"""whether, check(?:ing)? if, see if, test(?:ing)? if, would (?:need|mean|require|imply|give|force|have to),
    (?:not|never) (?:true|have|say|the case), cannot have, can't have, false that, claims?\b, mistak,
    incorrectly, wrongly, instead of, contradiction""",
    "是否 假如 误 不可能 矛盾",
)
CONDITION = _cue(
    r"if, suppose(?: that)?, supposing, assum(?:e|ing)(?: that)?, unless",
    "若 如果 假设",
    after=r"[\s$\\(\[]*$",
)
SUPPOSED = _cue(
    r"""if\b, let\b, let's (?:try|assume|say|take|set|choose|consider|test|check|start with|use), suppos,
    assum, try, trying, case, when\b, for[\s$\\(\[]*$, for (?:example|instance), e\.g, say\b, choos, pick,
    tak(?:e|ing)\b, set(?:ting)?\b, consider, test, guess, at[\s$\\(\[]*$, with[\s$\\(\[]*$""",
    "若 如果 假设 设 令 当 取 情况 情形 例如 比如 尝试 试 考虑",
)
NEW_SCOPE = _cue(
    r"""case\b, subcase, option, scenario, otherwise, alternatively, another, similarly, re-?(?:evaluat|calculat|check|consider|examin|visit),
    mistake, correct(?:ion|ed|ly)?\b, actually, wait\b, instead, iteration, update, new\b, now let""",
    "情况 情形 否则 同理 类似 另一 重新 更正 迭代 更新",
)
ROUNDED = _cue(
    r"""round, nearest, approx, about\b, roughly, estimat, whole, integer, remainder, left over, leftover,
    full\b, complete\b, at least, at most, floor, ceil, quotient, almost, nearly""",
    "约 四舍五入 取整 保留 近似 估 整数 余 至少 最多 进一 去尾",
)
ESTIMATE = _cue(
    r"estimat\w*, expect\w*, should be, roughly, ballpark, guess",
    "估计 估算 大约 预计",
    after=r"[^.\d=]{0,30}?(\d[\d,]*(?:\.\d+)?)(?![\d,]*\s*[-+*/×x])",
)
MODULAR = _cue(r"p?mod\b, bmod, modul, remainder, residue, (?:last|units?|ones) (?:\w+ )?digit, congruen", "模 余数 同余 个位 末位")
OTHER_BASE = _cue(r"base[- $\\(]*(?:\d|two|three|four|five|six|seven|eight|nine|twelve|sixteen|[a-z]\b), binary, octal, hexadec, ternary", "进制")
OWN_OPERATOR = _cue(r"operat(?:ion|or)\b.{0,60}defin, defin.{0,60}operat(?:ion|or)\b", "新运算 定义运算 规定运算")
OPENS_CLAUSE = _cue(
    r"so, and, then, that, since, because, thus, hence, therefore, now, first, next, as, but, well",
    "所以 因为 即 则 那么 因此",
    before=r"(?:^|[.,:;，。：；\n]|",
    after=r")[\s$*\\(\[]*$",
)
CONTINUES = re.compile(r"[\s$\\)\].。]*(?:this|which|that|but|however|since this|这|但|显然|与)")
SENTENCE_END = re.compile(r"[.!?](?=\s|$)(?<!\.\.\.)|[。；！？]|(?<![:：,，\[$\s])[ \t]*\n(?!\s*(?:\\\]|\\\[|\$\$|=|&))")
CHINESE = re.compile(r"[\u4e00-\u9fff]")
DEFINES = _cue(r"let\b(?!'s), defin, denot, call", "设 令 记 定义")
STEP_LABEL = re.compile(r"(?m)^\W*(?:(?:step|thought|步骤|思考) ?\d*[:：.]|\(?\d{1,2}[.)、] )")
REWRITES = _cue(
    r"""simplif, expand, expansion, factor(?:s|ing|ed|i[sz]\w+)?\b, rewrit, rewrot, combin(?:e|ing) (?:the )?(?:like|terms),
    distribut(?:e|ing)\b, reduc(?:es|e|ing) to, becomes, cancel, multipl(?:y|ying) out, calculat, comput, evaluat,
    complet(?:e|ing) the square, written as, collect""",
    "化简 展开 分解 整理 合并 约分 配方 计算 通分",
)
NEW_PREMISE = _cue(
    r"""and\W*$, or\W*$, also, similarly, likewise, other\b, another, while, whereas, case, if\b, when\b, suppos,
    assum, let\b(?!'s| us), given, we know, recall, condition, but\b, however, respectively, for[\s$\\(\[]*$, where,
    (?:first|second|third|fourth|next|last|original|both|two|three|these|each) (?:equation|inequalit|expression|term|part|one),
    equations, need\b(?! to), want, must, should""",
    "且 或 又 同理 另 若 如果 当 设 令 已知 条件 但 分别 其中 情况 第[一二三] 和\\W*$",
)
WORKING_TIME = _cue(r"work, school, shift, business, class, train, practi, sleep, stud", "工作 上班 上学 学习")
ENGLISH = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,} [a-z]{2,}")
ANSWER = re.compile(r"answer|boxed|fbox|####|答|(?m:^\s*a:)")
TRANSFORMS = _cue(
    r"""round, nearest, remainder, digit, mod, count, how many more, there (?:are|is) (?:only|exactly), solutions, values,
    pairs, ways, sum of, product of, minimum, maximum, smallest, largest, least, greatest, convert, absolute,
    differen, los[st], below, debt, owe, decreas, drop""",
    "取整 余 个位 最[大小多少] 至少 之和 换算 绝对值 亏 下降 减少 种",
)
