from urllib.parse import parse_qs, urlsplit

import pytest
from mock_endpoint import Raw

from thinkpause import Documents, InputError, ToolError, Wikipedia

TEXT = "One is by J. Smith. Two costs 3.5 coins. Three. Four. Five.\n\n== More ==\nSix coins."


def pages(**page):
    return Raw(200, {"query": {"pages": [page]}})


HITS = Raw(200, {"query": {"search": [{"title": f"T{n}"} for n in range(7)]}})


def test_search_then_lookup(tmp_path):
    (tmp_path / "Old_Mill.md").write_text(TEXT, encoding="utf-16")
    (tmp_path / "Ashby.txt").write_text("A town. 它很小。它有一座桥。", encoding="utf-8")
    library = Documents(tmp_path)
    search, lookup = library.fresh()
    assert search("old mill").splitlines() == [
        "One is by J. Smith. Two costs 3.5 coins. Three. Four. Five.",
        "The page goes on. Use lookup to find a word in the rest.",
    ]
    assert [lookup("Coins"), lookup("coins")] == [
        "(1 of 2) Two costs 3.5 coins.",
        "(2 of 2) Six coins.",
    ]
    with pytest.raises(ToolError, match="no further sentence"):
        lookup("coins")
    assert search("mill").splitlines() == [
        "Could not find mill. Similar: Old Mill; Ashby",
        "Search for one of these titles, with no other words.",
    ]
    assert "goes on" not in search("Ashby")
    assert lookup("桥") == "(1 of 1) 它有一座桥。"
    with pytest.raises(ToolError, match="no_page"):
        library.fresh()[1]("coins")


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match=r"no \.txt or \.md files"):
        Documents(tmp_path)


def test_wikipedia_follows_redirects_and_names_itself(endpoint):
    server = endpoint([Raw(301, "", {"location": "/moved"}), pages(extract=TEXT)])
    search, lookup = Wikipedia(server.url, contact="me@example.org").fresh()
    assert search("A&B").splitlines()[0].endswith("Five.")
    assert lookup("six") == "(1 of 1) Six coins."
    asked = parse_qs(urlsplit(server.paths[0]).query)
    assert (asked["titles"], asked["redirects"]) == (["A&B"], ["1"])
    assert server.headers[1]["user-agent"].startswith("thinkpause/")
    assert "me@example.org" in server.headers[1]["user-agent"]


@pytest.mark.parametrize(
    "page",
    [
        pages(missing=True),
        pages(invalid=True),
        pages(extract="x", pageprops={"disambiguation": ""}),
    ],
)
def test_wikipedia_gives_five_similar_titles(endpoint, page):
    search, _ = Wikipedia(endpoint([page, HITS]).url).fresh()
    assert search("T").splitlines()[0] == "Could not find T. Similar: T0; T1; T2; T3; T4"


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (Raw(200, {"query": {"search": []}}), "not_found"),
        (Raw(200, {"error": {"code": "maxlag", "info": "busy"}}), "unavailable"),
        (Raw(200, "<html>"), "unavailable"),
        (Raw(429), "rate_limited"),
        (Raw(403), "refused"),
        (Raw(0), "unavailable"),
        (Raw(-1), "timeout"),
    ],
)
def test_wikipedia_failures(endpoint, response, code):
    timeout = 0.1 if code == "timeout" else 30
    search, _ = Wikipedia(endpoint([response]).url, timeout=timeout).fresh()
    with pytest.raises(ToolError) as caught:
        search("T")
    assert caught.value.code == code


def shredded(tex, *symbols):
    """A formula as a plain-text extract has it: the white space and leaves of its MathML."""
    leaves = "".join(f"        \n          {symbol}\n        \n" for symbol in symbols)
    return f"\n  \n    \n      \n{leaves}      \n    \n    {{\\displaystyle {tex}}}\n  \n"


def test_wikipedia_formulas_arrive_whole(endpoint):
    area, radius = shredded(r"A=\pi r^{2}", "A", "=", "π", "r", "2"), shredded("r", "r")
    extract = f"The area is {area}, for a radius {radius} of any size.\nIt is old."
    search, lookup = Wikipedia(endpoint([pages(extract=extract)]).url).fresh()
    whole = r"The area is $A=\pi r^{2}$, for a radius $r$ of any size."
    assert (search("Disk"), lookup("radius")) == (f"{whole} It is old.", f"(1 of 1) {whole}")


def test_wikipedia_explains_a_limit(endpoint, monkeypatch):
    monkeypatch.delenv("THINKPAUSE_CONTACT", raising=False)
    server = endpoint([Raw(429, "", {"retry-after": 30})])
    with pytest.raises(ToolError, match=r"too many requests.*THINKPAUSE_CONTACT.*wait 30 s"):
        Wikipedia(server.url).page("T")
    monkeypatch.setenv("THINKPAUSE_CONTACT", "me@example.org")
    with pytest.raises(ToolError, match=r"too many requests \| wait 30 s"):
        Wikipedia(server.url).page("T")
    assert "me@example.org" in server.headers[1]["user-agent"]
