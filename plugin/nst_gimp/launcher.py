#!/usr/bin/env python3
"""Installed as nst-stylize/nst-stylize.py, beside a copy of this package."""

if __name__ == "__main__":
    import sys

    import gi

    gi.require_versions({"Gimp": "3.0", "Gegl": "0.4", "Babl": "0.1"})
    from gi.repository import Gimp

    from nst_gimp.procedure import NeuralStyle

    Gimp.main(NeuralStyle.__gtype__, sys.argv)
