"""The Reader: copies a picture into text, slips included."""

import asyncio
import re
from collections.abc import Sequence

from thinkpause.agents.case import Case
from thinkpause.agents.prompting import briefing, built_in, with_pictures
from thinkpause.agents.responder import Responder, Speaker
from thinkpause.checking.reader.reply_text import split_reasoning
from thinkpause.errors import ModelError
from thinkpause.events import Call, Event
from thinkpause.files.pictures import Source, pages

_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$\n?", re.MULTILINE)


class Reader:
    """Asks a vision model, an agent or a function what a picture says.

    `prompt` replaces the instructions for copying working.
    """

    name = "reader"

    def __init__(self, model: Speaker, *, prompt: str | None = None) -> None:
        self.responder = Responder(model)
        self._prompt = prompt

    async def read(self, picture: Source) -> str:
        """The working in a file, a file's bytes or a data URL. A PDF's pages are read in turn."""
        urls = await asyncio.to_thread(list, pages(picture))
        return "\n\n".join([await self.working(url) for url in urls])

    async def working(self, url: str, *, again: bool = False) -> str:
        """The working on one prepared page.

        A second reading is asked for in other words, since the same request would get the same
        reply. It is not shown the first, which a model would only repeat.
        """
        usual = built_in("reader_again" if again else "reader")
        own = self._prompt and self._prompt + "\nLook closely at every digit and sign." * again
        return await self._ask(own or usual, [url], Case(""))

    async def figures(self, case: Case) -> str:
        """The tables, charts and text in a problem's pictures. It is not told the problem."""
        asks = built_in("reader_figures")
        return "\n\n".join([await self._ask(asks, [url], case) for url in case.images])

    async def _ask(self, instructions: str, urls: Sequence[str], case: Case) -> str:
        calls: list[Call] = []

        def log(event: Event) -> None:
            calls.extend([event] if isinstance(event, Call) else [])
            case.log(event)

        # Small vision models' chat templates often have no place for a system message.
        messages = with_pictures(briefing("", instructions), urls)
        alone = Case("", images=urls, log=log, memo=case.memo)
        reply = await self.responder.ask(self.name, messages, alone)
        if any(call.finish == "length" for call in calls):
            raise ModelError(f"{self.responder.label}'s reading was cut off at its token limit")
        if not (text := _FENCE.sub("", split_reasoning(str(reply or ""))[1]).strip()):
            raise ModelError(f"{self.responder.label} read nothing in the picture")
        return text
