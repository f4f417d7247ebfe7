"""Reading a picture that is used as a style."""

import numpy as np

from nst.backends.contract import Scene
from nst.catalogue import Style
from nst.errors import PictureError, StyleError
from nst.imaging.colour import to_working
from nst.imaging.pixels import with_depth
from nst.imaging.sources import load_frame
from nst.imaging.transparency import fill_hidden, visibility


def read_picture(style: Style) -> Scene:
    """Alpha selects the part that counts. Raises StyleError."""
    try:
        frame = load_frame(style.source)
    except PictureError as error:
        raise StyleError(f"The style cannot be used: {error}") from error
    if frame.alpha is None:
        return Scene(to_working(frame))
    alpha = with_depth(frame.alpha, np.uint8)
    if not alpha.any():
        raise StyleError(f"The style {style.name} is wholly transparent.")
    return Scene(fill_hidden(to_working(frame), visibility(alpha)), alpha)
