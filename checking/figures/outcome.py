"""What the trace makes of a text."""

from collections.abc import Sequence
from typing import NamedTuple

from thinkpause.figures import Figure
from thinkpause.findings import Finding


class Traced(NamedTuple):
    figures: list[Figure]
    findings: list[Finding]
    checked: int = 0
    """Figures that were confirmed or refuted by what a tool or a document gave."""
    unread: int = 0
    """Figures past the limit for one text."""

    @classmethod
    def joined(cls, parts: Sequence["Traced"]) -> "Traced":
        if not parts:
            return cls([], [])
        return cls(
            [figure for part in parts for figure in part.figures],
            [finding for part in parts for finding in part.findings],
            sum(part.checked for part in parts),
            sum(part.unread for part in parts),
        )
