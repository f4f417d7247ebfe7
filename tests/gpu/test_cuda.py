"""Each backend and trainer on a card. NST_TEST_DEVICE names another, such as mps or cpu."""

import os

import johnson
import numpy as np
import pytest
import torch
from support.commands import batch, run
from support.pictures import load, photo, psnr, save, strokes, variant

import nst

CARD = os.environ.get("NST_TEST_DEVICE", "cuda")
REDS = ("#c01010", "#ff8060")

pytestmark = pytest.mark.skipif(
    CARD == "cuda" and not torch.cuda.is_available(), reason="no CUDA device"
)


def redness(pixels):
    red, _, blue = pixels.mean((0, 1))
    return red - blue


@pytest.mark.parametrize("size", [(640, 480), (2800, 1800)])
@pytest.mark.parametrize("stroke", ["native", 1])
def test_half_precision_matches_the_cpu(tmp_path, vgg, size, stroke):
    torch.manual_seed(0)
    (net := johnson.Johnson()).deconv3.conv2d.weight.data *= 100
    net.deconv3.conv2d.bias.data += 128
    torch.save(net.state_dict(), checkpoint := tmp_path / "a.pth")
    for style in ("udnie", ["monet", "ukiyoe"], strokes(), checkpoint):
        runs = (
            nst.stylize(photo(*size), style, stroke_size=stroke, device=d) for d in ("cpu", CARD)
        )
        assert psnr(*runs) > 35


def test_a_deep_picture_with_alpha_matches_the_cpu():
    pixels = np.dstack([photo(400, 300), photo(400, 300)[..., 0] > 60]) * np.uint16(257)
    assert psnr(*(nst.stylize(pixels, device=each) / 257 for each in ("cpu", CARD))) > 35


def test_gatys_paints_much_as_on_the_cpu(vgg):
    pixels, style = photo(300, 200, "rocket"), strokes(REDS)
    ours, theirs = (nst.stylize(pixels, style, quality="draft", device=d) for d in (CARD, "cpu"))
    assert redness(ours) > 50
    assert psnr(ours, theirs) > psnr(pixels, theirs) + 6


@pytest.mark.parametrize("recipe", [None, "gate", "scratch", "paper"])
def test_each_trainer_gives_a_style_that_paints(tmp_path, vgg, resnet, recipe):
    painting = save(tmp_path / "reds/reds.png", strokes(REDS, 300))
    source = (painting.parent, "--recipe", recipe) if recipe else (painting,)
    run("nst", "train", *source, "--minutes", 0.2, "--device", CARD)
    painted = nst.stylize(photo(name="rocket"), "reds", device="cpu")
    assert painted.std() > 0
    assert recipe in ("scratch", "paper") or redness(painted) > redness(photo(name="rocket")) + 10


def test_all_cards_share_a_batch(tmp_path):
    cards = [f"cuda:{n}" for n in range(torch.cuda.device_count())] if CARD == "cuda" else [CARD]
    sources = [save(tmp_path / f"{number}.png", variant(number)) for number in range(12)]
    records = batch(*sources, "-o", tmp_path / "out", "--device", ",".join(cards * 2))
    for number, source in enumerate(sources):
        expected = nst.stylize(variant(number), device="cpu")
        assert psnr(load(records[source.name]["output"]), expected) > 35
