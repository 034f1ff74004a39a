"""Cue words that say what a writer is doing with a claim, in English and Chinese."""

import re


def _cue(english: str, chinese: str = "", *, before: str = "", after: str = "") -> re.Pattern[str]:
    """Alternatives are separated by a comma and a space. English ones must start a word."""
    latin = "|".join(re.split(r",\s+", english))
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
    r"""if\b, let\b(?!'s| us), let's (?:try|assume|say|take|set|choose|consider|test|check|start with|use), suppos,
    assum, try, trying, case, when\b, for[\s$\\(\[]*$, for (?:example|instance), e\.g, say\b, choos, pick,
    tak(?:e|ing)\b(?! (?:the )?(?:square|cube|natural|log|root|recipro|deriv|both|positive)), set(?:ting)?\b, consider, test, guess, at[\s$\\(\[]*$, with[\s$\\(\[]*$,
    (?:plug|substitut)\w*(?: in)?[\s$\\(\[]*$""",
    "若 如果 假设 设 令 当 对于 取 情况 情形 例如 比如 尝试 试 考虑",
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
MODULAR = _cue(
    r"p?mod\b, bmod, modul, remainder, residue, (?:last|units?|ones) (?:\w+ )?digit, congruen",
    "模 余数 同余 个位 末位",
)
OTHER_BASE = _cue(
    r"""(?:in|to|from) base, base-[$\\( ]*\w, base [$\\( ]*\w+[$\\) ]* (?:number|repr|digit|integer|expan|system),
    binary, octal, hexadec, ternary""",
    "进制",
)
OWN_OPERATOR = _cue(
    r"operat(?:ion|or)\b.{0,60}defin, defin.{0,60}operat(?:ion|or)\b, ([a-z]) ?(?:\*|\\ast) ?[a-z] ?= ?[^.,=]{0,20}(?<![a-z])\1",
    "新运算 定义运算 规定运算",
)
OPENS_CLAUSE = _cue(
    r"so, and, then, that, since, because, thus, hence, therefore, now, first, next, as, but, well, number, however",
    "所以 因为 即 则 那么 因此",
    before=r"(?:^|[.,:;，。：；\n]|",
    after=r")[\s$*\\(\[]*$",
)
CONTINUES = re.compile(r"[\s$\\)\].。]*(?:this|which|that|but|however|since this|这|但|显然|与)")
SENTENCE_END = re.compile(
    r"[.!?](?=\s|$)(?<!\.\.\.)|[。；！？]|(?<![:：,，\[$\s])[ \t]*\n(?!\s*(?:\\\]|\\\[|\$\$|=|&))"
)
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
WORKING_TIME = _cue(
    r"work, school, shift, business, class, train, practi, sleep, stud", "工作 上班 上学 学习"
)
ENGLISH = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,} [a-z]{2,}")
ANSWER = re.compile(r"answer|boxed|fbox|####|答|(?m:^\s*a:)")
TRANSFORMS = _cue(
    r"""round, nearest, remainder, digit, mod, count, how many more, there (?:are|is) (?:only|exactly), solutions, values,
    pairs, ways, sum of, product of, minimum, maximum, smallest, largest, least, greatest, convert, absolute,
    average, probabilit, possible, differen, los[st], below, debt, owe, decreas, drop""",
    "取整 余 个位 最[大小多少] 至少 之和 换算 绝对值 亏 下降 减少 种",
)

