"""The default team against a plain vote, simulated from models' recorded answers.

    python benchmarks/answer_pools.py answer-pools.jsonl --set aime

Each row has an `id`, the gold `answer`, and `samples`: for each model, pairs of an answer and its
length in tokens. A mock endpoint deals those out, and `thinkpause study` does all the rest. The
replies hold no working, so this measures how answers are weighed, and not how faults are mended.
"""

import argparse
import io
import json
import re
import sys
import tempfile
from collections import defaultdict
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from random import Random
from statistics import fmean

from thinkpause.cli.main import app
from thinkpause.errors import InputError
from thinkpause.studies.calibrating import calibration_error
from thinkpause.studies.data.groups import family_of

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from mock_endpoint import Say, serve

VOTE = 16


class Dealer:
    """Gives each request the next of that model's answers, from a pack that is shuffled anew."""

    def __init__(self, rows, seed):
        self.rows, self.seed, self.packs = rows, seed, defaultdict(list)

    def __call__(self, request):
        number = int(re.findall(r"recorded problem (\d+)", json.dumps(request["messages"]))[-1])
        model = request["model"]
        if not (pack := self.packs[number, model]):
            pack += self.rows[number]["samples"][model]
            Random(f"{self.seed}/{number}/{model}").shuffle(pack)
        answer, tokens = pack.pop()
        usage = {"completion_tokens": tokens}
        if not answer:  # it reached its token limit while it was thinking
            return Say("", "length", usage, {"reasoning_content": "Let me think."})
        return Say(f"Final Answer: {answer}", usage=usage)


def study(*arguments):
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(io.StringIO()):
        app(["study", *map(str, arguments), "--json"], standalone_mode=False)
    return [json.loads(line) for line in printed.getvalue().splitlines()]


def write_problems(path, rows, numbers, solver):
    lines = (
        {
            "id": rows[number]["id"],
            "problem": f"Give the answer to recorded problem {number}.",
            "answer": rows[number]["answer"],
            "solutions": [
                f"Final Answer: {answer}" if answer else "Let me think."
                for answer, _ in rows[number]["samples"][solver]
            ],
        }
        for number in numbers
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    return path


def measure(rows, solver, verifier, options, folder, results):
    """Each half of the problems is run with the calibration that the other half gave."""
    numbers = Random(f"{options.seed}/{solver}").sample(range(len(rows)), len(rows))
    halves = [write_problems(folder / f"{h}.jsonl", rows, numbers[h::2], solver) for h in (0, 1)]
    with serve(Dealer(rows, f"{options.seed}/{solver}/{verifier}")) as server:
        repeats = ["--repeats", options.repeats, "--concurrency", 1]
        team = ["--arms", "config", "--model", solver, "--base-url", server.url, *repeats]
        team += ["--verifier-model", verifier]
        vote = ["--arms", "vote", "--recorded", "--sweep", f"samples={VOTE}", *repeats]
        for half, file in enumerate(halves):
            results[f"A vote of {VOTE}"] += study(file, *vote, "--out", folder / f"vote{half}")
            results["The default team"] += study(file, *team, "--out", folder / f"team{half}")
        for half, file in enumerate(halves):
            fitted = folder / f"calibration{half}.json"
            try:
                study("--out", folder / f"team{1 - half}", "--calibrate", fitted)
            except InputError as error:
                print(f"{solver} with {verifier}: {error}", file=sys.stderr)
                continue
            for risk in options.risk:
                trust = ["--calibration", fitted, "--risk", risk, "--out", folder / f"{risk}{half}"]
                results[f"Calibrated, risk {risk}"] += study(file, *team, *trust)


def row(name, results):
    calls = [
        len(result["samples"]) or sum(usage["calls"] for usage in result["usage"].values())
        for result in results
    ]
    confirmed = [result for result in results if result["support"]["state"] == "confirmed"]
    claims = [(result["support"]["confidence"], bool(result["correct"])) for result in results]
    claims = [claim for claim in claims if claim[0] is not None]
    cells = (
        name,
        len(results),
        f"{fmean(bool(result['correct']) for result in results):.1%}",
        f"{fmean(calls):.2f}",
        f"{len(confirmed) / len(results):.1%}",
        f"{fmean(not result['correct'] for result in confirmed):.1%}" if confirmed else "",
        f"{calibration_error(claims):.3f}" if claims else "",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pools", type=Path)
    parser.add_argument("--set", default="aime", help="the start of the ids to take")
    parser.add_argument("--limit", type=int, help="problems to take")
    parser.add_argument("--solvers", type=int, help="models to try as the Solver (default: all)")
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--risk", type=float, nargs="*", default=[0.1])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = map(json.loads, options.pools.read_text("utf-8").splitlines())
    rows = [each for each in rows if each["id"].startswith(options.set)][: options.limit]
    if not rows:
        parser.error(f"no id in {options.pools} starts with '{options.set}'")
    # Each model is the Solver once and the Verifier once, so neither side has the better ones.
    solvers, random = sorted(rows[0]["samples"]), Random(options.seed)
    verifiers = solvers
    for _ in range(1000):
        if all(family_of(a) != family_of(b) for a, b in zip(solvers, verifiers, strict=True)):
            break
        verifiers = random.sample(solvers, len(solvers))
    else:
        parser.error("too many of the models are of one family")
    results = defaultdict(list)
    pairs = list(zip(solvers, verifiers, strict=True))[: options.solvers]
    for solver, verifier in pairs:
        with tempfile.TemporaryDirectory() as folder:
            measure(rows, solver, verifier, options, Path(folder), results)
    print(f"Simulated from recorded answers: {len(rows)} problems, {len(pairs)} pairs of models.\n")
    print("| | Runs | Right | Calls | Confirmed | Wrong among those | Calibration error |")
    print("|---" * 7 + "|")
    for name, found in results.items():
        print(row(name, found))


if __name__ == "__main__":
    main()
