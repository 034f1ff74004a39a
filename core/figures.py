"""A figure that an assistant stated, with where it came from."""

from thinkpause.records import Record


class Figure(Record):
    """One stated figure."""

    step: int
    """The index of its message or step."""
    text: str
    """As written."""
    source: str | None = None
    """Where it was given or how it is worked out, in words. None where it has no source."""
