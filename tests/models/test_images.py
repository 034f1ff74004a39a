"""Pictures on the wire, in estimates, in the cache, and at models that can't see."""

import pytest
from autogen_core import Image
from autogen_core.models import AssistantMessage, UserMessage
from mock_endpoint import Raw, refuse
from PIL import Image as Pillow

from thinkpause import ModelError, open_model
from thinkpause.agents.case import Case
from thinkpause.agents.responder import Responder
from thinkpause.models.cache import CachedClient, ReplyCache, _described_message
from thinkpause.models.images import CannotSee
from thinkpause.models.losses import CountedPrompt
from thinkpause.models.tokens import estimate_prompt
from thinkpause.models.wire import to_wire


def picture(colour="red", size=(40, 30)):
    return Image(Pillow.new("RGB", size, colour))


def asked(*content):
    return [UserMessage(content=list(content), source="user")]


async def test_a_picture_is_sent_and_recorded(endpoint):
    server, calls = endpoint(["A red square."]), []
    responder = Responder(open_model("m", base_url=server.url))
    await responder.ask("solver", asked("What is it?", picture()), Case("?", log=calls.append))
    (message,) = server.requests[0]["messages"]
    text, image = message["content"]
    assert (text, image["type"]) == ({"type": "text", "text": "What is it?"}, "image_url")
    assert Image.from_uri(image["image_url"]["url"]).image.getpixel((0, 0)) == (255, 0, 0)
    assert [call.messages for call in calls] == [(message,)]


def test_neighbours_are_joined_in_order_and_text_stays_text():
    wire = to_wire([*asked("a"), *asked("b", picture()), *asked("c", "d")])
    assert [part.get("text") for part in wire[0]["content"]] == ["a\n\nb", None, "c\nd"]
    assert to_wire(asked("a", "b")) == [{"role": "user", "content": "a\nb"}]


@pytest.mark.parametrize(("size", "tokens"), [((9, 9), 85), ((750, 500), 500), ((1500, 900), 1600)])
def test_a_picture_is_counted_by_its_area(size, tokens):
    noise = Image(Pillow.effect_noise(size, 60))
    wire, text = to_wire(asked("Read it.", noise)), to_wire(asked("Read it."))
    assert estimate_prompt(wire) - estimate_prompt(text) == tokens
    assert not CountedPrompt(wire, 70).was_cut(None)


async def test_the_cache_tells_pictures_apart(endpoint, tmp_path):
    server = endpoint(["one", "two", "three"])
    inner = open_model("m", base_url=server.url)
    pictures = [picture(), picture("blue"), picture(size=(30, 40)), picture()]
    replies = [
        (await CachedClient(inner, ReplyCache(tmp_path)).create(asked("?", one))).content
        for one in pictures
    ]
    assert replies == ["one", "two", "three", "one"]


def test_messages_without_a_picture_keep_their_cache_keys():
    for message in (*asked("a", "b"), AssistantMessage(content="c", source="s")):
        assert _described_message(message) == message.model_dump()


BLIND = {
    "llama.cpp": refuse(500, "image input is not supported - hint: you may need the mmproj"),
    "Ollama": refuse(400, "this model does not support image input"),
    "vLLM": refuse(400, "Qwen/Qwen2.5-7B is not a multimodal model"),
    "OpenAI": refuse(400, "Invalid content type. image_url is only supported by certain models."),
    "OpenRouter": refuse(404, "No endpoints found that support image input"),
    "DeepSeek": Raw(400, "messages[0]: unknown variant `image_url`, expected `text`"),
}


@pytest.mark.parametrize("service", BLIND)
async def test_a_server_that_refuses_pictures_is_asked_once(endpoint, service):
    server = endpoint([BLIND[service]])
    with pytest.raises(CannotSee, match=r"can't see images.*Use a vision model"):
        await open_model("m", base_url=server.url).create(asked("?", picture()))
    assert len(server.requests) == 1


async def test_a_bad_picture_is_not_blamed_on_the_model(endpoint):
    server = endpoint([refuse(400, "image exceeds 5 MB maximum")])
    with pytest.raises(ModelError, match="HTTP 400: image exceeds") as raised:
        await open_model("m", base_url=server.url).create(asked("?", picture()))
    assert not isinstance(raised.value, CannotSee)


async def test_the_embedded_model_says_so_before_it_is_loaded(monkeypatch, tmp_path):
    client = open_model()
    monkeypatch.setattr(client, "respond", None)
    for one in (client, CachedClient(client, ReplyCache(tmp_path))):
        assert not one.model_info["vision"]
        with pytest.raises(CannotSee, match="can't see images"):
            await one.create(asked("?", picture()))
