import os
import pty
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from support.commands import batch, line, run, tree, until
from support.pictures import encoded, load, photo, save, variant

import nst
from nst_cli.pipeline.ledger import ledger_path


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


IN, OUT = Path("in"), Path("out")


def statuses(*arguments, **options):
    return {name: record["status"] for name, record in batch(*arguments, **options).items()}


def test_the_tree_is_mirrored_and_inputs_are_untouched():
    names = ["a b.png", "été/写真 [1].JPG", "deep/er/[bold]x.tif", "-dash.webp"]
    before = {path: path.read_bytes() for path in (save(IN / name) for name in names)}
    done = run("nst-batch", IN, save(Path("more.jpg")), "-o", OUT, "--style", "udnie")
    assert tree(OUT) == [
        "-dash-udnie.webp",
        "a b-udnie.png",
        "deep/er/[bold]x-udnie.tif",
        "more-udnie.jpg",
        "été/写真 [1]-udnie.jpg",
    ]
    assert "5 pictures painted" in done.stdout
    assert before == {path: path.read_bytes() for path in before}
    assert np.array_equal(load(OUT / "a b-udnie.png"), nst.stylize(photo(), "udnie"))


def test_options_reach_the_painter():
    mask = save(Path("mask.png"), photo()[..., 0])
    options = "-s udnie -s starry-night --weight 1 --weight 3 --strength 0.7 --preserve-color"
    options += " --stroke-size 2 --seed 3 --max-size 48 --threads 1 --format png"
    record = batch(save(Path("a.tif")), "-o", OUT, "--mask", mask, *options.split())["a.tif"]
    settings = {"weight": [1, 3], "strength": 0.7, "preserve_color": True, "stroke_size": 2}
    expected = nst.stylize(
        photo(), ["udnie", "starry-night"], seed=3, max_size=48, mask=mask, threads=1, **settings
    )
    assert np.array_equal(load(record["output"]), expected)


def test_a_second_run_skips_only_what_is_done():
    for name in ("same", "changed", "deleted"):
        save(IN / f"{name}.png")
    batch(IN, "-o", OUT)
    first = (OUT / "changed-starry-night.png").read_bytes()
    save(IN / "changed.png", variant(1))
    (OUT / "deleted-starry-night.png").unlink()
    assert statuses(IN, "-o", OUT) == {
        "same.png": "done",
        "changed.png": "painted",
        "deleted.png": "painted",
    }
    assert (OUT / "changed-starry-night.png").read_bytes() == first
    assert set(statuses(IN, "-o", OUT, "--threads", 1, "--strength", 1).values()) == {"done"}
    assert set(statuses(IN, "-o", OUT, "--strength", 0.5).values()) == {"painted"}
    assert len(tree(OUT)) == 7


def test_sources_with_one_name_get_stable_names_even_without_the_ledger():
    cards = [save(Path(f"card{n}/IMG_0001.jpg"), variant(n)).parent for n in range(3)]
    batch(*cards, "-o", OUT)
    assert len(names := tree(OUT)) == 3
    shutil.rmtree(ledger_path().parent)
    batch(*cards, "-o", OUT)
    assert tree(OUT) == names


def test_nothing_is_replaced_without_overwrite():
    mine = save(OUT / "a-starry-night.png", variant(5))
    batch(save(IN / "a.png"), "-o", OUT)
    assert np.array_equal(load(mine), variant(5))
    batch(IN, "-o", OUT, "--overwrite", "--seed", 1)
    assert np.array_equal(load(mine), nst.stylize(photo(), seed=1))


def test_overwrite_never_replaces_an_input():
    save(IN / "a.png")
    victim = save(IN / "a-starry-night.png", variant(2))
    batch(IN, "-o", IN, "--overwrite")
    assert np.array_equal(load(victim), variant(2))


@pytest.mark.parametrize("output", [IN / "out", IN])
def test_results_inside_the_input_are_not_read_back(output):
    save(IN / "a.png")
    batch(IN, "-o", output)
    assert statuses(IN, "-o", output, "-s", "udnie") == {"a.png": "painted"}


def test_earlier_paintings_are_painted_only_if_they_are_asked_for():
    save(IN / "a.png")
    batch(IN, "-o", IN / "first")
    painting = "a-starry-night.png"
    assert statuses(IN, "-o", IN / "second") == {"a.png": "painted", painting: "skipped"}
    assert statuses(IN / "first", "-o", OUT) == {painting: "painted"}
    shutil.rmtree(IN / "second")
    save(IN / "first" / painting, variant(1))
    assert statuses(IN, "-o", OUT)[painting] == "painted"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("-o", "painted.jpg"), "takes a folder"),
        (("-o", OUT, "--quality", "best"), "for a picture as the style"),
        (("-o", OUT, "--backend", "gatys"), "--keep-picture"),
        (("-o", OUT, "--style", IN), "nst train"),
    ],
)
def test_a_likely_slip_is_refused_with_its_cure(arguments, words):
    assert words in run("nst-batch", save(IN / "a.png"), *arguments, status=2).stderr
    assert tree(Path()) == ["in/a.png"]


