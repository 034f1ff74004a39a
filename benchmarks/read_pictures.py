"""Measures a Reader: how well it copies, how often it mends a slip, and whom `check` accuses.

    python benchmarks/read_pictures.py FOLDER --reader-model NAME --reader-base-url URL

FOLDER holds `handwriting.jsonl` (`image`, `latex`) and `tables.jsonl` (`image`, `table`).
The worked solutions are drawn here, in print, each with one slip and without it.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from thinkpause import Case, ModelError, check
from thinkpause.agents.reader.agent import Reader
from thinkpause.agents.reader.readings import marks
from thinkpause.files.pictures import all_pages
from thinkpause.findings import CheckResult
from thinkpause.settings import Config
from thinkpause.studies.running.checking import check_all
from thinkpause.studies.running.marking import mark, work_of
from thinkpause.studies.running.photos import Photos, reader_of


def checked(reader: Reader, path: Path) -> tuple[str, bool, bool]:
    """As `check` goes: the reading, whether that is faulted, and whether the fault stands."""
    photos = Photos(reader)
    entries = photos.entries(path, lambda _: None)
    first = list(check_all(entries, lambda entry: work_of(entry, print), jobs=1))
    read = [mark(entry, result, print) for entry, result in first]
    text = "\n".join(line for one in read for line in (one.problem, *one.steps) if line)
    faulted = [
        any(isinstance(result, CheckResult) and result.verdict == "fail" for _, result in results)
        for results in (first, photos.settled(first))
    ]
    return text, faulted[0], faulted[1]


def solutions(count: int) -> Iterator[tuple[list[str], list[str], str, str]]:
    """Right working, the same with one slip carried on, and the right and the wrong number."""
    draw = random.Random(0)
    for number in range(count):
        a, b, c = draw.randint(3, 9), draw.randint(6, 14), draw.randint(11, 29)
        right, wrong = a * b, a * b + a * draw.choice([-1, 1])
        working = [
            [f"{a}x + {c} = {right + c}", f"{a}x = {value}", f"x = {value // a}"]
            if number % 2
            else [f"{a} * {b} = {value}", f"{value} + {c} = {value + c}"]
            for value in (right, wrong)
        ]
        yield working[0], working[1], str(right), str(wrong)


def drawn(lines: list[str], path: Path) -> Path:
    page = Image.new("RGB", (512, 80 + 70 * len(lines)), "white")
    font = ImageFont.load_default(44)
    ImageDraw.Draw(page).multiline_text((40, 40), "\n".join(lines), "black", font, spacing=26)
    page.save(path)
    return path


def numbers(text: str) -> Counter[str]:
    return Counter(re.findall(r"\d+(?:\.\d+)?", text.replace(",", "")))


def worked(reader: Reader, count: int, tally: Counter[str]) -> None:
    for clean, slipped, right, wrong in solutions(count):
        for kind, lines in ("clean", clean), ("slipped", slipped):
            with tempfile.TemporaryDirectory() as folder:
                text, _, accused = checked(reader, drawn(lines, Path(folder, "page.png")))
            read = numbers(re.sub(r"(?<=\d) (?=\d)", "", text))
            tally[f"{kind}: pictures"] += 1
            tally[f"{kind}: every line copied"] += all(marks(one) in marks(text) for one in lines)
            tally[f"{kind}: accused"] += accused
            if kind == "slipped":
                tally["slipped: silently corrected"] += right in read and wrong not in read


def handwriting(reader: Reader, folder: Path, count: int, tally: Counter[str]) -> None:
    """Not every equation is true, so an accusation is false where the label's own check passes."""
    for row in rows(folder / "handwriting.jsonl", count):
        text, faulted, accused = checked(reader, folder / row["image"])
        innocent = check("", [f"${row['latex']}$"]).verdict != "fail"
        tally["handwriting: pictures"] += 1
        tally["handwriting: no reading"] += not text
        tally["handwriting: read exactly"] += marks(text) == marks(row["latex"])
        tally["handwriting: falsely faulted on one reading"] += faulted and innocent
        tally["handwriting: falsely accused"] += accused and innocent


async def tables(reader: Reader, folder: Path, count: int, tally: Counter[str]) -> None:
    for row in rows(folder / "tables.jsonl", count):
        try:
            text = await reader.figures(Case("", images=all_pages(folder / row["image"])))
        except ModelError:
            text = ""
        wanted, read = numbers(row["table"]), numbers(text)
        tally["tables: pictures"] += 1
        tally["tables: no reading"] += not text
        tally["tables: every value read"] += wanted <= read
        tally["tables: values"] += wanted.total()
        tally["tables: values read"] += (wanted & read).total()


def rows(path: Path, count: int) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reader-model", required=True)
    parser.add_argument("--reader-base-url")
    parser.add_argument("--max-tokens", type=int, help="for one reading")
    parser.add_argument("--prompt", help="for a model that was trained on instructions of its own")
    for name, usual in ("worked", 20), ("handwriting", 60), ("tables", 40):
        parser.add_argument(f"--{name}", type=int, default=usual, metavar="N")
    given = parser.parse_args()
    model = {"max_tokens": given.max_tokens, "timeout": 600}
    config = Config.parse({"reader": {"model": model, "prompt": given.prompt}})
    reader = reader_of(config.with_reader(given.reader_model, given.reader_base_url), cache=True)
    tally = Counter[str]()
    worked(reader, given.worked, tally)
    handwriting(reader, given.folder, given.handwriting, tally)
    asyncio.run(tables(reader, given.folder, given.tables, tally))
    print(json.dumps(tally, indent=2))


if __name__ == "__main__":
    main()
