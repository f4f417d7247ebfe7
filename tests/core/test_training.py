"""The training loop, and the parts of a lesson."""

from threading import Event

import numpy as np
import pytest
import torch
from support.pictures import distance, photo, strokes

from nst import Cancelled, Monitor, places, stylefile
from nst.networks.network import Network
from nst.networks.transform import transform_graph
from nst.perceptual.flatness import Calm
from nst.perceptual.hues import Hues
from nst.training.family import Family
from nst.training.initial import rejuvenated
from nst.training.loop import Budget, train
from nst.training.photos import as_tensor
from nst.training.practice import Practice


class Approach:
    """A kernel and a bias learn to equal a number."""

    rate = 0.05

    def __init__(self, goal, on_step=lambda step: None):
        self._goal, self._on_step, self.steps = goal, on_step, []
        shapes = {"kernel": (16, 16, 1, 1), "bias": (16,)}
        self.state = {key: torch.zeros(shape, requires_grad=True) for key, shape in shapes.items()}

    def loss(self, state, step, random):
        self.steps.append(step)
        self._on_step(step)
        return sum((each - self._goal).square().mean() for each in state.values())


@pytest.fixture(params=[1, 2])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


def test_each_step_is_taken_once_across_an_interruption(tmp_path, threads):
    cancel, noticed = Event(), Event()

    def interrupt(step):
        if step >= 40:
            cancel.set()
            noticed.wait(0.1)

    first, second = Approach(0.3, interrupt), Approach(0.3)
    with pytest.raises(Cancelled):
        train(first, Budget(steps=400), tmp_path / "a.pt", Monitor(cancel=cancel))
    train(second, Budget(steps=400), tmp_path / "a.pt", Monitor())
    assert sorted(first.steps + second.steps) == list(range(400))
    assert min(second.steps) > 40
    assert max((each - 0.3).abs().max() for each in second.state.values()) < 0.02
    assert torch.get_num_threads() == threads


def test_a_failing_step_stops_the_training(tmp_path, threads):
    with pytest.raises(ZeroDivisionError):
        train(Approach(0, lambda step: 1 / (step - 5)), Budget(60), tmp_path / "a.pt", Monitor())


def test_each_of_a_family_learns_its_own_lesson(tmp_path):
    goals = {"low": -0.02, "middle": 0.01, "high": 0.03}
    family = Family({name: Approach(goal) for name, goal in goals.items()}, rate=4e-3)
    train(family, Budget(steps=1200), tmp_path / "a.pt", Monitor())
    for name, goal in goals.items():
        assert (
            max((w - goal).abs().max() for w in family.weights(name, family.state).values()) < 0.004
        )


def test_exercises_are_reused_evenly():
    made, random = [], np.random.default_rng(0)

    def make(_):
        made.append(len(made))
        return made[-1]

    practice = Practice(make, uses=4)
    served = np.bincount([practice.draw(random) for _ in range(1000)])
    assert 220 < len(made) < 300
    assert served.max() <= 8


def test_rejuvenated_weights_paint_as_before():
    graph = transform_graph()
    weights = stylefile.read_weights(places.WEIGHTS / "styles/udnie.safetensors", graph)
    weights |= {key: 5 * weights[key] for key in ("down8.weight", "down8.bias")}
    fresh = rejuvenated(graph, weights)
    pictures = (
        Network(graph, w, "cpu", 1).paint(photo(), None, 0, Monitor()) for w in (weights, fresh)
    )
    assert distance(*pictures).max() <= 1
    assert fresh["down8.weight"].std() == pytest.approx(0.06, abs=0.005)


def test_a_paintings_colours_belong_where_the_photo_is_most_like_them():
    torch.manual_seed(0)
    blue, yellow = torch.tensor([[0, 0.1, 0.5], [1, 0.9, 0.2]])[..., None, None]
    ramp = blue.lerp(yellow, torch.linspace(0, 1, 128).expand(1, 3, 128, 128))
    painting = torch.where(ramp[:, :1] < 0.5, blue, yellow)
    hues = Hues(painting)
    assert 5 * hues.error(painting, ramp) < min(
        hues.error(x, ramp) for x in (ramp, painting.flip(3))
    )


def test_marks_cost_more_in_a_sky_than_on_a_subject():
    painting = as_tensor(strokes(side=128)[None])
    calm, marks = Calm(painting), painting - painting.mean((2, 3), keepdim=True)
    sky, subject = torch.full_like(painting, 0.5), as_tensor(photo(128, 128, "astronaut")[None])
    assert calm.error(sky, sky) == 0
    assert calm.error(sky + marks, sky) > 2 * calm.error(subject + marks, subject)
