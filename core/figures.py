"""A figure that an assistant stated, with where it came from."""

from typing import Literal

from thinkpause.records import Record

Status = Literal["given", "derived", "open", "unsourced", "contradicted"]
"""`given` by the system, the user or a tool, or `derived` from what was. `unsourced` and
`contradicted` figures are findings. An `open` one has no source, but may be common knowledge or
come from something that the trace can't read, so it fails nothing.
"""


class Figure(Record):
    """One stated figure."""

    step: int
    """The index of its message or step."""
    text: str
    """As written."""
    source: str | None = None
    """Where it was given or how it is worked out, in words. None where it has no source."""
    status: Status = "open"
    value: float | None = None
    """With its scale applied: 1200000 for `$1.2 million`."""
    span: tuple[int, int] = (0, 0)
    """Its start and end in the message's text, or in the arguments of `call`."""
    call: str | None = None
    """The tool in whose arguments it stands."""
    nearest: str | None = None
    """For a figure with no source, the source that comes closest, in words."""

    @property
    def faulty(self) -> bool:
        return self.status in ("unsourced", "contradicted")

    @property
    def account(self) -> str:
        """What to show beside the figure: its source, or that it has none."""
        if self.source is not None:
            return self.source
        if self.status == "contradicted":
            return f"contradicts {self.nearest}"
        lack = "not traced" if self.status == "open" else "no source"
        return f"{lack}; the nearest is {self.nearest}" if self.nearest else lack

    def __str__(self) -> str:
        where = f" in the call to {self.call}" if self.call else ""
        return f"{self.text}{where}: {self.account}"
