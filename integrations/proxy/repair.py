"""Asking a model for its reply again, and telling whether the new one may take its place."""

import re
from collections import Counter
from fractions import Fraction

from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.reply_text import masked
from thinkpause.findings import CheckResult, Finding
from thinkpause.integrations.proxy.chat import Json
from thinkpause.models.completion import Completion

_MOST_FAULTS = 5
_LONGEST_QUOTE = 300
_ABOUT_A_FIGURE = ("arithmetic", "ungrounded", "variable", "answer_mismatch")
_SMALL = set(map(Fraction, range(11)))
_REQUEST = """\
An automatic check of your reply found this:

{faults}

If that is a slip, put it right, along with everything that depends on it. The check can be \
mistaken: if you meant the text as it stands, keep it.

Now write your whole reply again, in the same language and form. The user will see only the new \
reply, so write it as if it were your first, with no apology and no mention of this check."""

_ASIDE = re.compile(
    r"apolog|sorry|\boops|mistake|\berror|\bslip|\btypo\b|miscalculat|oversight|correct(?:ed|ion)"
    r"|incorrect|recalculat|recheck|pointing (?:\w+ )?out|(?:reply|answer|response) again"
    r"|revised|you(?:['’]re| are) (?:\w+ )?(?:right|correct)|good catch|thanks? (?:you )?for"
    r"|\b(?:the|this|that|your|automatic|automated) (?:check|verifi|feedback)|\bstands? by\b"
    r"|\b(?:my|the) (?:previous|earlier|original|first|last) (?:reply|answer|response|message)"
    r"|disculp|lo siento|perd[oó]n|tienes razón|désolé|erreur|entschuldig|fehler|desculp|извин"
    r"|抱歉|对不起|更正|纠正|你说得对|申し訳|すみません|訂正|죄송",
    re.IGNORECASE,
)
"""Words by which a model speaks of its first reply or of the check."""


def faults(result: CheckResult) -> list[Finding]:
    return [finding for finding in result.findings if finding.severity == "error"]


def request_again(fields: Json, first: Completion, result: CheckResult) -> Json:
    """The client's request, continued by the first reply and the evidence against it."""
    turn = {"role": "assistant", "content": first.text}
    if first.reasoning and fields.get("tools"):
        turn["reasoning_content"] = first.reasoning  # DeepSeek wants it back when there are tools
    lines = dict.fromkeys(_told(fault, first.text) for fault in faults(result))
    asked = _REQUEST.format(faults="\n".join(list(lines)[:_MOST_FAULTS]))
    return fields | {"messages": [*fields["messages"], turn, {"role": "user", "content": asked}]}


def _told(fault: Finding, text: str) -> str:
    start, end = fault.span
    line = text[:start].rpartition("\n")[2][-100:] + text[start:end]
    line += text[end:].partition("\n")[0][:100]
    quote = f'In "{line.strip()[:_LONGEST_QUOTE]}": ' if end > start else ""
    return f"- {quote}{fault.evidence}"


def objection(first: str, found: CheckResult, second: str, again: CheckResult) -> str | None:
    """Why the second reply may not take the place of the first, if it may not."""
    if again.verdict == "fail":
        return "has a fault too"
    if again.verdict == "error":
        return "could not be checked"
    old, new = masked(first), masked(second)
    if _asides(new) - _asides(old):
        return "speaks of the first reply or of the check"
    stated, takes_a_value, drops_a_figure = figures(new), False, False
    for fault in faults(found):
        right = figures(fault.value or "")
        wrong = _accused(fault, old)
        drops_a_figure |= bool(wrong)
        if right and right <= stated:
            takes_a_value = True
            # A small number, or one that was put in the wrong place, may have another use.
            wrong = set() if fault.basis == "inferred" else wrong - right - _SMALL
        if wrong and wrong <= stated:
            # Leaving the working out hides a slip from the check, and mends nothing.
            return "keeps the figure in doubt"
    if again.verdict == "pass":
        return None
    if all(fault.basis == "opinion" for fault in faults(found)):
        return "is not confirmed, and only an opinion stands against the first"
    if takes_a_value or (drops_a_figure and _resembles(old, new)):
        return None
    return "does not answer in its place"


def _asides(text: str) -> Counter[str]:
    return Counter(word.lower() for word in _ASIDE.findall(text))


def _accused(fault: Finding, text: str) -> set[Fraction]:
    """The one number or fraction that a fault is about, if it is about one.

    Figures that come before it are its inputs, and may well stay.
    """
    start, end = fault.span
    inputs, _, result = text[start:end].rpartition("=")
    if fault.code not in _ABOUT_A_FIGURE or len(figures(result)) > 2:
        return set()
    return figures(result) - figures(text[:start] + inputs)


def _resembles(old: str, new: str) -> bool:
    before, after = (set(re.findall(r"[a-z]+|\w", text.lower())) for text in (old, new))
    return 2 * len(before & after) >= len(before)
