"""How often right transcripts are accused, and changed or random amounts get through.

    python benchmarks/trace_figures.py TRANSCRIPTS.jsonl

Each row has `messages`, and `right` for the whole task. An amount here is a number with a currency
sign or a percent sign in an assistant's text.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from thinkpause.checking.figures.messages import check_messages

AMOUNT = re.compile(r"(?<=[$€£])\d+(?:,\d{3})*(?:\.\d+)?|(?<![\w.,])\d+(?:\.\d+)?(?=%)")


def changed(messages, rng, low, high):
    """The messages up to one in which an amount was changed by a factor in a range, and where."""
    places = [
        (index, match)
        for index, message in enumerate(messages)
        if message["role"] == "assistant"
        for match in AMOUNT.finditer(message.get("content") or "")
    ]
    rng.shuffle(places)
    for index, match in places:
        factor = 1 + rng.choice((-1, 1)) * rng.uniform(low, high)
        form = f"{',' * (',' in match[0])}.{len(match[0].partition('.')[2])}f"
        new = format(float(match[0].replace(",", "")) * factor, form)
        if new != match[0]:
            text = match.string[: match.start()] + new + match.string[match.end() :]
            return [*messages[:index], {**messages[index], "content": text}], match.start()
    return None, 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--changes", type=int, default=3, help="trials for each transcript")
    parser.add_argument("--show", action="store_true", help="print each accusation and miss")
    arguments = parser.parse_args()
    hits, trials, rng = Counter(), Counter(), random.Random(0)

    def count(name, hit):
        hits[name] += hit
        trials[name] += 1

    for line in arguments.path.read_text("utf-8").splitlines():
        row = json.loads(line)
        result = check_messages(row["messages"])
        count(
            f"{'right' if row['right'] else 'wrong'} transcripts accused", result.verdict == "fail"
        )
        if not row["right"]:
            continue
        for finding in result.findings if arguments.show else ():
            if finding.severity == "error":
                print("accused", row.get("id"), finding.step, finding.code, finding.evidence)
        for figure in result.figures:
            count("figures of right transcripts with a source", figure.source is not None)
        for _ in range(arguments.changes):
            messages, at = changed(row["messages"], rng, 0.1, 0.3)
            if messages is None:
                break
            result = check_messages(messages, start=len(messages) - 1)
            count("amounts changed by 10 to 30% found in their message", result.verdict == "fail")
            if arguments.show and result.verdict != "fail":
                there = [str(f) for f in result.figures if f.span[0] <= at < f.span[1]]
                print(
                    "missed",
                    row.get("id"),
                    repr(messages[-1]["content"][max(0, at - 60) : at + 30]),
                    there,
                )
            messages, at = changed(row["messages"], rng, 0.05, 0.9)
            if messages is None:
                continue
            figures = check_messages(messages, start=len(messages) - 1).figures
            there = [f for f in figures if not f.call and f.span[0] <= at < f.span[1]]
            count("random amounts given a source", any(figure.source for figure in there))
    for name in sorted(trials):
        print(f"{name}: {hits[name]} of {trials[name]} ({hits[name] / trials[name]:.1%})")


if __name__ == "__main__":
    main()
