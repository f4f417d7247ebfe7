"""The procedure, in GIMP without a screen."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import pyvips
from support.commands import REPOSITORY, is_alive, until
from support.gimp import Gimp, install, processes, sandbox
from support.pictures import distance, load, photo, save, strokes
from support.profiles import swapped_lut_profile

import nst
from nst.imaging.finish import luminance
from nst_cli import worker

RUN = "stylize(image, [layer], style='udnie')"
SLOW = "stylize(image, [layer], style='style.png', quality='{}')"
TOP = "image.get_layers()[0]"
WORKER = "nst_cli.worker"


def expected(pixels=None, **options):
    return nst.stylize(photo() if pixels is None else pixels, "udnie", **options)


def cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))


def start_slow(gimp, quality):
    """Returns once the worker is painting."""
    save(gimp.home / "style.png", strokes())
    assert gimp.script("stylize(image, [layer], strength=0)") == "success"
    (pid,) = processes(gimp.home, WORKER)
    idle = cpu_ticks(pid)
    gimp.script.start(SLOW.format(quality))
    until(lambda: cpu_ticks(pid) > idle + 30)
    return pid


def test_arguments_give_the_librarys_pixels(gimp):
    gimp.open(photo(300, 200))
    given = "strength=0.6, stroke_size=2, preserve_color=True, seed=3"
    assert gimp.script(f"stylize(image, [layer], style='udnie', {given})") == "success"
    options = {"strength": 0.6, "stroke_size": 2, "preserve_color": True, "seed": 3}
    assert np.array_equal(gimp.pixels(), expected(photo(300, 200), **options))
    assert gimp.script("len(image.get_layers())") == 1


def test_a_blend_at_native_size_over_many_strips(gimp):
    gimp.open(pixels := photo(1300, 1100))
    gimp.script("stylize(image, [layer], second_style='udnie', blend=0.25, stroke_size=0)")
    options = {"weight": [3, 1], "stroke_size": "native"}
    assert np.array_equal(gimp.pixels(), nst.stylize(pixels, ["starry-night", "udnie"], **options))


def test_alpha_is_untouched(gimp):
    gimp.open(pixels := np.dstack([photo(), photo()[..., 0] // 64 * 85]))
    gimp.script(RUN)
    assert np.array_equal(gimp.pixels(encoding="R'G'B'A u8"), expected(pixels))


def test_a_feathered_selection_on_an_offset_layer(gimp):
    gimp.open(photo())
    gimp.script(f"""
        layer.set_offsets(-20, 5)
        image.select_rectangle(Gimp.ChannelOps.REPLACE, 10, 15, 40, 40)
        Gimp.Selection.feather(image, 8)
        {RUN}""")
    share = np.zeros((64, 96))
    share[:59, 20:] = gimp.pixels("image.get_selection()", "Y float")[5:, :76, 0]
    result, between = gimp.pixels(), (share > 0.2) & (share < 0.8)
    assert np.array_equal(result[share == 0], photo()[share == 0])
    assert distance(result, expected())[share > 0.999].max() <= 1
    assert min(distance(result, end)[between].mean() for end in (photo(), expected())) > 3


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("curve", ["LINEAR", "NON_LINEAR"])
@pytest.mark.parametrize("depth", ["U8", "U16", "U32", "HALF", "FLOAT", "DOUBLE"])
def test_every_precision(gimp, depth, curve, grey):
    gimp.open(photo()[..., 1] if grey else photo(), f"{depth}_{curve}")
    encoding = "Y' float" if grey else "R'G'B' float"
    before = gimp.pixels(encoding=encoding)
    assert gimp.script("stylize(image, [layer], strength=0)") == "success"
    assert distance(gimp.pixels(encoding=encoding), before).max() < 1e-5
    assert gimp.script(RUN) == "success"
    result, wanted = gimp.pixels(encoding=encoding), expected(before)
    assert distance(result, luminance(wanted) if grey else wanted).mean() < (
        0.006 if depth == "U8" else 0.001
    )
    assert depth == "U8" or len(np.unique(result)) > 1500


@pytest.mark.parametrize("precision", ["U8_NON_LINEAR", "U16_NON_LINEAR", "FLOAT_NON_LINEAR"])
@pytest.mark.parametrize(
    "profile",
    [bytes(pyvips.Image.profile_load("p3")), swapped_lut_profile()],
    ids=["matrix", "table"],
)
def test_a_profile_is_obeyed_as_it_is_in_a_file(gimp, profile, precision):
    gimp.open(photo(), precision, icc_profile=profile)
    assert gimp.script("bool(image.get_color_profile())")
    assert gimp.script(RUN) == "success"
    gimp.script("image.set_color_profile(Gimp.ColorProfile.new_rgb_srgb())")
    wanted = nst.stylize(gimp.home / "in.png", "udnie")
    assert distance(gimp.pixels(), wanted).mean() < 1.2 < distance(wanted, expected()).mean()


def test_several_layers_and_a_selected_mask(gimp):
    gimp.open(photo())
    gimp.script("""
        image.insert_layer(other := layer.copy(), None, 0)
        other.add_mask(mask := other.create_mask(Gimp.AddMaskType.WHITE))
        stylize(image, [mask, layer], style='udnie')""")
    assert np.array_equal(gimp.pixels(), expected())
    assert np.array_equal(gimp.pixels(TOP), expected())


def test_a_new_layer_shows_only_the_selection(gimp):
    gimp.open(photo())
    gimp.script("""
        layer.set_offsets(8, 0)
        layer.add_mask(layer.create_mask(Gimp.AddMaskType.COPY))
        image.select_rectangle(Gimp.ChannelOps.REPLACE, 0, 0, 48, 64)
        stylize(image, [layer], style='udnie', new_layer=True)""")
    result = gimp.pixels(TOP, "R'G'B'A u8")
    assert np.array_equal(gimp.pixels(), photo())
    assert np.array_equal(result[:, :40, :3], expected()[:, :40])
    assert result[0, :, 3].tolist() == [255] * 40 + [0] * 56
    assert gimp.script(f"{TOP}.get_offsets()[1:]") == [8, 0]
    assert np.array_equal(*(gimp.pixels(f"{each}.get_mask()", "Y u8") for each in (TOP, "layer")))


def test_a_group_goes_to_a_new_layer(gimp):
    gimp.open(photo())
    gimp.script("""
        image.insert_layer(group := Gimp.GroupLayer.new(image, 'group'), None, 0)
        image.reorder_item(layer, group, 0)
        stylize(image, [group], style='udnie')""")
    assert np.array_equal(gimp.pixels(), photo())
    assert np.array_equal(gimp.pixels(TOP), expected())


def test_text_stays_text(gimp):
    gimp.open(photo())
    assert gimp.script("""
        font = Gimp.context_get_font()
        text = Gimp.TextLayer.new(image, 'Hi', font, 40, Gimp.Unit.pixel())
        image.insert_layer(text, None, 0)
        stylize(image, [text]), [each.is_text_layer() for each in image.get_layers()]
    """) == ["success", [False, True, False]]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("layer.set_lock_content(True)", "locked"),
        (
            "image.insert_layer(g := Gimp.GroupLayer.new(image, 'g'), None, 0); "
            "image.reorder_item(layer, g, 0); g.set_lock_content(True)",
            "locked",
        ),
        ("image.convert_indexed(0, 0, 16, False, False, '')", "Image > Mode > RGB"),
        ("layer.set_offsets(50, 0); image.select_rectangle(2, 0, 0, 9, 9)", "does not touch"),
    ],
)
def test_what_cannot_be_painted_is_explained(gimp, step, words):
    gimp.open(photo())
    gimp.script(f"{step}\n0")
    before = gimp.pixels()
    assert words in gimp.script(RUN)
    assert np.array_equal(gimp.pixels(), before)


def test_the_new_layer_for_a_selection_in_a_locked_group_goes_above_the_group(gimp):
    gimp.open(photo())
    gimp.script("""
        image.insert_layer(group := Gimp.GroupLayer.new(image, 'g'), None, 0)
        image.reorder_item(layer, group, 0)
        group.set_lock_content(True)
        image.select_rectangle(2, 0, 0, 48, 64)
    """)
    assert gimp.script("stylize(image, [layer], new_layer=True)") == "success"
    result = gimp.pixels("image.get_layers()[0]", "R'G'B'A u8")
    assert np.array_equal(result[:, :48, :3], nst.stylize(photo())[:, :48])
    assert not result[:, 48:, 3].any()


def test_a_wrong_style_is_explained(gimp):
    gimp.open(photo())
    assert "Did you mean udnie" in gimp.script("stylize(image, [layer], style='udni')")
    assert "no longer open" in gimp.script("stylize(image, [layer], style='layer:1:gone')")


@pytest.mark.parametrize("quality", ["instant", "draft"])
def test_another_layer_is_a_style_like_a_file(gimp, quality):
    gimp.open(strokes())
    number = gimp.script("layer.get_id()")
    results = []
    for style in (f"layer:{number}", str(save(gimp.home / "style.png", strokes()))):
        gimp.open(photo())
        assert (
            gimp.script(f"stylize(image, [layer], style={style!r}, quality={quality!r})")
            == "success"
        )
        results.append(gimp.pixels())
    assert distance(*results).mean() < 1 < distance(results[0], photo()).mean() / 10


@pytest.mark.parametrize(
    "change",
    ["layer.invert(False)", "image.select_rectangle(2, 0, 0, 9, 9)", "image.remove_layer(layer)"],
)
def test_a_change_made_meanwhile_is_not_overwritten(gimp, change):
    gimp.open(photo())
    start_slow(gimp, "draft")
    gimp.user(change)
    assert gimp.script.result() == "success"
    assert gimp.user(f"{TOP}.get_name()") == "Background (painted)"
    assert distance(gimp.pixels(TOP), photo()).mean() > 10
    if "remove" not in change:
        assert np.array_equal(gimp.pixels(), ~photo() if "invert" in change else photo())


def test_cancel_leaves_the_image_and_stops_the_work(gimp):
    """GIMP's Cancel button kills the plug-in."""
    gimp.open(photo(900, 600))
    pid = start_slow(gimp, "best")
    os.kill(*processes(gimp.home, "nst-stylize.py"), signal.SIGKILL)
    assert gimp.script.result() != "success"

    def is_idle():
        ticks = cpu_ticks(pid)
        time.sleep(0.5)
        return cpu_ticks(pid) == ticks

    until(is_idle, 30)
    assert np.array_equal(gimp.pixels(), photo(900, 600))


