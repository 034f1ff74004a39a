"""`thinkpause serve` on a mock upstream: the time that it adds, alone and under load.

python benchmarks/proxy_load.py
"""

import asyncio
import re
import statistics
import sys
import time
from pathlib import Path

import openai

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from mock_endpoint import serve
from proxying import the_command

REQUESTS = 200
COSTLY = "\n".join(
    rf"$\int_0^1 \frac{{e^{{x^{k}}} \sin(x^3)}}{{1+x^{k}}} dx = 5$" for k in range(2, 40)
)


def working(n: int, slip: int = 0) -> str:
    return f"There are {n} rows.\n{n} * 17 = {n * 17 + slip}\nThe answer is {n * 17 + slip}."


def upstream(request: dict) -> str:
    """Slips in every odd problem, and writes it rightly when it is asked again."""
    question, *later = (message["content"] for message in request["messages"])
    if question == "Integrate.":
        return COSTLY
    n = int(re.findall(r"\d+", question)[0])
    if question.startswith("List"):
        return "\n".join(f"Hall {k} has {k} * 17 = {k * 17} seats." for k in range(1000, 1000 + n))
    return working(n, 0 if later else n % 2 * 20)


async def ask(client: openai.AsyncOpenAI, question: int | str) -> tuple[str | None, float]:
    text = (
        f"How many seats are in {question} rows of 17?" if isinstance(question, int) else question
    )
    began = time.perf_counter()
    reply = await client.chat.completions.create(
        model="mock", messages=[{"role": "user", "content": text}]
    )
    return reply.choices[0].message.content, time.perf_counter() - began


async def measure(direct_url: str, proxy_url: str) -> None:
    direct, proxy = (
        openai.AsyncOpenAI(base_url=url, api_key="none", max_retries=0)
        for url in (direct_url, proxy_url)
    )
    async with direct, proxy:
        await ask(proxy, 101)
        for name, first in (("a sound reply", 100), ("a reply with a slip", 101)):
            numbers = range(first, first + REQUESTS, 2)
            added = [(await ask(proxy, n))[1] - (await ask(direct, n))[1] for n in numbers]
            median, high = statistics.median(added), statistics.quantiles(added, n=20)[-1]
            print(f"{name}: adds {median * 1000:.0f} ms; 95th centile {high * 1000:.0f} ms")
        for lines in (200, 2000):
            print(f"{lines} calculations: {(await ask(proxy, f'List {lines} halls.'))[1]:.2f} s")
        numbers, began = range(1000, 1000 + REQUESTS), time.perf_counter()
        replies = await asyncio.gather(*(ask(proxy, n) for n in numbers))
        seconds = time.perf_counter() - began
        own = sum(text == working(n) for n, (text, _) in zip(numbers, replies, strict=True))
        print(f"{REQUESTS} at once: {own} got their own right reply, in {seconds:.1f} s")
        costly = [asyncio.create_task(ask(proxy, "Integrate.")) for _ in range(8)]
        await asyncio.sleep(3)
        seconds = (await ask(proxy, 100))[1]
        running = sum(task.cancel() for task in costly)
        print(f"a sound reply while {running} costly checks run: {seconds:.2f} s")
    sys.exit(own != REQUESTS)


def main() -> None:
    with serve(upstream) as mock, the_command("--model", "mock", "--base-url", mock.url) as proxy:
        asyncio.run(measure(mock.url, str(proxy.base_url)))


if __name__ == "__main__":
    main()
