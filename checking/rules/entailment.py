"""The search for a counterexample: whether an equation follows from the standing facts."""

from itertools import islice

from thinkpause.checking.interpret import facts
from thinkpause.checking.interpret.facts import Premise
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.maths import systems
from thinkpause.checking.maths.evaluate import Point
from thinkpause.checking.maths.polynomials import is_combination
from thinkpause.checking.maths.readings import readings
from thinkpause.checking.maths.roots import vanishes
from thinkpause.checking.maths.sampling import points, proportional
from thinkpause.checking.maths.shapes import is_algebraic
from thinkpause.checking.maths.systems import is_linear
from thinkpause.checking.reader.tree import Node, numbers_in

_MOST_PREMISES = 12


def tolerance_between(zero: Node, *sources: Node) -> float:
    """Decimals that were not there before may have been rounded, or cut short."""
    if "decimals" not in zero.memo:
        zero.memo["decimals"] = [
            part for part in numbers_in(zero) if "." in part.name and part.number
        ]
    if not zero.memo["decimals"]:
        return 1e-6
    old = {part.number for source in sources for part in numbers_in(source)}
    decimals = [part for part in zero.memo["decimals"] if part.number not in old]
    errors = (
        0.45 / 10.0 ** min(15, len(d.name.partition(".")[2])) / max(d.number, 1e-15)
        for d in decimals
    )
    return min(0.02, max(1e-6, sum(errors)))


def _holds_on(zero: Node, other: Node, tolerance: float) -> bool:
    """Whether `zero` vanishes at every real solution of `other` that is tried."""
    rest = {} if zero.free <= other.free else points(zero.free)[0]
    unreal = []
    verdicts: list[bool | None] = []
    for root in systems.solutions(other):
        point = {**rest, **root}
        if complex in map(type, point.values()):
            unreal.append(point)
        elif (verdict := vanishes(zero, point, tolerance)) is False:
            return False
        else:
            verdicts.append(verdict)
    verdicts = verdicts or [vanishes(zero, point, tolerance) for point in unreal]
    return True in verdicts and False not in verdicts


def shares_solutions(zero: Node, premise: Node, *, thorough: bool = True) -> bool:
    """Whether the equation holds wherever the premise does, or is one branch of the premise."""
    alike = zero.free == premise.free
    if alike and len(zero.free) > 1 and proportional(zero, premise) is not None:
        return True
    if len(premise.free) > 1 and not thorough:
        return False
    tolerance = tolerance_between(zero, premise)
    if len(premise.free) > 1 and tolerance <= 1e-6 and is_linear(premise):
        return False
    if _holds_on(premise, zero, tolerance) or _holds_on(zero, premise, tolerance):
        return True
    return alike and not is_linear(premise) and proportional(zero, premise) is not None


def single_source(forms: list[Node], known: Ledger, *, thorough: bool = True) -> Premise | None:
    """An earlier equation from which this one follows by itself.

    Unless `thorough`, only the latest equation in several unknowns is solved to find out.
    """
    names = forms[0].free
    for age, premise in enumerate(islice(facts.premises(names, known), _MOST_PREMISES)):
        zero, deep = premise.zero, thorough or age == 0
        # An equation in fewer unknowns can only be a factor of a recent one.
        related = zero.free == names or (age < 2 and zero.free > names)
        for form in forms if related else ():
            if shares_solutions(form, zero, thorough=deep):
                return premise
    return None


def may_follow(forms: list[Node], system: list[Premise]) -> bool:
    """Whether the equation holds on some branch of the premises taken together.

    They are also tried without the values of its own unknowns, which may be another case's.
    """
    zeros = [premise.zero for premise in system]
    # A name that was set twice may have changed its meaning, so only the newer line counts here.
    newest = {premise.relation.left.key or premise.zero: premise.zero for premise in system[::-1]}
    if any(is_combination(form, list(newest.values())) for form in forms[:3]):
        return True
    general = [zero for zero in zeros if len(zero.free) > 1 or not zero.free <= forms[0].free]
    subsets = [zeros, general] if 1 < len(general) < len(zeros) else [zeros]
    return any(
        systems.follows(form, subset, max(1e-5, tolerance_between(form, *zeros)))
        for subset in subsets
        if len(subset) > 1
        for form in forms[:3]
    )


def counterexample(forms: list[Node], source: Node) -> Point | None:
    """A solution of the source at which the equation fails, unless it is a branch of the source."""
    meanings = list(readings(source))
    for form in forms if len(source.free) == 1 else ():
        if not (systems.is_rational(source) and systems.is_rational(form)):
            # A search may miss roots, so one that is shared is enough.
            found = list(systems.solutions(form, search=True))
            tolerance = tolerance_between(form, source)
            if any(vanishes(each, point, tolerance) for each in meanings for point in found):
                return None
    if not is_algebraic(source) and not is_algebraic(forms[0]) and len(source.free) > 1:
        return None
    found = list(systems.solutions(source, search=True))
    failing = [p for p in found if all(vanishes(form, p, 1e-5) is False for form in forms)]
    if not is_linear(source) and not systems.is_rational(forms[0]):
        # Dividing by an unknown drops the root 0, and a search may not find the roots that remain.
        failing = [point for point in failing if all(point.values())]
    return min(failing, key=lambda p: any(isinstance(v, complex) for v in p.values()), default=None)
