"""Reading and checking VGG's weights."""

from collections.abc import Collection, Mapping
from pathlib import Path

import safetensors
import torch
from torch import Tensor

from nst.errors import NstError
from nst.perceptual import downloads
from nst.progress import Monitor

WIDTHS = (64, 128, 256, 512, 512)
DEPTHS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}


def layer_keys(names: Collection[str]) -> dict[str, str]:
    """Each layer, such as `relu3_1`, with its prefix in a state dict that has these names."""
    keys, index = {}, 0
    for block, depth in enumerate(DEPTHS["vgg19" if "features.34.weight" in names else "vgg16"], 1):
        for position in range(1, depth + 1):
            keys[f"relu{block}_{position}"] = f"features.{index}"
            index += 2
        index += 1
    return keys


def load(source: str, monitor: Monitor) -> dict[str, Tensor]:
    """The convolutions of vgg16 or vgg19, fetched on first use, or of a torchvision file."""
    known = downloads.read(source, monitor) if source in DEPTHS else None
    path = downloads.stored_path(source) if source in DEPTHS else Path(source).expanduser()
    try:
        if known is not None:
            found = {key: torch.from_numpy(each) for key, each in known.items()}
        elif path.suffix == ".safetensors":
            with safetensors.safe_open(path, "pt") as file:
                found = {key: file.get_tensor(key) for key in file.keys() if "features." in key}  # noqa: SIM118
        else:
            found = torch.load(path, map_location="cpu", weights_only=True)
        weights = {key: each.float() for key, each in found.items() if key.startswith("features.")}
        _verify(weights, DEPTHS.get(source))
    except Exception as error:  # A foreign file can fail in any way.
        cause = str(error).partition("\n")[0]
        raise NstError(f"{path} does not hold torchvision's VGG ({cause}).") from error
    return weights


def _verify(weights: Mapping[str, Tensor], depths: tuple[int, ...] | None) -> None:
    inputs, layers = 3, layer_keys(weights)
    if depths and len(layers) != sum(depths):
        raise ValueError("it has another depth")
    for layer, key in layers.items():
        outputs = WIDTHS[int(layer[4]) - 1]
        shapes = {f"{key}.weight": (outputs, inputs, 3, 3), f"{key}.bias": (outputs,)}
        for part, shape in shapes.items():
            tensor = weights.get(part)
            if tensor is None or tensor.shape != shape or not tensor.sum().isfinite():
                raise ValueError(f"{part} is missing or wrong")
        inputs = outputs
