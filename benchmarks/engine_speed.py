"""Speed of the embedded engine beside other servers, on the same file, through HTTP.

    python benchmarks/engine_speed.py --peer "ik_llama.cpp/build/bin/llama-server -rtr" \\
        --trace run.jsonl

A peer is a `llama-server` command. The engine's wheel with none of our tuning is always one. The
servers take turns in each round, and each figure is the best round's, since load only slows it.
Needs a POSIX system.
"""

import argparse
import asyncio
import json
import os
import random
import secrets
import shlex
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from autogen_core.models import AssistantMessage, SystemMessage, UserMessage

from thinkpause import ModelSettings, open_model, read_trace
from thinkpause.events import Call
from thinkpause.models import catalogue, engine, weights
from thinkpause.models.base import ModelClient
from thinkpause.models.embedded import EmbeddedClient, running

SERVE = """
import sys
from thinkpause.models import engine
from thinkpause.models.kernels import build
assert not sys.argv[2] or build.load(sys.argv[2])
running = engine.start(sys.argv[1])
print(running.address, running.key, flush=True)
sys.stdin.read()
"""
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
MESSAGES: Any = {"system": SystemMessage, "user": UserMessage, "assistant": AssistantMessage}


@dataclass
class Server:
    address: str
    key: str

    def complete(self, prompt: list[int], tokens: int) -> None:
        # Sampled, since a model that goes round in circles would flatter drafts.
        body = {"prompt": prompt, "n_predict": tokens, "ignore_eos": True, "temperature": 5}
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        data = json.dumps(body | {"cache_prompt": False}).encode()
        with DIRECT.open(
            urllib.request.Request(f"{self.address}/completion", data, headers)
        ) as got:
            reply = json.load(got)
        if (reply["tokens_evaluated"], reply["tokens_predicted"]) != (len(prompt), tokens):
            sys.exit(f"{self.address} did other work than it was asked for: {reply['timings']}")

    def seconds(self, prompts: list[list[int]], tokens: int) -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(len(prompts)) as pool:
            list(pool.map(lambda prompt: self.complete(prompt, tokens), prompts))
        return time.perf_counter() - began


@contextmanager
def wheel(model: str, processor: str = "") -> Iterator[Server]:
    """The engine with no tuning, or with only the kernels, compiled as for `processor`."""
    variables = os.environ | {"THINKPAUSE_PLAIN": "1"}
    command = [sys.executable, "-c", SERVE, model, processor]
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=variables, **pipes) as process:
        try:
            assert process.stdout
            yield Server(*process.stdout.readline().split())
        finally:
            process.kill()


@contextmanager
def peer(command: str, file: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", secrets.token_hex(16))
    options = ["--model", file, "--host", "127.0.0.1", "--port", port, "--api-key", server.key]
    options += ["--parallel", engine.SLOTS, "--ctx-size", engine.CONTEXT_TOKENS]
    quiet: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*shlex.split(command), *map(str, options)], **quiet) as process:
        try:
            while process.poll() is None:
                try:
                    server.complete([1000], 1)
                except OSError:
                    time.sleep(0.2)
                else:
                    yield server
                    return
            sys.exit(f"{command} ended with status {process.returncode}")
        finally:
            process.kill()


async def replay(client: ModelClient, calls: list[Call]) -> float:
    """Seconds for a run's calls, each held to its recorded length. The roles work side by side."""

    async def role(name: str) -> None:
        for call in (call for call in calls if call.role == name):
            messages = [
                MESSAGES[message["role"]](content=message["content"], source=name)
                for message in call.messages
            ]
            tokens = call.usage.completion_tokens
            fields = {"max_tokens": tokens, "ignore_eos": True}
            reply = await client.create(messages, extra_create_args=fields)
            if reply.usage.completion_tokens != tokens:
                sys.exit(f"{client.label} wrote {reply.usage.completion_tokens}, not {tokens}")

    began = time.perf_counter()
    await asyncio.gather(*map(role, {call.role for call in calls}))
    await client.close()
    return time.perf_counter() - began


def whole_runs(ours: ModelClient, peers: dict[str, Server], trace: Path) -> list[float]:
    """Tokens a second, ours first. It is done once, since a second time would all be drafts."""
    calls = [event for event in read_trace(trace) if isinstance(event, Call)]
    tokens = sum(call.usage.prompt_tokens + call.usage.completion_tokens for call in calls)
    speeds = [tokens / asyncio.run(replay(ours, calls))]
    for name, server in peers.items():
        os.environ["PEER_KEY"] = server.key
        there = {"base_url": f"{server.address}/v1", "api_key_env": "PEER_KEY", "timeout": 900}
        client = open_model(name, thinking=False, **there)
        speeds.append(tokens / asyncio.run(replay(client, calls)))
    return speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=catalogue.DEFAULT.name)
    parser.add_argument("--peer", action="append", default=[], help="a llama-server command")
    parser.add_argument(
        "--as-for", action="append", default=[], help="also try the kernels for, say, haswell"
    )
    parser.add_argument("--trace", type=Path, help="a run without tools, whose calls are replayed")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--read", type=int, default=128, help="tokens in a prompt")
    parser.add_argument("--write", type=int, default=48, help="tokens in a reply")
    options = parser.parse_args()
    ours, draw = EmbeddedClient(ModelSettings(model=options.model)), random.Random(0)
    asyncio.run(ours.connect())
    file = weights.fetch(options.model)
    # Requests, tokens in each prompt and in each reply, and the tokens that count.
    work = {
        "reads": (1, 2 * options.read, 1, 2 * options.read),
        "writes alone": (1, 1, options.write, options.write),
        "eight at once": (8, options.read, options.write, 8 * (options.read + options.write)),
    }
    speeds = {}
    with ExitStack() as stack:
        peers = {"its wheel, plain": stack.enter_context(wheel(options.model))}
        peers |= {line: stack.enter_context(peer(line, file)) for line in options.peer}
        lesser = {
            f"only the kernels, as for {name}": stack.enter_context(wheel(options.model, name))
            for name in options.as_for
        }
        if options.trace:
            speeds["a team's run"] = whole_runs(ours, peers | lesser, options.trace)
        servers = {"embedded": Server(*next(iter(running().values())))} | peers | lesser
        for _, (measure, (requests, read, write, counted)) in product(
            range(options.rounds), work.items()
        ):
            prompts = [draw.sample(range(1000, 30000), read) for _ in range(requests)]
            now = [counted / server.seconds(prompts, write) for server in servers.values()]
            speeds[measure] = list(map(max, now, speeds.get(measure, now)))
            print(f"{measure}:", *(f"{speed:.1f}" for speed in now), file=sys.stderr)
    print(f"{file.name}, tokens a second, on {os.cpu_count()} logical cores")
    print(*(f"{measure:>14}" for measure in speeds))
    for name, *row in zip(servers, *speeds.values(), strict=True):
        print(*(f"{speed:14.1f}" for speed in row), "", name)
    ratios = (first / max(others[: len(peers)]) for first, *others in speeds.values())
    print(*(f"{ratio:14.2f}" for ratio in ratios), "", "embedded over the fastest peer")


if __name__ == "__main__":
    main()
