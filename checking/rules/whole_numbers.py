"""Claims in words about whole numbers: primes, divisors, counts and lists."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from thinkpause.checking.interpret.context import Context
from thinkpause.checking.maths.evaluate import exact_value
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.maths.integers import is_prime, least_factor, members
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import (
    Node,
)
from thinkpause.checking.rules.outcomes import (
    Verdict,
)

_LARGEST_TESTED = 10**12


def _of_integers(
    test: Callable[..., tuple[bool, str]], expected: bool = True
) -> Callable[..., Verdict]:
    def judge(context: Context, *sides: Node) -> Verdict:
        values = [exact_value(side) for side in sides]
        whole = all(isinstance(value, int) and 0 < value < _LARGEST_TESTED for value in values)
        if not whole or context.known.has_trait("other base"):
            return None
        truth, why = test(*values)
        return truth == expected, why

    return judge


def _divisible(a: int, b: int) -> tuple[bool, str]:
    return a % b == 0, f"{a} = {b} × {a // b}" + (f" + {a % b}" if a % b else "")


def _prime(n: int) -> tuple[bool, str]:
    factor = least_factor(n)
    why = f"{n} = {factor} × {n // factor}" if factor else f"{n} has no smaller factor but 1"
    return is_prime(n), why


def _power(degree: int, n: int) -> tuple[bool, str]:
    root = round(n ** (1 / degree))
    return root**degree == n, f"{root}^{degree} = {root**degree}"


def _listed(values: Sequence[Number]) -> str:
    return ", ".join(map(show_value, values[:24])) + ", ..." * (len(values) > 24) or "none"


def _of_set(measure: Callable[[list[int]], int]) -> Callable[..., Verdict]:
    """A count, a sum or an extreme of whole numbers that are described in words."""

    def judge(context: Context, described: Node, stated: Node) -> Verdict:
        found = [measure(each) for each in members(described, context.claim.relations[0]) if each]
        # "The largest five-digit number" nearly always means the largest of some kind.
        plain = measure in (min, max) and all(part.name == "range" for part in described.args)
        if not found or plain or context.known.has_trait("other base"):
            return None
        return stated.number in found, f"it is {found[0]}"

    return judge


def _members(context: Context, described: Node, *stated: Node) -> Verdict:
    """A short list may be only some of them, so a gap counts in a list that runs in order."""
    listed, found = [int(side.number) for side in stated], members(described)
    if not found or context.known.has_trait("other base"):
        return None
    whole = len(listed) > 3 and listed == sorted(listed) and 2 * len(listed) > len(found[0])
    holds = any(set(listed) == set(each) if whole else set(listed) <= set(each) for each in found)
    return holds, f"they are {_listed(found[0])}"


FACTS: dict[str, Callable[..., Verdict]] = {
    "divisible": _of_integers(_divisible),
    "indivisible": _of_integers(_divisible, False),
    "prime": _of_integers(_prime),
    "composite": _of_integers(_prime, False),
    "square": _of_integers(partial(_power, 2)),
    "nonsquare": _of_integers(partial(_power, 2), False),
    "even": _of_integers(lambda n: _divisible(n, 2)),
    "odd": _of_integers(lambda n: _divisible(n, 2), False),
    "listed": _of_integers(lambda count, listed: (count == listed, f"there are {listed}")),
    "cube": _of_integers(partial(_power, 3)),
    "coprime": _of_integers(lambda a, b: (math.gcd(a, b) == 1, f"their gcd is {math.gcd(a, b)}")),
    "digits": _of_integers(lambda n, count: (len(str(n)) == count, f"it has {len(str(n))} digits")),
    "count": _of_set(len),
    "total": _of_set(sum),
    "largest": _of_set(max),
    "smallest": _of_set(min),
    "members": _members,
}
