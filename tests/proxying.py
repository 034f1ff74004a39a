"""Helpers for tests of the proxy, which run it over HTTP in front of a mock."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import openai
import pytest
import uvicorn
from runs import PROBLEM

from thinkpause import Config
from thinkpause.integrations.proxy import create_app

ASKED = [{"role": "user", "content": PROBLEM}]
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@contextmanager
def serving(application):
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        server = uvicorn.Server(uvicorn.Config(application, log_level="error", log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(name="proxy")
def proxy_fixture(endpoint):
    """Gives an SDK client of a proxy, and the upstream behind it."""
    with ExitStack() as stack:

        def start(script, config=None, **options):
            upstream = endpoint(script)
            chosen = Config.parse({"model": {"model": "m", "base_url": upstream.url}})
            url = stack.enter_context(serving(create_app(chosen.merged(config or {}), **options)))
            client = openai.OpenAI(base_url=url, api_key="client-key", max_retries=0, timeout=120)
            return stack.enter_context(client), upstream

        yield start


@contextmanager
def the_command(*options):
    script = "from thinkpause.cli.main import main; main()"
    command = [sys.executable, "-c", script, "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "Serving" in line).split()[-1]
            with openai.OpenAI(base_url=url, api_key="k", max_retries=0) as client:
                yield client
        finally:
            process.terminate()


def ask(client, stream=False, messages=ASKED, **fields):
    """The content, the finish reason and the `thinkpause` object."""
    reply = client.chat.completions.create(model="any", messages=messages, stream=stream, **fields)
    if not stream:
        return reply.choices[0].message.content, reply.choices[0].finish_reason, reply.thinkpause
    chunks = [chunk for chunk in reply if chunk.choices]
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    return text, chunks[-1].choices[0].finish_reason, chunks[-1].thinkpause


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result
