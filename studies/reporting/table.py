"""A table of text, which the terminal, Markdown and HTML all show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from thinkpause.studies.data.manifest import ArmRecord
from thinkpause.studies.reporting.summaries import SHORT_KEYS


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1
    """How many of the first columns say what a row is about."""
    detail: bool = False
    """Whether a page folds it away."""

    def with_settings(self, arms: Mapping[str, ArmRecord]) -> "Table":
        """With a column for each swept setting, in place of the arms' long names."""
        if self.header[0] != "Arm" or "Against" in self.header:
            return self
        records = [arms.get(row[0]) or ArmRecord(family=row[0]) for row in self.rows]
        if not (keys := list(dict.fromkeys(key for record in records for key in record.swept))):
            return self
        rows = [
            [record.family, *(record.swept.get(key, "") for key in keys), *row[1:]]
            for record, row in zip(records, self.rows, strict=True)
        ]
        header = ["Arm", *(SHORT_KEYS.get(key, key) for key in keys), *self.header[1:]]
        return replace(self, header=header, rows=rows, labels=self.labels + len(keys))
