import asyncio
from unittest.mock import MagicMock

import openai
import pytest

from thinkpause.models.slots import Slots

INSTRUCTIONS = "Solve it step by step. " * 10


def body(problem, *more, instructions=INSTRUCTIONS):
    texts = [("system", instructions), ("user", f"{problem} " * 20), *more]
    return {"messages": [{"role": role, "content": text} for role, text in texts]}


class Server:
    """Answers as llama.cpp's does, and notes what it did."""

    def __init__(self, folder):
        self.folder, self.did = folder, []

    async def __call__(self, path, sent):
        await asyncio.sleep(0)
        if sent is None:
            return [{"is_processing": False}] * 8
        self.did.append(action := path.partition("action=")[2] or "read")
        if action == "save":
            (self.folder / sent["filename"]).write_text("whole")
        if action == "restore" and (self.folder / sent["filename"]).read_text() != "whole":
            raise openai.BadRequestError("Unable to restore slot", response=MagicMock(), body=None)
        return {}

    async def use(self, slots, request):
        async with slots.hold(request, self) as number:
            await asyncio.sleep(0)
            return number


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path)


async def test_a_paused_run_keeps_its_slot(server):
    slots = Slots(3, server.folder)
    paused, other = [await server.use(slots, body(problem)) for problem in ("apples", "pears")]
    server.did.clear()
    assert await server.use(slots, body("apples", ("assistant", "1 + 1 = 2"))) == paused != other
    assert server.did == []


async def test_instructions_are_read_once_and_kept_for_that_model(server):
    slots = Slots(3, server.folder, "model")
    await asyncio.gather(*(server.use(slots, body(problem)) for problem in "abcde"))
    await server.use(Slots(3, server.folder, "model"), body("f"))
    await server.use(Slots(3, server.folder, "another"), body("f"))
    assert server.did == ["read", "save", "restore", "restore", "restore", "read", "save"]


async def test_a_damaged_opening_is_made_again(server):
    await server.use(Slots(1, server.folder), body("a"))
    next(server.folder.iterdir()).write_text("half")
    for _ in range(2):
        await server.use(Slots(1, server.folder), body("a"))
    assert server.did == ["read", "save", "restore", "read", "save"]


async def test_few_openings_are_kept_and_none_that_is_huge(server):
    slots = Slots(1, server.folder)
    await server.use(slots, body("a", instructions=INSTRUCTIONS * 100))
    assert server.did == []
    for number in range(12):
        await server.use(slots, body("a", instructions=f"{number} {INSTRUCTIONS}"))
    assert len(list(server.folder.iterdir())) == 8


@pytest.mark.parametrize("handed_over", [False, True])
async def test_a_request_that_stops_waiting_loses_no_slot(server, handed_over):
    slots = Slots(1)
    async with slots.hold(body("a"), server):
        waiting = asyncio.create_task(server.use(slots, body("b")))
        await asyncio.sleep(0)
        if not handed_over:
            waiting.cancel()
            await asyncio.wait([waiting])
    waiting.cancel()
    assert await asyncio.wait_for(server.use(slots, body("c")), 5) == 0
    assert waiting.cancelled()
