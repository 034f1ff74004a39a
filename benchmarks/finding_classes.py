"""How often each class of the checker's findings is true. This table sets the rights in gate.py.

    python benchmarks/finding_classes.py --split DATA/recorded/other-fields.jsonl \
        DATA/processbench/*.json DATA/mr-gsm8k.json DATA/recorded/strong-solutions.jsonl

The rows of `--split` fall into a first and a second part, by a hash of the problem. A finding at a
row's labelled first error is true by that label, and one after it is not counted. Any other is
looked up in finding_labels.json, which is model-labelled. `--unlabelled` prints those that it
lacks, each with its key.
"""

import argparse
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from thinkpause import Finding, check
from thinkpause.checking.rules.gate import RIGHTS
from thinkpause.checking.steps import solution_steps

LABELS: dict[str, bool] = json.loads(Path(__file__).with_name("finding_labels.json").read_bytes())
PARTS = ("First part", "Second part", "Labelled sets")
Row = dict[str, Any]


class Judged(NamedTuple):
    finding: Finding
    key: str
    true: bool | None
    quote: str


def rows(path: Path) -> list[Row]:
    data = path.read_bytes()
    return list(json.loads(data) if path.suffix == ".json" else map(json.loads, data.splitlines()))


def judged(row: Row) -> Iterator[Judged]:
    solution = row.get("steps") or row["solution"]
    steps, label = solution_steps(solution), row.get("label", -1)
    for finding in check(row["problem"], solution).findings:
        if finding.carried or 0 <= label < finding.step:
            continue
        text, (start, end) = steps[finding.step], finding.span
        key = hashlib.sha256(f"{text}|{text[start:end]}".encode()).hexdigest()[:10]
        around = f"{text[max(0, start - 150) : start]}«{text[start:end]}»{text[end : end + 60]}"
        true = LABELS.get(key, finding.step == label or None)
        yield Judged(finding, key, true, f"{finding.rule}: {around!r} {finding.evidence}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", nargs="*", type=Path)
    parser.add_argument("--split", type=Path, help="rows that the rules were not written from")
    parser.add_argument("--unlabelled", action="store_true")
    options = parser.parse_args()
    work = [
        (PARTS[hashlib.sha256(row["problem"].encode()).digest()[0] % 2], row)
        for row in (rows(options.split) if options.split else ())
    ]
    sets = (row for path in options.labelled for row in rows(path))
    work += [(PARTS[2], row) for row in sets if row.get("right") is not False]
    classes: dict[tuple[str, str], Counter[tuple[str, bool | None]]] = defaultdict(Counter)
    harm: dict[str, Counter[str]] = defaultdict(Counter)
    for part, row in work:
        # A reply that repeats itself counts once.
        found = list({each.key: each for each in judged(row)}.values())
        for finding, key, true, quote in found:
            granted = finding.basis if finding.rule in RIGHTS else "warning"
            classes[finding.rule, granted][part, true] += 1
            if true is None and options.unlabelled:
                print(key, quote)
        if row.get("right") is not False and row.get("label", -1) < 0:
            errors = [each for each in found if each.finding.severity == "error"]
            false = [each.finding for each in errors if not each.true]
            harm["Right rows"][part] += 1
            harm["With a false objection"][part] += bool(false)
            harm["With a false `exact` finding"][part] += any(f.basis == "exact" for f in false)
            harm["With a real slip that is found"][part] += len(false) < len(errors)
    print(f"| Class | Granted | {' | '.join(PARTS)} |\n|---|---|---|---|---|")
    for (name, granted), counts in sorted(classes.items(), key=lambda item: item[0][::-1]):
        shares = ((counts[p, True], counts[p, True] + counts[p, False]) for p in PARTS)
        cells = (f"{right}/{total}" if total else "" for right, total in shares)
        print(f"| {name} | {granted} | {' | '.join(cells)} |")
    print(f"\n| | {' | '.join(PARTS)} |\n|---|---|---|---|")
    for name, totals in harm.items():
        print(f"| {name} | {' | '.join(str(totals[part]) for part in PARTS)} |")
    missing = sum(counts[part, None] for counts in classes.values() for part in PARTS)
    print(f"\n{missing} findings have no label. In the second table they count as false.")


if __name__ == "__main__":
    main()
