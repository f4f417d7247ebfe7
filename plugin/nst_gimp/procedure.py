"""The procedure that GIMP registers, and what running it does."""

from contextlib import ExitStack
from typing import Any

import gi
from gi.repository import Gegl, Gimp, GLib, GObject

from nst_gimp import choices, results
from nst_gimp.client import Call, FilterError
from nst_gimp.layers import Snapshot, chosen_layers
from nst_gimp.wire import Raster
from nst_gimp.wording import TITLE, time_left

NAME = "python-fu-nst-stylize"
STYLE_HELP = "A name from `nst styles`; a style file, checkpoint or picture; or layer:ID"


class NeuralStyle(Gimp.PlugIn):  # type: ignore[misc]
    def do_query_procedures(self) -> list[str]:
        return [NAME]

    def do_set_i18n(self, name: str) -> bool:
        return False

    def do_create_procedure(self, name: str) -> Any:
        procedure = Gimp.ImageProcedure.new(self, name, Gimp.PDBProcType.PLUGIN, _run, None)
        # Indexed images are let in, to be told what to do.
        procedure.set_image_types("*")
        sensitivity = Gimp.ProcedureSensitivityMask
        procedure.set_sensitivity_mask(sensitivity.DRAWABLE | sensitivity.DRAWABLES)
        procedure.set_menu_label("_Neural Style...")
        procedure.add_menu_path("<Image>/Filters/Artistic")
        procedure.set_documentation("Paint the layer in the style of a painting", STYLE_HELP, name)
        procedure.set_attribution("The nst authors", "MIT licence", "2027")
        _add_arguments(procedure)
        return procedure


def _add_arguments(procedure: Any) -> None:
    qualities = Gimp.Choice.new()
    for index, quality in enumerate(("instant", "draft", "standard", "best")):
        qualities.add(quality, index, quality.title(), "")
    stroke_help = "2 doubles the strokes; 0 paints at the layer's own pixels"
    quality_help = "For a picture as the style. The others are finer, and take minutes"
    arguments = [
        ("string", "style", "Style", STYLE_HELP, "starry-night"),
        ("double", "strength", "Str_ength", "How much of the painting shows", 0, 1, 1),
        ("double", "stroke-size", "Stroke si_ze", stroke_help, 0, 10, 1),
        ("boolean", "preserve-color", "_Preserve colour", "Keep the photo's colours", False),
        ("string", "second-style", "Blend with", "A style to blend with, or nothing", ""),
        ("double", "blend", "Secon_d style's share", "Its part of the blend", 0, 1, 0.5),
        ("choice", "quality", "_Quality", quality_help, qualities, "instant"),
        ("boolean", "new-layer", "Result on a _new layer", "Leave the layer as it is", False),
        ("int", "seed", "Seed", "Another number lays the strokes differently", 0, 2**31 - 1, 0),
    ]
    for kind, *description in arguments:
        getattr(procedure, f"add_{kind}_argument")(*description, GObject.ParamFlags.READWRITE)


def _run(procedure: Any, mode: Any, image: Any, drawables: list[Any], config: Any, *_: Any) -> Any:
    Gegl.init(None)
    try:
        painted = _stylize(procedure, mode, image, drawables, config)
    except Exception as error:  # GIMP shows the user nothing of an exception that escapes.
        text = str(error) if isinstance(error, FilterError) else f"{TITLE} failed ({error!r})."
        return procedure.new_return_values(Gimp.PDBStatusType.EXECUTION_ERROR, GLib.Error(text))
    status = Gimp.PDBStatusType.SUCCESS if painted else Gimp.PDBStatusType.CANCEL
    return procedure.new_return_values(status, GLib.Error())


def _stylize(procedure: Any, mode: Any, image: Any, drawables: list[Any], config: Any) -> bool:
    layers, session, previewed = chosen_layers(image, drawables, writing=False), None, None
    with ExitStack() as stack:
        if mode == Gimp.RunMode.INTERACTIVE:
            gi.require_versions({"GimpUi": "3.0", "Gtk": "3.0", "Gdk": "3.0"})
            from nst_gimp.dialog import ask

            previewer = ask(procedure, config, layers[0], stack)
            if not previewer:
                return False
            session, previewed = previewer.slow_session()

        choice, to_new = choices.read(config), config.get_property("new-layer")
        announced = mode == Gimp.RunMode.INTERACTIVE  # The dialog says where a locked one goes.
        layers = chosen_layers(image, layers, writing=not (to_new or announced))
        Gimp.progress_init(TITLE)
        paintings = []
        for index, layer in enumerate(layers):
            snapshot = Snapshot.take(layer)
            reused = session if not index and previewed and previewed.is_current() else None
            paintings.append((snapshot, _paint(snapshot, choice, reused, index, len(layers))))
    # Cancel kills this process, so nothing is changed until all is painted.
    results.write(image, paintings, to_new=to_new)
    return True


def _paint(
    snapshot: Snapshot, choice: choices.Choice, session: str | None, index: int, count: int
) -> Raster:
    rasters = {"layer": snapshot.raster, **choice.rasters}
    with Call("paint", rasters, settings=choice.settings, session=session) as call:
        for header, replied in call:
            if header.get("done"):
                return replied["picture"]
            Gimp.progress_update((index + header["fraction"]) / count)
            if (header["seconds_left"] or 0) > 3:
                Gimp.progress_set_text(f"{TITLE}: {time_left(header['seconds_left'])}")
    raise AssertionError("A call ends with a reply marked done.")
