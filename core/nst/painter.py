"""The one way a picture goes: to working colour, through the backends, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Lock

import numpy as np

from nst import catalogue, devices
from nst.backends import BACKENDS
from nst.backends.contract import Brush, Scene, prepare
from nst.catalogue import Style
from nst.errors import SettingsError
from nst.imaging.colour import from_working, to_working
from nst.imaging.finish import mix, recoloured
from nst.imaging.picture import Frame, Picture
from nst.imaging.pixels import Pixels, Samples, as_rgb, to_unit
from nst.imaging.resample import shrink_to
from nst.imaging.sources import fit_mask, load_mask
from nst.imaging.transparency import fill_hidden, visibility
from nst.progress import Monitor
from nst.settings import Settings

# For progress: how many quick paintings a slow one is worth.
SLOW_COST = 200


@dataclass
class _Group:
    """Styles that one brush paints together, by their places in the settings."""

    members: list[int]
    brush: Brush | None = None


class Painter:
    """Paints any number of pictures with one set of settings, from any thread.

    Styles are found at once, and loaded for the first picture or by `prepare`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.styles: list[Style] = catalogue.styles_in(settings)
        self._masks = [load_mask(each) for each in settings.masks]
        self._groups = self._grouped()
        self._preparing = Lock()

    @property
    def slow(self) -> bool:
        return any(BACKENDS[style.backend].slow for style in self.styles)

    def refuse_idle_options(self) -> None:
        """Raise SettingsError if Gatys is asked for, and no style is one that it can paint."""
        if self.settings.picture_backend == "gatys" and not self.slow:
            raise SettingsError(
                f"quality and the other Gatys options are for a picture as the style, which "
                f"{self.styles[0].name} is not. {catalogue.KEEP_PICTURE}"
            )

    def prepare(self, monitor: Monitor | None = None) -> None:
        """Load the networks. Raises an NstError if a style or the device cannot be used."""
        with self._preparing:
            devices.resolve(self.settings.device)
            for group in self._groups:
                if group.brush is None:
                    styles = [self.styles[index] for index in group.members]
                    shares = [self.settings.shares[index] for index in group.members]
                    shares = [share / sum(shares) for share in shares]
                    group.brush = prepare(styles, shares, self.settings, monitor or Monitor())

    def paint_picture(self, picture: Picture, monitor: Monitor) -> Picture:
        frames = [
            self.paint(frame, monitor.share(index, len(picture.frames)))
            for index, frame in enumerate(picture.frames)
        ]
        return replace(picture, frames=frames)

    def paint(self, frame: Frame, monitor: Monitor) -> Frame:
        """The painted frame. Grey comes back as RGB unless the photo's colour is preserved."""
        settings = self.settings
        frame = shrink_to(frame, settings.max_size)
        masks = [fit_mask(mask, frame.size) for mask in self._masks]
        visible = visibility(frame.alpha)
        where = _coverage(masks, visible)
        if settings.strength > 0 and (where is None or where.any()):
            self.prepare(monitor.part(0, 0))
            scene = Scene(fill_hidden(to_working(frame), visible), visible)
            frame = self.finish(
                frame, self._blend(scene, masks[: len(masks) * (len(masks) > 1)], monitor), where
            )
        monitor.report(1)
        return frame

    def finish(self, frame: Frame, painting: Pixels, where: Samples | None = None) -> Frame:
        """Lay a painting of the frame's size over it, with the strength and colour asked for."""
        painted = from_working(painting, frame)
        if self.settings.preserve_color:
            photo, painted = frame.colour, recoloured(painted, frame.colour)
        else:
            photo = as_rgb(frame.colour)
        return frame.with_colour(mix(photo, painted, self.settings.strength, where))

    def _grouped(self) -> list[_Group]:
        groups: dict[object, _Group] = {}
        for index, style in enumerate(self.styles):
            together = style.family and (len(self._masks) < 2 or BACKENDS[style.backend].regions)
            if self.settings.shares[index]:
                key = (style.backend, style.family) if together else index
                groups.setdefault(key, _Group([])).members.append(index)
        return list(groups.values())

    def _blend(self, scene: Scene, regions: Sequence[Samples], monitor: Monitor) -> Pixels:
        """The weighted mean of each group's painting."""
        blend, total = scene.pixels, np.zeros((1, 1, 1), np.float32)
        backends = (BACKENDS[self.styles[group.members[0]].backend] for group in self._groups)
        costs = np.cumsum([0, *(SLOW_COST if backend.slow else 1 for backend in backends)])
        for group, span in zip(self._groups, pairwise((costs / costs[-1]).tolist()), strict=True):
            assert group.brush
            own = [regions[index] for index in group.members if regions]
            guided = replace(scene, regions=own) if len(own) > 1 else scene
            painting = group.brush.paint(guided, monitor.part(*span))
            if len(self._groups) == 1:
                return painting
            weight = sum(
                self.settings.shares[index]
                * (to_unit(regions[index]) if regions else np.float32(1))
                for index in group.members
            )
            total = total + weight
            share = weight / np.maximum(total, 1e-9)
            blend = (
                mix(blend, painting, 1, share) if regions else mix(blend, painting, share.item())
            )
        return blend


def _coverage(masks: Sequence[Samples], visible: Samples | None) -> Samples | None:
    """How much of the painting each pixel takes; None is all of it everywhere."""
    if not masks:
        return visible
    covered = masks[0]
    for mask in masks[1:]:
        covered = covered + np.minimum(mask, 255 - covered)
    return covered if visible is None else covered & visible
