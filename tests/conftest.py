import signal

import pytest

from nst import Monitor
from nst.perceptual import downloads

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


def downloaded(name, pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(pytestconfig.cache.mkdir("networks")))
        return downloads.fetch(name, Monitor())


def lent(name, file):
    path = downloads.stored_path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(file)
    return path


@pytest.fixture(scope="session")
def vgg_file(pytestconfig):
    """The real VGG-16, downloaded once."""
    return downloaded("vgg16", pytestconfig)


@pytest.fixture
def vgg(home, vgg_file):
    """The user has VGG-16."""
    return lent("vgg16", vgg_file)


@pytest.fixture
def resnet(home, pytestconfig):
    """The user has ResNet-18."""
    return lent("resnet18", downloaded("resnet18", pytestconfig))
