"""Where files live. The XDG variables move them, on Linux."""

import os
from pathlib import Path

import platformdirs

WEIGHTS = Path(__file__).with_name("weights")
BUILT_IN_STYLES = WEIGHTS / "styles"
PHOTOS = Path(__file__).with_name("photos")


def data() -> Path:
    """The user's own styles, and downloaded networks."""
    return platformdirs.user_data_path("nst", appauthor=False)


def own_styles() -> Path:
    return data() / "styles"


def style_files() -> dict[str, tuple[Path, str]]:
    """Each name with its file and kind. An own style keeps a name that a release later takes."""
    folders = {"built-in": BUILT_IN_STYLES, "own": own_styles()}
    return {
        path.stem: (path, kind)
        for kind, folder in folders.items()
        for path in sorted(folder.glob("[!.]*"))
        if path.suffix != ".part" and path.is_file()
    }


def state() -> Path:
    """The ledger, locks and training checkpoints."""
    return platformdirs.user_state_path("nst", appauthor=False)


def cache() -> Path:
    """What can be made again."""
    return platformdirs.user_cache_path("nst", appauthor=False)


def environment() -> dict[str, str]:
    """The variables that a process started from elsewhere needs to find the same files."""
    names = ("XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
    return {name: os.environ[name] for name in names if name in os.environ}
