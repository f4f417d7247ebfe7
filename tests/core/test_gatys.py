from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision
from support.pictures import distance, photo, strokes
from torch.nn import functional

import nst
from nst import Monitor
from nst.backends.gatys import painting
from nst.backends.gatys.blocks import Blocks
from nst.backends.gatys.objective import Objective, Region, measure_style
from nst.backends.gatys.recipe import RECIPES, levels
from nst.perceptual import downloads, vgg_files
from nst.perceptual.vgg import DEVIATION, MEAN, Vgg

CPU = torch.device("cpu")
RED, GREEN = strokes(("#c01010", "#ff8060")), strokes(("#108020", "#80e060"))
QUICK = {"quality": "draft", "iterations": 4}
# The places of the layers in torchvision's networks.
VGG16 = {"relu1_1": 1, "relu2_1": 6, "relu3_1": 11, "relu4_1": 18, "relu4_2": 20, "relu5_1": 25}
VGG19 = {"relu1_2": 3, "relu3_4": 17, "relu4_2": 22, "relu5_1": 29, "relu5_4": 35}


def tensor(pixels):
    return torch.tensor(pixels).permute(2, 0, 1)[None].double() / 255


def reference(weights, kind, picture, places, average=False):
    layers = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs[kind]).double()
    layers.load_state_dict({key: weights[f"features.{key}"] for key in layers.state_dict()})
    x, outputs = torchvision.transforms.functional.normalize(picture, MEAN, DEVIATION), []
    for layer in layers[: max(places.values()) + 1]:
        pools = average and isinstance(layer, torch.nn.MaxPool2d)
        outputs.append(x := functional.avg_pool2d(x, 2) if pools else layer(x))
    return {name: outputs[place] for name, place in places.items()}


@pytest.fixture
def weights(vgg):
    return vgg_files.load("vgg16", Monitor())


@pytest.mark.parametrize("pooling", ["average", "max"])
def test_the_published_loss_and_its_gradient_follow_the_formulas(weights, pooling):
    shares = {"relu1_1": 0.5, "relu2_1": 0.1, "relu3_1": 0.2, "relu4_1": 0.15, "relu5_1": 0.05}
    layers = ",".join(f"{name}:{share}" for name, share in shares.items())
    recipe = replace(RECIPES["paper"], style_layers=layers, alpha_beta=0.01, tv_weight=3)
    content, style = tensor(photo(48, 36)), tensor(strokes(side=40))
    x = torch.rand(content.shape, generator=torch.manual_seed(0), dtype=torch.float64)
    blocks = Blocks(Vgg(weights, CPU, torch.float64, pooling=pooling), VGG16, Monitor())
    region = Region(None, measure_style(blocks, style, None, shares), 1)
    loss, gradient = Objective(blocks, recipe, content, [region])(x)

    maps = (
        reference(weights, "D", each, VGG16, pooling == "average")
        for each in (x.requires_grad_(), content, style)
    )
    f, p, s = ({name: each[0].flatten(1) for name, each in found.items()} for found in maps)
    expected = 0.01 / 2 * (f["relu4_2"] - p["relu4_2"]).square().sum() / f["relu4_2"].shape[1]
    expected += 3 / 2 * (x.diff(dim=2).square().sum() + x.diff(dim=3).square().sum())
    for name, share in shares.items():
        n, m = f[name].shape
        g, a = f[name] @ f[name].T, s[name] @ s[name].T * m / s[name].shape[1]
        expected += share * (g - a).square().sum() / (4 * n**2 * m**2)
    assert loss == pytest.approx(expected.item(), rel=1e-9)
    torch.testing.assert_close(gradient, torch.autograd.grad(expected, x)[0])


@pytest.mark.parametrize("guided", [False, True])
def test_blocks_give_the_whole_pictures_loss_and_gradient(weights, guided):
    recipe = replace(RECIPES["standard"], style_layers="relu1_2,relu3_1", content_layers="relu2_2")
    layers, content = ["relu1_2", "relu3_1"], tensor(photo(131, 77))
    x = torch.rand(content.shape, generator=torch.manual_seed(0), dtype=torch.float64)
    vgg, results = Vgg(weights, CPU, torch.float64, frameless=True), []
    for side, count in ((1000, 1), (64, 8)):
        blocks = Blocks(vgg, [*layers, "relu2_2"], Monitor(), side)
        assert blocks.count(x) == count
        target = measure_style(blocks, tensor(strokes(side=90)), None, layers)
        region = Region(content[:, :1] if guided else None, target, 1)
        results.append(Objective(blocks, recipe, content, [region])(x))
    assert results[0][0] == pytest.approx(results[1][0], rel=1e-9)
    torch.testing.assert_close(results[0][1], results[1][1], rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("suffix", [".pth", ".safetensors"])
def test_vgg19_from_a_file_of_generated_weights(tmp_path, suffix):
    torch.manual_seed(0)
    layers = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["E"])
    state = {f"features.{key}": 2.4 * each for key, each in layers.state_dict().items()}
    state["classifier.0.bias"] = torch.zeros(4)
    path = tmp_path / f"vgg19{suffix}"
    (torch.save if suffix == ".pth" else safetensors.torch.save_file)(state, path)
    ours = Vgg(vgg_files.load(str(path), Monitor()), CPU, torch.float64)(
        tensor(photo(48, 32)), VGG19
    )
    torch.testing.assert_close(ours, reference(state, "E", tensor(photo(48, 32)), VGG19))
    assert nst.stylize(photo(), RED, vgg=str(path), content_layers="relu4_4", **QUICK).std() > 5