def test_a_folder_that_cannot_be_written_is_named_once(tmp_path):
    for number in range(3):
        save(IN / f"{number}.png")
    OUT.mkdir()
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path / OUT, tmp_path / OUT]
    command = [*sandbox, *line("nst-batch", IN, "-o", OUT / "new")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cannot write in" in done.stderr


def test_a_dry_run_writes_nothing(home):
    record = batch(save(IN / "a.png"), "-o", OUT, "--dry-run")["a.png"]
    assert (record["status"], Path(record["output"]).name) == ("planned", "a-starry-night.png")
    assert not OUT.exists()
    assert not tree(home)


def test_bad_files_get_a_line_each_and_the_rest_go_on():
    save(IN / "good.jpg")
    files = {"empty.jpg": b"", "cut.jpg": encoded(photo())[:1500], "page.png": b"<html>"}
    files |= {
        "a.xmp": b"<x/>",
        "clip.mov": b"...",
        "b.NEF": encoded(photo(), "TIFF"),
        "._good.jpg": b"?",
    }
    for name, data in files.items():
        (IN / name).write_bytes(data)
    done = run("nst-batch", IN, "missing.jpg", "-o", OUT, status=1)
    said = {each.split(":")[0].removeprefix("in/"): each for each in done.stderr.splitlines()}
    causes = {"empty.jpg": "empty", "cut.jpg": "incomplete", "page.png": "not a picture"}
    causes |= {"b.NEF": "export it", "missing.jpg": "no such file"}
    assert said.keys() == causes.keys()
    assert all(cause in said[name] for name, cause in causes.items())
    assert "3 skipped, 4 failed" in done.stdout
    assert tree(OUT) == ["good-starry-night.jpg"]


def test_odd_names_stay_text_on_a_terminal():
    for name in ("[red]\x1b[31m\n.png", os.fsdecode(b"caf\xe9.png"), "n" * 250 + ".png"):
        save(IN / name)
    leader, follower = pty.openpty()
    subprocess.run(
        line("nst-batch", IN, "-o", OUT),
        stdout=follower,
        stderr=follower,
        check=True,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(follower)
    shown = os.read(leader, 1 << 16)
    assert rb"[red]\x1b[31m\n.png" in shown
    assert b"Painting" in shown
    assert len(tree(OUT)) == 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_loses_nothing(stop):
    for number in range(40):
        save(IN / f"{number}.jpg", variant(number, 200, 150))
    with subprocess.Popen(line("nst-batch", IN, "-o", OUT), stdout=subprocess.DEVNULL) as process:
        until(lambda: len(tree(OUT)) > 2)
        process.send_signal(stop)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert all(load(path).shape == (150, 200, 3) for path in OUT.glob("*.jpg"))
    assert set(statuses(IN, "-o", OUT).values()) == {"done", "painted"}
    assert tree(OUT) == sorted(f"{number}-starry-night.jpg" for number in range(40))


def test_two_batches_at_once_paint_each_file_once():
    for number in range(20):
        save(IN / f"{number}.jpg", variant(number))
    runs = [
        subprocess.Popen(line("nst-batch", IN, "-o", OUT), stdout=subprocess.PIPE) for _ in "ab"
    ]
    assert sum(each.communicate()[0].count(b"->") for each in runs) == len(tree(OUT)) == 20


def test_a_full_disk_stops_the_batch_and_leaves_whole_files(tmp_path):
    for number in range(8):
        save(IN / f"{number}.png", variant(number, 200, 150))
    OUT.mkdir()
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--size", "200000", "--tmpfs", tmp_path / OUT]
    script = [
        '"$@"; status=$?; cp -r out kept; exit $status',
        "sh",
        *line("nst-batch", IN, "-o", OUT),
    ]
    done = subprocess.run([*sandbox, "sh", "-c", *script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "is full" in done.stderr
    assert 0 < len([load(path) for path in Path("kept").iterdir()]) < 8
    batch(IN, "-o", OUT)
    assert len(tree(OUT)) == 8


def test_the_ledger_uses_no_shared_memory_which_network_folders_lack():
    batch(save(IN / "a.png"), "-o", OUT)
    with closing(sqlite3.connect(ledger_path())) as other:
        assert other.execute("PRAGMA journal_mode = WAL").fetchall() == [("wal",)]
    assert statuses(IN, "-o", OUT) == {"a.png": "done"}
    with closing(sqlite3.connect(ledger_path())) as other:
        assert other.execute("PRAGMA journal_mode").fetchall() == [("delete",)]


def test_a_ledger_that_cannot_be_opened_is_not_called_damaged():
    ledger_path().mkdir(parents=True)
    assert "cannot be opened" in run("nst-batch", save(IN / "a.png"), "-o", OUT, status=1).stderr


def test_a_newer_ledger_is_left_alone():
    batch(save(IN / "a.png"), "-o", OUT)
    sqlite3.connect(ledger_path()).execute("PRAGMA user_version = 99").connection.close()
    assert "newer nst" in run("nst-batch", IN, "-o", OUT, status=1).stderr


@pytest.mark.parametrize("command", ["nst", "nst-batch", "nst-watch"])
def test_help_loads_no_numerical_library(command):
    done = run(command, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Usage" in done.stdout
    assert "numpy" not in done.stderr
