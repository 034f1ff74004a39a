"""`thinkpause serve` on a mock upstream: 200 requests at once, and the time that it adds.

python benchmarks/proxy_load.py
"""

import asyncio
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import openai

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from mock_endpoint import serve

REQUESTS = 200


def working(n: int, slip: int = 0) -> list[str]:
    return [f"There are {n} rows.", f"{n} * 17 = {n * 17 + slip}", f"The answer is {n * 17}."]


def upstream(request: dict) -> str:
    """Slips in every odd problem, and writes it rightly when it is asked again."""
    asked = [message["content"] for message in request["messages"] if message["role"] == "user"]
    n = int(re.findall(r"\d+", asked[0])[0])
    return "\n".join(working(n, n % 2) if len(asked) == 1 else working(n))


async def ask(client: openai.AsyncOpenAI, n: int) -> tuple[str | None, float]:
    messages = [{"role": "user", "content": f"How many seats are in {n} rows of 17?"}]
    began = time.perf_counter()
    reply = await client.chat.completions.create(model="mock", messages=messages)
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
        numbers, began = range(1000, 1000 + REQUESTS), time.perf_counter()
        replies = await asyncio.gather(*(ask(proxy, n) for n in numbers))
        seconds = time.perf_counter() - began
    texts = [text for text, _ in replies]
    own = sum(text == "\n".join(working(n)) for n, text in zip(numbers, texts, strict=True))
    print(f"{REQUESTS} at once: {own} got their own right reply, in {seconds:.1f} s")
    sys.exit(own != REQUESTS)


def main() -> None:
    with serve(upstream, chunk=20) as mock:
        command = [Path(sys.executable).with_name("thinkpause"), "serve", "--port", "0"]
        command += ["--model", "mock", "--base-url", mock.url]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
            try:
                asyncio.run(measure(mock.url, proxy.stderr.readline().split()[-1]))
            finally:
                proxy.terminate()


if __name__ == "__main__":
    main()
