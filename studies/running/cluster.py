"""An ordered map over a Ray cluster that is already running."""

import logging
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

from thinkpause.errors import InputError, ModelError, ThinkpauseError

Item = TypeVar("Item")
Result = TypeVar("Result")

SESSION_TRIES = 4


def ray_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    address: str,
    *,
    at_once: int | None = None,
) -> Iterator[Result]:
    """`map(function, items)` on the cluster at `address`, whose nodes have thinkpause installed.

    `items` is read only `at_once` ahead of the results: by default, four for each processor.
    """
    with _connected(address) as ray:
        remote = ray.remote(_apply)
        window = at_once or 4 * max(1, int(ray.cluster_resources().get("CPU", 1)))
        pending: deque[Any] = deque()
        try:
            for item in items:
                pending.append(remote.remote(function, item))
                if len(pending) >= window:
                    yield ray.get(pending.popleft())
            while pending:
                yield ray.get(pending.popleft())
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            if isinstance(cause, ThinkpauseError):
                raise cause from None
            raise ModelError(f"a Ray task failed: {type(cause).__name__}: {cause}") from None
        finally:
            for task in pending:
                ray.cancel(task)


def _apply(function: Callable[[Item], Result], item: Item) -> Result:
    return function(item)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs an extra: pip install 'thinkpause[ray]'") from None
    if ray.is_initialized():
        yield ray
        return
    try:
        _knock(address)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Ray cluster at {address} ({error}); start one with `ray start --head`"
        ) from None
    _open_session(ray, address)
    try:
        yield ray
    finally:
        ray.shutdown()


def _open_session(ray: Any, address: str) -> None:
    """The head forks a server for each ray:// client, and a race in gRPC kills a few of them.

    See https://github.com/ray-project/ray/issues/63202. Nothing has been sent yet, and the next
    session gets a new server.
    """
    for _ in range(SESSION_TRIES):
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            return
        except ConnectionAbortedError as error:
            cause = str(error).strip().rpartition("\n")[2]
        except ImportError:
            raise InputError(
                "a ray:// address needs Ray's client: pip install 'ray[client]'"
            ) from None
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"could not join a Ray cluster at {address}: {error}") from None
    raise InputError(
        f"the Ray cluster at {address} is up, but failed {SESSION_TRIES} times to open a session: "
        f"{cause}"
    )


def _knock(address: str) -> None:
    """Ray itself retries a wrong address for minutes."""
    if address == "auto":
        return
    target = urlsplit(address if "://" in address else f"//{address}")
    if not (target.hostname and target.port):
        raise ValueError("an address is HOST:PORT, ray://HOST:PORT or auto")
    socket.create_connection((target.hostname, target.port), timeout=10).close()
    if not target.scheme and not _is_node(target.port):
        raise InputError(
            f"this machine is not a node of the Ray cluster at {address}. Give "
            f"--ray ray://{target.netloc.rpartition(':')[0]}:10001 to reach it from outside, or "
            f"join it with `ray start --address={address} --num-cpus=0`"
        )


def _is_node(port: int) -> bool:
    """A driver works through a raylet on its own machine. Without one Ray hangs, or aborts."""
    from ray._private.services import find_gcs_addresses

    # Only the port is compared, since a host has many names.
    return any(known.endswith(f":{port}") for known in find_gcs_addresses())
