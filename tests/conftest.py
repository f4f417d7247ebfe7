import signal

import pytest

from nst import Monitor
from nst.perceptual import vgg_files

# A run in the background ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test is a new user."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    for name in ("DATA_HOME", "STATE_HOME", "CONFIG_HOME", "CACHE_HOME"):
        monkeypatch.delenv(f"XDG_{name}", raising=False)
    for name in ("GIMP3_DIRECTORY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(scope="session")
def vgg_file(pytestconfig):
    """The real VGG-16, downloaded once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(pytestconfig.cache.mkdir("vgg")))
        return vgg_files.fetch("vgg16", Monitor())


@pytest.fixture
def vgg(home, vgg_file):
    """The user has VGG-16."""
    path = vgg_files.stored_path("vgg16")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(vgg_file)
    return path
