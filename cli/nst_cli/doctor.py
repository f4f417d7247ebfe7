"""Checks of the installation. Each finding that is not `ok` says what to do."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import nst
from nst import devices, places
from nst_cli import gimp_profiles, services

FORMAT_MODULES = ("pillow_heif", "pillow_jxl", "imagecodecs")
GI_PROBE = "import gi; gi.require_versions({'Gimp': '3.0', 'GimpUi': '3.0', 'Gtk': '3.0'})"


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    text: str


def examine() -> Iterator[Finding]:
    yield Finding("ok", f"nst {nst.__version__} on Python {sys.version.split()[0]}")
    for check in (_painting, _device, _formats, _styles, _networks, _ledger, _commands, _gimp):
        try:
            yield from check()
        except nst.NstError as error:
            yield Finding("problem", str(error))
        except Exception as error:  # A broken library can fail in any way.
            yield Finding("problem", f"{check.__name__[1:]}: {error!r}. Run install.sh again.")


def _painting() -> Iterator[Finding]:
    nst.stylize(places.PHOTOS / "cat.jpg", "starry-night", max_size=64, device="cpu")
    yield Finding("ok", f"Painting works, on {devices.cores()} cores")


def _device() -> Iterator[Finding]:
    import torch

    if devices.resolve("auto") == "cuda":
        yield Finding("ok", f"PyTorch {torch.__version__} uses {torch.cuda.get_device_name()}")
    elif devices.has_nvidia_driver():
        advice = "Update the driver; then run install.sh --uninstall, and install.sh."
        yield Finding("note", f"PyTorch {torch.__version__} cannot use the NVIDIA card. {advice}")
    else:
        yield Finding("ok", f"PyTorch {torch.__version__} uses the processor")


def _formats() -> Iterator[Finding]:
    if all(map(importlib.util.find_spec, FORMAT_MODULES)):
        yield Finding("ok", "HEIC and JPEG XL can be read")
    else:
        yield Finding("note", "For HEIC and JPEG XL, install nst with its `formats` extra.")


def _styles() -> Iterator[Finding]:
    from nst import catalogue

    yield Finding("ok", f"{len(catalogue.styles())} styles; your own are in {places.own_styles()}")
    for path in sorted(places.own_styles().glob("[!.]*")):
        try:
            catalogue.from_file(path)
        except nst.StyleError as error:
            yield Finding("problem", f"{error} Take it out with `nst styles remove`.")


def _networks() -> Iterator[Finding]:
    from nst.perceptual import downloads

    for name, use in downloads.NEEDED.items():
        if downloads.stored_path(name).exists():
            downloads.read(name, nst.Monitor())
            yield Finding("ok", f"{name} is here, for {use} offline")
        else:
            yield Finding(
                "note", f"{name}, for {use}, is fetched when needed or by `nst download`."
            )


def _ledger() -> Iterator[Finding]:
    from nst_cli.pipeline.ledger import Ledger, ledger_path

    with Ledger():
        yield Finding("ok", f"The ledger is {ledger_path()}")


def _commands() -> Iterator[Finding]:
    if not shutil.which("nst-batch"):
        yield Finding("note", f"Add {Path(sys.argv[0]).parent} to your PATH.")


def _gimp() -> Iterator[Finding]:
    profiles, version = gimp_profiles.existing_profiles(), gimp_profiles.program_version() or ""
    if not profiles:
        advice = gimp_profiles.obstacle() or "For the filter in GIMP 3, run `nst install-gimp`."
        yield Finding("note", advice)
        return
    yield from map(_filter_in, profiles)
    if not gimp_profiles.has_gimp():
        yield Finding("note", gimp_profiles.NOT_FOUND)
    if version.startswith("2.") and not gimp_profiles.is_sandboxed():
        yield Finding("note", gimp_profiles.NEEDS_3)
    if version.startswith("3.") and sys.platform == "linux" and not gimp_profiles.is_sandboxed():
        yield _gimp_python()
    if gimp_profiles.is_sandboxed() and services.GIMP not in services.installed():
        yield Finding("problem", "A Flatpak or Snap GIMP needs `nst service install --gimp`.")


def _filter_in(profile: Path) -> Finding:
    folder = gimp_profiles.folder_in(profile)
    launcher = folder / f"{gimp_profiles.PLUG_IN}.py"
    if not folder.is_dir():
        trouble = "is missing from"
    elif not all(
        (folder / name).is_file() and (folder / name).read_bytes() == content
        for name, content in gimp_profiles.files()
    ):
        trouble = "is damaged, or from another installation, in"
    elif not os.access(launcher, os.X_OK):
        trouble = "may not be run (no execute permission, or a noexec disk) in"
    else:
        return Finding("ok", f"The filter is in {profile}; GIMP finds it when it starts")
    return Finding("problem", f"The filter {trouble} {profile}. Run `nst install-gimp`.")


def _gimp_python() -> Finding:
    """GIMP starts Python plug-ins with the first python3 on its PATH."""
    python = shutil.which("python3")
    if python and not subprocess.run([python, "-c", GI_PROBE], capture_output=True).returncode:
        return Finding("ok", f"{python} can run GIMP's plug-ins")
    if python and Path(python).parent not in map(Path, os.defpath.split(os.pathsep)):
        advice = "Start GIMP from the desktop, or outside any virtual environment."
    else:
        advice = "Install python3-gi and gir1.2-gimp-3.0, or your system's Python support for GIMP."
    return Finding("problem", f"GIMP started from here cannot run Python plug-ins. {advice}")
