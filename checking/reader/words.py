"""The vocabulary of prose around a calculation, in English and Chinese."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


OPERATORS: dict[str, tuple[str, str]] = {
    **dict.fromkeys(["plus", "added to", "加", "加上"], ("op", "+")),
    **dict.fromkeys(["minus", "take away", "减", "减去"], ("op", "-")),
    **dict.fromkeys(
        ["times", "multiplied by", "multiplied with", "乘", "乘以", "乘上"], ("op", "*")
    ),
    **dict.fromkeys(["divided by", "除以"], ("op", "÷")),
    **dict.fromkeys(["to the power of", "raised to the power of", "to the power"], ("op", "^")),
    **dict.fromkeys(["mod", "modulo"], ("op", "mod")),
    **dict.fromkeys(["choose"], ("op", "choose")),
    **dict.fromkeys(["又"], ("op", "mixed")),
    **dict.fromkeys(["equals", "equal", "is equal to", "等于"], ("rel", "=")),
    **dict.fromkeys(["is approximately equal to", "约等于"], ("rel", "≈")),
    **dict.fromkeys(
        ["remainder", "r", "rem", "with remainder", "with a remainder of", "remainder of", "余"],
        ("op", "remainder"),
    ),
}
"""Words that act as an operator when they stand between two operands."""

POWERS = {"squared": 2, "cubed": 3, "的平方": 2, "的立方": 3}
SCALES = {
    "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12,
    "dozen": 12, "dozens": 12, "millions": 10**6, "万": 10**4, "亿": 10**8, "万亿": 10**12,
    "百万": 10**6, "千万": 10**7,
}  # fmt: skip
HEDGES = _set("about approximately approx roughly around nearly 约 大约")

CLAUSE_WORDS = _set(
    """and or but so then thus hence therefore since because as if when where which that while
    is are was were be been being has have had will would can could should must gives give giving
    get gets got we he she they it you i there this these means yields leaves leaving makes making
    becomes equals with let now also not than after before by into from to using implies
    converges diverges"""
)
"""Words that start a new thought, so they can't be part of a unit or a quantity's name."""
BEFORE_A_NAME = _set("of from between through matrix")
"""After one of these, a capital A is no article."""

NAME_WORDS = _set("and after before by from to with into than")
"""Clause words that may all the same stand inside a name: "time to walk"."""
CLAUSE_ENDINGS = (
    *"得即则是为有故且和或由当知而若设令把将算出与", "得到", "所以", "因此", "那么", "如果", "由于",
)  # fmt: skip

OPERAND_TAKERS = _set(
    """twice thrice half double triple than times root square cube negative log over plus minus
    less quarter third sqrt per base mod modulo 的 倍 根号 负 分之 比"""
)
"""A number after one of these is not the start of the calculation: "twice 3 + 1 = 7"."""
TAKES_OF = _set(
    """half halve third quarter fourth fifth sixth seventh eighth ninth tenth percent percentage
    fraction part portion share root square cube power multiple factor divisor remainder residue
    digit sum product quotient average mean median gcd lcm log logarithm inverse reciprocal
    opposite negative coefficient exponent floor ceiling out instead rest all each one some any
    top ratio derivative integral sine cosine tangent modulus magnitude conjugate complement"""
)
"""Nouns that, with "of", act on what follows: "the square of 3 + 1 = 16". "A total of" does not."""
RESULT_MODIFIERS = _set(
    "than squared cubed factorial halves thirds quarters fifths tenths 倍 分之 成 折"
)
"""A number before one of these is not the whole result: "= 3 more than 4"."""

MEASURE_WORDS = _set(
    """个 只 本 人 元 角 分 米 克 天 年 月 周 岁 次 件 张 条 辆 棵 支 块 箱 页 名 台 吨 升
    份 组 袋 盒 瓶 朵 头 道 根 倍 种 度 秒 时
    千米 厘米 毫米 分米 千克 公斤 公里 小时 分钟 毫升 平方米 立方米 斤"""
)

SHORT_WORDS = _set(
    """a i am an as at be by do go he if in is it me my no of on or so to up us we add age all and
    any are bag box boy bus but buy can car cat cup day did dog egg end far fee few for gas get got
    had has hat her him his how its jar job kid lap leg let lot man men mix net new nor not now
    odd off old one our out own pay pen per pet pie put ran red row run saw say see set she six sum
    tax tea ten the tip too top toy try two use van via was way who why win won yes yet you fly bed
    cow pig hen ice oil pot bar ant bee dad mom son tom bob sam max amy ann ben dan jim joe tim avg
    mon tue wed thu fri sat sun pm eq lhs rhs etc fix cut gap low big mid"""
)
"""Short letter runs that are words. Other short runs beside an operator are products: `4ac`."""

_TO_NINETEEN = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH_NUMBERS = {word: value for value, word in enumerate(_TO_NINETEEN.split())}
ENGLISH_NUMBERS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
ENGLISH_PARTS = {
    "half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6,
    "seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10,
}  # fmt: skip
CHINESE_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"两": 2, "〇": 0}
CHINESE_PLACES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}


def _units(spellings: dict[str, str]) -> dict[str, str]:
    return {word: unit for unit, line in spellings.items() for word in line.split()}


UNITS = _units(
    {
        "millimeter": "mm millimeter millimeters millimetre millimetres 毫米",
        "centimeter": "cm centimeter centimeters centimetre centimetres 厘米",
        "decimeter": "dm decimeter decimeters decimetre decimetres 分米",
        "meter": "m meter meters metre metres 米",
        "kilometer": "km kilometer kilometers kilometre kilometres 千米 公里",
        "inch": "inch inches 英寸",
        "foot": "ft foot feet 英尺",
        "yard": "yd yard yards",
        "mile": "mi mile miles 英里",
        "hectare": "ha hectare hectares 公顷",
        "acre": "acre acres",
        "milligram": "mg milligram milligrams 毫克",
        "gram": "g gram grams 克",
        "kilogram": "kg kgs kilogram kilograms kilo kilos 千克 公斤",
        "metric_ton": "tonne tonnes 吨",
        "ton": "ton tons",
        "ounce": "oz ounce ounces",
        "pound": "lb lbs pound pounds 磅",
        "milliliter": "ml milliliter milliliters millilitre millilitres 毫升",
        "liter": "l liter liters litre litres 升",
        "teaspoon": "tsp teaspoon teaspoons",
        "tablespoon": "tbsp tablespoon tablespoons",
        "cup": "cup cups",
        "pint": "pint pints",
        "quart": "qt quart quarts",
        "gallon": "gal gallon gallons 加仑",
        "millisecond": "ms millisecond milliseconds 毫秒",
        "second": "s sec secs second seconds 秒 秒钟",
        "minute": "min mins minute minutes 分钟 分",
        "hour": "h hr hrs hour hours 小时 时",
        "day": "day days 天 日",
        "week": "week weeks 周 星期",
        "month": "month months 个月 月",
        "year": "yr yrs year years 年",
        "ten_years": "decade decades",
        "century": "century centuries 世纪",
        "mile/hour": "mph",
        "kilometer/hour": "kph kmh",
        "watt": "watt watts 瓦",
        "kilowatt": "kw kilowatt kilowatts 千瓦",
        "joule": "joule joules 焦耳",
        "kilojoule": "kj kilojoule kilojoules",
        "newton": "newton newtons 牛顿",
        "dollar": "$ dollar dollars usd",
        "cent": "cent cents ¢",
        "yuan": "¥ yuan 元",
        "jiao": "角",
        "jin": "斤",
    }
)
"""Spellings of units, by their names in the table of sizes. Other nouns only count things."""
MONEY = ("$", "€", "£", "¥", "₹")

UNIT_POWERS = {"square": 2, "sq": 2, "cubic": 3, "平方": 2, "立方": 3}
PREPOSITIONS = _set("for in after over on at per by from with during within each all the")

COMPOUNDS = _set(
    """hour/minute minute/second day/hour week/day year/month foot/inch pound/ounce
    meter/centimeter kilometer/meter kilogram/gram dollar/cent yuan/jiao"""
)
"""Pairs of units that together make one quantity: "2 hours 30 minutes"."""
