"""The dialog, in GIMP on a virtual screen."""

import os
import signal
import time

import numpy as np
from support.commands import until
from support.dialog import Dialog, display
from support.gimp import processes
from support.pictures import distance, photo, save, strokes

import nst

DESKTOP = True
PIXELS = photo(900, 600)
NAMES = [style.name for style in nst.styles()]


def becomes(gimp, pixels):
    until(lambda: np.array_equal(gimp.pixels(), pixels))
    until(lambda: not processes(gimp.home, "nst-stylize.py"))
    time.sleep(0.5)


def test_from_the_menu_to_undo_repeat_and_re_show(gimp):
    gimp.open(PIXELS)
    display(gimp)
    gimp.xdotool("key", "alt+r", "sleep", 1, "key", "a", "sleep", 1, "key", "n")
    dialog, names = Dialog(gimp), NAMES[:16]
    until(lambda: all(map(dialog.shows_tile, range(len(names)))))
    chosen = int(names[0] == "starry-night")
    time.sleep(1)
    after = dialog.changing("mousemove", *dialog.tile(chosen), "sleep", 0.2, "click", 1)
    before = dialog.changing("key", "alt+b")
    assert distance(before.mean((0, 1)), PIXELS[200:470, 180:660].mean((0, 1))).max() < 15
    assert np.array_equal(dialog.changing("key", "alt+b"), after)
    dialog.changing("key", "alt+1")
    x, y = dialog.preview_box[:2]
    dialog.changing(
        "mousemove",
        x,
        y,
        "mousedown",
        1,
        "sleep",
        0.2,
        "mousemove",
        x + 60,
        y,
        "sleep",
        0.2,
        "mouseup",
        1,
    )

    os.kill(*processes(gimp.home, "nst_cli.worker"), signal.SIGKILL)
    time.sleep(1)
    dialog.changing("key", "alt+p")
    dialog.changing("key", "alt+p")
    dialog.close("alt+o")
    painted = nst.stylize(PIXELS, names[chosen])
    becomes(gimp, painted)
    gimp.xdotool("key", "ctrl+z")
    becomes(gimp, PIXELS)
    gimp.xdotool("key", "ctrl+f")
    becomes(gimp, painted)

    gimp.xdotool("key", "ctrl+z", "sleep", 1, "key", "ctrl+shift+f")
    dialog = Dialog(gimp)
    until(lambda: dialog.shows_tile(0))
    dialog.close("Escape")
    becomes(gimp, PIXELS)


def test_a_picture_is_previewed_as_a_style_at_once(gimp, vgg):
    style = save(gimp.home / "greens.png", strokes(("#108020", "#80e060")))
    gimp.open(PIXELS)
    gimp.script.start("stylize(image, [layer], 'INTERACTIVE')")
    dialog = Dialog(gimp)
    until(lambda: dialog.shows_tile(0))
    dialog.choose_file(style)
    until(lambda: np.diff(dialog.preview().mean((0, 1)))[0] > 60)
    dialog.close("alt+o")
    assert gimp.script.result() == "success"
    assert distance(gimp.pixels(), nst.stylize(PIXELS, style)).max() <= 1


def test_a_slow_painting_is_shown_as_it_grows_and_can_be_kept(gimp):
    style = save(gimp.home / "reds.png", strokes(("#c01010", "#ff8060")))
    gimp.open(pixels := photo(900, 600, "rocket"))
    gimp.script.start("stylize(image, [layer], 'INTERACTIVE')")
    dialog = Dialog(gimp)
    until(lambda: dialog.shows_tile(0))
    dialog.choose_file(style)
    until(lambda: np.diff(dialog.preview().mean((0, 1)))[0] < -60)
    dialog.changing("sleep", 1, "key", "alt+q", "sleep", 1, "key", "End")
    gimp.xdotool("key", "alt+k", "sleep", 1)
    dialog.close("alt+o")
    assert gimp.script.result() == "success"
    assert np.diff(gimp.pixels().mean((0, 1)))[0] < -60 < np.diff(pixels.mean((0, 1)))[0]
