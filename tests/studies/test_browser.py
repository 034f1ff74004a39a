"""The pages in Chromium: with no JavaScript, on a phone and on paper."""

import base64
from itertools import pairwise

import pytest
from browsing import PHONE, browser, clipped, visit  # noqa: F401
from slipping import PATCHING, solver, sums
from stored_study import result, stored

from thinkpause import Problem, Scenario, Study, run_scenarios
from thinkpause.events import Start, Step
from thinkpause.scenarios.harness.records import write_page
from thinkpause.studies.reporting.trace_page import trace_page
from thinkpause.support import Support
from thinkpause.threads import in_daemon_thread

# ruff: noqa: F811
pytestmark = pytest.mark.browser
MARKUP = '</details><img src=x onerror="document.title=1"><script>document.title=1</script>'
MODEL = "meta-llama/Llama_3.3_70B_Instruct_Turbo_Free_2025_01_01_with_no_place_to_break"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    odd = Problem(id=MARKUP, text=rf"{MARKUP} $\sqrt{{2}}$ What is 21 * 37 + 5?", answer="782")
    arms, out = ["react", "symbolic", "vote", "cot"], tmp_path_factory.mktemp("study")
    study = Study([*sums(2), odd], arms, out, config=PATCHING, open_client=lambda _: solver())
    return in_daemon_thread(study.run).result()  # the browser has this thread's event loop


@pytest.fixture(scope="module", params=[4, 13])
def large(request, tmp_path_factory):
    """30 problems, and arms with long names."""
    runs = [
        result(n, f"{MODEL}{arm}", (n + arm) % 3 > 0, support=Support(confidence=n / 30))
        for n in range(30)
        for arm in range(request.param)
    ]
    return stored(tmp_path_factory.mktemp("large"), runs)


def test_two_arms_runs_open_side_by_side(report, browser):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(report.path.as_uri())
    assert page.locator("#chart .row:not(.head)").count() == 4

    page.check("#differing")
    rows = page.locator("#problems tbody tr:visible")
    assert rows.count() == 2
    rows.last.locator('[data-name="symbolic"] a').click()
    viewer = page.locator(".viewer:visible")
    left, right = viewer.locator(".pane[open]").all()
    assert [pane.locator("summary b").inner_text() for pane in (left, right)] == [
        "react",
        "symbolic",
    ]
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert left.locator(".retracted").count() == 0
    struck = right.locator(".retracted .said")
    assert struck.inner_text() == "21 * 37 = 787"
    assert struck.evaluate("e => getComputedStyle(e).textDecorationLine") == "line-through"
    assert "777" in right.locator(".finding").inner_text()
    assert viewer.locator("msqrt").bounding_box()["height"] > 0
    assert MARKUP in viewer.locator(".problem").inner_text()

    viewer.locator(".pane > summary", has_text="vote").click()
    assert viewer.locator(".run:visible").count() == 2 + 5
    assert (page.title(), requests, errors) == ("thinkpause study", [report.path.as_uri()], [])


def test_with_no_script_a_run_opens_and_back_returns_to_its_row(report, browser):
    page = visit(browser, report.path, viewport=PHONE)
    row = page.locator("#problems tbody tr").nth(1)
    row.locator("a").first.scroll_into_view_if_needed()
    place = row.bounding_box()
    row.locator("a").first.click()
    page.reload()
    assert "11 * 37 = 417" in page.locator(".viewer:visible").inner_text()
    assert (row.is_visible(), clipped(page)) == (False, [])
    page.go_back()
    assert (page.locator(".viewer:visible").count(), row.bounding_box()) == (0, place)
    page.go_forward()
    page.locator(".viewer:visible header a").click()
    assert row.is_visible()


def test_on_a_phone_nothing_is_cut_and_no_name_covers_another(large, browser):
    page = visit(browser, large.path, viewport=PHONE)
    page.evaluate("document.querySelectorAll('details.table').forEach(each => each.open = true)")
    assert clipped(page) == []
    names = [name.bounding_box() for name in page.locator(".row:not(.head) .name").all()]
    assert len(names) == len(large.arms)
    assert all(a["y"] + a["height"] <= b["y"] + 0.5 for a, b in pairwise(names))
    assert page.locator("#found").bounding_box()["y"] < 200
    page.locator("#problems a").first.click()
    assert (f"{MODEL}1" in page.locator(".viewer:visible").inner_text(), clipped(page)) == (
        True,
        [],
    )


def test_on_paper_every_row_and_column_is_laid_out(large, browser):
    page = visit(browser, large.path, viewport={"width": 718, "height": 1000})  # A4, with margins
    page.emulate_media(media="print")
    assert clipped(page) == []
    assert page.locator(".long").evaluate("box => box.scrollHeight - box.clientHeight") == 0
    shown = "tables => tables.map(table => table.checkVisibility())"
    assert page.locator("table").evaluate_all(shown) == [True] * (len(large.tables) + 1)


def test_a_long_formula_wraps_and_a_picture_is_shown(browser, tmp_path):
    dot = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
    picture = f"data:image/gif;base64,{base64.b64encode(dot).decode()}"
    words, terms = "the apples that are left in the basket " * 3, " + ".join(map(str, range(40)))
    step = Step(text=rf"So $\text{{{words}}} = {terms}$, and \[ {terms} \]")
    (path := tmp_path / "run.html").write_text(
        trace_page([Start(problem="p", images=(picture,)), step]), "utf-8"
    )
    page = visit(browser, path, viewport=PHONE)
    hidden = "all => all.map(box => box.scrollWidth - box.clientWidth)"
    assert set(page.locator("math, mtext").evaluate_all(hidden)) <= {0, 1}
    assert (clipped(page), page.locator("img").evaluate("e => e.naturalWidth")) == ([], 1)


def test_a_failed_scenario_is_marked_and_its_link_leads_to_its_run(browser, tmp_path):
    runs = [
        Scenario(
            name=f"s{n}", problem="p", replies=["Final Answer: 1"], expect={"answer": 1 + n // 11}
        )
        for n in range(12)
    ]
    write_page(run_scenarios(*runs, scripted=True), tmp_path / "page.html")
    page = visit(browser, tmp_path / "page.html", viewport=PHONE)
    assert page.locator("tbody tr:has(.wrong) a").all_inner_texts() == ["✗ s11"]
    page.locator(".notice a").click()
    section = page.locator(".scenario:target")
    assert "expected 2, and got 1" in section.inner_text()
    assert (section.locator(".support").is_visible(), clipped(page)) == (True, [])
