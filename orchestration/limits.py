"""The caps on one run, and the exception that ends it."""

from thinkpause.events import Feedback, Status, Step
from thinkpause.settings import RunSettings
from thinkpause.transcript import Transcript

_NOTICE = 3
_MOST_IDLE_TURNS = 3
_MOST_BLOCKED_CALLS = 3


class Stop(Exception):
    """Ends a run with its true status."""

    def __init__(self, status: Status, detail: str = "") -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail


class Refusal(Stop):
    """The user has chosen that no answer stands when a verifier fails."""


class Limits:
    """Counts steps, tokens, fruitless turns and failed calls. A resumed run counts afresh."""

    def __init__(self, settings: RunSettings, transcript: Transcript) -> None:
        self._settings, self._transcript = settings, transcript
        self._tokens_before = self._tokens()
        self.left = settings.max_steps
        self.closing = False
        """Whether this is the Solver's last turn, which is for the answer alone."""
        self.idle = self._failures = self._blocked = 0

    def _tokens(self) -> int:
        usage = self._transcript.usage.values()
        return sum(used.prompt_tokens + used.completion_tokens for used in usage)

    @property
    def out_of_tokens(self) -> bool:
        cap = self._settings.max_tokens
        return cap is not None and self._tokens() - self._tokens_before >= cap

    def stop_at_cap(self) -> None:
        if self.out_of_tokens:
            raise Stop("budget", f"the run used its {self._settings.max_tokens} tokens")
        if self.idle >= _MOST_IDLE_TURNS and not self.closing:
            raise Stop("loop", f"the Solver gave no usable step in {self.idle} replies")
        if self.closing:
            raise Stop("step_limit", f"no answer within {self._settings.max_steps} steps")

    def before_turn(self) -> Feedback | None:
        """Count a turn, and say if the steps are running out."""
        self.idle += 1
        self.closing = self.left <= 0
        if self.closing:
            return Feedback(kind="limit", text="You have no steps left. Give the final answer now.")
        if self.left <= _NOTICE and self.left < self._settings.max_steps:
            steps = "1 step" if self.left == 1 else f"{self.left} steps"
            return Feedback(kind="limit", text=f"You have {steps} left. Work toward the answer.")
        return None

    def forgive_turn(self) -> None:
        """The endpoint failed, so the Solver has not had its turn."""
        self.idle, self.closing = max(self.idle - 1, 0), False

    def after_step(self, step: Step) -> Feedback | None:
        """Tell a Solver whose calls keep failing to change course, and stop one that won't."""
        if step.action is None:
            return None
        self._failures = self._failures + 1 if step.failure else 0
        self._blocked = self._blocked + 1 if step.failure == "repeated_call" else 0
        if self._blocked >= _MOST_BLOCKED_CALLS:
            raise Stop("loop", f"the Solver kept repeating {str(step.action)[:200]}")
        if self._failures >= 2:
            text = "Those calls failed. Change course: use another input or tool, or do without."
            return Feedback(kind="course", text=text)
        return None
