"""Draws the experiments of Gatys et al. for docs/methods.md: figures.py PHOTO PAINTING FOLDER"""

from pathlib import Path
from typing import Any

import numpy as np
import typer
from PIL import Image

import nst
from nst.sheet import contact_sheet

SIDE = 176
LAYERS = [f"relu{block}_1" for block in range(1, 6)]
FIGURES: dict[str, dict[str, dict[str, Any]]] = {
    "ratio": {f"ratio 1e-{power}": {"alpha_beta": 10.0**-power} for power in (5, 4, 3, 2, 1)},
    "content": {layer: {"content_layers": layer, "style_layers": "none"} for layer in LAYERS},
    "style": {
        f"up to {layer}": {"content_layers": "none", "style_layers": ",".join(LAYERS[:count])}
        for count, layer in enumerate(LAYERS, 1)
    },
}


def main(photo: Path, painting: Path, folder: Path, iterations: int = 100) -> None:
    shared = {"quality": "paper", "max_size": SIDE, "iterations": iterations}
    for name, runs in FIGURES.items():
        cells = [
            np.asarray(nst.stylize(photo, painting, **shared, **each)) for each in runs.values()
        ]
        sheet = Image.fromarray(contact_sheet(cells, list(runs), len(cells)))
        sheet.save(folder / f"gatys-{name}.jpg", quality=90)


if __name__ == "__main__":
    typer.run(main)
