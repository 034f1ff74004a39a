"""Joins the opinions of several verifiers into one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

from thinkpause import plugins
from thinkpause.errors import InputError
from thinkpause.events import Review
from thinkpause.findings import Verdict

Combine = Callable[[Sequence[Review]], Verdict | bool]
"""From the reviews of the models, agents and functions at one pause, to their joint verdict."""


@dataclass(frozen=True)
class Rule:
    combine: Combine
    settled_by: tuple[Verdict, ...] = ()
    """The verdicts after which no dearer verifier is asked."""
    appeals: bool = False
    """Whether a dearer verifier rules on the objections of the cheaper ones."""

    def is_settled(self, reviews: Sequence[Review]) -> bool:
        return any(review.verdict in self.settled_by for review in reviews)

    def apply(self, reviews: Sequence[Review]) -> Verdict:
        """Raises `ValueError` if the rule returns something that is no verdict."""
        verdict = self.combine(tuple(reviews))
        if isinstance(verdict, bool):
            return "pass" if verdict else "fail"
        if verdict not in (known := get_args(Verdict)):
            raise ValueError(f"the rule returned {verdict!r:.40}, not a bool or one of {known}")
        return verdict


def overall(verdicts: Sequence[Verdict]) -> Verdict:
    """A fault outweighs a failure, which outweighs a pass."""
    order: tuple[Verdict, ...] = ("fail", "error", "pass")
    return next((verdict for verdict in order if verdict in verdicts), "unchecked")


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


_BUILT_IN = {
    "veto": veto,
    "majority": majority,
    "cost": Rule(last_word, settled_by=("pass", "fail")),
    "escalate": Rule(last_word, settled_by=("pass",), appeals=True),
}


def named(given: str | Combine) -> Rule:
    rule = plugins.load(given, "rules", _BUILT_IN) if isinstance(given, str) else given
    if not isinstance(rule, Rule) and not callable(rule):
        raise InputError(f"the rule '{given}' should be a function of the reviews")
    return rule if isinstance(rule, Rule) else Rule(rule)
