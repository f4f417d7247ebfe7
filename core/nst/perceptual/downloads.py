"""Fetching the part of a published safetensors file that nst uses."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock

from nst import places
from nst.errors import Cancelled, NstError
from nst.progress import Monitor

HEADER_BYTES = 1 << 16
RETRIES = 2


@dataclass(frozen=True)
class Download:
    """The float32 tensors whose names have one of `prefixes`, from a Hugging Face repository.

    `sha256` covers their bytes in the order of their names.
    """

    repository: str
    prefixes: tuple[str, ...]
    sha256: str | None


DOWNLOADS = {
    "vgg16": Download(
        "timm/vgg16.tv_in1k",
        ("features.",),
        "d649de3c8126095cbd4ddf98051ee4c6eb54127548e4623473d5a202c46418fe",
    ),
    "vgg19": Download("timm/vgg19.tv_in1k", ("features.",), None),
    "resnet18": Download(
        "timm/resnet18.a1_in1k",
        ("conv1.", "bn1.", "layer"),
        "2ef46f0ae2c67041b48f97f2c721d816701dce30d2ccc33d147867bddff6c316",
    ),
}
# What each is for, of those that the defaults use.
NEEDED = {"vgg16": "training and pictures as styles", "resnet18": "learning a collection"}


def stored_path(name: str) -> Path:
    return places.data() / f"{name}.safetensors"


def fetch(name: str, monitor: Monitor) -> Path:
    """The file of a network in DOWNLOADS, which is downloaded if it is not there."""
    path = stored_path(name)
    if path.exists():
        return path
    from huggingface_hub import hf_hub_url

    url = hf_hub_url(DOWNLOADS[name].repository, "model.safetensors")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            try:
                weights = _download_tensors(url, DOWNLOADS[name].prefixes, monitor)
                _verify(weights, name)
            except Cancelled:
                raise
            except Exception as error:  # Any failure of the network or of what it sent.
                cause = str(error).partition("\n")[0] or type(error).__name__
                raise NstError(
                    f"{name} could not be downloaded ({cause}). Built-in styles work without it. "
                    f"Try again when you are online, or fetch {url} and save it as {path}."
                ) from error
            (partial := path.with_suffix(".part")).write_bytes(safetensors.numpy.save(weights))
            partial.replace(path)
    return path


def read(name: str, monitor: Monitor) -> dict[str, Any]:
    """The arrays of a network in DOWNLOADS. The file may be the whole published one."""
    path = fetch(name, monitor)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            keys = [key for key in file.keys() if key.startswith(DOWNLOADS[name].prefixes)]  # noqa: SIM118
            found = {key: file.get_tensor(key) for key in keys}
        weights = {key: each for key, each in found.items() if each.dtype == np.float32}
        _verify(weights, name)
    except Exception as error:  # A foreign file can fail in any way.
        cause = str(error).partition("\n")[0]
        raise NstError(
            f"{path} does not hold {name} ({cause}). Delete it, and it will be fetched again."
        ) from error
    return weights


def _download_tensors(url: str, prefixes: tuple[str, ...], monitor: Monitor) -> dict[str, Any]:
    start = _download(url, 0, HEADER_BYTES, monitor.part(0, 0))
    body = 8 + int.from_bytes(start[:8], "little")
    entries = {
        key: each
        for key, each in json.loads(start[8:body]).items()
        if key.startswith(prefixes) and each["dtype"] == "F32"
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
    from huggingface_hub import constants, utils

    wanted = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    with utils.http_stream_backoff(
        "GET",
        url,
        headers=utils.build_hf_headers() | wanted,
        timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
        follow_redirects=True,
        max_retries=RETRIES,
    ) as reply:
        if reply.status_code not in (200, 206):
            raise ValueError(f"the server answered {reply.status_code}")
        # A proxy may ignore the range, and send the whole file.
        data, position = bytearray(), start if reply.status_code == 206 else 0
        for chunk in reply.iter_bytes(1 << 20):
            data += chunk[max(start - position, 0) : end - position]
            monitor.report(len(data) / (end - start))
            if (position := position + len(chunk)) >= end:
                break
    return data


def _verify(weights: Mapping[str, Any], name: str) -> None:
    digest = hashlib.sha256()
    for key in sorted(weights):
        digest.update(weights[key])
    if DOWNLOADS[name].sha256 not in (None, digest.hexdigest()):
        raise ValueError("its checksum is wrong")
