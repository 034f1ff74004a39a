"""A separate process for SymPy, since only a process can be stopped in the middle of a call."""

import atexit
import gc
import json
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import IO

from thinkpause.errors import ToolError

MEMORY_BYTES = 2 * 1024**3
_START_SECONDS = 120
_MOST_IDLE = 2
_idle: list["Worker"] = []
_lock = threading.Lock()


class Worker:
    """One child process. Requests and replies are lines of JSON that hold only text."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="ascii",
            env={**os.environ, "PYTHONHASHSEED": "0"},
        )
        self._ready = False
        self._replies: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(self.process.stdout,), daemon=True).start()

    def _listen(self, stream: IO[str]) -> None:
        with stream:
            for line in stream:
                self._replies.put(line)
        self._replies.put("")

    def call(self, request: list[object], timeout: float) -> list[str]:
        """Raises `queue.Empty` at the time limit, and `OSError` if the process has gone."""
        if not self._ready:
            self._ready = bool(self._replies.get(timeout=_START_SECONDS))
        if self._ready and self.process.stdin is not None:
            self.process.stdin.write(json.dumps(request) + "\n")
            self.process.stdin.flush()
            if line := self._replies.get(timeout=timeout):
                return list(json.loads(line))
        raise BrokenPipeError

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        if self.process.stdin is not None:
            with suppress(OSError):
                self.process.stdin.close()


def run(module: str, operation: str, arguments: list[str], timeout: float) -> str:
    """Call `perform` of one of our modules in a worker. Start-up is outside `timeout`."""
    worker = _take()
    try:
        reply = worker.call([module, operation, arguments, timeout], timeout)
    except BaseException as error:
        worker.stop()
        if isinstance(error, queue.Empty):
            reason = f"{operation} did not finish in {timeout:g} s"
            raise ToolError(
                "timeout", reason, "try a simpler form, or work it out in parts"
            ) from None
        if isinstance(error, OSError):
            reason = f"the algebra process ended during {operation}"
            raise ToolError("crashed", reason, "try once more, or try a smaller problem") from None
        raise
    with _lock:
        keep = len(_idle) < _MOST_IDLE and reply[0] != "out_of_memory"
        _idle.extend([worker] * keep)
    if not keep:
        worker.stop()
    if len(reply) > 1:
        raise ToolError(*reply)
    return reply[0]


def _take() -> Worker:
    with _lock:
        while _idle:
            worker = _idle.pop()
            if worker.process.poll() is None:
                return worker
            worker.stop()
    atexit.unregister(stop_workers)
    atexit.register(stop_workers)
    return Worker()


def stop_workers() -> None:
    with _lock:
        while _idle:
            _idle.pop().stop()


def _forget_workers() -> None:
    """After a fork the workers still belong to the parent."""
    global _lock
    _lock = threading.Lock()
    _idle.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_workers)


def _serve() -> None:
    """The child's side. It ends when its parent does, because its input then closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    gc.disable()  # an import leaves no garbage to look for
    import_module("sympy")
    gc.freeze()
    gc.enable()

    if sys.platform == "linux":
        import resource

        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    print("ready", flush=True)
    while True:
        module, operation, arguments, timeout = json.loads(requests.get())
        # Code that holds the interpreter's lock starves the listener, but not an alarm.
        _alarm(int(timeout) + 2)
        reply = import_module(module).perform(operation, arguments)
        _alarm(0)
        print(json.dumps(reply), flush=True)


def _alarm(seconds: int) -> None:
    if sys.platform != "win32":
        signal.alarm(seconds)


if __name__ == "__main__":
    _serve()