def test_with_no_network_the_message_says_what_to_fetch_and_where_to_put_it(monkeypatch):
    def unreachable(*_):
        raise ConnectionError("no route")

    monkeypatch.setattr(downloads, "_download", unreachable)
    with pytest.raises(nst.NstError, match=r"fetch http.*vgg16.* save it as .*vgg16.safetensors"):
        nst.stylize(photo(), RED)


def test_altered_weights_are_refused(vgg):
    data = bytearray(vgg.read_bytes())
    data[-4] ^= 1
    vgg.unlink()
    vgg.write_bytes(data)
    with pytest.raises(nst.NstError, match="checksum"):
        nst.stylize(photo(), RED)


def style_error(weights, pixels, style):
    blocks = Blocks(Vgg(weights, CPU, torch.float32), ["relu3_1"], Monitor())
    ours, theirs = (
        measure_style(blocks, tensor(each).float(), None, ["relu3_1"])["relu3_1"]
        for each in (pixels, style)
    )
    return ((ours - theirs).norm() / theirs.norm()).item()


@pytest.mark.parametrize("optimizer", ["lbfgs", "adam"])
def test_a_draft_has_the_styles_strokes_and_the_photos_layout(weights, optimizer):
    pixels, style = photo(200, 134), strokes(side=200)
    painted = nst.stylize(pixels, style, quality="draft", optimizer=optimizer)
    assert style_error(weights, painted, style) < 0.6 * style_error(weights, pixels, style)
    coarse = (
        functional.avg_pool2d(tensor(each).mean(1), 16).flatten() for each in (painted, pixels)
    )
    assert np.corrcoef(*coarse)[0, 1] > 0.5


def test_the_published_recipe_rebuilds_content_from_noise(vgg):
    options = {"quality": "paper", "style_layers": "none", "content_layers": "relu1_2"}
    assert distance(nst.stylize(photo(), RED, iterations=0, **options), photo()).mean() > 40
    assert distance(nst.stylize(photo(), RED, iterations=80, **options), photo()).mean() < 10


def test_regions_blends_and_alpha_choose_the_colours(vgg):
    def redness(pixels):
        return (pixels[..., 0].astype(float) - pixels[..., 1]).mean()

    left = np.zeros((64, 96), np.uint8)
    left[:, :48] = 255
    split = nst.stylize(photo(), [RED, GREEN], mask=[left, ~left], **QUICK)
    assert redness(split[:, :40]) > 60 > -40 > redness(split[:, 56:])
    blends = [nst.stylize(photo(), [RED, GREEN], weight=w, **QUICK) for w in ([3, 1], [1, 3])]
    assert redness(blends[0]) > redness(blends[1]) + 60
    hidden_red = np.dstack(
        [np.hstack([RED, GREEN]), np.uint8([0, 255]).repeat(160)[None].repeat(160, 0)]
    )
    assert redness(nst.stylize(photo(), hidden_red, **QUICK)) < -40


def test_the_seed_repeats_and_varies(vgg):
    first, again, other = (nst.stylize(photo(), RED, seed=seed, **QUICK) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("pixels", "style"),
    [
        (np.zeros((40, 40, 3), np.float32), RED),
        (photo()[..., 0] / 255, np.full((9, 9), 128, np.uint8)),
        (photo(1, 1) / 255, RED),
        (photo(300, 2) / 255, RED[:1]),
    ],
)
def test_flat_grey_tiny_and_narrow_pictures_are_painted(vgg, pixels, style):
    painted = nst.stylize(pixels, style, **QUICK)
    assert painted.shape == (*pixels.shape[:2], 3)
    assert 0.15 < painted.mean() < 0.85


def test_time_left_comes_first_and_a_run_can_be_stopped_and_kept(vgg):
    seen, finish = [], Event()

    def watch(progress):
        seen.append(progress)
        if progress.preview is not None:
            finish.set()

    painted = nst.stylize(photo(600, 400), RED, quality="best", progress=watch, finish=finish)
    assert seen[0].seconds_left > 0
    assert len(seen) < 10
    assert painted[..., 0].mean() > painted[..., 1].mean() + 60


def test_a_batch_measures_its_style_once(vgg, monkeypatch):
    calls = []
    monkeypatch.setattr(painting, "measure_style", lambda *a: calls.append(1) or measure_style(*a))
    painter = nst.Painter(nst.Settings(RED, quality="draft", iterations=0))
    monkeypatch.setattr("nst.backends.gatys.brush.levels", lambda *_: [((64, 96), 1)])
    for name in ("cat", "coffee"):
        painter.paint(nst.imaging.sources.load_frame(photo(name=name)), Monitor())
    assert len(calls) == 1


def test_a_draft_starts_from_the_instant_style(vgg):
    pixels = photo(300, 200)
    start = nst.stylize(pixels, RED, quality="draft", iterations=0)
    assert distance(start, nst.stylize(pixels, RED, stroke_size="native")).max() <= 1
    assert levels(RECIPES["draft"], (3000, 4000)) == [((384, 512), 11)]


def test_standard_stops_at_its_size_and_best_does_not():
    assert levels(RECIPES["standard"], (3000, 4000))[-1][0] == (750, 1000)
    assert levels(RECIPES["best"], (3000, 4000))[-1][0] == (3000, 4000)
