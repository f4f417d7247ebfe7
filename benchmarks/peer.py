"""A peer as its users run it, with random weights: peer.py johnson|gated PHOTO RESULT.jpg"""

import sys

import gated_generator
import johnson
import numpy as np
from PIL import Image

if __name__ == "__main__":
    name, photo, result = sys.argv[1:]
    network = {"johnson": johnson.Johnson, "gated": gated_generator.generator}[name]()
    painted = johnson.paint(network, np.asarray(Image.open(photo).convert("RGB")))
    Image.fromarray(painted).save(result, quality=95, subsampling=0)
