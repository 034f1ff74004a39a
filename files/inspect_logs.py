"""The samples of an Inspect AI `.eval` log, through Inspect's own reader, one at a time."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from thinkpause.errors import InputError
from thinkpause.files.lines import Item

MAX_SAMPLE_BYTES = 50_000_000
"""A sample's events repeat its conversation for every call to the model."""
_SAMPLE = re.compile(r"samples/(.*)_epoch_(\d+)\.json", re.DOTALL)
_UNUSED = {"events", "events_data", "store", "attachments", "timelines"}


def is_inspect_log(stream: BinaryIO) -> bool:
    try:
        with zipfile.ZipFile(stream) as archive:
            return not {"header.json", "_journal/start.json"}.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return False


def inspect_rows(path: str) -> Iterator[Item]:
    """In the order of Inspect's JSON logs: by epoch, then by id."""
    try:
        from inspect_ai.log import read_eval_log_sample
    except ImportError:
        raise InputError(
            "an Inspect AI .eval log needs an extra: pip install 'thinkpause[inspect]'; "
            "a log that `inspect log convert --to json` wrote needs none"
        ) from None
    with zipfile.ZipFile(path) as archive:
        named = ((_SAMPLE.fullmatch(part.filename), part.file_size) for part in archive.infolist())
        sizes = {(int(name[2]), name[1]): size for name, size in named if name}
    ordered = sorted(sizes, key=lambda key: (key[0], key[1].zfill(20 * key[1].isdigit())))
    for number, (epoch, name) in enumerate(ordered, 1):
        row: dict[str, Any] | str = f"the sample is past the limit of {MAX_SAMPLE_BYTES:,} bytes"
        if sizes[epoch, name] <= MAX_SAMPLE_BYTES:
            try:
                sample = read_eval_log_sample(
                    path, name, epoch, format="eval", exclude_fields=set(_UNUSED)
                )
                row = sample.model_dump(mode="json", exclude_none=True, exclude=_UNUSED)
            except Exception as error:  # zip, zstd, JSON and pydantic errors come through
                row = f"the sample can't be read ({str(error)[:200]})"
        yield number, row
