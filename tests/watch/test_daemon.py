import json
import os
import signal
import sqlite3
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from support.commands import batch, is_alive, line, run, tree, until
from support.daemon import Daemon
from support.pictures import encoded, load, photo, save, strokes, variant

import nst
from nst_cli.pipeline.ledger import Ledger, ledger_path
from nst_cli.watch import errands
from nst_cli.watch.config import Watch
from nst_cli.watch.errands import Errand
from nst_cli.watch.events import Bell, Hints
from nst_cli.watch.writing import stamp_of

IN, OUT, DONE = Path("in"), Path("out"), Path("done")
MARKS = count()


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    IN.mkdir()


def watch(*more, output=OUT, **options):
    return Daemon(Path.cwd(), IN, "-o", output, "--style", "udnie", *more, **options)


def catch_up(daemon):
    """Returns once the daemon has dealt with a file that came later than all others."""
    (marker := IN / f"{next(MARKS)}.nef").touch()
    until(lambda: any(each["input"].endswith(marker.name) for each in daemon.records("skipped")))
    time.sleep(1)
    marker.unlink()


def status():
    return json.loads(run("nst", "status", "--json").stdout)[0]


def busy_painter():
    """The process that holds a job."""
    with sqlite3.connect(ledger_path()) as ledger:
        owners = [int(row[0].split("-")[0]) for row in ledger.execute("SELECT owner FROM claims")]
    return next(filter(is_alive, owners), None)


def test_files_arrive_in_every_way():
    save(IN / "early.png")
    with watch() as daemon:
        save(IN / "dropped.png")
        save(Path("elsewhere.png")).rename(IN / "moved.png")
        (IN / "got.png.crdownload").write_bytes(encoded(photo(), "PNG"))
        (IN / "got.png.crdownload").rename(IN / "got.png")
        save(Path("album/day/a.png")).parents[1].rename(IN / "album")
        (IN / "notes.txt").write_text("not a picture")
        daemon.wait(5)
        save(IN / "album/day/later.png")
        daemon.wait(6)
    names = ["album/day/a", "album/day/later", "dropped", "early", "got", "moved"]
    assert tree(OUT) == [f"{name}-udnie.png" for name in names]
    assert all(
        np.array_equal(load(OUT / name), nst.stylize(photo(), "udnie")) for name in tree(OUT)
    )
    assert daemon.process.returncode == 0


def test_a_file_that_sends_no_event_is_found_by_the_scan():
    (IN / "share").symlink_to(Path(tempfile.mkdtemp(dir=".")).resolve())
    with watch() as daemon:
        catch_up(daemon)
        save(IN / "share/a.png")
        daemon.wait(1)


def test_a_writer_that_holds_the_file_open_is_waited_for():
    data = encoded(photo(), "BMP")
    with watch() as daemon:
        with (IN / "a.bmp").open("wb", buffering=0) as file:
            file.truncate(len(data))
            file.write(data[:5000])
            catch_up(daemon)
            assert not tree(OUT)
            file.write(data[5000:])
        daemon.wait(1)
    assert np.array_equal(load(OUT / "a-udnie.png"), nst.stylize(photo(), "udnie"))


def test_the_result_of_a_preallocated_file_is_replaced_even_after_a_restart():
    data = encoded(photo(), "BMP")
    (IN / "a.bmp").write_bytes(data[:5000].ljust(len(data), b"\0"))
    with watch("--move-done", DONE, "--move-after", 0) as daemon:
        daemon.wait(1)
        catch_up(daemon)
    with (IN / "a.bmp").open("r+b") as file:
        file.write(data)
    with watch() as daemon:
        daemon.wait(2)
    assert tree(OUT) == ["a-udnie.png"]
    assert np.array_equal(load(OUT / "a-udnie.png"), nst.stylize(photo(), "udnie"))


def test_a_file_saved_anew_gets_a_new_result_beside_the_old():
    with watch() as daemon:
        save(IN / "a.bmp")
        daemon.wait(1)
        save(IN / "a.bmp", variant(1))
        results = [load(each["output"]) for each in daemon.wait(2)]
    assert np.array_equal(results, [nst.stylize(each, "udnie") for each in (photo(), variant(1))])


