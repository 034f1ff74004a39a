"""Time and memory of `thinkpause check` on ProcessBench, beside Math-Verify on its final answers.

    python benchmarks/check_speed.py DATA/processbench/*.json --peer PYTHON

PYTHON is an interpreter that has Math-Verify installed. Needs Linux.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

CHECK = [sys.executable, "-c", "from thinkpause.cli.main import main; main()", "check", "--json"]
SET_CHILD_SUBREAPER = 36
# ProcessBench has no reference answers, so each final answer is graded against itself.
PEER = """
import json, sys
from math_verify import parse, verify
for line in open(sys.argv[1], encoding="utf-8"):
    answer = parse(json.loads(line)["steps"][-1])
    verify(answer, answer)
"""


def measure(label: str, command: list[str]) -> None:
    """Wall time, CPU time of all processes, and the peak memory of the largest."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    cpu = usage.ru_utime + usage.ru_stime + _cpu_of_orphans()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0, 1) if command[: len(CHECK)] == CHECK else (0,)):
        sys.exit(f"{label} ended with status {process.returncode}")
    print(f"{label:44} {wall:6.2f} s wall {cpu:6.2f} s CPU {usage.ru_maxrss / 1024:5.0f} MB")


def _cpu_of_orphans() -> float:
    """SymPy's processes outlive the workers that started them, and are then left to this one."""
    total = 0.0
    with suppress(ChildProcessError):
        while True:
            usage = os.wait3(0)[2]
            total += usage.ru_utime + usage.ru_stime
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--peer", help="a Python that has Math-Verify")
    parser.add_argument(
        "--times", type=int, default=10, help="copies of the rows for the memory test"
    )
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as folder:
        rows, many, one = (Path(folder, name) for name in ("rows.jsonl", "many.jsonl", "one.jsonl"))
        lines = [
            json.dumps(row) + "\n"
            for file in options.files
            for row in json.loads(file.read_bytes())
        ]
        count = len(lines)
        rows.write_text("".join(lines))
        with many.open("w") as stream:
            stream.writelines(lines * options.times)
        del lines
        solution = {"problem": "Solve 2x + 1 = 9.", "steps": ["2x = 8", "x = 4", "4 km = 4000 m"]}
        one.write_text(json.dumps(solution))
        measure("check, one short solution, cold start", [*CHECK, str(one)])
        measure(f"check, {count} rows, {os.cpu_count()} cores", [*CHECK, str(rows)])
        if options.peer:
            measure(f"Math-Verify, {count} final answers", [options.peer, "-c", PEER, str(rows)])
        if options.times > 1:
            measure(f"check, {count * options.times} rows", [*CHECK, str(many)])


if __name__ == "__main__":
    main()
