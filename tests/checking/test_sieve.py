"""A sieve may save a search, and never changes what the search finds."""

import re

import pytest

from thinkpause.checking.interpret import cues
from thinkpause.checking.reader import finite, phrases, reply_text
from thinkpause.checking.sieve import Catalogue, Sieved


@pytest.mark.parametrize(
    ("pattern", "keywords"),
    [
        ("divid|cancel", ["divid", "cancel"]),
        ("roots? of", ["root"]),
        (r"e\.g\b", ["e.g"]),
        ("(?<!not )true", ["true"]),
        ("(?:least|lowest) common", [" common"]),
        ("a (?:divisor|factor)", ["divisor", "factor"]),
        ("(?:perfectly )?even", ["even"]),
        ("sum of (x) and", ["sum of x and"]),
        ("[(|)]ab{2}", ["a"]),
        (r"mod|\d+", ["mod", ""]),
        ("(?i:answer) is", [" is"]),
    ],
)
def test_keywords(pattern, keywords):
    assert list(Sieved(pattern).keywords) == keywords


def test_a_pattern_is_not_compiled_for_a_text_without_its_keywords():
    cue = Sieved(r"round\w* up")
    assert cue.search("add them") is None
    assert "compiled" not in vars(cue)
    assert cue.search("rounding up")[0] == "rounding up"


def test_a_catalogue_keeps_its_order():
    catalogue = Catalogue((Sieved(name), name) for name in ("sum|total", "mean", "odd"))
    assert catalogue.candidates("an odd total, or sum") == ["sum|total", "odd"]


def texts(parsed):
    """One text for each path, with a mark for whatever is no plain character."""
    found = {""}
    for op, value in parsed:
        if op.name == "LITERAL":
            ends = {chr(value)}
        elif op.name == "BRANCH":
            ends = set().union(*map(texts, value[1]))
        elif op.name == "IN" and all(kind.name == "LITERAL" for kind, _ in value):
            ends = {chr(code) for _, code in value}
        elif op.name == "SUBPATTERN":
            ends = texts(value[-1])
        else:
            ends = {f"§{text}§" for text in texts(value[1])} if op.name == "ASSERT" else {"§"}
        found = set(sorted(start + end for start in found for end in ends)[:300])
    return found


def every_sieve():
    yield from (getattr(cues, name) for name in cues.word_lists())
    yield from (cues.ANSWER, cues.OPENS_ITEM)
    yield from (template.pattern for template in phrases._templates(chinese=True)._items)
    yield from (pattern for _, pattern in finite._patterns()._items)


def test_every_pattern_needs_one_of_its_keywords():
    """Python's own parser is the reference: no path through a pattern avoids them all."""
    for sieve in every_sieve():
        missed = [
            text for text in texts(re._parser.parse(sieve.pattern)) if not sieve.may_match(text)
        ]
        assert missed == [], sieve.pattern


@pytest.mark.parametrize("token", [reply_text._MARK, reply_text._INERT, reply_text._END_TOKEN])
def test_the_quick_test_for_a_templates_tokens_misses_none(token):
    assert all(map(reply_text._may_have_tokens, texts(re._parser.parse(token.pattern))))