_GAP = r"(?:\\[a-z]+|[\W_])*"
RESTRICTS = re.compile(
    r"[\s$\\)\],，(]*(?:\\?text\{ ?)?(?:quad )?(?:for(?! all| any| every| some)|if|when|on\b|当|[a-z0-9-]+ ?(?:[<>≤≥]|\\[lg]e))"
)
CASE = _cue(
    r"case, when\b, for [^,]*[<>≤≥], for [^,]*\\[lg]e, if [^,]*[<>≤≥], try, guess, suppos, assum",
    "当 情况 假设",
)
OCCASION = _cue(
    r"when, lines?\b, plane, axis, asymptote, graph, curve, initial, start, solution, root, region, bound",
    "当 直线 时 处 平面 曲线 根 解",
)
PLACE = _cue(r"at, for, from, to", after=r"[\s$\\(]*$")
EARLIER = _cue(
    r"original, initial, old\b, before, previous, earlier, first, start", "原 最初 之前 起初"
)
UPDATES = _cue(
    r"now\b, new\b, updat, becomes, changes to, (?:ris|fall|drop|increas|decreas)\w* to",
    "现在 变为 变成 更新",
)
RECALLS = _cue(
    r"since, because, as\b, recall(?: that)?, we know(?: that)?, we found(?: that)?, given(?: that)?, using, substitut\w+(?: in)?, plug\w* in, with, remember(?: that)?",
    "因为 由于 已知 由 代入 将 把",
    after=r"[\s$\\(\[:：]*$",
)
BECOMES = _cue(
    r"(?:simplif|reduc|expand|factor|evaluat)\w* (?:further )?(?:to|as|into), becomes, (?:re)?written as, rewrite (?:this|it) as, (?:is|which) equal(?:s| to), which equals, simplifying, expanding, combining like terms",
    "化简[得为] 展开得 整理得 等于",
)
PART = _cue(
    r"numerator, denominator, term\b, part\b, first, second, inner, inside, each, side, exponent, sum\b, product, total, entire, whole, original, substitut, equation, coefficient, factor out, integra, deriv",
    "分子 分母 第 代入",
)
ENDS_CLAUSE = re.compile(
    r"[\s$]*(?:\\\)|\\\]|\\end\{[a-z*]+\})?[ $]*(?:[.,:;，。；\n]|$|(?<=\\\]))|\s*\\\]|\s*\$\$|[\s$\\)]*(?:which|simplif|becomes|can be|reduces|expands|factors)"
)
SETS_EQUAL = _cue(
    r"set, let\b(?!'s), equat, solv, when\b, if\b, suppos, assum, intersect, want, need, condition",
    "令 设 若 当 解",
)
OF_EQUATION = _cue(
    r"equat, both sides, each side, solv, root, set\b, setting, substitut, plug, intersect, theorem, condition, equal",
    "方程 两边 解 代入 定理",
)
IDENTITY = _cue(
    r"identity, identities, (?:angle|addition|subtraction|expansion|sum|difference) formula, for (?:all|any|every) (?:real|positive)? ?(?:numbers?)?\W*$",
    "恒等式",
)
ASKS_REWRITE = _cue(
    r"expand, simplify, factor(?:i[sz]e)?\b, multiply out", "展开 化简 因式分解 分解因式"
)
REWRITES_EXPRESSION = _cue(
    r"expand, factor(?:s|ing|ed|i[sz]\w+)?\b(?! of), complet(?:e|ing) the square, (?:simplif|rewrit)\w* (?:the|this|each) (?:expression|numerator|denominator|fraction|term)",
    "展开 因式分解 分解因式 配方",
)
MANIPULATES = _cue(
    r"""both sides, each side, simplif, rearrang, expand, combin(?:e|ing) (?:the )?(?:like|terms|constant), solv(?:e|ing)\b,
    subtract, add(?:ing)?\b, divid(?:e|ing), multipl(?:y|ying), factor(?:s|ing|ed|i[sz]\w+)?\b(?! of), isolat, distribut(?:e|ing),
    collect, cancel, squar(?:e|ing) (?:both|each), becomes, reduces, mov(?:e|ing), bring, rewrit, clear(?:ing)? the,
    complet(?:e|ing) the square, quadratic formula, equivalent(?:ly| to), (?:square|cube) root of (?:both|each), \\implies, \\rightarrow, \\longrightarrow, \\iff, \\leftrightarrow""",
    "两边 化简 整理 移项 合并 展开 解得 解之 去括号 去分母 分解 配方 ⇒ => ⟹ → ->",
)
SUBSTITUTES = _cue(
    r"substitut, plug, replac, using, use\b, from\b, with\b, equations, into\b, back\b",
    "代入 由 联立 相[加减]",
)
LISTS = re.compile(
    rf"{_GAP}?(?:[,，、;；]|and|or|或者?|和|且|\\q?quad){_GAP}?(?:(?:and|or){_GAP})?".replace(
        "*?", "*"
    )
)
ALTERNATIVE = _cue(r"or\b", "或")
_LINKING = """so thus hence therefore then this which that gives give giving yields yielding implies implying means meaning
    leads leading results resulting we us get find have obtain to in is it follows now finally next i e from"""
