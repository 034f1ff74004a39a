from html.parser import HTMLParser
from pathlib import Path

import pytest

from thinkpause import read_trace
from thinkpause.events import (
    Action,
    Call,
    End,
    Feedback,
    Pause,
    Retraction,
    Review,
    Start,
    Step,
    Summary,
)
from thinkpause.figures import Figure
from thinkpause.findings import Finding
from thinkpause.studies.reporting.trace_page import trace_page
from thinkpause.studies.reporting.typeset import typeset
from thinkpause.support import Support

MARKUP = '</template><img src=x onerror="document.title=1"><script>document.title=1</script>'
EVENTS = [
    Start(problem=rf"Halve $\frac{{1}}{{2}}$. {MARKUP}", scripted=True),
    Step(index=0, text="kept \x1b[2J\u202e", action=Action(tool=MARKUP), observation=MARKUP),
    Step(index=1, text="withdrawn"),
    Pause(
        step=1,
        trigger="interval",
        verdict="fail",
        findings=(Finding(code="sign", step=1, evidence=f"evidence {MARKUP}"),),
    ),
    Retraction(step=1),
    Feedback(kind="hint", text=MARKUP),
    Step(index=1, text=rf"redone \(\text{{{MARKUP}}}\)"),
    Summary(upto=1, text=f"so far {MARKUP}", source="ledger"),
    End(status="answered", answer=MARKUP),
]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_a_trace_page_shows_the_run_and_keeps_text_as_text():
    page = Parsed(trace_page(EVENTS))
    assert not {"img", "script"} & set(page.tags)
    assert page.attributes.count(("class", "step retracted")) == 1
    assert page.attributes.count(("class", "step")) == 2
    for shown in (f"evidence {MARKUP}", f"so far {MARKUP}", "Scripted", r"\x1b[2J\u202e"):
        assert shown in page.text
    assert "mfrac" in page.tags


@pytest.mark.parametrize("basis", ["exact", "numeric", "inferred", "opinion"])
def test_a_finding_shows_its_basis(basis):
    finding = Finding(code="sign", evidence="e", basis=basis)
    pause = Pause(step=0, trigger="final", verdict="fail", findings=(finding,))
    assert f"in step 1 {basis}" in Parsed(trace_page([*EVENTS[:2], pause])).text


def test_a_trace_that_stops_early_says_so():
    assert "stops here" in trace_page(EVENTS[:3])


@pytest.mark.parametrize(
    "text",
    [
        "She has $5 and he has $6.",
        "$5+$3 = $8",
        "9 * 2 = $<<9*2=18>>18 and 2 * 2 = $<<2*2=4>>4",
        r"$\href{javascript:alert(1)}{x}$",
        r"\(1 + \phantom{1}2\)",
        r"$50% of x$",
        r"$\frac{1}$ and $x^$",
        pytest.param(r"\(" * 20_000, id="unclosed"),
        pytest.param("$" + "{" * 400 + "$", id="deep"),
    ],
)
def test_prices_and_doubtful_latex_stay_as_written(text):
    page = Parsed(typeset(text))
    assert (page.tags, page.text) == ([], text)


def test_latex_cannot_set_attributes():
    page = Parsed(typeset(r"""$\color{red" onclick="x}{1} \textcolor{white}{2} \hspace{-9em}$"""))
    assert {name for name, _ in page.attributes} <= {"display", "width"}


def test_a_pause_says_who_objected_and_who_was_overruled():
    upheld, outvoted = (Finding(code="logic", evidence=text) for text in ("why", "because"))
    reviews = (
        Review(verdict="pass", verifier="verifier", layer="symbolic"),
        Review(verdict="fail", verifier="judge", findings=(upheld,)),
        Review(verdict="fail", verifier="cheap", findings=(outvoted,)),
    )
    pause = Pause(step=0, trigger="final", verdict="fail", findings=(upheld,), reviews=reviews)
    text = Parsed(trace_page([Start(problem="p", models={"judge": "big"}), EVENTS[1], pause])).text
    assert "judge (big) objected: logic error in step 1" in text
    assert "cheap objected, and was overruled" in text
    assert "verifier (the checker): pass" in text


def test_a_pass_that_nothing_confirms_does_not_look_like_agreement():
    def page(**support):
        end = End(status="answered", answer="5", verdict="pass", support=Support(**support))
        return Parsed(trace_page([EVENTS[0], end]))

    alone = page()
    agreed = page(state="confirmed", tally={"5": ("solver", "judge", "judge"), MARKUP: ("judge",)})
    assert "unconfirmed (nothing else reached this answer)" in alone.text
    assert ("class", "support confirmed") in set(agreed.attributes) - set(alone.attributes)
    assert "from solver, judge × 2" in agreed.text and "img" not in agreed.tags


def test_each_figure_is_shown_with_its_source():
    figures = (
        Figure(step=0, text="15%", status="derived", source=f"growth {MARKUP}"),
        Figure(step=1, text="$18", status="unsourced", nearest="15 in the table"),
    )
    page = Parsed(trace_page([*EVENTS[:3], End(status="rejected", figures=figures)]))
    assert f"15% in step 1: growth {MARKUP}" in page.text
    assert "$18 in step 2: no source; the nearest is 15 in the table" in page.text


def test_only_a_picture_that_the_trace_holds_is_shown_and_only_once():
    held = "data:image/png;base64,AAAA"
    others = ("https://example.com/a.png", 'data:image/png;base64,A" onerror="x', "javascript:1")
    part = {"type": "image_url", "image_url": {"url": held}}
    call = Call(role="solver", model="m", messages=({"role": "user", "content": [part]},))
    html = trace_page([Start(problem="p", images=(held, *others)), call])
    assert [value for name, value in Parsed(html).attributes if name == "src"] == [held]
    assert (html.count(held), html.count("is not shown")) == (1, 3)


def test_aligned_lines_show_no_ampersand():
    page = Parsed(typeset(r"\[\begin{aligned} a &= b \\ &= c \end{aligned}\]"))
    assert (page.tags.count("mtr"), "&" in page.text) == (2, False)


def test_a_trace_from_before_support_is_not_called_unconfirmed():
    traces = Path(__file__).parent / "samples" / "release-0.3.0" / "traces"
    (path,) = traces.glob("*/team_*-0-0.jsonl")
    text = Parsed(trace_page(read_trace(path))).text
    assert ("support was not recorded" in text, "nothing else reached" in text) == (True, False)
