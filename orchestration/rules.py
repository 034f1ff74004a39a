"""Combines the opinions of several verifiers. A symbolic refutation stands under every rule."""

from collections.abc import Callable, Sequence
from typing import get_args

from thinkpause import plugins
from thinkpause.agents.verifier.verdicts import overall
from thinkpause.errors import InputError
from thinkpause.events import Review
from thinkpause.findings import Verdict

Rule = Callable[[Sequence[Review]], Verdict | bool]
"""From the reviews of the models, agents and functions at one pause, to their joint verdict."""


def veto(reviews: Sequence[Review]) -> Verdict:
    return overall([review.verdict for review in reviews])


def majority(reviews: Sequence[Review]) -> Verdict:
    """A tie is a fault, and a verifier that failed matters only if it could have made one."""
    opinions = [review.verdict for review in reviews]
    ayes, noes = opinions.count("pass"), opinions.count("fail")
    if ayes > noes:
        return "pass" if ayes > noes + opinions.count("error") else "error"
    return overall(opinions)


def last_word(reviews: Sequence[Review]) -> Verdict:
    """The dearest verifier that was asked and gave a verdict."""
    return next(
        (r.verdict for r in reversed(reviews) if r.verdict in ("pass", "fail")), veto(reviews)
    )


BUILT_IN: dict[str, Rule] = {
    "veto": veto,
    "majority": majority,
    "cost": last_word,
    "escalate": last_word,
}
SETTLED_BY = {"cost": ("pass", "fail"), "escalate": ("pass",)}
"""For the rules that ask in order of cost, the verdicts after which no one else is asked."""


def named(name: str) -> Rule:
    rule: Rule = plugins.load(name, "rules", BUILT_IN)
    if not callable(rule):
        raise InputError(f"the rule '{name}' should be a function of the reviews")
    return rule


def apply(rule: Rule, reviews: Sequence[Review]) -> Verdict:
    """Raises `ValueError` if the rule returns something that is no verdict."""
    verdict = rule(tuple(reviews))
    if isinstance(verdict, bool):
        return "pass" if verdict else "fail"
    if verdict not in get_args(Verdict):
        raise ValueError(f"it returned {verdict!r:.40}, not a bool or one of {get_args(Verdict)}")
    return verdict
