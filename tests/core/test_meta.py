"""Any picture as an instant style."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support.pictures import distance, photo, psnr, save, strokes

import nst
from nst import Monitor, catalogue, places, stylefile
from nst.backends.meta import generated, lesson, maker, swatches
from nst.networks.graph import PALETTE
from nst.networks.network import Network
from nst.networks.transform import transform_graph
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.training.loop import Budget, train
from nst.training.photos import any_of

RED, GREEN = strokes(("#c01010", "#ff8060")), strokes(("#108020", "#80e060"))
NATIVE = {"stroke_size": "native"}


def redness(pixels):
    return (pixels[..., 0].astype(float) - pixels[..., 1]).mean()


def lean(pixels):
    """Above 0 where strokes run across."""
    light = np.asarray(pixels, float).mean(2)
    return np.log(np.abs(np.diff(light, axis=0)).mean() / np.abs(np.diff(light, axis=1)).mean())


@pytest.mark.parametrize(
    ("options", "backend"),
    [
        ({}, "meta"),
        ({"backend": "gatys"}, "gatys"),
        ({"quality": "standard"}, "gatys"),
        ({"iterations": 0}, "gatys"),
        ({"backend": "meta", "quality": "best"}, "meta"),
    ],
)
def test_a_picture_is_instant_unless_gatys_is_asked_for(options, backend):
    assert nst.Painter(nst.Settings(RED, **options)).styles[0].backend == backend


def test_blends_regions_and_alpha_choose_the_colours(vgg):
    blends = [redness(nst.stylize(photo(), [RED, GREEN], weight=[n, 2 - n])) for n in range(3)]
    assert blends[0] < -40 < blends[1] < 60 < blends[2]
    left = np.uint8([255, 0]).repeat(48)[None].repeat(64, 0)
    split = nst.stylize(photo(), [RED, GREEN], mask=[left, ~left])
    assert redness(split[:, :40]) > 60 > -40 > redness(split[:, 56:])
    ring = np.hypot(*np.ogrid[-80:80, -80:80]) > 50
    hidden_red = np.dstack([np.where(ring[..., None], GREEN, RED), ring * np.uint8(255)])
    assert redness(nst.stylize(photo(), hidden_red)) < -40


def test_strokes_run_the_way_that_the_paintings_do(vgg):
    across, sky = strokes(("#606060", "#a0a0a0", "#808080"), 400), photo(200, 200, "rocket")
    leans = [lean(nst.stylize(sky, each, **NATIVE)) for each in (across, across.swapaxes(0, 1))]
    assert leans[0] > leans[1] + 0.4


@pytest.mark.parametrize(
    "style", [np.full((9, 9), 128, np.uint8), RED[:1], RED[:, :2], RED[:1, :1]]
)
def test_flat_tiny_and_narrow_pictures_are_styles(vgg, style):
    painted = nst.stylize(photo(), style)
    assert distance(painted.mean((0, 1)), np.atleast_3d(style).mean((0, 1))).max() < 70
    assert np.corrcoef(painted.mean(2).ravel(), photo().mean(2).ravel())[0, 1] > 0.6


def test_a_network_is_made_once_and_then_needs_no_pytorch(tmp_path, vgg, monkeypatch):
    made, make = [], maker.make
    monkeypatch.setattr(maker, "make", lambda *given: made.append(1) or make(*given))
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: nst.stylize(photo(), RED.copy()), range(3))
    assert len(made) == 1
    assert all(np.array_equal(first, each) for each in others)
    script = (
        "import sys, nst; nst.stylize(*sys.argv[1:], device='cpu'); print('torch' in sys.modules)"
    )
    files = save(tmp_path / "a.png"), save(tmp_path / "red.png", RED)
    assert subprocess.check_output([sys.executable, "-c", script, *files]).strip() == b"False"


def test_the_cache_keeps_the_latest_and_replaces_what_is_damaged(vgg, monkeypatch):
    monkeypatch.setattr(generated, "KEPT_FILES", 2)
    red, green, other = (catalogue.find(each[:40, :40]) for each in (RED, GREEN, strokes()))
    paths = [generated.generated(style, Monitor()) for style in (red, green, red, other)]
    assert set(places.cache().glob("styles/[!.]*")) == {paths[0], paths[3]}
    painted = nst.stylize(photo(), red.source)
    paths[0].write_bytes(paths[0].read_bytes()[:100_000])
    assert np.array_equal(nst.stylize(photo(), red.source), painted)


def test_tiles_share_the_swatches_and_the_seed_moves_them(vgg):
    graph, weights = stylefile.read_transform(generated.generated(catalogue.find(RED), Monitor()))
    pixels, network = photo(1700, 420), Network(graph, weights, "cpu", None)
    whole = network.paint_whole(pixels, None, 0, Monitor())
    assert psnr(whole, network.paint_tiled(pixels, None, 0, Monitor())) > 38
    assert psnr(whole, network.paint_whole(pixels, None, 1, Monitor())) < 30


def test_a_swatch_has_the_surface_and_not_the_subject():
    surface = torch.tensor(strokes(("#707070", "#909090"), 300)).permute(2, 0, 1) / 255
    painting = surface + torch.linspace(-0.4, 0.4, 300)
    painting[:, 100:130, 100:130] = 0
    for swatch in swatches.swatches(painting).values():
        light = swatches.as_picture(swatch[None])[0, 0]
        assert light.std().item() == pytest.approx(surface.std().item(), rel=0.35)
        assert light.abs().max() < 0.3
        assert torch.nn.functional.avg_pool2d(light[None], 32).abs().max() < 0.02


def test_the_meta_network_learns_and_resumes(tmp_path, vgg, monkeypatch):
    for name, value in {"USUAL_PAINTINGS": 2, "FITTING_STEPS": 2}.items():
        monkeypatch.setattr(lesson, name, value)
    start = stylefile.read_weights(catalogue.find("udnie").source, transform_graph())
    del start[PALETTE]
    net = Vgg(vgg_files.load("vgg16", Monitor()), torch.device("cpu"))
    lessons = [lesson.MetaLesson(any_of([RED, GREEN]), any_of([photo()]), net, start) for _ in "ab"]
    assert not lessons[0].state["write.weight"].any()
    for each in lessons:
        train(each, Budget(steps=4), tmp_path / "a.pt", Monitor())
    assert lessons[0].state["write.weight"].any()
    for first, second in zip(*(each.state.values() for each in lessons), strict=True):
        assert torch.equal(first, second)
