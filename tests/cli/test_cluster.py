"""nst-batch on several devices, and on a real Dask cluster."""

import json
import shutil
import signal
import socket
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import pytest
from support.cluster import Cluster
from support.commands import batch, line, run, tree, until
from support.pictures import load, photo, save, strokes, variant

from nst import Monitor, Painter, Settings, places
from nst_cli.pipeline.easel import Easels, LocalEasel

IN, OUT = Path("in"), Path("out")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def contents(folder):
    return {name: (folder / name).read_bytes() for name in tree(folder)}


def photos(count):
    for number in range(count):
        save(
            IN / f"{number % 3}/{number}.{'png' if number % 2 else 'jpg'}",
            variant(number, 400, 300),
        )


def started(cluster, *arguments):
    command = line("nst-batch", IN, "-o", OUT, "--json", "--scheduler", cluster.address, *arguments)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_results_equal_a_local_runs_though_a_worker_is_killed(cluster):
    photos(24)
    (IN / "bad.jpg").write_bytes(b"<html>")
    run("nst", "styles", "add", places.BUILT_IN_STYLES / "udnie.safetensors", "--name", "mine")
    options = ("-s", "mine", "-s", "monet", "--mask", save(Path("mask.png"), photo(400, 300)))
    cluster.hire(2)
    cluster.wait_for_workers()
    with started(cluster, *options) as coordinator:
        until(lambda: len(tree(OUT)) > 3)
        cluster.workers[0].kill()
        assert len(tree(OUT)) < 24
        said, warned = coordinator.communicate()
    statuses = Counter(json.loads(each)["status"] for each in said.splitlines())
    assert (coordinator.returncode, statuses) == (1, {"painted": 24, "failed": 1}), warned
    assert not list(cluster.folder.rglob("ledger*"))

    batch(IN, "-o", "local", *options, status=1)
    assert contents(OUT) == contents(Path("local"))
    again = batch(IN, "-o", OUT, *options, "--scheduler", cluster.file, status=1)
    assert Counter(each["status"] for each in again.values()) == {"done": 24, "failed": 1}


def test_it_waits_for_workers_and_goes_on_after_the_scheduler_is_lost(cluster):
    photos(30)
    with started(cluster) as coordinator:
        assert "Waiting for workers" in coordinator.stderr.readline()
        cluster.hire(1)
        until(lambda: len(tree(OUT)) > 2)
        cluster.scheduler.kill()
        warned = coordinator.communicate()[1]
    assert (coordinator.returncode, warned.count("\n")) == (1, 1), warned
    assert "scheduler has gone" in warned
    assert all(load(OUT / name).shape == (300, 400, 3) for name in tree(OUT))
    assert {each["status"] for each in batch(IN, "-o", OUT).values()} == {"done", "painted"}
    assert len(tree(OUT)) == 30


def test_a_slow_painting_reports_progress_and_ctrl_c_frees_its_worker(cluster, vgg):
    (data := cluster.folder / ".local/share/nst").mkdir(parents=True)
    (data / vgg.name).symlink_to(vgg)
    photos(1)
    cluster.hire(1)
    endless = ("-s", save(Path("style.png"), strokes()), "--iterations", 10**6)
    with distributed.Client(cluster.address) as client, started(cluster, *endless) as coordinator:
        until(lambda: any(topic.startswith("nst-") for topic in client.get_events()))
        coordinator.send_signal(signal.SIGINT)
        assert coordinator.wait() == 130
    assert tree(OUT) == []
    assert batch(IN, "-o", OUT, "--scheduler", cluster.address)["0.jpg"]["status"] == "painted"


def test_a_worker_with_another_style_of_that_name_paints_nothing(cluster):
    (folder := cluster.folder / ".local/share/nst/styles").mkdir(parents=True)
    shutil.copy(places.BUILT_IN_STYLES / "monet.safetensors", folder / "udnie.safetensors")
    photos(2)
    cluster.hire(1)
    done = run("nst-batch", IN, "-o", OUT, "-s", "udnie", "--scheduler", cluster.address, status=1)
    assert "another file there" in done.stderr
    assert tree(OUT) == []


def test_a_file_that_changes_while_it_waits_is_not_painted_under_the_old_record(cluster):
    photos(1)
    with started(cluster) as coordinator:
        until(OUT.exists)
        save(IN / "0/0.jpg", variant(9))
        cluster.hire(1)
        record = json.loads(coordinator.communicate()[0])
    assert record["status"] == "failed"
    assert "has changed" in record["message"]
    assert tree(OUT) == []


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*unheard.getsockname())
        done = run("nst-batch", save(IN / "a.png"), "-o", OUT, "--scheduler", address, status=1)
    assert f"No Dask scheduler answers at {address}" in done.stderr


def test_several_devices_paint_what_one_does():
    photos(6)
    batch(IN, "-o", "one")
    batch(IN, "-o", OUT, "--device", "cpu,cpu", "--device", "cpu")
    assert contents(OUT) == contents(Path("one"))
    assert (
        "no device cuda:99"
        in run("nst-batch", IN, "-o", OUT, "--device", "cpu,cuda:99", status=2).stderr
    )


def test_each_device_gets_a_file_before_any_gets_a_second():
    source, together = save(IN / "a.png"), threading.Barrier(2, timeout=60)
    easels = Easels([LocalEasel(Painter(Settings(name)), 2) for name in ("udnie", "monet")])
    with ThreadPoolExecutor(2) as pool:
        arguments = (source, source.read_bytes(), Monitor(), together.wait)
        first, second = [pool.submit(easels.paint, *arguments) for _ in "ab"]
    assert first.result() != second.result()
