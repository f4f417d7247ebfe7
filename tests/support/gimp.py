"""Real GIMP 3, in the root that tests/get-gimp builds."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import suppress
from multiprocessing.connection import Client
from pathlib import Path

import numpy as np
from PIL import Image

from support.commands import REPOSITORY, run, until

ROOT = REPOSITORY / ".gimp-root"
SETTINGS = '(config-version "3.0.4")\n(show-welcome-dialog no)\n(check-updates no)\n'
CONSOLE = "gimp-console -i -d"
DESKTOP = """Xvfb :7 -screen 0 1400x900x24 -nolisten tcp &
until xdotool getdisplaygeometry; do sleep 0.1; done
openbox &
gimp -n -d --no-splash"""
SAMPLES = {"u8": np.uint8, "u16": np.uint16, "float": np.float32, "double": np.float64}


def sandbox(home, *, flatpak=False):
    """The start of a command in the root. Like Flatpak's, the sandbox can be blind to nst."""
    ours = [] if flatpak else [REPOSITORY, Path(sys.prefix), Path(sys.base_prefix)]
    words = ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for name in ("usr", "etc", "var", "bin", "sbin", "lib", "lib64"):
        words += ["--ro-bind-try", ROOT / name, f"/{name}"]
    for folder in ours:
        words += ["--ro-bind", folder, folder] * (folder != Path("/usr"))
    words += ["--ro-bind", "/dev/null", "/.flatpak-info"] * flatpak
    words += ["--bind", home, home, "--chdir", home, "--clearenv"]
    variables = {
        "HOME": home,
        "PATH": "/usr/bin",
        "LANG": "C.UTF-8",
        "DISPLAY": ":7",
        "NO_AT_BRIDGE": "1",
    }
    for name, value in variables.items():
        words += ["--setenv", name, value]
    return ["bwrap", "--unshare-pid", "--unshare-net", "--die-with-parent", *words]


def install(home):
    """The filter goes in as it does for a user who has never started GIMP."""
    run("nst", "install-gimp", env={"HOME": str(home)})
    return home / ".config/GIMP/3.0"


def processes(home, word):
    """The host's numbers of the user's processes that have a word in their command line."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            mine = f"HOME={home}".encode() in (folder / "environ").read_bytes().split(b"\0")
            found += [int(folder.name)] * (
                mine and word.encode() in (folder / "cmdline").read_bytes()
            )
    return found


class Remote:
    def __init__(self, socket):
        folder = os.open(socket.parent, os.O_RDONLY)
        until(socket.exists, 300)
        self._connection = Client(f"/proc/self/fd/{folder}/{socket.name}")
        os.close(folder)

    def start(self, code):
        self._connection.send_bytes(textwrap.dedent(code).strip().encode())

    def result(self):
        assert self._connection.poll(300), "GIMP does not answer"
        reply = json.loads(self._connection.recv_bytes())
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def __call__(self, code):
        self.start(code)
        return self.result()


class Gimp:
    """`script` runs code in GIMP, and `user` can do so while that is busy."""

    def __init__(self, home, *, desktop=False, flatpak=False):
        self.home, self.profile = home, install(home)
        (self.profile / "gimprc").write_text(SETTINGS)
        for name in ("remote-script", "remote-user"):
            (folder := self.profile / "plug-ins" / name).mkdir(exist_ok=True)
            shutil.copy(Path(__file__).with_name("gimp_remote.py"), folder / f"{name}.py")
            (folder / f"{name}.py").chmod(0o755)
            (home / name).unlink(missing_ok=True)
        command = [*sandbox(home, flatpak=flatpak), "sh", "-c", DESKTOP if desktop else CONSOLE]
        with (home / "gimp.log").open("w") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, cwd=home)
        self.script, self.user = Remote(home / "remote-script"), Remote(home / "remote-user")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def open(self, pixels, precision=None, **options):
        """Both remotes then have `image` and `layer`."""
        Image.fromarray(pixels).save(self.home / "in.png", compress_level=1, **options)
        number = self.script(f"image, layer = load('in.png', {precision!r})\nimage.get_id()")
        self.user(f"image = Gimp.Image.get_by_id({number})\nlayer = image.get_layers()[0]\n0")

    def pixels(self, layer="layer", encoding="R'G'B' u8"):
        size = self.user(f"dump({layer}, {encoding!r}, 'dump')")
        return np.fromfile(self.home / "dump", SAMPLES[encoding.split()[-1]]).reshape(*size, -1)

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return self.user(
            f"import subprocess\nsubprocess.run({command}, capture_output=True, text=True).stdout"
        )

    def window(self, title):
        """Left, top, width and height, or None."""
        said = self.xdotool(
            "search", "--onlyvisible", "--name", title, "getwindowgeometry", "--shell"
        )
        values = dict(each.split("=") for each in said.split())
        return tuple(int(values[key]) for key in ("X", "Y", "WIDTH", "HEIGHT")) if values else None

    def click(self, x, y):
        self.xdotool("mousemove", x, y, "sleep", 0.1, "click", 1)

    def screen(self, box=(0, 0, 1400, 900)):
        self.user(f"screenshot('screen.png', {box})")
        return np.array(Image.open(self.home / "screen.png").convert("RGB"))
