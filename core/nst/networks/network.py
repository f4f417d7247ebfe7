"""Running a network over a picture of any size, in bounded memory and without seams."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

import numpy as np

from nst import devices
from nst.imaging.palette import Palette
from nst.imaging.pixels import Pixels, Samples, size_of, to_unit
from nst.imaging.tiles import Box, cover, crop, round_up
from nst.networks.graph import PALETTE, Floats, Graph, Weights, freeze
from nst.networks.noise import noise_maps
from nst.networks.runner import Job, Runner
from nst.networks.sampling import pooled, sample
from nst.progress import Monitor

# Tile sides in margins: the margins then cost about a sixth.
TILE_MARGINS = 28
# Smaller pictures are mirrored out to this, which gives the norms something to measure.
MIN_SIDE = 16
MAX_HALVINGS = 5
# From this many input pixels, bfloat16 saves more time than it takes to compile for it.
BFLOAT16_PIXELS = 1_400_000
MAX_LANES = 8


class Network:
    """A graph with its weights, on a device."""

    def __init__(self, graph: Graph, weights: Weights, device: str, threads: int | None) -> None:
        self._graph, self._weights = graph, weights
        self._device, self._threads = devices.resolve(device), threads
        self._lanes = 1
        if self._device == "cpu" and not graph.find("norm"):
            # Its tiles are too small to share out well, so several are painted at once.
            cores = threads or devices.cores()
            self._threads = math.ceil(cores / MAX_LANES)
            self._lanes = cores // self._threads
        self._runner = self._make_runner(graph, weights)
        self._halvings = 0

    @cached_property
    def _rounding_runner(self) -> Runner:
        """In bfloat16 where that is faster. Norms would magnify its errors into other strokes."""
        if self._device != "cpu" or not devices.has_bfloat16():
            return self._runner
        return self._make_runner(self._graph, self._weights, bfloat16=True)

    @property
    def _capacity(self) -> int:
        """Up to this, a network with norms runs whole, and so with exact statistics."""
        return self._graph.capacity >> self._halvings

    def paint(self, pixels: Pixels, visible: Samples | None, seed: int, monitor: Monitor) -> Pixels:
        """The output for `pixels`. Those where `visible` is 0 stay out of the statistics."""
        while True:
            try:
                if self._graph.find("norm") and pixels.size // 3 <= self._capacity:
                    return self.paint_whole(pixels, visible, seed, monitor)
                return self.paint_tiled(pixels, visible, seed, monitor)
            except MemoryError:
                if self._halvings == MAX_HALVINGS:
                    raise
                self._halvings += 1

    def paint_whole(
        self, pixels: Pixels, visible: Samples | None, seed: int, monitor: Monitor
    ) -> Pixels:
        monitor.report(0)
        picture, domain = Box(0, 0, *size_of(pixels)), self._domain(pixels)
        noise = noise_maps(self._graph, self._weights, seed, domain)
        importance = self._importance(picture, domain, visible)
        job = Job(crop(pixels, domain), noise, importance, monitor, self._colours(pixels, visible))
        return np.ascontiguousarray(self._runner.paint(job)[picture.slices()])

    def paint_tiled(
        self, pixels: Pixels, visible: Samples | None, seed: int, monitor: Monitor
    ) -> Pixels:
        """All tiles share statistics that are sampled across the picture."""
        graph, runner, domain = self._graph, self._runner, self._domain(pixels)
        colours = self._colours(pixels, visible)
        noise = partial(noise_maps, graph, self._weights, seed)
        if graph.find("norm"):
            # A mosaic that was shrunk to fit the memory is a poor sample, so there are more.
            picks = (np.arange(count := 2**self._halvings) + 0.5) / count
            mosaics = (sample(graph, pixels, visible, noise, self._capacity, at) for at in picks)
            jobs = (Job(m.pixels, m.noise, m.importance, monitor, colours) for m in mosaics)
            statistics = pooled([runner.measure(job) for job in jobs])
            runner = self._make_runner(*freeze(graph, self._weights, statistics))
        elif pixels.itemsize == 1 and pixels.size // 3 >= BFLOAT16_PIXELS:
            runner = self._rounding_runner

        height, width = size_of(pixels)
        result = np.empty((height * graph.zoom, width * graph.zoom, 3), pixels.dtype)
        side = int(TILE_MARGINS * graph.margin / 2 ** (self._halvings / 2))
        tiles = cover((height, width), side, graph.grid)

        def paint(tile: Box) -> tuple[Box, Pixels]:
            box = tile.grown(graph.margin).within(domain)
            painted = runner.paint(Job(crop(pixels, box), noise(box), None, monitor, colours))
            shown, inner = tile.within(Box(0, 0, height, width)), box.grown(-graph.border)
            return shown, painted[shown.slices(inner, graph.zoom)]

        monitor.report(0)
        pool = ThreadPoolExecutor(self._lanes)
        try:  # Tiles overlap, so they are laid in order.
            for count, (shown, painted) in enumerate(pool.map(paint, tiles), 1):
                result[shown.slices(zoom=graph.zoom)] = painted
                monitor.report(count / len(tiles))
        finally:
            pool.shutdown(cancel_futures=True)
        return result

    def _colours(self, pixels: Pixels, visible: Samples | None) -> Floats | None:
        if not self._graph.recoloured:
            return None
        return Palette.from_rows(self._weights[PALETTE]).map_from(pixels, visible)

    def _domain(self, pixels: Pixels) -> Box:
        """The picture with the mirrored border that the network wants."""
        grid = self._graph.grid if self._graph.border else 1
        sides = (round_up(max(side, MIN_SIDE), grid) for side in size_of(pixels))
        return Box(0, 0, *sides).grown(self._graph.border)

    def _importance(self, picture: Box, domain: Box, visible: Samples | None) -> Floats | None:
        grid, border = self._graph.grid, self._graph.border
        if visible is None and not border:
            return None
        inner = domain.grown(-border)
        if visible is None:
            cells = np.ones([round_up(side, grid) // grid for side in inner.size], np.float32)
        else:  # The small constant serves a picture whose few visible pixels fall between cells.
            cells = to_unit(crop(visible, inner)[::grid, ::grid, 0]) + np.float32(1e-9)
        return np.pad(cells, border // grid)

    def _make_runner(self, graph: Graph, weights: Weights, *, bfloat16: bool = False) -> Runner:
        if self._device == "cpu" and graph.padding == "zeros":
            from nst.networks.onnx_runner import OnnxRunner

            return OnnxRunner(graph, weights, self._threads or devices.cores(), bfloat16=bfloat16)
        from nst.networks.torch_runner import TorchRunner

        return TorchRunner(graph, weights, devices.torch_device(self._device, self._threads))
