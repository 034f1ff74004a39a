import itertools
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import pytest
from slipping import PATCHING, solver, sums

from thinkpause.errors import InputError
from thinkpause.studies.running.cluster import ray_map
from thinkpause.studies.running.study import Study

pytestmark = pytest.mark.ray


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def client_port():
    return free_port()


@pytest.fixture(scope="module")
def address(client_port):
    """A cluster that binds to loopback and contacts nothing else."""
    port = free_port()
    # pytest's own folders are too deep for the length of a socket's path.
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        # Without this file Ray asks cloud metadata services where it is, usage statistics or not.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_USAGE_STATS_REPORT_URL", "")  # or it reports that reporting is off
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system: loopback only
        patch.setenv("RAY_AUTH_MODE", "disabled")
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        head = subprocess.Popen(
            [
                *(sys.executable, "-m", "ray.scripts.scripts", "start", "--head", "--block"),
                *(f"--port={port}", "--node-ip-address=127.0.0.1", f"--temp-dir={home}"),
                *("--include-dashboard=false", "--disable-usage-stats", "--num-cpus=2"),
                *("--object-store-memory=100000000", f"--ray-client-server-port={client_port}"),
            ],
            env=os.environ | {"HOME": home},
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + 120
            while not (Path(home, "ray_current_cluster").exists() and listens(client_port)):
                assert head.poll() is None and time.monotonic() < deadline, "Ray did not start"
                time.sleep(0.2)
            yield f"127.0.0.1:{port}"
        finally:
            head.terminate()
            with suppress(subprocess.TimeoutExpired):
                head.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(head.pid, signal.SIGKILL)


def test_the_map_is_ordered_and_lazy(address):
    results = ray_map(str, itertools.count(), address)
    assert list(itertools.islice(results, 20)) == [str(n) for n in range(20)]
    results.close()


def test_a_study_gives_the_same_results_and_brings_its_replies_home(address, tmp_path):
    def run(out, ray=None, open_client=lambda settings: solver(), **options):
        arms = ["react", "symbolic", "verified-vote"]
        study = Study(sums(4), arms, out, config=PATCHING, open_client=open_client, **options)
        untimed = {"usage": {"__all__": {"seconds"}}, "paid_tokens": True}
        return [result.model_dump(exclude=untimed) for result in study.run(ray).results]

    remote = run(tmp_path / "remote", address)
    assert remote == run(tmp_path / "local")
    assert [row["correct"] for row in remote[3:6]] == [False, True, False]

    idle = solver()
    assert run(tmp_path / "again", None, lambda _: idle, cache=tmp_path / "remote/cache") == remote
    assert idle.prompts == []


def test_check_gives_the_same_results(address, tmp_path):
    rows = [{"id": n, "problem": "Add.", "steps": [f"{n} + 2 = 5"]} for n in range(6)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)) + "\nnot JSON\n")

    def check(*flags):
        command = [sys.executable, "-c", "from thinkpause.cli.main import main; main()"]
        arguments = ["check", str(tmp_path / "rows.jsonl"), "--json", *flags]
        return subprocess.run([*command, *arguments], capture_output=True, text=True).stdout

    remote = check("--ray", address)
    assert remote == check()
    verdicts = [json.loads(line)["verdict"] for line in remote.splitlines()]
    assert verdicts == ["fail", "fail", "fail", "pass", "fail", "fail", "error"]


@pytest.mark.parametrize("wrong", ["127.0.0.1:{port}", "local"])
def test_a_wrong_address_is_refused_at_once(wrong):
    with pytest.raises(InputError, match="no Ray cluster at"):
        next(ray_map(str, [1], wrong.format(port=free_port())))


def test_a_machine_that_is_not_a_node_is_told_the_way_in_at_once(monkeypatch):
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray would wait for a minute"))
    with socket.create_server(("127.0.0.1", 0)) as head:
        there = f"127.0.0.1:{head.getsockname()[1]}"
        with pytest.raises(InputError, match=r"not a node.*--ray ray://127\.0\.0\.1:10001"):
            next(ray_map(str, [1], there))


@pytest.mark.usefixtures("address")
def test_a_study_runs_through_rays_client(client_port, tmp_path):
    options = {"config": PATCHING, "open_client": lambda settings: solver()}
    report = Study(sums(2), ["symbolic"], tmp_path, **options).run(f"ray://127.0.0.1:{client_port}")
    assert [(r.correct, r.first.objected) for r in report.results] == [(True, False), (True, True)]


ABORTED = ConnectionAbortedError(
    "Initialization failure from server:\nTraceback (most recent call last):\n"
    "RuntimeError: Starting Ray client server failed. See ray_client_server_23000.err\n"
)


@pytest.mark.usefixtures("address")
def test_a_session_that_the_cluster_fails_to_open_is_tried_again(client_port, monkeypatch):
    import ray

    init, failures = ray.init, [ABORTED]

    def failing_once(*arguments, **options):
        if failures:
            raise failures.pop()
        return init(*arguments, **options)

    monkeypatch.setattr(ray, "init", failing_once)
    assert list(ray_map(str, [1, 2], f"ray://127.0.0.1:{client_port}")) == ["1", "2"]
    assert failures == []


def test_a_cluster_that_never_opens_a_session_is_not_called_missing(monkeypatch):
    monkeypatch.setattr("ray.init", Mock(side_effect=ABORTED))
    with socket.create_server(("127.0.0.1", 0)) as head, pytest.raises(InputError) as refusal:
        next(ray_map(str, [1], f"ray://127.0.0.1:{head.getsockname()[1]}"))
    assert "is up, but failed 4 times" in str(refusal.value)
    assert str(refusal.value).endswith("See ray_client_server_23000.err")


def test_a_cluster_that_refuses_the_client_is_asked_once_and_its_reason_is_given(monkeypatch):
    init = Mock(side_effect=RuntimeError("Version mismatch"))
    monkeypatch.setattr("ray.init", init)
    with socket.create_server(("127.0.0.1", 0)) as head, pytest.raises(InputError) as refusal:
        next(ray_map(str, [1], f"ray://127.0.0.1:{head.getsockname()[1]}"))
    assert re.fullmatch(r"could not join a Ray cluster at \S+ Version mismatch", str(refusal.value))
    assert init.call_count == 1
