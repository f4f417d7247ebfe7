import subprocess
import sys
from itertools import pairwise
from threading import Event

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image
from support.pictures import distance, load, photo, psnr, save

import nst
from nst import places, stylefile
from nst.imaging.finish import luminance

NATIVE = {"stroke_size": "native"}


def test_a_path_an_image_and_an_array_are_painted_alike(tmp_path):
    pixels = photo()
    painted = nst.stylize(pixels, "udnie")
    assert distance(painted, pixels).mean() > 10
    assert np.array_equal(painted, nst.stylize(Image.fromarray(pixels), "udnie"))
    assert np.array_equal(painted, nst.stylize(save(tmp_path / "a.png"), nst.Settings("udnie")))
    assert np.array_equal(pixels, photo())


@pytest.mark.parametrize(("dtype", "white"), [("uint16", 65535), ("float32", 1), ("float64", 1)])
def test_deep_arrays_keep_their_type_and_depth(dtype, white):
    painted = nst.stylize((photo() / 255 * white).astype(dtype), **NATIVE)
    assert painted.dtype == dtype
    assert len(np.unique(painted)) > 2000
    assert distance(painted / white * 255, nst.stylize(photo(), **NATIVE)).max() < 1


@pytest.mark.parametrize("stroke", ["native", 0.3, 1, 2.7, 10])
def test_any_size_comes_back_the_same_size(stroke):
    random = np.random.default_rng(0)
    for width, height in [(1, 1), (1, 300), (900, 2), *random.integers(1, 200, (6, 2)).tolist()]:
        assert nst.stylize(photo(width, height), stroke_size=stroke).shape == (height, width, 3)


def test_strength_runs_from_the_photo_to_the_painting():
    pixels, painted = photo(), nst.stylize(photo())
    assert np.array_equal(nst.stylize(pixels, strength=0), pixels)
    assert (
        distance(nst.stylize(pixels, strength=0.25), 0.75 * pixels + 0.25 * painted).max() <= 0.51
    )


def test_preserve_color_takes_light_from_the_painting_and_hue_from_the_photo():
    pixels = photo()
    kept = nst.stylize(pixels, preserve_color=True).astype(float)
    assert distance(luminance(kept), luminance(nst.stylize(pixels).astype(float))).max() < 1
    ours, theirs = ((each - luminance(each)).ravel() for each in (kept, pixels.astype(float)))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.8


def test_the_seed_repeats_and_varies():
    assert np.array_equal(
        nst.stylize(photo(), seed=4),
        nst.Painter(nst.Settings(seed=4))
        .paint(nst.imaging.sources.load_frame(photo()), nst.Monitor())
        .colour,
    )
    assert not np.array_equal(nst.stylize(photo(), seed=4), nst.stylize(photo(), seed=5))


def test_a_mask_leaves_the_rest_exact():
    mask = np.zeros((64, 96), np.uint8)
    mask[:, 48:] = 255
    masked = nst.stylize(photo(), mask=mask)
    assert np.array_equal(masked[:, :48], photo()[:, :48])
    assert np.array_equal(masked[:, 48:], nst.stylize(photo())[:, 48:])
    with pytest.raises(nst.PictureError, match="shape"):
        nst.stylize(photo(), mask=mask.T)


def test_each_style_can_have_its_own_region():
    left = np.zeros((64, 96), np.uint8)
    left[:, :48] = 255
    both = nst.stylize(photo(), ["udnie", "starry-night"], mask=[left, ~left])
    assert np.array_equal(both[:, :48], nst.stylize(photo(), "udnie")[:, :48])
    assert np.array_equal(both[:, 48:], nst.stylize(photo(), "starry-night")[:, 48:])


@pytest.mark.parametrize(
    "styles", list(pairwise(s.name for s in nst.styles() if s.kind == "built-in"))
)
def test_a_blend_moves_steadily_from_one_style_to_the_other(styles):
    styles, pixels = list(styles), photo(192, 128)
    steps = [nst.stylize(pixels, styles, weight=[4 - n, n], **NATIVE) for n in range(5)]
    assert np.array_equal(steps[0], nst.stylize(pixels, styles[0], **NATIVE))
    gaps = [distance(each, steps[0]).mean() for each in steps]
    assert gaps == sorted(gaps)
    assert max(distance(*pair).mean() for pair in pairwise(steps)) < 0.6 * gaps[-1]


