"""CPU time of `check_messages` on made-up transcripts, each ten times the size of the last.

python benchmarks/trace_speed.py
"""

import argparse
import json
import random
import time

from thinkpause import check_messages


def exchange(rng, turn, size):
    """A question, a call, about `size` characters of its result, and a reply with figures."""
    rows = [
        {
            "sku": f"S{turn}x{row}",
            "depot": rng.choice(["Leeds", "Porto", "Turin", "Ghent"]),
            "quantity": rng.randint(13, 900),
            "price": rng.randint(500, 90_000) / 100,
        }
        for row in range(size // 70)
    ]
    first, second = rng.sample(rows, 2)
    gap = abs(first["price"] - second["price"])
    reply = (
        f"- {first['sku']}: ${first['price']:.2f}, quantity {first['quantity']}\n"
        f"- {second['sku']}: ${second['price']:.2f}, quantity {second['quantity']}\n\n"
        f"The difference in price is ${gap:.2f}. The stock of {first['sku']} is worth "
        f"{first['quantity']} × ${first['price']:.2f} = ${first['quantity'] * first['price']:,.2f}."
    )
    call = {"id": f"c{turn}", "function": {"name": "stock", "arguments": f'{{"page": {turn}}}'}}
    return [
        {"role": "user", "content": "Compare two items on the next page."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(rows)},
        {"role": "assistant", "content": reply},
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000], help="in messages")
    rng = random.Random(0)
    check_messages(exchange(rng, 0, 1000))
    for size in parser.parse_args().sizes:
        messages = [one for turn in range(size // 4) for one in exchange(rng, turn, 4000)]
        output = sum(len(m["content"]) for m in messages if m["role"] == "tool")
        start = time.process_time()
        result = check_messages(messages)
        seconds = time.process_time() - start
        sourced = sum(figure.source is not None for figure in result.figures)
        print(
            f"{len(messages)} messages, {output / 1000:.0f} kB of tool output: {seconds:.2f} s, "
            f"{result.verdict}, {sourced} of {len(result.figures)} figures with a source"
        )


if __name__ == "__main__":
    main()
