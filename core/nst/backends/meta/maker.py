"""Running the meta network."""

from pathlib import Path

import safetensors.torch
import torch

from nst import devices, stylefile
from nst.backends.meta.study import Study
from nst.imaging.pixels import Pixels
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.progress import Monitor
from nst.training.loop import as_arrays
from nst.training.painting import Manner

# Strokes are learned small, so they are laid this much larger.
SCALE = 1.6


def make(
    painting: Pixels, meta_network: Path, family: str, monitor: Monitor, threads: int | None
) -> bytes:
    """A style file's content. It is made on the CPU in float32, so all devices paint alike."""
    vgg = Vgg(vgg_files.load("vgg16", monitor), devices.torch_device("cpu", threads), torch.float32)
    meta = {name: w.float() for name, w in safetensors.torch.load_file(meta_network).items()}
    study = Study.of(painting, Manner(size=max(painting.shape[:2])), vgg)
    header = {"backend": "feedforward", "scale": str(SCALE), "family": family}
    return stylefile.to_bytes(as_arrays(study.network(meta)), header)
