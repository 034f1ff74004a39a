import json

import pytest
from mock_endpoint import Say, refuse
from PIL import Image

SLIP = "3x + 5 = 20\n3x = 25\nx = 25/3"
CLEAN = "3x + 5 = 20\n3x = 15\nx = 5"


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (60, 40), "white").save(tmp_path / "page.png")
    return tmp_path / "page.png"


@pytest.fixture
def read(endpoint, command):
    def run(path, replies, *flags):
        server = endpoint(replies)
        reader = "--reader-model", "eyes", "--reader-base-url", server.url
        done = command("check", path, *reader, "--json", "--jobs", 1, *flags)
        return done, [json.loads(line) for line in done.stdout.splitlines()], server.requests

    return run


def test_clean_working_is_read_once(read, photo):
    done, (result,), (request,) = read(photo, [f"```latex\n{CLEAN}\n```"])
    assert (done.returncode, result["verdict"], result["id"]) == (0, "pass", "page.png")
    assert result["reading"]["steps"] == CLEAN.splitlines()
    assert request["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/png")


@pytest.mark.parametrize(
    "second", [SLIP, "$3 x+5=20$\n$3x=25$\n$x = 25/3$", "3x = 25", SLIP.replace("\n", " ", 1)]
)
def test_a_slip_that_is_read_twice_stands_and_is_never_exact(read, photo, second):
    done, (result,), (first, again) = read(photo, [SLIP, second])
    assert (done.returncode, result["first_error"]) == (1, 1)
    assert {(f["basis"], f["patch"]) for f in result["findings"]} == {("inferred", None)}
    assert again != first
    assert "25" not in again["messages"][0]["content"][1]["text"]


@pytest.mark.parametrize(
    "second", [CLEAN, "3x - 5 = 20\n3x = 25\nx = 25/3", "3x + 5 = 20\n3x = 26"]
)
def test_a_line_that_a_second_reading_does_not_bear_out_is_not_accused(read, photo, second):
    done, (result,), _ = read(photo, [SLIP, second])
    assert (done.returncode, result["verdict"], result["first_error"]) == (0, "unchecked", None)
    assert "3x = 25" in result["notes"][0]


def test_the_sheet_says_who_slipped_and_whose_page_is_unclear(read, photo, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "zoe.png")
    read(tmp_path, [SLIP, SLIP, CLEAN, SLIP], "--html", tmp_path / "sheet.html")
    sheet = (tmp_path / "sheet.html").read_text()
    needing = sheet.partition('id="help"')[2].partition("</table>")[0]
    assert ("zoe" in needing, "page" in needing) == (True, False)
    assert "Unclear reading: 1" in sheet


def test_a_misread_problem_accuses_nobody(read, photo):
    replies = [f"Problem: Solve 3x + 5 = {n}.\nWorking:\n3x = 15\nx = 5" for n in (26, 20)]
    _, (result,), requests = read(photo, replies)
    assert (result["verdict"], len(requests)) == ("unchecked", 2)
    _, (result,), _ = read(photo, ["3x = 15\nx = 5"], "--problem", "Solve 3x + 5 = 26.")
    assert result["first_error"] == 0


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([Say("3x + 5 = 2", finish="length")], "cut off"),
        (["```\n```"], "read nothing"),
        ([SLIP, refuse(400, "no")], "a second time"),
        ([refuse(400, "This model does not support image input")], "can't see images"),
    ],
)
def test_a_reader_that_fails_gives_no_verdict(read, photo, replies, cause):
    done, results, _ = read(photo, replies)
    assert done.returncode == 3
    assert cause in done.stderr
    assert all(result["verdict"] == "error" for result in results)


def test_a_picture_needs_a_reader(command, photo):
    done = command("check", photo)
    assert done.returncode == 2
    assert "--reader-model" in done.stderr


def test_a_folder_gives_a_sheet_and_a_handout_for_each_file(read, tmp_path):
    (folder := tmp_path / "class").mkdir()
    pages = [Image.new("RGB", (9, 90), colour) for colour in ("red", "blue", "white")]
    pages[0].save(folder / "Ann 10.pdf", save_all=True, append_images=[pages[1]])
    pages[2].save(folder / "Ann 2.JPG")
    for name in "Barbara.png", "notes.txt", "._Bo.png":
        (folder / name).write_text("no picture")
    flags = "--html", tmp_path / "sheet.html", "--handouts", tmp_path / "out"
    done, results, _ = read(folder, ["<b>2 + 2 = 4"], *flags)
    assert [r["id"] for r in results] == [
        "Ann 2.JPG",
        "Ann 10.pdf#1",
        "Ann 10.pdf#2",
        "Barbara.png",
    ]
    assert [r["verdict"] == "error" for r in results] == [False, False, False, True]
    assert "notes.txt" in done.stderr
    sheet = (tmp_path / "sheet.html").read_text()
    assert (sheet.count('src="data:image/'), "<b>2" in sheet) == (3, False)
    assert (tmp_path / "out" / "Ann-2.html").read_text().count('src="data:image/') == 1


def test_the_reader_gets_no_key_that_is_meant_for_another_server(
    endpoint, command, photo, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-the-verifier")
    reader, verifier = endpoint([f"{CLEAN}\nAnswer: 5"]), endpoint(["Final Answer: 5"])
    flags = "--reader-model", "eyes", "--reader-base-url", reader.url, "--model", "judge"
    done = command("check", photo, *flags, "--base-url", verifier.url, "--problem", "Find x.")
    assert done.returncode == 0
    assert "sk-for" in verifier.headers[0]["authorization"]
    assert "sk-for" not in str(reader.headers[0])
