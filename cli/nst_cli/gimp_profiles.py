"""Finding GIMP's profiles, and putting the filter in them."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import nst_gimp
from nst import places
from nst_cli import worker

PLUG_IN = "nst-stylize"
VERSIONS = ("3.0", "3.2")
PROGRAMS = ("gimp", "gimp-3.2", "gimp-3.0", "gimp-3")
PACKAGE = Path(nst_gimp.__file__).parent
NOT_FOUND = "GIMP 3 was not found. The filter is ready for when you install and start it."
NEEDS_3 = (
    "The filter needs GIMP 3, and only GIMP 2 was found. Get GIMP 3 from gimp.org or Flathub, "
    "start it once, then run `nst install-gimp`."
)


def _homes() -> list[Path]:
    """The folders that hold a profile for each version; the usual one first."""
    home = Path.home()
    if sys.platform == "win32":
        return [Path(os.environ["APPDATA"], "GIMP")]
    if sys.platform == "darwin":
        return [home / "Library/Application Support/GIMP"]
    return [
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "GIMP"),
        home / ".var/app/org.gimp.GIMP/config/GIMP",
        home / "snap/gimp/current/.config/GIMP",
    ]


def existing_profiles() -> list[Path]:
    found = [path for home in _homes() for path in sorted(home.glob("3.*")) if path.is_dir()]
    if chosen := os.environ.get("GIMP3_DIRECTORY"):
        found.insert(0, Path.home() / chosen)
    return list(dict.fromkeys(found))


def wanted_profiles() -> list[Path]:
    """Before GIMP's first start there are none, and one is made for it to find.

    A profile is never made beside an older one: GIMP would then skip moving the user's settings.
    """
    if (profiles := existing_profiles()) or obstacle():
        return profiles
    version = program_version() or ""
    homes = _homes()[:1] + [snap for snap in _homes()[2:] if snap.parents[1].is_dir()]
    versions = [version] if version.startswith("3.") else VERSIONS
    return [home / each for home in homes for each in versions]


def has_old_profile() -> bool:
    return any(path for home in _homes() for path in home.glob("2.*"))


def obstacle() -> str | None:
    """Why the filter has nowhere to go."""
    if existing_profiles():
        return None
    version = program_version() or ""
    if has_old_profile() and version.startswith("3."):
        return (
            "Start GIMP 3 once, so that it takes over your settings. Then run `nst install-gimp`."
        )
    if has_old_profile() or version.startswith("2."):
        return NEEDS_3
    return None


def program_version() -> str | None:
    """That of the newest GIMP on the PATH, such as 3.0."""
    versions = []
    for program in filter(None, map(shutil.which, PROGRAMS)):
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run([program, "--version"], capture_output=True, timeout=20).stdout
            versions += re.findall(r"\d+\.\d+", said.decode(errors="replace"))[:1]
    return max(versions, default=None)


def folder_in(profile: Path) -> Path:
    return profile / "plug-ins" / PLUG_IN


def files() -> Iterator[tuple[str, bytes]]:
    """What the filter's folder holds."""
    for source in sorted(PACKAGE.glob("*.py")):
        name = f"{PLUG_IN}.py" if source.stem == "launcher" else f"{PACKAGE.name}/{source.name}"
        yield name, source.read_bytes()
    link = {
        "command": worker.COMMAND,
        "state": str(places.state()),
        "environment": places.environment(),
    }
    yield "link.json", json.dumps(link, indent=2).encode()


def install(profile: Path) -> Path:
    uninstall(profile)
    folder = folder_in(profile)
    for name, content in files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / f"{PLUG_IN}.py").chmod(0o755)
    return folder


def uninstall(profile: Path) -> bool:
    folder = folder_in(profile)
    if found := os.path.lexists(folder):
        folder.unlink() if folder.is_symlink() else shutil.rmtree(folder)
    return found


def has_gimp() -> bool:
    """GIMP writes `pluginrc` when it starts. A profile without one may be of our making."""
    started = any((each / "pluginrc").exists() for each in existing_profiles())
    return started or is_sandboxed() or bool(program_version())


def is_sandboxed() -> bool:
    """Whether a Flatpak or Snap GIMP has been run here."""
    return any((Path.home() / each).is_dir() for each in (".var/app/org.gimp.GIMP", "snap/gimp"))
