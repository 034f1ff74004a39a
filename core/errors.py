"""The errors that thinkpause raises on purpose. Each message names the cause."""


class ThinkpauseError(Exception):
    """Base of every error that is meant for the user to read."""


class InputError(ThinkpauseError, ValueError):
    """A bad call, file, row or setting. Exit status 2."""


class ModelError(ThinkpauseError):
    """A model or a role failed. Exit status 3."""


class ContextLengthError(ModelError):
    """The prompt is longer than the model accepts."""


class ToolError(ThinkpauseError):
    """A tool's failure, which the Solver sees as `code | reason | suggestion`."""

    def __init__(self, code: str, reason: str, suggestion: str) -> None:
        super().__init__(code, reason, suggestion)
        self.code, self.reason, self.suggestion = code, reason, suggestion

    def __str__(self) -> str:
        return f"{self.code} | {self.reason} | {self.suggestion}"
