"""One method of one verifier, put to a case."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from thinkpause.agents.case import Case
from thinkpause.agents.responder import Responder
from thinkpause.agents.verifier import views
from thinkpause.agents.verifier.contracts import Locator, Method
from thinkpause.agents.verifier.opinions import read_opinion
from thinkpause.agents.verifier.voice import Unusable, Voice
from thinkpause.errors import ModelError
from thinkpause.events import Review
from thinkpause.redaction import redact
from thinkpause.settings import View

Layer = Literal["symbolic", "model"]
Subject = Callable[[Case], object] | Sequence[str] | str


@dataclass(frozen=True, eq=False)
class Seat:
    name: str
    layer: Layer
    method: Method
    responder: Responder | None = None
    view: View = "all"
    threshold: float | None = None
    cost: float = 1
    subject: Subject | None = None
    trigger: Callable[[Case], object] | str | None = None
    attempts: int = 0
    locator: Locator | None = None

    @property
    def solves(self) -> bool:
        """Whether it works the problem itself, and so has a use only for the answer."""
        return bool(getattr(self.method, "solves", False))

    def takes(self, case: Case) -> bool:
        """Whether the problem is within its subject."""
        if callable(self.subject):
            return bool(self.subject(case))
        if not self.subject:
            return True
        words = [self.subject] if isinstance(self.subject, str) else self.subject
        pattern = "|".join(rf"(?<![a-z]){re.escape(word)}" for word in words)
        return re.search(pattern, case.problem, re.IGNORECASE) is not None

    def voiced(self, case: Case, responder: Responder | None = None) -> Case:
        """`case` with this verifier's model in it, or with another that speaks in its name."""
        speaker = responder or self.responder
        return replace(case, model=Voice(self.name, speaker) if speaker else None)

    async def review(self, case: Case, seconds: float) -> Review:
        """Its review of the new steps. A failure is the verdict `error`."""
        method: Any = getattr(self.method, "instead", None) if self.solves else self.method
        try:
            async with asyncio.timeout(seconds):
                review = Review(verdict="unchecked")
                if self.layer == "symbolic":
                    review = await method.examine(case)
                elif method and self.view != "blind":
                    seen = self.voiced(await asyncio.to_thread(views.narrow, case, self.view))
                    review = read_opinion(await method.examine(seen), seen, self.threshold)
        except Exception as error:
            return self.failed(cause_of(error, seconds))
        named: dict[str, Any] = {"verifier": self.name, "layer": self.layer}
        if review.verdict == "pass" and not review.evidence:
            named["evidence"] = "review"
        return review.model_copy(update=named)

    def failed(self, cause: str) -> Review:
        detail = f"{self.name} failed: {redact(cause)}"
        return Review(verdict="error", verifier=self.name, layer=self.layer, detail=detail)


def cause_of(error: BaseException, seconds: float = 0) -> str:
    if isinstance(error, TimeoutError) and seconds:
        return f"no answer in {seconds:g} s"
    ours = isinstance(error, ModelError | Unusable)
    return str(error) if ours else f"{type(error).__name__}: {error}"
