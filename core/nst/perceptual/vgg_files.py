"""Fetching, checking and reading VGG's weights."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
import safetensors.numpy
from filelock import FileLock

from nst import places
from nst.errors import Cancelled, NstError
from nst.progress import Monitor

if TYPE_CHECKING:
    from torch import Tensor

WIDTHS = (64, 128, 256, 512, 512)
HEADER_BYTES = 1 << 16


@dataclass(frozen=True)
class Variant:
    """`sha256` covers the convolutions' bytes in the order of their names."""

    blocks: tuple[int, ...]
    repository: str
    sha256: str | None


VARIANTS = {
    "vgg16": Variant(
        (2, 2, 3, 3, 3),
        "timm/vgg16.tv_in1k",
        "d649de3c8126095cbd4ddf98051ee4c6eb54127548e4623473d5a202c46418fe",
    ),
    "vgg19": Variant((2, 2, 4, 4, 4), "timm/vgg19.tv_in1k", None),
}


def layer_keys(names: Collection[str]) -> dict[str, str]:
    """Each layer, such as `relu3_1`, with its prefix in a state dict that has these names."""
    variant = VARIANTS["vgg19" if "features.34.weight" in names else "vgg16"]
    keys, index = {}, 0
    for block, depth in enumerate(variant.blocks, 1):
        for position in range(1, depth + 1):
            keys[f"relu{block}_{position}"] = f"features.{index}"
            index += 2
        index += 1
    return keys


def stored_path(name: str) -> Path:
    return places.data() / f"{name}.safetensors"


def load(source: str, monitor: Monitor) -> "dict[str, Tensor]":
    """The convolutions of a variant, fetched on first use, or of a torchvision file."""
    import torch

    path = fetch(source, monitor) if source in VARIANTS else Path(source).expanduser()
    try:
        if path.suffix == ".safetensors":
            with safetensors.safe_open(path, "pt") as file:
                found = {key: file.get_tensor(key) for key in file.keys() if "features." in key}  # noqa: SIM118
        else:
            found = torch.load(path, map_location="cpu", weights_only=True)
        weights = {key: each.float() for key, each in found.items() if key.startswith("features.")}
        _verify({key: each.numpy() for key, each in weights.items()}, source)
    except Exception as error:  # A foreign file can fail in any way.
        advice = " Delete it, and it will be fetched again." * (source in VARIANTS)
        cause = str(error).partition("\n")[0]
        raise NstError(f"{path} does not hold torchvision's VGG ({cause}).{advice}") from error
    return weights


def fetch(name: str, monitor: Monitor) -> Path:
    """The variant's file. Only the convolutions are downloaded: a tenth of the whole."""
    path = stored_path(name)
    if path.exists():
        return path
    from huggingface_hub import hf_hub_url

    url = hf_hub_url(VARIANTS[name].repository, "model.safetensors")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            try:
                weights = _download_convolutions(url, monitor)
                _verify(weights, name)
            except Cancelled:
                raise
            except Exception as error:  # Any failure of the network or of what it sent.
                cause = str(error).partition("\n")[0] or type(error).__name__
                raise NstError(
                    f"{name} could not be downloaded ({cause}). Fetch {url} and save it as {path}."
                ) from error
            (partial := path.with_suffix(".part")).write_bytes(safetensors.numpy.save(weights))
            partial.replace(path)
    return path


def _download_convolutions(url: str, monitor: Monitor) -> dict[str, Any]:
    start = _download(url, 0, HEADER_BYTES, monitor.part(0, 0))
    body = 8 + int.from_bytes(start[:8], "little")
    entries = {
        key: each for key, each in json.loads(start[8:body]).items() if key.startswith("features.")
    }
    offsets = [offset for each in entries.values() for offset in each["data_offsets"]]
    first = min(offsets)
    data = memoryview(_download(url, body + first, body + max(offsets), monitor))
    return {
        key: np.frombuffer(data[slice(*(o - first for o in each["data_offsets"]))], "<f4").reshape(
            each["shape"]
        )
        for key, each in entries.items()
    }


def _download(url: str, start: int, end: int, monitor: Monitor) -> bytearray:
    from huggingface_hub import get_session

    data, headers = bytearray(), {"Range": f"bytes={start}-{end - 1}"}
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=30
    ) as reply:
        if reply.status_code != 206:
            raise ValueError(f"the server answered {reply.status_code}")
        for chunk in reply.iter_bytes(1 << 20):
            data += chunk
            monitor.report(len(data) / (end - start))
    return data


def _verify(weights: Mapping[str, Any], source: str) -> None:
    inputs, layers = 3, layer_keys(weights)
    for layer, key in layers.items():
        outputs = WIDTHS[int(layer[4]) - 1]
        for part, shape in {
            f"{key}.weight": (outputs, inputs, 3, 3),
            f"{key}.bias": (outputs,),
        }.items():
            if (
                part not in weights
                or weights[part].shape != shape
                or not np.isfinite(weights[part]).all()
            ):
                raise ValueError(f"{part} is missing or wrong")
        inputs = outputs
    if variant := VARIANTS.get(source):
        digest = hashlib.sha256()
        for key in sorted(weights):
            digest.update(weights[key])
        if len(layers) != sum(variant.blocks) or variant.sha256 not in (None, digest.hexdigest()):
            raise ValueError("its checksum is wrong")
