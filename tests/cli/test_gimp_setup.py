"""Installing the filter, and the worker. These need no GIMP."""

import json
import os
import shutil
import stat
from contextlib import contextmanager
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client

import numpy as np
import pytest
from support.commands import run, until
from support.pictures import distance, photo

import nst
from nst import places
from nst_cli import worker
from nst_cli.worker.rasters import to_raster, to_samples
from nst_gimp import client, wire
from nst_gimp.client import Call, FilterError

LAUNCHER = "plug-ins/nst-stylize/nst-stylize.py"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def pretend(programs, name, script):
    (programs / name).write_text(f"#!/bin/sh\n{script}\n")
    (programs / name).chmod(0o755)


def holders(home):
    return sorted(str(path.parents[2].relative_to(home)) for path in home.glob(f"**/{LAUNCHER}"))


def test_every_profile_gets_the_filter_and_loses_it_again(home, monkeypatch):
    profiles = [".config/GIMP/3.0", ".config/GIMP/3.2", ".var/app/org.gimp.GIMP/config/GIMP/3.0"]
    profiles += ["chosen", "snap/gimp/current/.config/GIMP/3.0"]
    for profile in (*profiles, ".config/GIMP/2.10"):
        (home / profile / "plug-ins/theirs").mkdir(parents=True)
    monkeypatch.setenv("GIMP3_DIRECTORY", "chosen")
    assert "nst service install --gimp" in run("nst", "install-gimp").stdout
    assert holders(home) == profiles
    assert "nst service install --gimp" in run("nst", "doctor", status=1).stdout
    run("nst", "install-gimp", "--uninstall")
    assert not holders(home)
    assert len(list(home.glob("**/theirs"))) == 6


def test_before_gimps_first_start(home, programs):
    pretend(programs, "gimp", "echo GNU Image Manipulation Program version 3.2.4")
    run("nst", "install-gimp")
    assert holders(home) == [".config/GIMP/3.2"]


def test_a_user_of_gimp_2_is_told_what_is_needed(home, programs):
    pretend(programs, "gimp", "echo GNU Image Manipulation Program version 2.10.34")
    assert "needs GIMP 3" in run("nst", "install-gimp", status=1).stderr
    assert not holders(home)


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda launcher: launcher.chmod(0o644), "execute permission"),
        (lambda launcher: launcher.rename(launcher.with_stem("other")), "damaged"),
        (lambda launcher: shutil.rmtree(launcher.parent), "missing from"),
    ],
)
def test_doctor_finds_why_the_entry_is_missing(home, harm, words):
    run("nst", "install-gimp")
    assert "problem" not in run("nst", "doctor").stdout
    harm(home / ".config/GIMP/3.0" / LAUNCHER)
    assert words in run("nst", "doctor", status=1).stdout


def test_doctor_finds_a_python_that_cannot_run_plug_ins(programs):
    pretend(programs, "gimp", "echo 3.0.4")
    pretend(programs, "python3", "exit 1")
    run("nst", "install-gimp")
    assert "virtual environment" in run("nst", "doctor", status=1).stdout


@pytest.fixture
def place(tmp_path, monkeypatch):
    """The filter is linked to a worker that leaves after two idle seconds."""
    link = {"command": [*worker.COMMAND, "2"], "state": str(places.state()), "environment": {}}
    (tmp_path / "link.json").write_text(json.dumps(link))
    monkeypatch.setattr(client, "LINK", tmp_path / "link.json")
    return wire.meeting_place(places.state())


def ask(op, rasters=None, **arguments):
    with Call(op, rasters, **arguments) as call:
        return list(call)[-1]


@contextmanager
def session(pixels):
    with Call("open", {"layer": to_raster(pixels)}) as call:
        yield call.read()[0]["session"]


def test_only_its_owner_reaches_the_worker_and_it_leaves_when_idle(place):
    with session(photo()):
        assert stat.S_IMODE(place.stat().st_mode) == 0o700
        with pytest.raises(AuthenticationError):
            Client(wire.address(place), authkey=b"wrong")
        assert "udnie" in [each["name"] for each in ask("styles")[0]["styles"]]
    until(lambda: not (place / "socket").exists())


def test_the_worker_is_replaced_after_an_upgrade(place):
    with session(photo()):
        key, before = (place / "key").read_bytes(), os.stat(nst.__file__)
        os.utime(nst.__file__)
        try:
            assert ask("styles")[0]["styles"]
        finally:
            os.utime(nst.__file__, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (place / "key").read_bytes() != key


@pytest.mark.parametrize("stroke", [0.6, 1, 2])
def test_the_preview_looks_like_the_result(place, stroke):
    pixels, settings = (
        photo(2400, 1600),
        {"style": ["udnie"], "stroke_size": stroke, "strength": 0.8},
    )
    result = nst.stylize(pixels, **settings)
    with session(pixels) as token:
        fitted, whole = (
            to_samples(ask("preview", session=token, settings=settings, side=side)[1]["picture"])
            for side in (600, None)
        )
    assert distance(whole, result).max() <= 1
    assert distance(fitted, nst.stylize(result, strength=0, max_size=600)).mean() < 3


def test_a_bad_request_is_an_error_and_the_worker_goes_on(place):
    short = wire.Raster(9, 9, 3, "uint8", [b"short"])
    with session(photo()) as token:
        for op, rasters, arguments in [
            ("dance", None, {}),
            ("open", {"layer": short}, {}),
            ("preview", None, {"session": token, "settings": {"style": 7}, "side": 9}),
            ("original", None, {"session": "unknown"}),
        ]:
            with pytest.raises(FilterError, match=r"malformed|restarted"):
                ask(op, rasters, **arguments)
        assert np.array_equal(
            to_samples(ask("original", session=token, side=None)[1]["picture"]), photo()
        )
