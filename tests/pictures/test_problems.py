import json

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import MultiModalMessage, TextMessage
from autogen_core import CancellationToken
from autogen_core import Image as AutoGenImage
from mock_endpoint import refuse
from PIL import Image
from proxying import ask, proxy_fixture  # noqa: F401

import thinkpause
from thinkpause import Orchestrator, Verifier, open_model, read_trace
from thinkpause.files.pictures import all_pages, pixels
from thinkpause.models.wire import images_of

PROBLEM = "What do a parrot and a macaw cost together?"
TABLE = "| Pet | Price |\n|---|---|\n| parrot | $1,123 |\n| macaw | $1,629 |\n| python | $8,343 |"
RIGHT = (
    "The parrot costs $1,123 and the macaw costs $1,629.\n1123 + 1629 = 2752\nFinal Answer: 2752"
)
BLIND = refuse(400, "This model does not support image input")


@pytest.fixture
def picture(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (60, 40), "white").save(tmp_path / "table.jpg", exif=exif)
    return tmp_path / "table.jpg"


def urls(request):
    return [part["image_url"]["url"] for m in request["messages"] for part in images_of(m)]


def test_the_solver_and_the_verifier_see_it_and_the_trace_keeps_it_once(
    endpoint, command, picture, tmp_path
):
    solver, verifier, trace = endpoint([RIGHT]), endpoint([RIGHT]), tmp_path / "run.jsonl"
    flags = "--model", "m", "--base-url", solver.url, "--trace", trace
    judge = "--verifier-model", "v", "--verifier-base-url", verifier.url
    assert command("solve", PROBLEM, "--image", picture, *flags, *judge).returncode == 0
    (url,) = all_pages(picture)
    assert verifier.requests
    assert all(urls(request) == [url] for request in solver.requests + verifier.requests)
    assert trace.read_text().count(url) == 1
    calls = [event for event in read_trace(trace) if event.type == "call"]
    assert all(urls({"messages": call.messages}) == [url] for call in calls)
    command("solve", "--resume", trace, "--fork", 1, *flags[:4], "--verifier", "none")
    assert [urls(request) for request in solver.requests] == [[url], [url]]
    command("show", trace, "--html", tmp_path / "run.html")
    assert f'src="{url}"' in (tmp_path / "run.html").read_text()


def test_a_model_that_cannot_see_says_so(endpoint, command, picture):
    for flags in (), ("--model", "m", "--base-url", endpoint([BLIND]).url):
        done = command("solve", "--image", picture, *flags)
        assert done.returncode == 3
        assert "can't see images" in done.stdout + done.stderr


async def test_a_multimodal_message_reaches_an_agent_upright(endpoint, picture):
    server = endpoint([RIGHT])
    agent = AssistantAgent("mine", open_model("m", base_url=server.url))
    task = MultiModalMessage(source="user", content=[PROBLEM, AutoGenImage.from_file(picture)])
    result = await Orchestrator(solver=agent, verifiers=[]).run(task=task)
    assert (result.answer, result.events[0].problem) == ("2752", PROBLEM)
    assert [pixels(url).size for url in urls(server.requests[0])] == [(40, 60)]


async def test_a_verifier_in_a_group_chat_sees_it(endpoint, picture):
    server = endpoint([RIGHT])
    task = MultiModalMessage(source="user", content=[PROBLEM, AutoGenImage.from_file(picture)])
    said = [task, TextMessage(source="solver", content=RIGHT)]
    await Verifier(open_model("m", base_url=server.url)).on_messages(said, CancellationToken())
    assert len(urls(server.requests[0])) == 1


def chat(part):
    asked = {"role": "user", "content": [{"type": "text", "text": PROBLEM}, part]}
    return [asked, {"role": "assistant", "content": RIGHT}]


@pytest.mark.parametrize("address", [None, "https://pictures.invalid/table.png"])
async def test_a_verifier_is_shown_a_conversations_picture(endpoint, picture, address):
    url = address or all_pages(picture)[0]
    server = endpoint(lambda request: RIGHT if urls(request) == [url] else "Final Answer: 7")
    verifier = Verifier(open_model("m", base_url=server.url))
    result = await verifier.check_messages(chat({"type": "image_url", "image_url": {"url": url}}))
    assert result.support.state == "confirmed"


