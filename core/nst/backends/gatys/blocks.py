"""Sums over VGG's features of a whole picture, and their gradients, one block at a time.

Any loss that is a function of such sums gets its exact gradient in two passes (after Galerne
et al., 2024): one adds up the sums, the next sends their gradients back through each block.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from nst.imaging.tiles import Box, cut, round_up
from nst.perceptual.vgg import Features, Vgg, stride
from nst.progress import Monitor

# Margins included. It keeps a run under 3 GB.
BLOCK_SIDE = 780


class Block(NamedTuple):
    """The features of the cells inside `box`, without those of its margin."""

    box: Box
    features: Features

    def part(self, whole: Tensor, layer: str) -> Tensor:
        """This block's cells of a map that covers the picture."""
        return whole[..., *self.box.slices(zoom=1 / stride(layer))]


Sums = Callable[[Block], list[Tensor]]


class Blocks:
    def __init__(
        self, vgg: Vgg, layers: Collection[str], monitor: Monitor, side: int = BLOCK_SIDE
    ) -> None:
        self._vgg, self._layers, self._monitor, self._side = vgg, layers, monitor, side
        self._grid = stride(max(layers))
        self._margin = round_up(vgg.reach(layers), self._grid)

    def count(self, picture: Tensor) -> int:
        return len(self._boxes(picture))

    def each(self, picture: Tensor) -> Iterator[Block]:
        for box, padded in self._boxes(picture):
            yield self._block(picture[..., *padded.slices()], box, padded)

    def total(self, picture: Tensor, sums: Sums) -> list[Tensor]:
        totals: list[Tensor] = []
        for block in self.each(picture):
            parts = sums(block)
            totals = [a + b for a, b in zip(totals, parts, strict=True)] if totals else parts
        return totals

    def gradient(
        self, picture: Tensor, sums: Sums, loss: Callable[[list[Tensor]], Tensor]
    ) -> tuple[Tensor, Tensor]:
        """`loss` of the whole picture's `sums`, and its gradient."""
        if self.count(picture) == 1:
            picture = picture.detach().requires_grad_()
            value = loss(self.total(picture, sums))
            return value.detach(), torch.autograd.grad(value, picture)[0]

        totals = [each.requires_grad_() for each in self.total(picture, sums)]
        value = loss(totals)
        slopes, gradient = torch.autograd.grad(value, totals), torch.zeros_like(picture)
        for box, padded in self._boxes(picture):
            piece = picture[..., *padded.slices()].detach().requires_grad_()
            parts = sums(self._block(piece, box, padded))
            gradient[..., *padded.slices()] += torch.autograd.grad(parts, piece, slopes)[0]
        return value.detach(), gradient

    def _boxes(self, picture: Tensor) -> list[tuple[Box, Box]]:
        whole = Box(0, 0, *picture.shape[2:])
        if whole.area <= self._side**2:
            return [(whole, whole)]
        boxes = cut(whole.size, self._side - 2 * self._margin, self._grid)
        return [(box, box.grown(self._margin).within(whole)) for box in boxes]

    def _block(self, piece: Tensor, box: Box, padded: Box) -> Block:
        features = self._vgg(piece, self._layers, self._monitor.check)
        if box != padded:
            features = {
                name: x[..., *box.slices(padded, 1 / stride(name))] for name, x in features.items()
            }
        return Block(box, features)
