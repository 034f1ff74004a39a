"""The rows of a Parquet file, through pyarrow, a few at a time."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any, BinaryIO

from thinkpause.errors import InputError
from thinkpause.files.layouts import has_conversation
from thinkpause.files.lines import MAX_READ_CHARACTERS, MAX_ROW_CHARACTERS, TOO_LONG, Item


def parquet_rows(stream: BinaryIO) -> Iterator[Item]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError("Parquet needs an extra: pip install 'thinkpause[parquet]'") from None
    try:
        file = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        yield from enumerate(_rows(file), 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"not a readable Parquet file ({error})") from None


def _rows(file: Any) -> Iterator[dict[str, Any] | str]:
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        # A value can only be unpacked whole, so its group's stated size is all there is to go by.
        mean = group.total_byte_size // max(group.num_rows, 1)
        if mean > MAX_READ_CHARACTERS:
            yield from repeat(f"{TOO_LONG}, or is stored with one that is", group.num_rows)
            continue
        at_once = min(max(MAX_ROW_CHARACTERS // (mean + 1), 1), 64)
        for batch in file.iter_batches(at_once, row_groups=[index], use_threads=False):
            yield from (_row(batch.slice(at, 1)) for at in range(batch.num_rows))


def _row(one: Any) -> dict[str, Any] | str:
    if one.nbytes > MAX_READ_CHARACTERS:
        return TOO_LONG
    row: dict[str, Any] = one.to_pylist()[0]
    text = sum(len(cell) for cell in row.values() if isinstance(cell, str))
    return TOO_LONG if text > MAX_ROW_CHARACTERS and not has_conversation(row) else row
