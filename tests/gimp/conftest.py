import os
import shutil

import pytest
from support.gimp import ROOT, Gimp


@pytest.fixture(scope="session", autouse=True)
def _needs_gimp():
    if not (ROOT / "complete").exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("GIMP is not there; tests/get-gimp fetches it on Debian")


@pytest.fixture(scope="module")
def gimp(request, tmp_path_factory, vgg_file):
    home = tmp_path_factory.mktemp("gimp")
    (data := home / ".local/share/nst").mkdir(parents=True)
    shutil.copy(vgg_file, data)
    with Gimp(home, desktop=getattr(request.module, "DESKTOP", False)) as running:
        yield running