def test_a_bad_file_is_reported_once_and_tried_again_when_it_changes():
    data = encoded(photo())
    (IN / "a.jpg").write_bytes(data[:1500])
    with watch() as daemon:
        daemon.wait(1, "failed")
    assert "incomplete" in (OUT / "a.jpg.failed.txt").read_text()
    assert (status()["failed"], status()["running"]) == (1, False)
    assert "incomplete" in run("nst", "status").stdout
    with watch() as daemon:
        catch_up(daemon)
        with (IN / "a.jpg").open("ab") as file:
            file.write(data[1500:])
        daemon.wait(1)
        daemon.wait(1, "failed")
        assert status() | {"done": 1, "failed": 0, "waiting": 0, "running": True} == status()
    save(IN / "b.jpg")
    assert tree(OUT) == ["a-udnie.jpg"]
    assert status()["waiting"] == 1


def test_a_deleted_result_never_comes_back():
    with watch() as daemon:
        save(IN / "a.png")
        Path(daemon.wait(1)[0]["output"]).unlink()
    (IN / "a.png").touch()
    with watch() as daemon:
        catch_up(daemon)
    assert not tree(OUT)


@pytest.mark.parametrize("output", [IN / "painted", IN])
def test_it_never_reads_its_own_output(output):
    with watch(output=output) as daemon:
        save(IN / "a.png")
        daemon.wait(1)
        catch_up(daemon)
    assert len(tree(IN)) == 2


@pytest.mark.parametrize("disk", [".", "/dev/shm"])
def test_originals_are_moved_whole_and_replace_nothing(disk):
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        done, source = Path(folder), save(IN / "day/a.png")
        os.utime(source, (1e9, 1e9))
        data, other = source.read_bytes(), save(done / "day/a.png", variant(1))
        (IN / "bad.png").write_bytes(b"?")
        with watch("--move-done", done, "--move-after", 0.5):
            until(lambda: not source.exists())
        assert tree(done) == ["day/a-2.png", "day/a.png"]
        assert (done / "day/a-2.png").read_bytes() == data
        assert (done / "day/a-2.png").stat().st_mtime == 1e9
        assert np.array_equal(load(other), variant(1))
    assert tree(IN) == ["bad.png"]
    assert (OUT / "day/a-udnie.png").exists()


def test_an_original_whose_result_has_gone_stays():
    with watch() as daemon:
        save(IN / "a.png")
        Path(daemon.wait(1)[0]["output"]).unlink()
    with watch("--move-done", DONE, "--move-after", 0) as daemon:
        catch_up(daemon)
        catch_up(daemon)
    assert tree(IN) == ["a.png"]


def test_an_original_stays_until_it_has_been_quiet():
    with watch("--move-done", DONE) as daemon:
        save(IN / "a.png")
        daemon.wait(1)
        catch_up(daemon)
    assert tree(IN) == ["a.png"]


@pytest.mark.parametrize(
    ("blow", "ending"), [(signal.SIGSEGV, "failed"), (signal.SIGKILL, "painted")]
)
def test_only_a_files_own_crashes_set_it_aside(blow, ending):
    with watch("--stroke-size", "native") as daemon:
        save(IN / "a.jpg", photo(3000, 2000))
        for _ in range(2):
            os.kill(pid := until(busy_painter), blow)
            until(lambda pid=pid: not is_alive(pid))
        (record,) = daemon.wait(1, ending)
        assert ending == "painted" or "crashed the painter twice" in record["message"]
        save(IN / "b.jpg")
        until((OUT / "b-udnie.jpg").exists)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_leaves_no_process_and_loses_nothing(stop):
    for number in range(30):
        save(IN / f"{number}.jpg", variant(number, 300, 200))
    with watch() as daemon:
        until(lambda: daemon.records("painted"))
        painters = daemon.painters()
        daemon.process.send_signal(stop)
        assert daemon.process.wait() == (-stop if stop == signal.SIGKILL else 0)
    until(lambda: not any(map(is_alive, painters)))
    with watch():
        until(lambda: status()["done"] == 30)
    assert tree(OUT) == sorted(f"{number}-udnie.jpg" for number in range(30))


@pytest.mark.parametrize("folder", [IN, OUT])
def test_a_folder_that_vanishes_pauses_the_work(folder):
    with watch() as daemon:
        save(IN / "a.png")
        daemon.wait(1)
        away = folder.rename("away")
        save((away if folder is IN else IN) / "b.png")
        until(lambda: "Paused" in daemon.said)
        assert not folder.exists()
        away.rename(folder)
        daemon.wait(2)
    assert tree(OUT) == ["a-udnie.png", "b-udnie.png"]