def copy_of_udnie(path, **header):
    weights = safetensors.numpy.load_file(places.WEIGHTS / "styles/udnie.safetensors")
    path.write_bytes(stylefile.to_bytes(weights, {"backend": "feedforward", **header}))
    return path


def test_only_styles_of_one_family_share_their_weights(tmp_path):
    stranger = copy_of_udnie(tmp_path / "a.safetensors", family="another")
    mean = np.mean([nst.stylize(photo(), s, **NATIVE) for s in ("udnie", "the-kiss")], 0)
    assert distance(nst.stylize(photo(), [stranger, "the-kiss"], **NATIVE), mean).max() <= 0.51
    assert distance(nst.stylize(photo(), ["udnie", "the-kiss"], **NATIVE), mean).mean() > 3


def test_a_styles_scale_multiplies_the_stroke_size(tmp_path):
    plain, bold = copy_of_udnie(tmp_path / "a"), copy_of_udnie(tmp_path / "b", scale="2")
    assert np.array_equal(nst.stylize(photo(), bold), nst.stylize(photo(), plain, stroke_size=2))
    assert np.array_equal(*(nst.stylize(photo(), each, **NATIVE) for each in (plain, bold)))


@pytest.mark.parametrize("scale", ["nan", "0", "1e9", "large", ""])
def test_a_scale_that_makes_no_sense_is_refused(tmp_path, scale):
    with pytest.raises(nst.StyleError, match="scale"):
        nst.stylize(photo(), copy_of_udnie(tmp_path / "a", scale=scale))


def test_hidden_pixels_do_not_steer_the_painting():
    first = np.dstack([photo(), np.full((64, 96), 200, np.uint8)])
    first[:, 60:, 3] = 0
    second = first.copy()
    second[:, 60:, :3] = (255, 0, 255)
    painted = nst.stylize(first)
    assert np.array_equal(painted[..., 3], first[..., 3])
    assert np.array_equal(painted[:, :60], nst.stylize(second)[:, :60])


def test_a_large_picture_looks_like_its_small_copy_but_is_crisper_than_its_enlargement():
    large = Image.fromarray(photo(3000, 2000))
    small = nst.stylize(large.resize((1000, 667), Image.Resampling.LANCZOS))
    painted = nst.stylize(large)
    assert psnr(painted.resize(small.size, Image.Resampling.LANCZOS), small) > 27
    enlarged = small.resize(large.size, Image.Resampling.LANCZOS)
    ours, theirs = (np.diff(np.asarray(each, float), 2, 1).std() for each in (painted, enlarged))
    assert ours > 1.5 * theirs


def test_max_size_only_shrinks(tmp_path):
    assert nst.stylize(photo(), max_size=48).shape == (32, 48, 3)
    assert nst.stylize(photo(), max_size=480).shape == load(save(tmp_path / "a.png")).shape


def test_progress_rises_to_one_and_can_be_cancelled():
    seen, cancel = [], Event()
    nst.stylize(photo(2400, 1600), progress=lambda progress: seen.append(progress.fraction))
    assert seen == sorted(seen)
    assert len(seen) > 2
    assert seen[-1] == 1
    with pytest.raises(nst.Cancelled):
        nst.stylize(photo(2400, 1600), progress=lambda _: cancel.set(), cancel=cancel)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"strength": 1.5}, "strength must be a number from 0 to 1"),
        ({"strength": float("nan")}, "strength"),
        ({"strenght": 1}, "Did you mean 'strength'"),
        ({"style": "stary-night"}, "Did you mean starry-night"),
        ({"weight": [1, 2]}, "one weight for each style"),
        ({"backend": "gatys"}, "feedforward backend"),
        ({"device": "cuda:99"}, "no device cuda:99"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(nst.NstError, match=words):
        nst.stylize(photo(), **options)


def test_a_built_in_style_needs_no_torch_and_leaves_no_files(home):
    code = "import nst, sys; nst.stylize(nst.__path__[0] + '/photos/cat.jpg', device='cpu')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
    assert not list(home.iterdir())
