"""The filter in real GIMP, on a 12 MP layer: gimp.py PHOTO

Times on the screen include the polling that watches for them.
"""

import statistics
import time
from pathlib import Path

import numpy as np
import typer
from measure import resized, row, scratch, timed, warm
from support.commands import until
from support.dialog import Dialog, display
from support.gimp import Gimp

import nst


def dialog(gimp: Gimp, worker: str) -> None:
    tiles, began = min(len(nst.styles()), 16), time.perf_counter()
    gimp.script.start("stylize(image, [layer], 'INTERACTIVE')")
    window = Dialog(gimp)
    until(lambda: not window.shows_tile(tiles - 1))  # Until it is drawn, the image shows there.
    row(f"dialog up, {worker} worker", up := time.perf_counter() - began)
    filled = timed(lambda: until(lambda: window.shows_tile(tiles - 1)))
    row(f"{tiles} thumbnails, {worker} worker", filled, f"{up + filled:.2f} from the start")
    time.sleep(1 + tiles / 2)
    if worker == "warm":
        window.changing("key", "alt+p")
        order = [n % tiles for n in range(int(nst.styles()[0].name == "starry-night"), 7)]
        clicks = [("mousemove", *window.tile(n), "click", 1) for n in order]
        gimp.xdotool("key", "alt+z")
        changes = {"stroke size": [("key", "Up")] * 5, "preserve colour": [("key", "alt+p")] * 5}
        for name, actions in (changes | {"style": clicks}).items():
            time.sleep(1 + tiles / 2)
            waits = [timed(lambda words=each: window.changing(*words)) for each in actions]
            row(f"preview after a change of {name}", statistics.median(waits))
    window.close("Escape")
    gimp.script.result()


def main(photo: Path) -> None:
    pixels = np.asarray(resized(photo, (4000, 3000)))
    with scratch() as home, Gimp(home, desktop=True) as gimp:
        gimp.open(pixels)
        display(gimp)
        time.sleep(5)
        dialog(gimp, "cold")
        dialog(gimp, "warm")
        arrays = {"U8": pixels, "U16": pixels * np.uint16(257), "FLOAT": pixels / np.float32(255)}
        for depth, array in arrays.items():
            gimp.open(pixels, f"{depth}_{'LINEAR' if depth == 'FLOAT' else 'NON_LINEAR'}")
            library = warm(lambda array=array: nst.stylize(array), 3)
            ours = warm(lambda: gimp.script("stylize(image, [layer])"), 3)
            row(f"apply to {depth}", ours, f"{ours - library:.2f} over the library's {library:.2f}")


if __name__ == "__main__":
    typer.run(main)
