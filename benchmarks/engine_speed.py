"""Speed of the embedded engine beside other servers, on the same file, through HTTP.

    python benchmarks/engine_speed.py --peer "ik_llama.cpp/build/bin/llama-server -rtr"

A peer is a `llama-server` command. The engine's wheel with none of our tuning is always one. The
servers take turns in each round, and each figure is the best round's, since load only slows it.
Needs a POSIX system.
"""

import argparse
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
from pathlib import Path
from typing import Any

from thinkpause.models import catalogue, engine, weights

SERVE = """
import sys
from thinkpause.models import engine
running = engine.start(sys.argv[1])
print(running.address, running.key, flush=True)
sys.stdin.read()
"""
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
MEASURES = ("reads", "writes alone", "eight at once")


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
def embedded(model: str, plain: bool) -> Iterator[Server]:
    variables = os.environ | {"THINKPAUSE_PLAIN": "1" if plain else ""}
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVE, model], env=variables, **pipes) as process:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=catalogue.DEFAULT.name)
    parser.add_argument("--peer", action="append", default=[], help="a llama-server command")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--read", type=int, default=128, help="tokens in a prompt")
    parser.add_argument("--write", type=int, default=48, help="tokens in a reply")
    options = parser.parse_args()
    weights.validate(options.model)
    file, draw = weights.fetch(options.model), random.Random(0)
    # Requests, tokens in each prompt and in each reply, and the tokens that count.
    work = [
        (1, 2 * options.read, 1, 2 * options.read),
        (1, 1, options.write, options.write),
        (8, options.read, options.write, 8 * (options.read + options.write)),
    ]
    with ExitStack() as stack:
        servers = {"embedded": stack.enter_context(embedded(options.model, False))}
        servers["its wheel, plain"] = stack.enter_context(embedded(options.model, True))
        servers |= {line: stack.enter_context(peer(line, file)) for line in options.peer}
        best = {name: [0.0] * len(work) for name in servers}
        for server in servers.values():
            server.complete([1000] * 4, 1)
        for _ in range(options.rounds):
            for at, (requests, read, write, counted) in enumerate(work):
                prompts = [draw.sample(range(1000, 30000), read) for _ in range(requests)]
                for name, server in servers.items():
                    best[name][at] = max(best[name][at], counted / server.seconds(prompts, write))
                    print(f"{name}, {MEASURES[at]}: {best[name][at]:.1f}", file=sys.stderr)
    print(f"{file.name}, tokens a second, on {os.cpu_count()} logical cores")
    print(*(f"{measure:>14}" for measure in MEASURES))
    for name, speeds in best.items():
        print(*(f"{speed:14.1f}" for speed in speeds), "", name)
    ratios = (ours / max(others) for ours, *others in zip(*best.values(), strict=True))
    print(*(f"{ratio:14.2f}" for ratio in ratios), "", "embedded over the fastest peer")


if __name__ == "__main__":
    main()
