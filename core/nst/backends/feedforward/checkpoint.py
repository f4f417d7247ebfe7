"""Checkpoints in the format of `fast_neural_style` from pytorch/examples."""

import warnings
import zipfile
from pathlib import Path

import torch

from nst import stylefile
from nst.errors import StyleError
from nst.networks.graph import Graph, Layer, Weights, weight_shapes

MAX_BYTES = 500_000_000


def johnson_graph(width: int) -> Graph:
    """The published network, with the layer names of its checkpoints."""
    net = Graph(
        margin=48,
        border=0,
        capacity=2_500_000,
        patch=(64, 24),
        padding="reflect",
        enlargement="nearest",
    )

    def normed(
        conv: str, norm: str, x: Layer, channels: int, kernel: int = 3, stride: int = 1
    ) -> Layer:
        return net.norm(norm, net.conv(f"{conv}.conv2d", x, channels, kernel, stride))

    x = net.relu(normed("conv1", "in1", net.picture, width, kernel=9))
    x = net.relu(normed("conv2", "in2", x, 2 * width, stride=2))
    x = net.relu(normed("conv3", "in3", x, 4 * width, stride=2))
    for block in (f"res{number}" for number in range(1, 6)):
        inner = net.relu(normed(f"{block}.conv1", f"{block}.in1", x, 4 * width))
        x = net.add(normed(f"{block}.conv2", f"{block}.in2", inner, 4 * width), x)
    x = net.relu(net.norm("in4", net.upconv("deconv1.conv2d", x, 2 * width)))
    x = net.relu(net.norm("in5", net.upconv("deconv2.conv2d", x, width)))
    net.conv("deconv3.conv2d", x, 3, kernel=9)
    return net


def read_checkpoint(path: Path) -> tuple[Graph, Weights]:
    """Loads tensors only, never a file's code. The weights are rescaled from 0..255 to 0..1."""
    unknown = f"{path} is not a picture, an nst style or a fast_neural_style checkpoint"
    try:
        if _unpacked_bytes(path) > MAX_BYTES:
            raise StyleError(f"{unknown}, which has at most {MAX_BYTES // 10**6} MB.")
        with warnings.catch_warnings(action="ignore"):
            saved = torch.load(path, map_location="cpu", weights_only=True)
        tensors = {
            name.removeprefix("module."): tensor.detach()
            for name, tensor in saved.get("state_dict", saved).items()
        }
        graph = johnson_graph(len(tensors["conv1.conv2d.weight"]))
    except StyleError:
        raise
    except Exception as error:  # A foreign file can fail in any way.
        raise StyleError(f"{unknown} that holds only tensors.") from error

    weights = {}
    for name, shape in weight_shapes(graph).items():  # Running statistics are never used.
        if name not in tensors or tensors[name].shape != shape or not _is_plain(tensors[name]):
            raise StyleError(f"{unknown}: {name} is missing, or has the wrong shape or type.")
        weights[name] = tensors[name].float().numpy()
    weights["conv1.conv2d.weight"] = weights["conv1.conv2d.weight"] * 255
    for name in ("deconv3.conv2d.weight", "deconv3.conv2d.bias"):
        weights[name] = weights[name] / 255
    return graph, stylefile.finite(path, weights)


def _unpacked_bytes(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(each.file_size for each in archive.infolist())


def _is_plain(tensor: torch.Tensor) -> bool:
    """A few stored bytes can stand for a tensor of any size, by repeating."""
    real = tensor.is_cpu and tensor.layout == torch.strided and tensor.is_floating_point()
    return real and 0 < tensor.nbytes <= tensor.untyped_storage().nbytes()