@pytest.mark.parametrize("state", ["state", "out/state"])
def test_a_full_disk_pauses_the_work(tmp_path, monkeypatch, state):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / state))
    OUT.mkdir()
    small_disk = [
        "bwrap",
        "--die-with-parent",
        "--dev-bind",
        "/",
        "/",
        "--size",
        "900000",
        "--tmpfs",
        tmp_path / OUT,
    ]
    script = """(until [ -e fill ]; do sleep 0.1; done; cat /dev/zero > out/filler; rm fill
        until [ -e room ]; do sleep 0.1; done; rm out/filler) & exec "$@" """
    with watch(prefix=[*small_disk, "sh", "-c", script, "sh"]) as daemon:
        catch_up(daemon)
        Path("fill").touch()
        until(lambda: not Path("fill").exists())
        save(IN / "a.png", photo(200, 150))
        until(lambda: "disk is full" in daemon.said)
        Path("room").touch()
        daemon.wait(1)
        assert not daemon.records("failed")


def test_a_second_daemon_is_refused_and_a_batch_is_safe():
    with watch() as daemon:
        assert "Another nst-watch" in run("nst-watch", IN.resolve(), "-o", OUT, status=1).stderr
        for number in range(20):
            save(IN / f"{number}.png", variant(number))
        records = batch(IN, "-o", OUT, "-s", "udnie").values()
        until(lambda: status()["done"] == 20)
    painted = [each for each in records if each["status"] == "painted"] + daemon.records("painted")
    assert len(painted) == len(tree(OUT)) == 20


def test_a_picture_is_an_instant_style_here_too(vgg):
    style = save(Path("style.png"), strokes())
    with Daemon(Path.cwd(), IN, "-o", OUT, "--style", style) as daemon:
        save(IN / "a.png")
        daemon.wait(1)
    assert np.array_equal(load(OUT / "a-style.png"), nst.stylize(photo(), style))


def test_hints_notice_that_their_folder_was_replaced():
    (hints := Hints(IN.resolve(), Bell())).start()
    assert not hints.deaf
    IN.rmdir()
    IN.mkdir()
    until(lambda: hints.deaf)
    hints.start()
    path = save(IN / "a.png").resolve()
    until(lambda: (str(path), True) in hints.take())
    hints.stop()


def test_a_file_that_is_begun_early_must_still_settle():
    source, watched = save(IN / "a.png"), Watch(IN.resolve(), OUT.resolve(), {})
    OUT.mkdir()
    errand = Errand(watched, "a.png", stamp_of(source.stat()), {}, False, True, 1, settling=3)
    with Ledger() as ledger, ThreadPoolExecutor() as pool:
        report = pool.submit(errands.run, errand, ledger)
        until(lambda: ledger.query("SELECT 1 FROM watched"))
        time.sleep(1)
        save(source, variant(1))
        assert report.result().kind == "unsettled"
    assert tree(OUT) == []


def test_a_subfolders_name_is_its_style():
    for name in ("Udnie/deep/a.png", "top.png", "mine/b.png"):
        save(IN / name)
    with Daemon(Path.cwd(), IN, "-o", OUT) as daemon:
        assert "'mine' names no style" in daemon.wait(1, "failed")[0]["message"]
        run("nst", "styles", "add", nst.styles()[0].source, "--name", "mine")
        daemon.wait(3)
    assert tree(OUT) == ["Udnie/deep/a-udnie.png", "mine/b-mine.png", "top-starry-night.png"]


def test_a_slow_folder_does_not_hold_up_a_quick_one(vgg):
    save(Path("setup/painting.png"), strokes())
    Path("setup/nst.toml").write_text("""
        strength = 0.5
        [[watch]]
        input = "slow"
        output = "../out/slow"
        style = "painting.png"
        quality = "best"
        [[watch]]
        input = "../in"
        output = "../out/quick"
        preserve-color = true
    """)
    for number in range(4):
        save(Path(f"setup/slow/{number}.png"), variant(number, 900, 600))
    with Daemon(Path.cwd(), "--config", "setup/nst.toml") as daemon:
        until(busy_painter)
        save(IN / "a.png")
        (record,) = daemon.wait(1)
    assert np.array_equal(
        load(record["output"]), nst.stylize(photo(), strength=0.5, preserve_color=True)
    )


def test_the_plain_log_has_one_line_a_file():
    save(IN / "a\nb.png")
    command = line("nst-watch", IN, "-o", OUT)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        process.terminate()
        assert process.stdout.read() == ""
    assert r"a\nb.png -> " in first
