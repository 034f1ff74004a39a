"""Shows a run in the terminal, event by event. `solve` and `show` share it."""

from textwrap import indent

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from thinkpause.cli.terminal import plain
from thinkpause.events import (
    Call,
    End,
    Event,
    Feedback,
    Intervention,
    Note,
    Pause,
    Retraction,
    Review,
    Start,
    Step,
    Summary,
)
from thinkpause.models.preparation import prepared

_COLOURS = {"pass": "green", "fail": "red", "unchecked": "yellow", "error": "red"}
_SUPPORT = {"confirmed": "green", "disputed": "red", "unconfirmed": "yellow"}
_EVIDENCE = {
    "proof": "claims proved",
    "agreement": "an independent solution agrees",
    "review": "a review of the steps",
}
_TROUBLES = (
    "truncated_prompt",
    "incomplete_trace",
    "role_failed",
    "attempt_failed",
    "retry",
    "stopped",
)


def _finding_of(review: Review) -> str:
    return "agrees" if review.evidence == "agreement" else review.verdict


class LiveView:
    """Only ever appends, so it reads the same in a terminal, a pipe and a log."""

    def __init__(self, console: Console, prompts: bool = False) -> None:
        self._console, self._prompts = console, prompts
        self._steps: list[Step] = []
        self._scripted = False

    def __call__(self, event: Event) -> None:
        match event:
            case Start():
                self._start(event)
            case Step():
                self._steps[event.index :] = [event]
                self._step(event)
            case Pause():
                self._pause(event)
            case Retraction():
                for step in self._steps[event.step :]:
                    gone = step.text or str(step.action)
                    label = (
                        "retracted" if event.reason == "fault" else f"retracted ({event.reason})"
                    )
                    self._aside(f"{label} {step.index + 1}: ", "red", plain(gone, "dim strike"))
                del self._steps[event.step :]
            case Feedback() if event.kind != "continue" and event.source != "conversation":
                label = event.kind if event.source == "orchestrator" else event.source
                self._aside(f"{label}: ", "cyan", plain(event.text))
            case Summary():
                why = f"; {event.fallback}" if event.fallback else ""
                label = f"summary of steps 1-{event.upto} ({event.source}{why}): "
                self._aside(label, "magenta", plain(event.text.replace("\n", "; "), "dim"))
            case Intervention():
                self._aside(f"you: {event.kind} ", "blue", plain(event.text))
            case Note(kind="working"):
                title, _, lines = event.text.partition("\n")
                self._aside("working alone: ", "magenta", plain(title))
                self._console.print(plain(indent(lines, " " * 7), "dim"), soft_wrap=True)
            case Note():
                style = "yellow" if event.kind in _TROUBLES else "dim"
                self._aside(f"{event.kind.replace('_', ' ')}: ", style, plain(event.text))
            case Call() if self._prompts:
                for message in event.messages:
                    label = f"to {event.role} [{message.get('role')}]: "
                    self._aside(label, "dim", plain(message.get("content"), "dim"))
            case End():
                self._end(event)

    def _aside(self, label: str, style: str, text: Text) -> None:
        self._console.print(Padding(plain(label, style) + text, (0, 0, 0, 5), expand=False))

    def _start(self, start: Start) -> None:
        self._scripted |= start.scripted
        self._console.print(plain("Problem: ", "bold") + plain(start.problem))
        models = ", ".join(f"{role} {model}" for role, model in start.models.items())
        self._console.print(plain(f"Models: {models}", "dim"))
        if start.scripted:
            self._console.print(plain("Scripted replies: these are not a model's.", "yellow"))
        self._console.print()

    def _step(self, step: Step) -> None:
        text = plain(step.text)
        if move := step.operation:
            text = plain(f"{move.operation} {move.argument}".strip() + ": ", "cyan") + text
        if step.author != "solver":
            text += plain(f"  [{step.author}]", "bold green")
        number = plain(f"{step.index + 1:>3}. ", "bold")
        self._console.print(number + text, soft_wrap=True)
        if step.action:
            self._aside("action: ", "cyan", plain(step.action))
        if step.observation is not None:
            self._aside("observation: ", "red" if step.failure else "cyan", plain(step.observation))

    def _pause(self, pause: Pause) -> None:
        details = [review.detail for review in pause.reviews if review.detail]
        routine = pause.trigger == "interval" and not pause.findings and not details
        if routine and pause.verdict == "unchecked":
            return
        verdict = plain(pause.verdict, _COLOURS[pause.verdict])
        if len({(review.verdict, review.evidence) for review in pause.reviews}) > 1:
            each = ", ".join(f"{r.verifier} {r.layer}: {_finding_of(r)}" for r in pause.reviews)
            verdict += plain(f" ({each})", "dim")
        self._aside(f"pause ({pause.trigger}): ", "dim" if routine else "bold", verdict)
        for found in pause.findings:
            kind = found.code + (", warning" if found.severity == "warning" else "")
            label = f"step {found.step + 1}, {kind} ({found.basis}): "
            style = "red" if found.severity == "error" else "yellow"
            self._aside(label, style, plain(found.evidence))
        for detail in details:
            self._aside("", "", plain(detail, "yellow"))

    def _end(self, end: End) -> None:
        show = self._console.print
        show()
        scripted = " (scripted)" if self._scripted else ""
        if end.status == "answered":
            show(plain(f"Answer{scripted}: {end.answer}", "bold"), soft_wrap=True)
        else:
            show(plain(f"No answer{scripted}: {end.status}", "bold red"))
        if end.detail:
            show(plain(end.detail), soft_wrap=True)
        verdict = plain("Verdict: ") + plain(end.verdict, _COLOURS[end.verdict])
        show(verdict + plain(f"; {end.coverage}"), soft_wrap=True)
        if end.evidence:
            show(plain(f"Evidence: {', '.join(_EVIDENCE[kind] for kind in end.evidence)}"))
        if end.status == "answered" and "support" in end.model_fields_set:  # format 1 had none
            show(
                plain("Support: ") + plain(end.support, _SUPPORT[end.support.state]), soft_wrap=True
            )
        for figure in end.figures:
            show(plain(f"  {figure}", "red" if figure.faulty else "dim"), soft_wrap=True)
        if end.verdict == "pass" and not (
            end.coverage.steps_reviewed or "agreement" in end.evidence
        ):
            show(plain("Not checked: whether the working models the problem rightly.", "dim"))
        table = Table(box=None, pad_edge=False)
        table.add_column("role")
        for heading in ("calls", "tokens in", "tokens out", "seconds"):
            table.add_column(heading, justify="right")
        for role, used in end.usage.items():
            about = "~" if used.estimated else ""
            tokens = (f"{about}{used.prompt_tokens}", f"{about}{used.completion_tokens}")
            table.add_row(plain(role), str(used.calls), *tokens, f"{used.seconds:.1f}")
        if any(used.estimated for used in end.usage.values()):
            table.caption, table.caption_justify = "~ is an estimate", "left"
        if end.usage:
            show(table)
        for model, seconds in prepared().items():
            show(
                plain(f"Preparing {model} took {seconds:.0f} s, which the table leaves out.", "dim")
            )