@pytest.mark.parametrize(
    "part",
    [
        {"type": "file", "file": {"file_id": "1"}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    ],
)
async def test_a_verifier_never_disputes_what_it_cannot_be_shown(endpoint, part):
    server = endpoint(["Final Answer: 7"])
    result = await Verifier(open_model("m", base_url=server.url)).check_messages(chat(part))
    assert (result.verdict, result.support.state, server.requests) == ("pass", "unconfirmed", [])
    assert "No model was asked" in result.notes[0]


def test_a_proxied_picture_reaches_the_model_and_the_verifier(proxy, endpoint, picture):
    (url,) = all_pages(picture)
    judge = endpoint(lambda request: RIGHT if urls(request) == [url] else "Final Answer: 7")
    verifiers = [{"model": {"model": "judge", "base_url": judge.url}}]
    client, upstream = proxy([RIGHT], {"verifiers": verifiers})
    asked = chat({"type": "image_url", "image_url": {"url": url}})[:1]
    text, _, report = ask(client, messages=asked)
    assert (text, report["support"]["state"]) == (RIGHT, "confirmed")
    assert [urls(request) for request in upstream.requests] == [[url]]


def test_models_that_cannot_see_are_given_the_reading(endpoint, picture):
    server = endpoint(lambda request: BLIND if urls(request) else RIGHT)
    reader = {"reader": {"model": {"model": "eyes", "base_url": endpoint([TABLE]).url}}}
    config = thinkpause.Config.parse(reader)
    result = thinkpause.solve(PROBLEM, "m", server.url, images=[picture], config=config)
    assert (result.answer, result.support.state) == ("2752", "confirmed")
    assert all(urls(request) or "$8,343" in str(request) for request in server.requests)
    assert len(result.warnings) == 2
    assert result.usage["reader"].calls == 1


def test_a_rows_picture_reaches_the_model_that_checks_it(endpoint, command, picture, tmp_path):
    row = {"problem": PROBLEM, "solution": RIGHT, "image": picture.name}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    server = endpoint([RIGHT])
    done = command("check", tmp_path / "rows.jsonl", "--model", "m", "--base-url", server.url)
    assert done.returncode == 0
    assert urls(server.requests[0]) == list(all_pages(picture))


def test_a_studys_rows_keep_their_pictures(endpoint, command, picture, tmp_path):
    other = tmp_path / "other.png"
    Image.new("RGB", (9, 9)).save(other)
    rows = [{"problem": PROBLEM, "answer": "2752", "image": one.name} for one in (picture, other)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    server, out = endpoint([RIGHT]), tmp_path / "study"
    study = "study", tmp_path / "rows.jsonl", "--out", out, "--model", "m", "--base-url", server.url
    assert command(*study).returncode == 0
    assert {tuple(urls(request)) for request in server.requests} == {
        all_pages(picture),
        all_pages(other),
    }
    assert all_pages(other)[0] in (out / "report.html").read_text()
    Image.new("RGB", (9, 9), "red").save(other)
    assert "another problem" in command(*study).stderr


async def test_the_solvers_figures_are_traced_to_the_reading(endpoint, picture):
    reader = open_model("eyes", base_url=endpoint([TABLE]).url)
    solver = open_model("m", base_url=endpoint([RIGHT]).url)
    team = Orchestrator(solver, [Verifier()], reader=reader)
    task = MultiModalMessage(source="user", content=[PROBLEM, AutoGenImage.from_file(picture)])
    result = await team.run(task=task)
    assert result.verdict == "pass"
    assert "from the picture" in next(f.source for f in result.figures if "1,123" in f.text)
    miscopied = ["The parrot costs $1,132.", "1132 + 1629 = 2761"]
    found = await team.check(PROBLEM, miscopied, images=[picture])
    assert (found.first_error, found.findings[0].basis) == (0, "inferred")
    unread = await Verifier().check(PROBLEM, miscopied, images=[picture])
    assert unread.verdict == "pass"
