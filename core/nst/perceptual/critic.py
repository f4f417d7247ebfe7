"""A small adversary that tells a painting's VGG features from a network's.

Gram matrices can be met by a few loud specks. The critic asks each point to be like paint.
"""

from threading import Lock

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

WIDTH, RATE = 128, 3e-3
LESSON_POINTS = 768


class Critic:
    """`real` has one row for each point of the painting. It learns too quickly to need saving."""

    def __init__(self, real: Tensor) -> None:
        self._mean, self._deviation = real.float().mean(0), real.float().std(0).mean() + 1e-3
        self._real = self._standard(real)
        self._net = nn.Sequential(
            spectral_norm(nn.Linear(real.shape[1], WIDTH)),
            nn.LeakyReLU(0.2),
            spectral_norm(nn.Linear(WIDTH, WIDTH)),
            nn.LeakyReLU(0.2),
            spectral_norm(nn.Linear(WIDTH, 1)),
        ).to(real.device)
        self._optimiser = torch.optim.Adam(self._net.parameters(), RATE, betas=(0.5, 0.99))
        self._lock = Lock()

    def error(self, rows: Tensor) -> Tensor:
        """Learn from these shuffled rows, then say how unlike the painting's they are."""
        fake, count = self._standard(rows), min(len(rows), LESSON_POINTS)
        real = self._real[torch.randint(len(self._real), (count,), device=rows.device)]
        lessons = torch.cat([fake[:LESSON_POINTS].detach(), real])
        with self._lock:
            faked, true = self._net.requires_grad_()(lessons).chunk(2)
            self._optimiser.zero_grad()
            torch.autograd.backward(functional.softplus(torch.cat([faked, -true])).mean())
            self._optimiser.step()
            return functional.softplus(-self._net.requires_grad_(False)(fake)).mean()

    def _standard(self, rows: Tensor) -> Tensor:
        return (rows.float() - self._mean) / self._deviation
