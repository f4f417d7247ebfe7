"""The peers of the trainers: one step of each published recipe, in plain eager PyTorch."""

from collections.abc import Callable

import gated_generator
import johnson
import numpy as np
import torch
from plain_gatys import PlainGatys
from torch.nn import functional

from nst.backends.gated_gan.paper import patch_discriminator

Step = Callable[[], float]


def johnson_step(crops: torch.Tensor, painting: np.ndarray) -> Step:
    net = johnson.Johnson().to(crops.device)
    losses = PlainGatys(painting, painting, str(crops.device))
    optimiser = torch.optim.Adam(net.parameters())

    def step() -> float:
        optimiser.zero_grad()
        # The crops lie one above the other, as parts of one picture.
        painted = torch.cat(net(255 * crops).split(1), 2) / 255
        (loss := losses.loss(painted, torch.cat(crops.split(1), 2))).backward()
        optimiser.step()
        return loss.item()

    return step


def gated_step(crops: torch.Tensor) -> Step:
    net, judge = (
        gated_generator.generator().to(crops.device),
        patch_discriminator(4).to(crops.device),
    )
    painter, judging = (torch.optim.Adam(each.parameters()) for each in (net, judge))

    def step() -> float:
        painted = net(crops)
        judging.zero_grad()
        (judge(painted.detach()).square().mean() + (judge(crops) - 1).square().mean()).backward()
        judging.step()
        painter.zero_grad()
        loss = (judge(painted) - 1).square().mean() + 10 * functional.l1_loss(net(crops), crops)
        loss.backward()
        painter.step()
        return loss.item()

    return step
