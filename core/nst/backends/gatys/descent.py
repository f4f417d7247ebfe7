"""Optimisers over a picture. Each yields its best picture after every evaluation, for ever."""

import math
from collections import deque
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

Evaluate = Callable[[Tensor], tuple[float, Tensor]]
Precondition = Callable[[Tensor], Tensor]

HISTORY, HISTORY_BYTES = 40, 400_000_000
# Root mean square changes of a pixel, in 0..1.
FIRST_STEP, LONGEST_STEP = 0.02, 0.12
ADAM_RATE = 0.03
LOWEST_FREQUENCY = 0.02


def natural_steps(picture: Tensor, colours: Tensor) -> Precondition:
    """Favour broad shapes and the style's colours (a 3×3 covariance) over pixel noise.

    VGG's raw gradient is mostly high frequencies in colours that no painting has.
    """
    size = picture.shape[2:]
    down, across = torch.fft.fftfreq(size[0])[:, None], torch.fft.rfftfreq(size[1])
    gains = (1 / (torch.hypot(down, across) + LOWEST_FREQUENCY)).to(picture)

    def precondition(gradient: Tensor) -> Tensor:
        planes = (colours @ gradient.flatten(2)).view(-1, *size)
        for plane in planes:  # One at a time, since a picture can be very large.
            plane.copy_(torch.fft.irfft2(torch.fft.rfft2(plane) * gains, size))
        return planes.view(gradient.shape)

    return precondition


def lbfgs(evaluate: Evaluate, x: Tensor, precondition: Precondition) -> Iterator[Tensor]:
    """L-BFGS at one evaluation a step.

    Unlike PyTorch's it takes a preconditioner, starts with a step that bfloat16 can resolve,
    and backs away from a step that fails instead of ending in NaN.
    """
    length = min(HISTORY, max(HISTORY_BYTES // (2 * x.nbytes), 1))
    history: deque[tuple[Tensor, Tensor, float]] = deque(maxlen=length)
    loss, gradient = evaluate(x)
    scale, trust = None, 1.0
    while True:
        step, factors = -gradient, []
        for moved, change, curvature in reversed(history):
            factors.append(_dot(moved, step) / curvature)
            step.sub_(change, alpha=factors[-1])
        step = precondition(step)
        step *= scale or FIRST_STEP / _size(step)
        for moved, change, curvature in history:
            step.add_(moved, alpha=factors.pop() - _dot(change, step) / curvature)
        step *= trust * min(LONGEST_STEP / _size(step), 1)

        new_loss, new_gradient = evaluate(x + step)
        if (
            math.isfinite(new_loss)
            and (curvature := _dot(step, change := new_gradient - gradient)) > 0
        ):
            history.append((step, change, curvature))
            scale = curvature / max(_dot(change, precondition(change)), 1e-30)
        if new_loss <= loss * 1.02:
            x, loss, gradient, trust = x + step, new_loss, new_gradient, min(2 * trust, 1)
        else:
            trust /= 2
        yield x


def adam(evaluate: Evaluate, x: Tensor, precondition: Precondition) -> Iterator[Tensor]:
    """Adam scales each pixel's step itself, so it takes no preconditioner."""
    optimiser = torch.optim.Adam([x := x.clone()], ADAM_RATE, betas=(0.9, 0.99), eps=1e-20)
    while True:
        x.grad = evaluate(x)[1].nan_to_num(0, 0, 0)
        optimiser.step()
        yield x


def _dot(a: Tensor, b: Tensor) -> float:
    return torch.dot(a.flatten(), b.flatten()).item()


def _size(step: Tensor) -> float:
    return max(math.sqrt(_dot(step, step) / step.numel()), 1e-30)
