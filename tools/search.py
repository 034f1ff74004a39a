"""`search` and `lookup`, over Wikipedia or a folder of documents."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from thinkpause.errors import InputError, ToolError
from thinkpause.files.decoding import decode
from thinkpause.tools.web import get_json

CONTACT_VARIABLE = "THINKPAUSE_CONTACT"
_SHOWN = 5
# Without these, a small model searches again and again with more words.
_THERE_IS_MORE = "The page goes on. Use lookup to find a word in the rest."
_TRY_A_TITLE = "Search for one of these titles, with no other words."
# An extract spells a formula twice: each symbol on an indented line of its own, then as TeX.
_FORMULA = re.compile(
    r"\n(?:[ \t]*\n|[ \t]{2,}(?!\{\\(?:display|text|script)style)\S.*\n){1,5000}+"
    r"[ \t]*\{\\(?:display|text|script)style ?(?P<tex>.*)\}[ \t]*(?:\n[ \t]+(?=\n))*\n?"
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Dr|St|Ms|No)\.)(?<!\bMrs\.)\s+(?![a-z])|(?<=[。！？])"
)


def sentences(text: str) -> list[str]:
    """Headings are left out, and a line break inside a paragraph is a space."""
    body = re.sub(r"^(?:#{1,6} .*|={2,} .* ={2,})$", "", text, flags=re.MULTILINE)
    paragraphs = (" ".join(part.split()) for part in re.split(r"\n\s*\n|\n(?=[-*] )", body))
    return [found for part in paragraphs for found in _SENTENCE_END.split(part) if found]


class Library(ABC):
    """A tool set: each run gets its own open page."""

    @abstractmethod
    def page(self, title: str) -> str | None:
        """The text of the page with that title."""

    @abstractmethod
    def similar(self, title: str) -> list[str]:
        """Titles, the closest first."""

    def fresh(self) -> list[Callable[..., str]]:
        page: list[str] = []
        shown: dict[str, int] = {}

        def search(entity: str) -> str:
            """Open the page on an entity and read its start, or list similar titles."""
            if (text := self.page(entity.strip())) is None:
                if titles := self.similar(entity.strip())[:_SHOWN]:
                    return f"Could not find {entity}. Similar: {'; '.join(titles)}\n{_TRY_A_TITLE}"
                raise ToolError("not_found", f"nothing is like {entity}", "try another name")
            page[:] = sentences(text)
            shown.clear()
            return " ".join(page[:_SHOWN]) + f"\n{_THERE_IS_MORE}" * (len(page) > _SHOWN)

        def lookup(text: str) -> str:
            """Read the next sentence of the open page that has this text."""
            if not page:
                raise ToolError("no_page", "no page is open", "call search first")
            wanted = text.strip().casefold()
            found = [sentence for sentence in page if wanted in sentence.casefold()]
            if (place := shown.get(wanted, 0)) >= len(found):
                reason = f"no {'further ' * bool(found)}sentence has {text}"
                raise ToolError("not_found", reason, "look up other words, or search again")
            shown[wanted] = place + 1
            return f"({place + 1} of {len(found)}) {found[place]}"

        return [search, lookup]


class Documents(Library):
    """The `.txt` and `.md` files under a folder. A file's name is its title."""

    def __init__(self, folder: str | Path) -> None:
        files = sorted(p for p in Path(folder).rglob("*") if p.suffix.lower() in (".txt", ".md"))
        if not files:
            raise InputError(f"there are no .txt or .md files in {folder}")
        self._pages: dict[str, str] = {}
        for path in files:
            title = path.stem.replace("_", " ")
            if title in self._pages:
                title = f"{title} ({path.relative_to(folder)})"
            self._pages[title] = decode(path.read_bytes())

    def page(self, title: str) -> str | None:
        wanted = _words(title)
        return next((text for name, text in self._pages.items() if _words(name) == wanted), None)

    def similar(self, title: str) -> list[str]:
        def closeness(name: str) -> float:
            mentions = title.casefold() in self._pages[name].casefold()
            return SequenceMatcher(None, title.casefold(), name.casefold()).ratio() + mentions

        return sorted(self._pages, key=closeness, reverse=True)


def _words(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", title.casefold())


class Wikipedia(Library):
    """MediaWiki's Action API.

    Wikimedia limits or blocks a client that gives no `contact`: an email address or a web page.
    The default is in the variable `THINKPAUSE_CONTACT`.
    """

    def __init__(
        self, url: str = "https://en.wikipedia.org/w/api.php", contact: str = "", timeout: float = 8
    ) -> None:
        self._url, self._timeout = url, timeout
        self._contact = (contact or os.environ.get(CONTACT_VARIABLE, "")).strip()
        if not (self._contact.isascii() and self._contact.isprintable()):
            raise InputError("Wikipedia's contact should be an email address or a URL, in ASCII")

    def _query(self, **query: str) -> dict[str, Any]:
        query |= {"action": "query", "format": "json", "formatversion": "2"}
        try:
            body = get_json("Wikipedia", self._url, query, self._contact, self._timeout)
        except ToolError as failure:
            if self._contact or failure.code not in ("refused", "rate_limited"):
                raise
            reason = (
                f"{failure.reason}; Wikimedia limits clients that give no contact, so set "
                f"{CONTACT_VARIABLE} to an email address or a web page"
            )
            raise ToolError(failure.code, reason, failure.suggestion) from None
        # The API reports its own errors with status 200.
        if error := body.get("error"):
            reason = f"Wikipedia said {error.get('code')}: {error.get('info')}"
            code = "rate_limited" if error.get("code") == "ratelimited" else "unavailable"
            raise ToolError(code, reason, "try other words, or go on without it")
        return dict(body.get("query") or {})

    def page(self, title: str) -> str | None:
        pages = self._query(
            titles=title.replace("|", " "),  # a bar would separate several titles
            prop="extracts|pageprops",
            explaintext="1",
            ppprop="disambiguation",
            redirects="1",
        ).get("pages") or [{}]
        if "disambiguation" in pages[0].get("pageprops", {}):
            return None
        extract = str(pages[0].get("extract", ""))
        whole = _FORMULA.sub(lambda formula: f" ${formula['tex'].strip()}$", extract)
        # One line of an extract is one paragraph.
        return whole.replace("\n", "\n\n") or None

    def similar(self, title: str) -> list[str]:
        found = self._query(list="search", srsearch=title, srlimit=str(_SHOWN), srprop="")
        return [hit["title"] for hit in found.get("search", [])]