CONCLUDES = re.compile(
    rf"(?:\\[a-z]+|[\W_]|(?:{'|'.join(_LINKING.split())})\b|所以|因此|从而|于是|可得|得到|[得即则故])*+"
)
ASKS_SOLVE = _cue(
    r"solve, (?:find|what is|what are|compute|determine)(?: all| the| possible)*(?: real)?(?: numbers?)? (?:values? of \W*[a-z]\W|solutions?|roots?|\W*[a-z]\W*(?:[.?]|$|if|such|given|in|for which|that|satisf)), for what value of",
    "解方程 解不等式 求解 的解 的根 求\\W*[a-z]\\W*(?:的值|$)",
)
NOT_PLAIN_SOLVING = _cue(
    r"when\b, mod\b, pmod, base\b, graph, line\b, curve, matri, vector, floor, lfloor, greatest integer, digit, defin, function, circle, parabola, congruen",
    "函数 直线 曲线 定义 矩阵 取整",
)
ASKS_ROOTS = _cue(
    r"solve, (?:find|what are|determine)(?: all| the)*(?: real)?(?: numbers?)? (?:(?:values? of )?\W*[a-z]\W*(?:[.?]|$|such|that|for|if|satisf)|solutions|roots)",
    "解方程 的解",
)
ASKS_OTHER = _cue(
    r"sum\b, product, how many, number of, difference, average, form\b, enter, then, express",
    "之[和积差] 个数 多少",
)
RESTRICTS_ROOTS = _cue(
    r"""positive, negative, integer, natural, whole, length, side\b, distance, radius, width, height, age\b, time\b, speed, count,
    larg, small, great, least, maxim, minim, non-?zero, \\neq?\b, ≠, !=, not (?:equal to )?(?:0|zero), domain, interval, acute, prime, rational,
    sum of, product of, cannot be, can't be, >, <, \\[gl]e, [≥≤], one (?:solution|root|value)""",
    "正 负 整数 自然数 长 舍 最[大小] 不为 非零 范围 定义域 之[和积]",
)
DIVIDES = _cue(r"divid, cancel", "除以 约去 消去")
BRANCHES = _cue(
    r"case, first, one\b, either, or\b, factor, possib, try, test, check, inspection, is a (?:root|solution), \\pm, ±",
    "情况 或 一个 其一 检验",
)
BRANCHES_OPEN = _cue(r"case, second, other, also, another, or\b", "情况 另 或")
SOLVES_ORIGINAL = _cue(
    r"(?:solutions?|roots?) (?:of|to) the (?:original|given) equation (?:is|are)",
    "原方程的[解根][是为]",
)
CHECKS = _cue(r"check, verif, test, substitut, plug", "检验 验证 代入")
INDEPENDENT = _cue(r"(?<!not )independent, uncorrelated", "(?<!不)独立 不相关")
DERIVATIVES = _cue(r"derivativ, differentiat, tangent", "导数 求导 切线")
PROBABILITY = _cue(r"probabilit, chance, random, events?\b", "概率 随机 事件")
_LEADS_TO = r"(?: ?(?:is|are|=|:|：|，|,|equals|will be|would be|then|therefore|thus|now|just|simply|equal to|given by|calculated|computed|found|as|by|using|the|formula|we have|we get|gives|states that|says|公式|可得|[为是得即有])|\\[a-z]+|[\s$\\(\[*])*"
INTRODUCES = re.compile(
    rf"(?: ?\(?[$\\( ]*[a-z][$\\) ]*(?![a-z]))?(?: (?:with|of) (?:radius|side|base|length|height)[^,.;:=]{{0,50}}?)?{_LEADS_TO}"
)
PART_OF = _cue(
    r"half, twice, times, third, quarter, sum of, difference, ratio, total(?! (?:surface )?(?:area|volume)\W*$), combined, two, both, remaining, shaded, new\b, change, square of, minus, plus, of the\W*$",
    "一半 倍 两个 阴影 剩 之[和差比]",
)
STATES_FORMULA = _cue(
    r"formula, given by, identity, recall, we know, rule, theorem, law of", "公式 定理 法则"
)
DEFINITE = _cue(
    r"definite integral(?<!indefinite integral), (?:integra|area under)[^.]*(?:from .{1,30} to|between .{1,30} and|over \W*\[), \\int\s*_",
    "(?<!不)定积分 ∫\\s*[_₀-₉] 从.{1,12}到.{1,12}的?积分",
)
RESULT_IS = _cue(
    r"integral, result, value, area, answer, get\b, boxed",
    "积分 结果 答案",
    after=r"[^=]{0,40}?(?:is|equals|[:：={是为])[\s$*\\(]*(-?[\d./]+|\\frac\{\d+\}\{\d+\})$",
)
SIGNED = _cue(
    r"negativ, absolute, signed, change, difference, net\b, below, coordinate, integral, ratio, odds, times, magnitude, more\b, fewer, need, expected",
    "负 绝对值 变化 差值 坐标 期望",
)
_OF = r"(?: (?:of|that|for|to) [^,.;:=]{0,60}?)?"
QUANTITIES = {
    name: _cue(
        english, chinese, after=rf"{_OF}(?: ?(?:is|=|:|：|equals|will be|[为是]))[\s$\\(\[*:：]*$"
    )
    for name, english, chinese in (
        ("probability", "probability, chance", "概率"),
        ("variance", r"variance, standard deviation", "(?<!协)方差 标准差"),
        (
            "length",
            r"length, width, radius, perimeter, distance, circumference, diameter",
            "长度 边长 半径 周长 距离",
        ),
        ("size", r"area, volume", "面积 体积"),
        ("count", r"number of [a-z]+(?: left| remaining)?", "人数 个数 数量"),
    )
}
WORKS_IN_WORDS = _cue(
    r"times, plus, minus, multipl, divid, add, subtract, sum\b, product, twice, half", "[加减乘除]"
)
BECAUSE = _cue(r"because, since, as\b", "因为 由于", after=r"[\s$\\(\[]*$")
GOAL = _cue(r"prove, show that, verify that", "证明 求证")
TAKES_AS_TRUE = _cue(
    r"because, since, we know(?: that)?, using, given(?: that)?, assum\w+(?: that)?, as\b, by\b, from\b",
    "因为 由于 已知 由 假设",
    after=r"[\s$\\(\[]*$",
)
INDUCTION = _cue(r"induct, contradiction, equivalent, backwards, suffices", "归纳 反证 等价 只需")
EXPECTS = _cue(
    r"should (?:be|give|equal), (?:i )?expect(?: it to be)?, must be, will be",
    "应该?[是为] 预计[是为]?",
    after=r" ?\$?(\d+(?:,\d{3})*(?:\.\d+)?)(?![\d,]*\s*[-+*/×x]|\d)",
)
SCALE_DRAWING = _cue(
    r"map, scale, model, drawing, blueprint, represent, shadow", "地图 比例尺 图上 模型"
)
MATRICES = _cue(r"matri[xc], determinant, \\det\b", "矩阵 行列式 方阵")
EQUATES = _cue(
    r"condition, same\b, equal\b, equat, equidistant, both, set(?:ting)?\b, given\b", "条件 相等 令"
)
CONDITION_ON = _cue(
    r"such that, for which, equation, solutions?\b, satisf, where is, intersect",
    "方程 满足 使得?",
    after=r"[\s$\\(\[]*$",
)
COMBINES = _cue(
    r"""substitut, plug, eliminat, (?:add|subtract|combin)\w* (?:the |these |both )?(?:two )?(?:\w+ )?equations?,
    solv\w* (?:the|this|these) (?:system|equations|simultaneous)""",
    "代入 联立 相[加减] 消去 解得",
)
NAMES_EQUATION = _cue(r"into, in, from, and, with, to, of, formula, where", "代入 将 把 由 和 与", after=r"[\s$\\(\[:：]*$")
SUPPOSED_FIRMLY = _cue(r"if\b, suppos, assum, case, try, check, verif, test, let\b(?!'s| us)", "若 如果 假设 情况 检验 验证 [设令当]")
STATES_ROOTS = _cue(r"(?:solutions?|roots?) (?:is|are), are", "[解根][是为]", after=r"[\s$\\(\[:：]*$")
RESTRICTS_KIND = _cue(r"positive, negative, integer, natural, whole, domain, interval", "正 负 整数 自然数")
JOINS_NUMBER = re.compile(r"\d[\d,.]*[^\d=.,;:。，]{0,30}(?<![a-z])(?:of|and|with|at|for|each|plus)[ $\\(]*$")
AS = re.compile(r"[\s$\\)]* (?:as|into|to get):?[\s$\\(\[]*")
RECASTS = _cue(r"factor(?:i[sz]e)?, rewrite, expand", after=r"(?: the \w+)?[\s$\\(]*$")
DISTRIBUTION = re.compile("continuous|discrete|连续|离散")
DENIES = _cue(r"not\b, if\b, unless, whether, either", "不 若 如果")
QUALIFIED = re.compile(r"(?:[a-z表底侧]|surface |base |lateral |section\w* )$")
RATE_OF = _cue(r"in, for, per, every, over", after=r"\s*$")
PARITY = _cue(r"even, odd, if\b", "奇 偶")
FOR_ALL = re.compile(r"[\s$\\)\],]*for (?:all|any|every) (?:real|positive)")
STATES_VALUE = _cue(r"is, are, was, were, costs?\b, equals", "为 是", after=r"[ :：]*\$?-?\d")
ASSUMES = _cue(r"assum, suppos", "假设 假定")
LIST_GOES_ON = re.compile(r"[$\\) ]*[,，、] ?[$\\( ]*-?\d+(?![\d.]* ?[a-z])")
