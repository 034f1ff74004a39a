"""One run as HTML: its steps, retracted branches, evidence and summaries."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from thinkpause.events import Event, Pause, Retraction, Review, Step
from thinkpause.findings import Finding
from thinkpause.redaction import printable, without_secrets
from thinkpause.studies.reporting.typeset import typeset

_TEMPLATES = Path(__file__).with_name("templates")
_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=\s]+")
_BASES = {
    "exact": "Exact arithmetic or SymPy confirmed it, under every reading of the text.",
    "numeric": "A numerical witness shows it, within an error bound.",
    "inferred": "It rests on a guess at what the text means.",
    "opinion": "A model or a person says so, without proof.",
}


def trace_page(events: Sequence[Event]) -> str:
    """A page that needs no other file and no network."""
    return render("trace.html", events=events)


def retracted(events: Sequence[Event]) -> set[int]:
    """The places in `events` of the steps that no longer stand."""
    standing: list[tuple[int, int]] = []
    gone = set()
    for place, event in enumerate(events):
        if isinstance(event, Step):
            standing.append((event.index, place))
        while isinstance(event, Retraction) and standing and standing[-1][0] >= event.step:
            gone.add(standing.pop()[1])
    return gone


def objections(pause: Pause) -> Iterator[tuple[Finding, list[Review], bool]]:
    """Each finding, the reviews that made it, and whether it stood."""

    def key(finding: Finding) -> tuple[int, str, str]:
        return finding.step, finding.code, finding.evidence

    stood = {key(finding): finding for finding in pause.findings}
    made = {key(finding): finding for review in pause.reviews for finding in review.findings}
    for name, finding in (stood | made | stood).items():
        makers = [review for review in pause.reviews if name in map(key, review.findings)]
        yield finding, makers, name in stood


def _reviewer(review: Review, models: Mapping[str, str]) -> str:
    how = "the checker" if review.layer == "symbolic" else models.get(review.verifier)
    return f"{review.verifier} ({how})" if how else review.verifier


def _counted(names: Sequence[str]) -> str:
    return ", ".join(name + f" × {n}" * (n > 1) for name, n in Counter(names).items())


def _said(content: object) -> str:
    """A message's text. The page shows a picture once, with the problem."""
    return re.sub(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+", "[picture]", str(content))


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.tests["picture"] = _PICTURE.fullmatch
    environment.filters.update(maths=typeset, reviewer=_reviewer, counted=_counted, said=_said)
    environment.filters["pretty"] = lambda value: json.dumps(
        without_secrets(value), indent=2, ensure_ascii=False
    )
    environment.globals.update(
        retracted=retracted,
        objections=objections,
        bases=_BASES,
        style=Markup((_TEMPLATES / "page.css").read_text("utf-8")),
    )
    return environment
