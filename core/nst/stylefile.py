"""The style file: safetensors in half precision, with a versioned header."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from nst.errors import StyleError
from nst.networks.graph import SWATCH_SIDES, Graph, Weights, weight_shapes
from nst.networks.transform import transform_graph

SUFFIX = ".safetensors"
FLOATS = ("F16", "F32")
FORMAT, VERSION = "nst-style", 1


def to_bytes(weights: Mapping[str, Any], header: Mapping[str, str]) -> bytes:
    """`header` has `backend`, and may have `title`, `artist`, `year`, `scale` and `family`."""
    halves = {name: np.ascontiguousarray(values, np.float16) for name, values in weights.items()}
    marks = {"format": FORMAT, "version": str(VERSION)}
    return bytes(safetensors.numpy.save(halves, {**header, **marks}))


def read_header(path: Path) -> dict[str, str]:
    with _opened(path) as file:
        header: dict[str, str] = file.metadata() or {}
    if header.get("format") != FORMAT:
        raise StyleError(f"{path} is not an nst style.")
    if header.get("version") != str(VERSION):
        raise StyleError(f"{path} was made by a newer nst; upgrade to use it.")
    return header


def read_weights(path: Path, graph: Graph) -> Weights:
    shapes = weight_shapes(graph)
    with _opened(path) as file:
        found = {name: tuple(file.get_slice(name).get_shape()) for name in file.keys()}  # noqa: SIM118
        if found != shapes or any(file.get_slice(name).get_dtype() not in FLOATS for name in found):
            raise StyleError(f"{path} does not hold the network that its header names.")
        return finite(path, {name: file.get_tensor(name).astype(np.float32) for name in shapes})


def read_transform(path: Path) -> tuple[Graph, Weights]:
    """A feed-forward style's network, with swatches or without."""
    with _opened(path) as file:
        graph = transform_graph(swatched=not SWATCH_SIDES.keys().isdisjoint(file.keys()))
    return graph, read_weights(path, graph)


def finite(path: Path, weights: Weights) -> Weights:
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise StyleError(f"{path} is damaged: some of its weights are not numbers.")
    return weights


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            yield file
    except (safetensors.SafetensorError, OSError, TypeError) as error:
        raise StyleError(f"{path} cannot be read as a style ({error}).") from error
