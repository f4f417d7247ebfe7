"""Arguments: how many idle seconds to stay for, if not the default."""

import os
import sys

from nst_cli.worker.server import serve

serve(*map(float, sys.argv[1:]))
os._exit(0)  # The thread that accepts connections cannot be joined.
