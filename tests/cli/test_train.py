"""nst train, on a painting and on collections."""

import signal
import subprocess

import numpy as np
import pytest
import safetensors.numpy
import torch
from support.commands import line, run, until
from support.pictures import distance, load, photo, save, strokes

import nst
from nst import catalogue, places
from nst.backends.gated_gan.generator import TRUNK

REDS, GREENS = ("#c01010", "#ff8060"), ("#108020", "#80e060")


def collection(folder, colours):
    for side in (90, 150, 300):
        save(folder / f"{side}.png", strokes(colours, side))
    (folder / "notes.txt").write_text("Not a picture.")
    return folder


def interrupted(*command, name):
    """The lesson's state after a long run was stopped at its first preview."""
    with subprocess.Popen(line("nst", "train", *command, "--minutes", 60)) as first:
        until(lambda: (places.state() / f"training/{name}.jpg").exists(), 300)
        first.send_signal(signal.SIGINT)
    assert first.returncode == 130
    return torch.load(*places.state().glob("training/*.pt"))["lesson"]


def stored(name):
    return safetensors.numpy.load_file(catalogue.find(name).source)


def redness(name):
    red, _, blue = nst.stylize(photo(name="rocket"), name).mean((0, 1))
    return red - blue


def test_a_painting_resumes_and_gives_a_style_that_learned(tmp_path, vgg):
    painting = save(tmp_path / "reds.png", strokes(REDS))
    command = (painting, "--stroke-size", 0.3, "--photos", save(tmp_path / "p/a.jpg").parent)
    reached = interrupted(*command, name="reds")["strokes.weight"]
    run("nst", "train", *command, "--minutes", 0.01)  # That much time has been spent already.
    assert np.array_equal(stored("reds")["strokes.weight"], reached.detach().half().numpy())
    assert redness("reds") > 50
    assert not list(places.state().glob("training/*.pt"))


def test_a_collection_resumes_and_adds_a_gate_that_leaves_the_others_alone(tmp_path, vgg, resnet):
    before = nst.stylize(photo(), "monet")
    command = (collection(tmp_path / "paintings", REDS), "--name", "reds")
    reached = interrupted(*command, name="reds")
    run("nst", "train", *command, "--minutes", 0.01)
    ours, monet, key = stored("reds"), stored("monet"), "block2.in.weight"
    gate = reached[f"reds/{key}"] + reached[f"parent/{key}"] / 2
    assert np.array_equal(ours[key], gate.detach().half().numpy())
    assert all(np.array_equal(ours[name], monet[name]) for name in TRUNK)
    assert catalogue.find("reds").family == catalogue.find("monet").family
    assert redness("reds") > max(redness(s.name) for s in catalogue.built_in("gated-gan")) + 10
    run("nst-batch", save(tmp_path / "a.png"), "-o", tmp_path, "-s", "monet")
    assert np.array_equal(load(tmp_path / "a-monet.png"), before)


@pytest.mark.parametrize("recipe", ["scratch", "paper"])
def test_several_collections_train_one_new_network(tmp_path, vgg, resnet, recipe):
    folders = collection(tmp_path / "reds", REDS), collection(tmp_path / "greens", GREENS)
    run("nst", "train", *folders, "--recipe", recipe, "--minutes", 0.05)
    reds, greens, monet = (catalogue.find(name).family for name in ("reds", "greens", "monet"))
    assert reds == greens != monet
    assert distance(nst.stylize(photo(), "reds"), nst.stylize(photo(), "greens")).any()
    assert load(places.state() / "training/reds.jpg").shape[0] > 600


def test_what_cannot_be_learned_is_refused_with_its_cause(tmp_path):
    picture, folder = save(tmp_path / "a/b/a.png"), collection(tmp_path / "b", REDS)
    (tmp_path / "empty").mkdir()
    for arguments, status, cause in [
        ((tmp_path / "empty",), 1, "no pictures"),
        ((picture, folder), 2, "not a folder"),
        ((picture, "--recipe", "paper"), 2, "not a folder"),
        ((picture.parent, folder), 2, "must differ"),
        ((folder, "--name", "monet"), 2, "built-in"),
    ]:
        assert cause in run("nst", "train", *arguments, status=status).stderr
