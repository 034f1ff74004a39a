"""SIGTERM, as a scheduler sends it, ends a study as Ctrl-C does: with its report written."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def orderly_sigterm(on_signal: Callable[[], None]) -> Iterator[None]:
    """The signal unwinds the block, and then the program exits. A second one kills it at once."""
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    task, received = None, False
    with suppress(RuntimeError):
        task = asyncio.current_task()
    leave = SystemExit(128 + signal.SIGTERM)

    def stop(*_: object) -> None:
        nonlocal received
        received = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        on_signal()
        if task is None:
            raise leave
        task.get_loop().call_soon_threadsafe(task.cancel)

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:
            raise leave
