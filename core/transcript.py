"""The append-only log of a run, and what stands after its retractions."""

from collections.abc import Callable, Iterable

from thinkpause.events import (
    Call,
    Event,
    Feedback,
    Intervention,
    Note,
    Pause,
    Retraction,
    Start,
    Step,
    Summary,
    Usage,
)


class Transcript:
    """Everything here but `events` is derived, so replaying a trace rebuilds it."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.listeners: list[Callable[[Event], None]] = []
        self.problem = self.background = ""
        self.images: tuple[str, ...] = ()
        self.reading = ""
        """What the Reader made of the images."""
        self.steps: list[Step] = []
        """The standing solution."""
        self.pauses: list[Pause] = []
        self.usage: dict[str, Usage] = {}
        self.advice: list[Feedback] = []
        """What was said before the first step, such as a plan. No summary replaces it."""
        self.reviewed: dict[tuple[str, str], int] = {}
        """How many of the standing steps each verifier's layer has seen."""
        self.checked: dict[str, set[int]] = {"symbolic": set(), "model": set()}
        self.approved: set[int] = set()
        """Steps that an opinion passed on reading them."""
        self.overruled: set[int] = set()
        """Steps that a person let stand against an objection."""
        self.objection: Pause | None = None
        """A failed pause that nothing has been done about."""
        self._said: list[Step | Feedback] = []
        self._places: list[int] = []
        self._summaries: list[Summary] = []
        for event in events:
            self.append(event)

    @property
    def summary(self) -> Summary | None:
        return self._summaries[-1] if self._summaries else None

    @property
    def folded(self) -> int:
        """How many steps the summary stands for."""
        return self._summaries[-1].upto if self._summaries else 0

    @property
    def last(self) -> Step | Feedback | None:
        """The latest thing said that stands."""
        return self._said[-1] if self._said else None

    def since(self, step: int) -> list[Step | Feedback]:
        """Standing steps from `step` on, with the feedback around them."""
        return self._said[self._places[step - 1] + 1 if step else 0 :]

    def append(self, event: Event) -> None:
        self.events.append(event)
        match event:
            case Start():
                self.problem, self.background = event.problem, event.background
                self.images = event.images
            case Note(kind="reading"):
                self.reading = event.text
            case Call():
                self.usage[event.role] = self.usage.get(event.role, Usage()) + event.usage
            case Step():
                self._add_step(event)
            case Feedback(kind="advice") if not self._said:
                self.advice.append(event)
            case Feedback():
                self._said.append(event)
            case Pause():
                self._add_pause(event)
            case Retraction():
                self._retract(event.step)
            case Summary():
                self._summaries.append(event)
            case Intervention(kind="overrule", step=int(step)):
                if self.objection:
                    self.overruled.add(step)
                self.objection = None
        for listener in self.listeners:
            listener(event)

    def _add_step(self, step: Step) -> None:
        # A patch answers the feedback before it, which would now only repeat the slip.
        while (
            step.author == "patch"
            and isinstance(last := self.last, Feedback)
            and last.kind in ("hint", "value")
        ):
            self._said.pop()
        self._places.append(len(self._said))
        self._said.append(step)
        self.steps.append(step)

    def _add_pause(self, pause: Pause) -> None:
        self.pauses.append(pause)
        self.objection = pause if pause.verdict == "fail" else None
        for review in pause.reviews:
            if review.verdict != "error":
                self.reviewed[review.verifier, review.layer] = pause.step + 1
                self.checked[review.layer].update(review.checked)
                if review.layer == "model" and review.evidence != "agreement":
                    self.approved.update(review.checked)

    def _retract(self, step: int) -> None:
        if step >= len(self.steps):
            return
        self.objection = None
        gone = range(step, len(self.steps))
        del self._said[self._places[step] :], self._places[step:], self.steps[step:]
        for marked in (*self.checked.values(), self.approved, self.overruled):
            marked.difference_update(gone)
        self.reviewed = {layer: min(seen, step) for layer, seen in self.reviewed.items()}
        while self.folded > step:
            self._summaries.pop()
