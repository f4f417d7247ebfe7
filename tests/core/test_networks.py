import os
from pathlib import Path

import johnson
import numpy as np
import pytest
import torch
from support.pictures import distance, photo, psnr
from torch.nn import functional

import nst
from nst import Monitor, places, stylefile
from nst.backends.feedforward.checkpoint import read_checkpoint
from nst.backends.gated_gan.generator import gated_graph
from nst.imaging.palette import Palette
from nst.imaging.tiles import Box, cover, crop, cut
from nst.networks import network
from nst.networks.detail import detail_graph
from nst.networks.network import Network
from nst.networks.noise import noise_maps
from nst.networks.onnx_runner import OnnxRunner
from nst.networks.runner import Job
from nst.networks.torch_runner import TorchRunner
from nst.networks.transform import transform_graph
from nst.networks.winograd import Winograd

SHIPPED = {"styles/udnie": transform_graph, "styles/monet": gated_graph, "detail": detail_graph}


def shipped(name):
    graph = SHIPPED[name]()
    return graph, stylefile.read_weights(places.WEIGHTS / f"{name}.safetensors", graph)


def job_for(graph, importance=True):
    cells = np.random.default_rng(0).random((64 // graph.grid, 96 // graph.grid), np.float32)
    cells, box = np.pad(cells, graph.border // graph.grid), Box(0, 0, 64, 96).grown(graph.border)
    noise = noise_maps(graph, {}, 0, box)
    colours = Palette.of(photo(name="cat")).map_from(photo()) if graph.recoloured else None
    return Job(crop(photo(), box), noise, cells if importance else None, Monitor(), colours)


def peer(width):
    torch.manual_seed(width)
    net = johnson.Johnson(width)
    net.deconv3.conv2d.weight.data *= 100
    net.deconv3.conv2d.bias.data += 128
    return net


@pytest.mark.parametrize("name", SHIPPED)
def test_both_runtimes_agree(name):
    graph, weights = shipped(name)
    ours = OnnxRunner(graph, weights, 1).paint(job_for(graph))
    assert (
        distance(ours, TorchRunner(graph, weights, torch.device("cpu")).paint(job_for(graph))).max()
        <= 1
    )


@pytest.mark.parametrize(("width", "zipped", "size"), [(32, True, (64, 48)), (6, False, (61, 35))])
def test_a_checkpoint_paints_as_its_own_network_does(tmp_path, width, zipped, size):
    net, path = peer(width), tmp_path / "old.model"
    stale = {"in1.running_mean": torch.ones(width), "in1.running_var": torch.ones(width)}
    torch.save(net.state_dict() | stale, path, _use_new_zipfile_serialization=zipped)
    expected = johnson.paint(net, photo(*size))[: size[1], : size[0]]
    assert expected.std() > 10
    assert (
        distance(
            nst.stylize(photo(*size), path, stroke_size="native", device="cpu"), expected
        ).max()
        <= 1
    )
    assert nst.stylize(photo(1, 1), path).shape == (1, 1, 3)


def test_a_checkpoint_blends_with_a_built_in_style_by_mixing(tmp_path):
    torch.save(peer(4).state_dict(), path := tmp_path / "a.pth")
    parts = [nst.stylize(photo(), style).astype(float) for style in (path, "udnie")]
    blend = nst.stylize(photo(), [path, "udnie"], weight=[3, 1])
    assert distance(blend, 0.75 * parts[0] + 0.25 * parts[1]).max() <= 0.51


def test_a_checkpoints_code_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"conv1.conv2d.weight": Trap()}, path := tmp_path / "trap.pth")
    with pytest.raises(nst.StyleError, match="only tensors"):
        nst.stylize(photo(), path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("kind", ["checkpoint", "style"])
def test_a_damaged_file_is_a_style_error(tmp_path, kind):
    torch.save(peer(2).state_dict(), tmp_path / "checkpoint")
    whole = Path(
        places.WEIGHTS / "styles/udnie.safetensors" if kind == "style" else tmp_path / kind
    ).read_bytes()
    for length in [0, 9, *np.random.default_rng(0).integers(len(whole) - 100, size=8)]:
        (path := tmp_path / f"cut-{length}").write_bytes(whole[:length])
        with pytest.raises(nst.StyleError, match=path.name):
            nst.stylize(photo(), path)


def test_tiles_with_sampled_statistics_match_a_whole_run():
    rows = [
        [photo(2000, 1500, name) for name in row]
        for row in (("rocket", "cat"), ("astronaut", "coffee"))
    ]
    pixels = np.vstack([np.hstack(row) for row in rows])
    painter = Network(*shipped("styles/udnie"), "cpu", None)
    runs = (
        method(pixels, None, 0, Monitor()) for method in (painter.paint_whole, painter.paint_tiled)
    )
    assert psnr(*runs) > 40


def test_the_detail_network_has_no_seams(monkeypatch):
    painter = Network(*shipped("detail"), "cpu", None)
    whole = painter.paint(photo(301, 203), None, 0, Monitor())
    monkeypatch.setattr(network, "TILE_MARGINS", 5)
    assert distance(whole, painter.paint(photo(301, 203), None, 0, Monitor())).max() <= 1


def test_tiles_cover_each_pixel_once():
    random = np.random.default_rng(0)
    for _ in range(200):
        size, side = tuple(random.integers(1, 400, 2).tolist()), int(random.integers(32, 300))
        covered = np.zeros(size, int)
        for box in cut(size, side, 8):
            assert box.top % 8 == box.left % 8 == 0
            covered[box.slices()] += 1
        assert (covered == 1).all()


def test_tiles_of_one_size_cover_each_pixel():
    random = np.random.default_rng(0)
    for _ in range(200):
        size, side = tuple(random.integers(1, 400, 2).tolist()), int(random.integers(32, 300))
        covered = np.zeros(size, int)
        tiles = cover(size, side, 8)
        assert len({box.size for box in tiles}) == 1
        for box in tiles:
            assert [edge % 8 for edge in box] == [0] * 4
            assert box.within(Box(0, 0, size[0] + 7, size[1] + 7)) == box
            covered[box.slices()] += 1
        assert covered.all()


def test_winograd_is_a_convolution():
    torch.manual_seed(0)
    weight, bias = torch.randn(5, 7, 3, 3).double(), torch.randn(5).double()
    for height, width in torch.randint(2, 23, (12, 2)).tolist():
        x = torch.randn(2, 7, height, width).double()
        for mode in ("constant", "reflect"):
            expected = functional.conv2d(functional.pad(x, (1,) * 4, mode), weight, bias)
            torch.testing.assert_close(Winograd(weight, bias)(x, mode), expected)


def test_a_device_that_runs_out_of_memory_gets_smaller_tiles(monkeypatch):
    graph, weights = shipped("styles/udnie")
    pixels, forward = photo(2000, 1600), torch.nn.functional.conv2d
    expected = Network(graph, weights, "cpu", None).paint(pixels, None, 0, Monitor())

    def small_device(x, *arguments, **options):
        if x.shape[2] * x.shape[3] > 2_000_000:
            raise torch.OutOfMemoryError
        return forward(x, *arguments, **options)

    monkeypatch.setattr(torch.nn.functional, "conv2d", small_device)
    monkeypatch.setattr(
        Network, "_make_runner", lambda _, *net: TorchRunner(*net, torch.device("cpu"))
    )
    assert (
        psnr(Network(graph, weights, "cpu", None).paint(pixels, None, 0, Monitor()), expected) > 35
    )


@pytest.mark.parametrize("importance", [True, False])
def test_every_tensor_is_placed_on_the_device(tmp_path, importance):
    """PyTorch's `meta` device computes nothing, but refuses to mix with the CPU as CUDA does."""
    torch.save(peer(4).state_dict(), path := tmp_path / "a.pth")
    for graph, weights in (*map(shipped, SHIPPED), read_checkpoint(path)):
        result = TorchRunner(graph, weights, torch.device("meta")).forward(
            job_for(graph, importance), []
        )
        assert result.is_meta
        assert result.shape == (1, 3, *((n + 2 * graph.border) * graph.zoom for n in (64, 96)))
