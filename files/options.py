"""The options that say how to read a file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self, cast

from thinkpause.errors import InputError
from thinkpause.files import columns
from thinkpause.files.columns import DecimalMark, normal
from thinkpause.settings import unknown

_SIGNS = ("timestamp", "时间戳记", "提交答卷时间", "resps", "customid")


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file that can be read in two ways."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column or dotted path for a role, such as `problem`, `solution` or `answer`."""
    encoding: str | None = None
    sheet: str | None = None
    decimal: DecimalMark | None = None

    @classmethod
    def from_flags(
        cls,
        column: Iterable[str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> Self:
        """From `--column problem=Text`, `--encoding`, `--sheet` and `--decimal`."""
        named = {}
        for flag in column or ():
            role, equals, name = flag.partition("=")
            if not (equals and name):
                raise InputError(f"--column takes ROLE=NAME, such as problem=Text, not '{flag}'")
            if role not in columns.NAMES:
                raise InputError(unknown("column role", role, list(columns.NAMES)))
            named[role] = name
        if decimal not in (None, "point", "comma"):
            raise InputError(f"--decimal takes point or comma, not '{decimal}'")
        return cls(named, encoding, sheet, cast(DecimalMark | None, decimal))

    def known(self, name: str) -> bool:
        """Whether a column of this name is read, or shows what kind of file it heads."""
        named = (part for path in self.columns.values() for part in (path, path.split(".")[0]))
        return bool(columns.role_of(name)) or normal(name) in {*_SIGNS, *map(normal, named)}
