"""Completions a second of CPU time for the rewards, beside Math-Verify, on one core.

python benchmarks/reward_speed.py DATA/strong-solutions.jsonl

Each row has `problem`, `solution`, `gold` and `right`. It needs `pip install math-verify`.
"""

import json
import sys
import time
from pathlib import Path

from math_verify import parse, verify

from thinkpause.integrations.rewards import answer_reward, step_reward


def math_verify(prompts, completions, answer):
    pairs = zip(answer, completions, strict=True)
    return [float(verify(parse(f"${gold.strip('$')}$"), parse(text))) for gold, text in pairs]


def main() -> None:
    rows = [json.loads(line) for line in Path(sys.argv[1]).read_text("utf-8").splitlines() if line]
    prompts, completions, golds, right = (
        [row[key] for row in rows] for key in ("problem", "solution", "gold", "right")
    )
    print(f"{len(rows)} completions, {sum(right)} of them labelled right")
    for reward in (answer_reward, math_verify, step_reward):
        reward(prompts[:1], completions[:1], answer=golds[:1])
        began = time.process_time()
        given = reward(prompts, completions, answer=golds)
        rate = len(rows) / (time.process_time() - began)
        earned = [label for label, value in zip(right, given, strict=True) if value]
        print(
            f"{reward.__name__}: {rate:.0f} a second; rewards {sum(earned)} labelled right "
            f"and {len(earned) - sum(earned)} labelled wrong"
        )


if __name__ == "__main__":
    main()