def test_the_worker_stays_warm_and_is_replaced_after_a_crash(gimp):
    gimp.open(photo(300, 200))
    pid = start_slow(gimp, "best")
    os.kill(pid, signal.SIGKILL)
    assert "worker stopped" in gimp.script.result()
    until(lambda: not is_alive(pid))
    assert gimp.script(RUN) == "success"
    warm = processes(gimp.home, WORKER)
    gimp.script(RUN)
    assert processes(gimp.home, WORKER) == warm != [pid]


def test_a_broken_installation_is_explained_on_click(home):
    with Gimp(home) as gimp:
        gimp.open(photo())
        link = gimp.profile / "plug-ins/nst-stylize/link.json"
        link.write_text(link.read_text().replace(WORKER, "missing"))
        assert re.search("No module named missing.*install.sh", gimp.script(RUN))
        link.write_text(link.read_text().replace("bin/python", "bin/gone"))
        assert "cannot be started" in gimp.script(RUN)
        link.unlink()
        assert "does not know where nst is" in gimp.script(RUN)


def test_a_sandboxed_gimp_reaches_the_service(home):
    with Gimp(home, flatpak=True) as gimp:
        assert not gimp.script(f"os.path.exists({worker.COMMAND[0]!r})")
        gimp.open(photo())
        assert "nst service install --gimp" in gimp.script(RUN)
        with subprocess.Popen(worker.COMMAND) as service:
            try:
                until(lambda: list(home.glob(".local/state/nst/worker/*/socket")))
                assert gimp.script(RUN) == "success"
            finally:
                service.kill()
        assert np.array_equal(gimp.pixels(), expected())


def test_the_manuals_batch_example(home):
    install(home)
    save(home / "photo.png")
    page = (REPOSITORY / "docs/gimp.md").read_text()
    (home / "paint.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    command = re.search(r"^gimp-console .*", page, re.MULTILINE)[0]
    subprocess.run([*sandbox(home), "sh", "-c", command], check=True, timeout=300)
    assert np.array_equal(load(home / "painted.png"), expected(strength=0.8))
