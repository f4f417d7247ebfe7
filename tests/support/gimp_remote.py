#!/usr/bin/env python3
"""A GIMP plug-in that runs the code a test sends it. It is installed under several names."""

import json
import os
import sys
import traceback
from multiprocessing.connection import Listener
from pathlib import Path

import gi

gi.require_versions({"Gimp": "3.0", "Gegl": "0.4", "Gdk": "3.0"})
from gi.repository import Gdk, Gegl, Gimp, Gio  # noqa: E402

NAME = Path(__file__).stem


def load(path, precision=None):
    image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(path))
    if precision and image.get_precision() != getattr(Gimp.Precision, precision):
        image.convert_precision(getattr(Gimp.Precision, precision))
    return image, image.get_layers()[0]


def stylize(image, layers, mode="NONINTERACTIVE", **arguments):
    """The message, or the status if there is none."""
    procedure = Gimp.get_pdb().lookup_procedure("python-fu-nst-stylize")
    config = procedure.create_config()
    config.set_properties(run_mode=getattr(Gimp.RunMode, mode), image=image, **arguments)
    config.set_core_object_array("drawables", layers)
    values = procedure.run(config)
    return values.index(values.length() - 1) if values.length() > 1 else values.index(0).value_nick


def dump(layer, encoding, path):
    whole = Gegl.Rectangle.new(0, 0, layer.get_width(), layer.get_height())
    Path(path).write_bytes(layer.get_buffer().get(whole, 1.0, encoding, Gegl.AbyssPolicy.NONE))
    return whole.height, whole.width


def screenshot(path, box):
    Gdk.init([])
    Gdk.pixbuf_get_from_window(Gdk.get_default_root_window(), *box).savev(path, "png", [], [])


def serve(procedure, *_):
    """Each message is statements, of which the last line is an expression to send back."""
    Gegl.init(None)
    procedure.persistent_ready()
    os.chdir(os.environ["HOME"])
    connection, names = Listener(NAME).accept(), dict(globals())
    while True:
        statements, _, last = connection.recv_bytes().decode().rpartition("\n")
        try:
            exec(statements, names)
            reply = {"value": eval(last, names)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        connection.send_bytes(json.dumps(reply, default=repr).encode())


class Remote(Gimp.PlugIn):
    def do_query_procedures(self):
        return [NAME]

    def do_set_i18n(self, name):
        return False

    def do_create_procedure(self, name):
        return Gimp.Procedure.new(self, name, Gimp.PDBProcType.PERSISTENT, serve, None)


Gimp.main(Remote.__gtype__, sys.argv)
