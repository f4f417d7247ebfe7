"""The loss that the pixels are optimised for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from nst.backends.gatys.blocks import Block, Blocks
from nst.backends.gatys.recipe import Recipe
from nst.perceptual.losses import gram, points, total_variation
from nst.perceptual.vgg import stride
from nst.settings import layer_weights

Grams = dict[str, Tensor]  # FᵀF / M for each layer.

RANGE_WEIGHT = 20
# Keeps the content loss of a flat photo, and the style loss of a black style, finite.
FLOOR = 1e-2


class Guide:
    """How much each cell counts in a Gram matrix (Gatys et al., 2017). None counts all alike."""

    def __init__(self, picture: Tensor, weights: Tensor | None, layers: Collection[str]) -> None:
        self._roots: dict[str, Tensor] = {}
        self._totals: dict[str, float] = {}
        for layer in layers:
            height, width = (side // stride(layer) for side in picture.shape[2:])
            self._totals[layer] = height * width
            if weights is not None:
                cells = functional.avg_pool2d(weights, stride(layer)) + 1e-8
                self._roots[layer], self._totals[layer] = cells.sqrt(), cells.sum().item()

    def grams(self, block: Block) -> list[Tensor]:
        """The block's share of each layer's Gram matrix."""
        shares = []
        for layer, total in self._totals.items():
            x = block.features[layer]
            rows = points(x * block.part(self._roots[layer], layer).to(x) if self._roots else x)[0]
            shares.append(_precise(gram(rows)) * (len(rows) / total))
        return shares


@dataclass(frozen=True)
class Region:
    """A part of the picture, the Gram matrices it should have, and its share of the style loss."""

    weights: Tensor | None
    target: Grams
    share: float


def measure_style(
    blocks: Blocks, picture: Tensor, weights: Tensor | None, layers: Collection[str]
) -> Grams:
    return dict(
        zip(layers, blocks.total(picture, Guide(picture, weights, layers).grams), strict=True)
    )


class Objective:
    """α·content + β·style + total variation, with β = 1.

    Published: content is Σ (F − P)² / 2M, and style is Σ w (G − A)² / 4C²M².
    Otherwise each term is divided by the size of its target, so that one α suits all pictures,
    and values outside 0..1 are penalised.
    """

    def __init__(
        self, blocks: Blocks, recipe: Recipe, photo: Tensor, regions: Sequence[Region]
    ) -> None:
        self._blocks, self._recipe, self._regions = blocks, recipe, regions
        self._content_weights = layer_weights(recipe.content_layers)
        self._style_weights = layer_weights(recipe.style_layers)
        self._guides = [Guide(photo, region.weights, self._style_weights) for region in regions]
        self._content: dict[str, Tensor] = {}
        for block in blocks.each(photo) if self._content_weights else ():
            for layer in self._content_weights:
                x, sides = (
                    block.features[layer],
                    (side // stride(layer) for side in photo.shape[2:]),
                )
                if layer not in self._content:
                    self._content[layer] = x.new_empty(1, *sides, x.shape[1]).permute(0, 3, 1, 2)
                block.part(self._content[layer], layer).copy_(x)
        self._content_sizes = {
            layer: 2 * x[0, 0].numel()
            if recipe.published
            else x.numel() * (_precise(x.norm()).item() ** 2 / x.numel() + FLOOR)
            for layer, x in self._content.items()
        }

    def __call__(self, picture: Tensor) -> tuple[float, Tensor]:
        """The loss of a 1×3×H×W picture, and its gradient."""
        loss, gradient = self._blocks.gradient(picture, self._sums, self._loss)
        if not self._recipe.published:
            excess = picture - picture.clamp(0, 1)
            loss = loss + RANGE_WEIGHT * excess.square().mean()
            gradient.add_(excess, alpha=2 * RANGE_WEIGHT / picture.numel())
        if self._recipe.tv_weight:
            picture = picture.detach().requires_grad_()
            scale = picture.numel() / 2 if self._recipe.published else 1
            variation = self._recipe.tv_weight * scale * total_variation(picture)
            loss, gradient = (
                loss + variation.detach(),
                gradient + torch.autograd.grad(variation, picture)[0],
            )
        return loss.item(), gradient

    def _sums(self, block: Block) -> list[Tensor]:
        errors = [
            _precise(block.features[layer] - block.part(target, layer)).square().sum()
            for layer, target in self._content.items()
        ]
        return errors + [share for guide in self._guides for share in guide.grams(block)]

    def _loss(self, totals: list[Tensor]) -> Tensor:
        remaining = iter(totals)
        terms = [
            self._recipe.alpha_beta * weight * next(remaining) / self._content_sizes[layer]
            for layer, weight in self._content_weights.items()
        ]
        for region in self._regions:
            for layer, weight in self._style_weights.items():
                target = region.target[layer]
                size = 4 if self._recipe.published else target.square().mean() + FLOOR**2
                terms.append(
                    region.share * weight * (next(remaining) - target).square().mean() / size
                )
        return torch.stack(terms).sum()


def _precise(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))
