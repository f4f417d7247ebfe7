"""Runs any graph with PyTorch: on a GPU, and imported checkpoints on the CPU."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nst.imaging.pixels import Pixels, size_of, white
from nst.imaging.tiles import Box
from nst.networks.graph import NORM_EPSILON, Graph, Layer, Statistics, Weights
from nst.networks.runner import Job
from nst.networks.torch_graph import TorchGraph, recoloured


class TorchRunner:
    """A Runner. CUDA computes in half precision; statistics are always float32."""

    def __init__(self, graph: Graph, weights: Weights, device: torch.device) -> None:
        self._graph, self._device = graph, device
        tensors = {name: torch.tensor(values, device=device) for name, values in weights.items()}
        dtype = torch.float16 if device.type == "cuda" else torch.float32
        self._network = TorchGraph(graph, tensors, dtype)

    def paint(self, job: Job) -> Pixels:
        whole = Box(0, 0, *size_of(job.pixels))
        inner = whole.grown(-self._graph.border).slices(zoom=self._graph.zoom)
        levels = self.forward(job, [])[..., *inner].float().mul_(white(job.pixels.dtype))
        levels = levels.round_().clamp_(0, white(job.pixels.dtype))[0].permute(1, 2, 0)
        small = levels.byte() if job.pixels.itemsize == 1 else levels
        return np.ascontiguousarray(small.cpu().numpy(), job.pixels.dtype)

    def measure(self, job: Job) -> Statistics:
        found: list[tuple[Tensor, Tensor]] = []
        self.forward(job, found)
        return [(mean.cpu().numpy(), variance.cpu().numpy()) for mean, variance in found]

    def forward(self, job: Job, statistics: list[tuple[Tensor, Tensor]]) -> Tensor:
        """1×3×H×W on the device. Weighted statistics are appended to `statistics`."""

        def normalise(layer: Layer, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
            job.monitor.check()
            if job.importance is None:
                return functional.group_norm(x, x.shape[1], gain.to(x), bias.to(x), NORM_EPSILON)
            shares = job.shares(self._graph, layer.scale)
            mean, variance = _moments(x, torch.from_numpy(shares).to(x.device))
            statistics.append((mean, variance))
            scale = gain * (variance + NORM_EPSILON).rsqrt()
            return x.sub_(mean[:, None, None]).mul_(scale[:, None, None]).add_(bias[:, None, None])

        try:
            pixels = job.pixels if job.pixels.itemsize == 1 else job.pixels.astype(np.float32)
            picture = torch.tensor(pixels, device=self._device)[None].permute(0, 3, 1, 2)
            noise = [torch.from_numpy(each)[None].to(self._device) for each in job.noise]
            picture = picture / white(job.pixels.dtype)
            if job.recolouring is not None:
                picture = recoloured(picture, job.recolouring)
            return self._network(picture, noise, normalise)
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None


def _moments(x: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
    rows = x[0].permute(1, 2, 0).flatten(0, 1).float()
    mean = shares.flatten() @ rows
    return mean, shares.flatten() @ (rows - mean).square_()
