"""What frozen networks see at random spots of a picture, and what kind of place each spot is."""

import torch
from torch import Tensor
from torch.nn import functional

from nst.perceptual.blur import blurred
from nst.perceptual.flatness import detail
from nst.perceptual.losses import opponent, points
from nst.perceptual.resnet import ResNet
from nst.perceptual.vgg import Features, Vgg

VGG_LAYERS = ("relu1_2", "relu2_2", "relu3_2", "relu4_2")
RESNET_LAYERS = ("layer2", "layer3", "layer4")
# ResNet's strides would print their grid on the pictures, so it sees them at ever new sizes.
RESNET_ZOOM = (0.88, 1.18)
PATCH, PATCH_FLATTENING = 5, 0.8
# A place is described by its light, two tints, the detail round it and the edge at it.
TRAITS = 5


class Survey:
    def __init__(self, vgg: Vgg, resnet: ResNet) -> None:
        self.vgg, self._resnet = vgg, resnet

    def maps(self, pictures: Tensor) -> Features:
        """Of N×3×S×S. `pixels` holds a patch round every other pixel."""
        side = round(pictures.shape[2] * torch.empty(()).uniform_(*RESNET_ZOOM).item())
        deep = self._resnet(functional.interpolate(pictures, side, mode="bicubic"))
        colours = opponent(pictures)
        patches = functional.unfold(
            colours - PATCH_FLATTENING * blurred(colours, PATCH), PATCH, 1, PATCH // 2, 2
        )
        return (
            self.vgg(pictures, VGG_LAYERS)
            | {name: deep[name] for name in RESNET_LAYERS}
            | {"pixels": torch.unflatten(patches, 2, (pictures.shape[2] // 2, -1))}
        )


def random_spots(pictures: Tensor, count: int) -> Tensor:
    """count×N×2: how far down and across, from 0 up to 1."""
    return torch.rand(count, len(pictures), 2, device=pictures.device)


def at(features: Tensor, spots: Tensor) -> Tensor:
    """One row for each spot. The pictures take turns, so any first rows are a fair sample."""
    batch, _, side, _ = features.shape
    down, across = (spots * side).long().clamp(max=side - 1).unbind(2)
    cells = (torch.arange(batch, device=spots.device) * side + down) * side + across
    return points(features).flatten(0, 1).index_select(0, cells.flatten()).float()


def traits(pictures: Tensor) -> Tensor:
    """N×TRAITS at a quarter of the size."""
    whole = opponent(pictures)
    colours = blurred(functional.avg_pool2d(whole, 4), 3)
    # Tints are relative to the light, so a dark wood is as green as a sunny one.
    light, tints = colours[:, :1], colours[:, 1:] * 0.65 / (colours[:, :1].relu() + 0.2)
    around = functional.interpolate(detail(pictures), scale_factor=2, mode="bilinear")
    energy = functional.avg_pool2d((whole - blurred(whole, 5)).square().sum(1, keepdim=True), 4)
    return torch.cat([light, tints, (around + 0.003).log(), (energy + 2e-4).log() / 2], 1)
