import json
import shutil
from collections import Counter

import numpy as np
import pytest
import safetensors.numpy
from support.commands import batch, run
from support.pictures import distance, load, photo, save, strokes

import nst
from nst import places

UDNIE = places.WEIGHTS / "styles/udnie.safetensors"


def listed():
    return {each["name"]: each for each in json.loads(run("nst", "styles", "--json").stdout)}


def test_every_built_in_style_is_credited_and_paints_its_own_way():
    styles, table = listed(), run("nst", "styles").stdout
    assert len(styles) == 16
    families = Counter((style.backend, style.family) for style in nst.styles() if style.family)
    assert sorted(families.values()) == [4, 12]
    assert styles["udnie"]["credit"] == "Francis Picabia, 1913"
    assert all(each["credit"] and each["title"] in table for each in styles.values())
    painted = [nst.stylize(photo(), name) for name in styles]
    assert min(distance(a, b).mean() for n, a in enumerate(painted) for b in painted[:n]) > 10
    assert sum(path.stat().st_size for path in places.WEIGHTS.rglob("*")) < 30e6


def test_a_style_can_be_added_used_and_removed(tmp_path):
    run("nst", "styles", "add", UDNIE, "--name", "mein Stil [1]")
    assert listed()["mein Stil [1]"]["kind"] == "own"
    record = batch(save(tmp_path / "a.png"), "-o", tmp_path, "-s", "mein Stil [1]")["a.png"]
    assert np.array_equal(load(record["output"]), nst.stylize(photo(), "udnie"))
    assert (
        "--overwrite"
        in run("nst", "styles", "add", UDNIE, "--name", "mein Stil [1]", status=2).stderr
    )
    run("nst", "styles", "remove", "mein Stil [1]")
    assert "mein Stil [1]" not in listed()
    assert [path.read_bytes() for path in places.data().glob("removed*/*")] == [UDNIE.read_bytes()]


@pytest.mark.parametrize("name", ["udnie", "../up", ".hidden", "a\nb", "x" * 200])
def test_a_name_that_cannot_be_stored_is_refused(name):
    run("nst", "styles", "add", UDNIE, "--name", name, status=2)
    assert not places.data().exists()


def test_a_style_from_a_later_release_is_explained(tmp_path):
    header = {"format": "nst-style", "version": "2"}
    safetensors.numpy.save_file({"a": np.zeros(1)}, path := tmp_path / "a.safetensors", header)
    assert "newer nst" in run("nst", "styles", "add", path, status=2).stderr


def test_the_preview_sheet_replaces_nothing(tmp_path):
    arguments = ("styles", "--preview", source := save(tmp_path / "a.png"), "-o")
    run("nst", *arguments, tmp_path / "sheet.png")
    assert np.array_equal(
        load(tmp_path / "sheet.png")[6:70, 6:102], nst.stylize(photo(), next(iter(listed())))
    )
    run("nst", *arguments, tmp_path / "sheet.png", status=1)
    run("nst", *arguments, source, "--overwrite", status=1)


def test_a_picture_becomes_a_style_that_needs_neither_it_nor_vgg(tmp_path, vgg):
    painting = save(tmp_path / "blues.png", strokes())
    wanted = nst.stylize(photo(), painting)
    run("nst", "styles", "add", painting)
    run("nst", "styles", "add", painting, "--name", "kept", "--keep-picture")
    painting.unlink()
    assert np.array_equal(nst.stylize(photo(), "kept"), wanted)
    assert nst.Painter(nst.Settings("kept", quality="draft")).slow
    vgg.unlink()
    shutil.rmtree(places.cache())
    assert np.array_equal(nst.stylize(photo(), "blues"), wanted)
    assert not vgg.exists()


def test_made_up_scenes_are_varied_pictures():
    from nst.training.scenes import samples_and_scenes

    random = np.random.default_rng(0)
    scenes = [samples_and_scenes(random) for _ in range(40)]
    assert all(each.dtype == np.uint8 and min(each.shape[:2]) >= 256 for each in scenes)
    assert np.median([each.std() for each in scenes]) > 25
