"""Text as HTML, with its LaTeX typeset as MathML. Nothing in the text can become markup."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from thinkpause.redaction import printable

_MATHS = re.compile(
    r"\$\$(?P<display>[^$]{1,2000})\$\$"
    r"|\\\[(?P<display2>(?:(?!\\\[).){1,2000}?)\\\]"
    r"|\\\((?P<inline>(?:(?!\\\().){1,2000}?)\\\)"
    # As in Pandoc, a closing dollar has no space before it and no digit after it: prices stay.
    r"|(?<![\\\d])\$(?P<inline2>[^$\s](?:(?:\\\$|[^$\n]){0,500}?[^$\s\\])?)\$(?![\d<])"
    r"|(?P<inline3>\\boxed\{(?:[^{}]|\{[^{}]{0,200}\}){1,200}\})",
    re.DOTALL,
)
_HIDES_OR_DEFINES = re.compile(
    r"\\(?:(?:re)?new|def|let|Declare|[hv]?phantom|href|style|class|[lr]lap|smash)|(?<!\\)%"
)
_TAGS = frozenset(
    {"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle"}
    | {"msub", "msup", "msubsup", "munder", "mover", "munderover", "menclose"}
    | {"mtable", "mtr", "mtd"}
)
_BREAKS_AFTER = frozenset("=<>≤≥≠≈≡⇒⟹→+−±×·⋅÷,")
_ATTRIBUTES = frozenset(
    {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "notation"}
    | {"linethickness", "columnalign", "movablelimits"}
)


@lru_cache(maxsize=4096)
def typeset(text: str) -> Markup:
    text, parts, at = printable(text), [], 0
    for found in _MATHS.finditer(text):
        group = str(found.lastgroup)
        if formula := _formula(found[group], group.startswith("display")):
            parts += [escape(text[at : found.start()]), formula]
            at = found.end()
    return Markup("").join([*parts, escape(text[at:])])


def _formula(latex: str, display: bool) -> Markup | None:
    """None for LaTeX that is broken, or that could show something other than what it says."""
    if _HIDES_OR_DEFINES.search(latex):
        return None
    # The converter knows the environment only by its other name, and would print its ampersands.
    latex = latex.replace("{aligned}", "{align*}")
    try:
        formula = convert_to_element(latex, display="block" if display else "inline")
        formula[:] = _pieces([part for row in formula for part in row])
        return _rebuilt(formula)
    except Exception:  # the converter's errors share no base class
        return None


def _pieces(parts: list[Element]) -> list[Element]:
    """Rows between which a line may break. A browser breaks no formula, and prints over it."""
    pieces = [Element("mrow")]
    for part in parts:
        for word in _words(part):
            pieces[-1].append(word)
            text = html.unescape(word.text or "")
            if text in _BREAKS_AFTER:
                pieces[-1].append(Element("mi"))  # so that the sign is spaced as one between terms
            if text in _BREAKS_AFTER or text.endswith("\xa0"):
                pieces.append(Element("mrow"))
    return [piece for piece in pieces if len(piece)]


def _words(part: Element) -> Iterator[Element]:
    if part.tag != "mtext" or not part.text:
        yield part
        return
    for text in filter(None, re.split(r"(?<=&#x000A0;)", part.text)):
        word = Element(part.tag, part.attrib)
        word.text = text
        yield word


def _rebuilt(element: Element) -> Markup:
    """The converter copies text into its markup, so only known tags and attributes are kept."""
    if element.tag in ("mfrac", "mroot", "msub", "msup") and len(element) != 2:
        raise ValueError("a part is missing")
    tag = element.tag if element.tag in _TAGS else "mrow"
    kept = (
        Markup(' {}="{}"').format(name, value)
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and re.fullmatch(r"[a-z0 -]+", value)
    )
    space = Markup(' width="0.3em"') if tag == "mspace" else ""
    text = re.sub(r"&#x\w+;", lambda entity: html.unescape(entity[0]), element.text or "")
    inside = escape(printable(text)) + Markup("").join(map(_rebuilt, element))
    return Markup("<{0}{1}{2}>{3}</{0}>").format(tag, Markup("").join(kept), space, inside)
