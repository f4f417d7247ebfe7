"""What a runtime must do to execute a graph."""

import math
from dataclasses import dataclass
from typing import Protocol

from nst.imaging.pixels import Pixels
from nst.networks.graph import Floats, Graph, Statistics
from nst.progress import Monitor


@dataclass(frozen=True)
class Job:
    """One pass of a network.

    Attributes:
        noise: a map for each noise layer.
        importance: how much each cell of the graph's grid counts in the norms' statistics;
            None where there are no norms, or all count alike.
        recolouring: the 3×4 colour map, for a graph that takes one.
    """

    pixels: Pixels
    noise: list[Floats]
    importance: Floats | None
    monitor: Monitor
    recolouring: Floats | None = None

    def shares(self, graph: Graph, scale: float) -> Floats:
        """The importance of each cell of a map at `scale`; they sum to 1."""
        assert self.importance is not None
        cells = round(graph.grid / scale)
        shares: Floats = self.importance / (self.importance.sum() * cells**2)
        height, width = (math.ceil(side / scale) for side in self.pixels.shape[:2])
        return shares.repeat(cells, 1).repeat(cells, 0)[:height, :width]


class Runner(Protocol):
    """May be called from several threads. Raises MemoryError if a job is too large."""

    def paint(self, job: Job) -> Pixels:
        """The painting without the graph's border, in which the importance must be 0."""

    def measure(self, job: Job) -> Statistics: ...
