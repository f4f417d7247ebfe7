"""Painting by optimisation, coarse to fine."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from nst import devices
from nst.backends import contract
from nst.backends.contract import Scene
from nst.backends.gatys import descent
from nst.backends.gatys.blocks import BLOCK_SIDE, Blocks
from nst.backends.gatys.canvas import from_canvas, to_canvas
from nst.backends.gatys.objective import Objective, Region
from nst.backends.gatys.pace import Pace, work_of
from nst.backends.gatys.painting import Painting
from nst.backends.gatys.recipe import levels, recipe_for, span
from nst.catalogue import Style
from nst.errors import SettingsError
from nst.imaging.finish import luminance
from nst.imaging.palette import Palette
from nst.imaging.pixels import Pixels, Samples, size_of, to_unit
from nst.imaging.resample import resize, scaled
from nst.networks.torch_graph import recoloured
from nst.perceptual import vgg_files
from nst.perceptual.vgg import Vgg
from nst.progress import Monitor
from nst.settings import Settings, layer_weights
from nst.strokes import Enlarger
from nst.training.samples import sample_photos

# Strokes grow from this in flat areas, and it is what the seed varies.
START_NOISE = 0.01
# VGG's padding marks the outermost pixels, and enlarging would widen that into a frame.
COARSE_MARGIN = 8
# The share of the photo's new detail that a finer level starts with. It keeps faces whole.
DETAIL = 0.6
# At a coarse level one stroke covers a face, so content counts for more.
COARSE_CONTENT = 2.5
# Lets steps leave the grey axis even for a grey painting.
SPREAD_FLOOR = 0.003
PROBE = (128, 128)
MIN_BLOCK_SIDE = 300
FLOATS = np.dtype(np.float32)


class GatysBrush:
    def __init__(
        self, styles: list[Style], shares: list[float], settings: Settings, monitor: Monitor
    ) -> None:
        self._settings, self._shares, self._recipe = settings, shares, recipe_for(settings)
        self._device = devices.torch_device(settings.device, settings.threads)
        self._paintings = [Painting(style, self._device) for style in styles]
        self._style_layers = list(layer_weights(self._recipe.style_layers))
        self._layers = {*self._style_layers, *layer_weights(self._recipe.content_layers)}
        self._vgg = self._load_vgg(monitor)
        plain = Settings(
            stroke_size="native",
            seed=settings.seed,
            threads=settings.threads,
            device=settings.device,
        )
        self._sketchers = [
            contract.prepare([replace(style, backend="meta")], [1], plain, monitor)
            for style in styles
            if self._recipe.start == "meta"
        ]
        self._enlarge, self._block_side = Enlarger(settings), BLOCK_SIDE
        self._rate = self._probe()

    def paint(self, scene: Scene, monitor: Monitor) -> Pixels:
        while True:
            try:
                return self._enlarge(
                    self._optimise(scene, monitor.part(0, 0.99)), scene.size, monitor.part(0.99, 1)
                )
            except torch.OutOfMemoryError as error:
                if self._block_side < 1.4 * MIN_BLOCK_SIDE:
                    raise MemoryError(str(error)) from None
                self._block_side = int(self._block_side / 1.4)

    def _optimise(self, scene: Scene, monitor: Monitor) -> Pixels:
        blocks = Blocks(self._vgg, self._layers, monitor, self._block_side)
        plan = levels(self._recipe, scene.size)
        works = {size: work_of(size, blocks.count(torch.empty(0, 0, *size))) for size, _ in plan}
        pace = Pace(sum(works[size] * steps for size, steps in plan), self._rate, monitor)
        canvas, coarser = torch.empty(0), None
        for size, steps in plan:
            margin = 0 if size == plan[-1][0] else COARSE_MARGIN
            inner = np.s_[..., margin : margin + size[0], margin : margin + size[1]]
            pictures = self._descend(scene.resized(size), margin, coarser, blocks)
            canvas = next(pictures)[inner]
            for picture in islice(pictures, steps):
                canvas = picture[inner]
                pace.advance(works[size], partial(from_canvas, canvas, np.dtype(np.uint8)))
                if monitor.finishing:
                    return from_canvas(canvas, scene.pixels.dtype)
            coarser = canvas
        return from_canvas(canvas, scene.pixels.dtype)

    def _descend(
        self, scene: Scene, margin: int, coarser: Tensor | None, blocks: Blocks
    ) -> Iterator[Tensor]:
        """The starting picture of one level, then ever better ones."""
        canvas, recipe = partial(to_canvas, device=self._device, margin=margin), self._recipe
        photo = canvas(scene.pixels)
        regions, palettes = self._regions(scene, canvas, blocks)
        if self._sketchers:
            start = canvas(self._sketch(scene))
        elif coarser is None:
            start = self._start(photo, regions, palettes)
        else:
            start = canvas(_enlarged(coarser, scene, detailed=recipe.content_layers != "none"))
        yield start

        spread = Palette.mixed(palettes, [region.share for region in regions]).spread
        axes = photo.new_tensor(spread + SPREAD_FLOOR * np.eye(3))
        precondition = (
            torch.clone if recipe.published else descent.natural_steps(photo, axes / axes.trace())
        )
        recipe = replace(recipe, alpha_beta=recipe.alpha_beta * (COARSE_CONTENT if margin else 1))
        objective = Objective(blocks, recipe, photo, regions)
        del photo
        yield from getattr(descent, recipe.optimizer)(objective, start, precondition)

    def _regions(
        self, scene: Scene, canvas: Callable[[Samples], Tensor], blocks: Blocks
    ) -> tuple[list[Region], list[Palette]]:
        """One region for each style, or one for their blend."""
        stroke = self._settings.stroke_size
        wanted = span(scene.size) * (1 if isinstance(stroke, str) else stroke)
        grams = [each.grams(blocks, self._style_layers, wanted) for each in self._paintings]
        palettes = [each.palette for each in self._paintings]
        visible = None if scene.visible is None else canvas(scene.visible)
        if not scene.regions:
            blend = {
                layer: sum(
                    share * each[layer] for share, each in zip(self._shares, grams, strict=True)
                )
                for layer in self._style_layers
            }
            return [Region(visible, blend, 1)], [Palette.mixed(palettes, self._shares)]  # type: ignore[arg-type]

        masks = torch.cat([canvas(region) for region in scene.regions])
        weighted = masks * masks.new_tensor(self._shares)[:, None, None, None]
        guides = (
            weighted
            / (weighted.sum(0) + 1e-8)
            * masks.sum(0).clamp(max=1)
            * (1 if visible is None else visible)
        )
        areas = guides.sum((1, 2, 3)) + 1e-6
        shares = (areas / areas.sum()).tolist()
        return list(map(Region, guides[:, None], grams, shares)), palettes

    def _sketch(self, scene: Scene) -> Samples:
        """The meta network's paintings, mixed by the styles' shares and regions."""
        stroke = self._settings.stroke_size
        factor = 1 if isinstance(stroke, str) else min(1 / stroke, 2)
        small = Scene(scene.pixels, scene.visible).resized(scaled(scene.size, factor))
        guides = [to_unit(each) + 1e-3 for each in scene.regions] or [np.ones(1)] * len(
            self._shares
        )
        weights = [share * guide for share, guide in zip(self._shares, guides, strict=True)]
        paintings = (resize(each.paint(small, Monitor()), scene.size) for each in self._sketchers)
        mixed = sum(w * to_unit(each) for w, each in zip(weights, paintings, strict=True))
        return np.asarray(mixed / sum(weights), np.float32)

    def _start(self, photo: Tensor, regions: list[Region], palettes: list[Palette]) -> Tensor:
        random = torch.Generator().manual_seed(self._settings.seed)
        noise = torch.randn(photo.shape, generator=random).to(photo)
        if self._recipe.start == "noise":
            return 0.45 + 0.1 * noise
        start = photo
        for region, palette in (
            zip(regions, palettes, strict=True) if self._recipe.start == "matched" else ()
        ):
            weights = None if region.weights is None else from_canvas(region.weights, FLOATS)
            recolouring = palette.map_from(from_canvas(photo, FLOATS), weights)
            matched = recoloured(photo, recolouring).contiguous() + START_NOISE * noise[:, :1]
            start = (
                matched
                if start is photo or region.weights is None
                else start.lerp(matched, region.weights)
            )
        return start

    def _load_vgg(self, monitor: Monitor) -> Vgg:
        published = self._recipe.published
        weights = vgg_files.load(self._recipe.vgg, monitor)
        dtype = torch.float32 if published else None
        vgg = Vgg(
            weights, self._device, dtype, pooling=self._recipe.pooling, frameless=not published
        )
        if unknown := sorted(self._layers - set(vgg.layers)):
            raise SettingsError(f"{self._recipe.vgg} has no layer {unknown[0]}.")
        if published:
            vgg.normalise(
                torch.cat(
                    [to_canvas(resize(each, (192, 192)), self._device) for each in sample_photos()]
                )
            )
        return vgg

    def _probe(self) -> float:
        """Seconds for each unit of work. The first run is slow, and only warms the kernels up."""
        for _ in range(2):
            started = time.monotonic()
            picture = torch.rand(1, 3, *PROBE).to(self._device).requires_grad_()
            deepest = max(self._layers)
            torch.autograd.grad(self._vgg(picture, [deepest])[deepest].sum(), picture)[
                0
            ].sum().item()
        return 1.3 * (time.monotonic() - started) / work_of(PROBE, 1)


def _enlarged(coarser: Tensor, scene: Scene, *, detailed: bool) -> Samples:
    """The coarser level's result at this level's size, with the detail that it could not hold."""
    small = from_canvas(coarser, np.dtype(np.float32))
    if not detailed:
        return resize(small, scene.size)
    light = DETAIL * luminance(to_unit(scene.pixels))
    start: Samples = resize(small - resize(light, size_of(small)), scene.size) + light
    return start.clip(0, 1)


prepare = GatysBrush
