"""What is taken from a painting: its statistics, its palette and its swatches."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nst.backends.meta import writer
from nst.backends.meta.swatches import swatches
from nst.imaging.pixels import Pixels
from nst.networks.graph import PALETTE
from nst.perceptual.vgg import Vgg
from nst.training.loop import Tensors
from nst.training.painting import Manner, crops_of, palette_of, prepared

CROP_STEP, MOST_CROPS = 140, 10


@dataclass(frozen=True)
class Study:
    """`given` are the tensors of the transform network that need no writing."""

    crops: Tensor
    statistics: Tensor
    given: dict[str, Tensor]

    @classmethod
    def of(cls, painting: Pixels, manner: Manner, vgg: Vgg) -> "Study":
        crops = crops_of(whole := prepared(painting, manner), CROP_STEP)
        palette = torch.from_numpy(palette_of(crops).rows())
        few = crops[torch.linspace(0, len(crops) - 1, min(len(crops), MOST_CROPS)).long()]
        given = {name: each.to(vgg.device) for name, each in swatches(whole).items()}
        return cls(crops, writer.statistics(few, palette, vgg), given | {PALETTE: palette})

    def network(self, meta: Tensors) -> dict[str, Tensor]:
        return writer.write(meta, self.statistics) | self.given
