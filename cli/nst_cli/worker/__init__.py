"""The process that paints for GIMP, whose own Python has no numerical libraries."""

import sys

COMMAND = (sys.executable, "-I", "-m", __name__)
