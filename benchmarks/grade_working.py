"""`grade` on recorded GSM8K solutions, with their answer line and without it.

python benchmarks/grade_working.py DATA/gsm8k-model-solutions.jsonl
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from thinkpause import grade


def main() -> None:
    rows = [json.loads(line) for line in Path(sys.argv[1]).read_text("utf-8").splitlines() if line]
    seen, accepted = Counter(), Counter()
    for row in rows:
        for sample in (value for value in row.values() if isinstance(value, dict)):
            working = re.sub(r"<<.*?>>", "", sample["solution"].rpartition("\nA: ")[0])
            for form, text in (("whole", sample["solution"]), ("working alone", working)):
                kind = form, "right" if sample["is_correct"] else "wrong"
                seen[kind] += bool(text)
                accepted[kind] += grade(row["ground_truth"], text, row["question"]) is True
    for kind in sorted(seen):
        print(f"{kind[0]}: accepts {accepted[kind]} of {seen[kind]} labelled {kind[1]}")


if __name__ == "__main__":
    main()
