import numpy as np
import pytest
from support.pictures import distance, photo

from nst.imaging.palette import PHOTO_FLOOR, Palette
from nst.imaging.pixels import to_unit, with_depth

TEAL = Palette(np.array([0.3, 0.5, 0.6]), np.diag([0.05, 0.08, 0.06]))


def moved(pixels, weights=None):
    """In levels of 255."""
    matrix = TEAL.map_from(pixels, weights)
    return 255 * (to_unit(pixels) @ matrix[:, :3].T + matrix[:, 3])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_any_photo_takes_the_mean_and_covariance(dtype):
    random = np.random.default_rng(0)
    for _ in range(20):
        mixing = np.diag(random.uniform(0.6, 0.9, 3)) + random.uniform(0, 0.05, (3, 3))
        pixels = with_depth((random.random((40, 50, 3)) @ mixing).astype(np.float32), dtype)
        colours = moved(pixels).reshape(-1, 3) / 255
        assert np.allclose(colours.mean(0), TEAL.mean, atol=5e-4)
        assert np.allclose(np.cov(colours.T), TEAL.spread**2, atol=0.25 * PHOTO_FLOOR)


def test_the_faint_tints_of_a_grey_photo_stay_faint():
    grey = photo()[..., 1:2].repeat(3, 2).clip(1, 254)
    tinted = (grey + np.random.default_rng(0).integers(-1, 2, grey.shape)).astype(np.uint8)
    assert distance(moved(grey), moved(tinted)).max() <= 4


def test_pixels_without_weight_do_not_count():
    pixels, weights = photo(), np.zeros((64, 96, 1), np.uint8)
    weights[:, :40] = 255
    alone = moved(pixels[:, :40])
    assert distance(moved(pixels, weights)[:, :40], alone).max() < 0.01


def test_one_pixel_becomes_the_mean():
    assert distance(moved(photo(1, 1)), 255 * TEAL.mean).max() < 0.01
