"""Real installations. They borrow this environment's libraries, so nothing large is fetched."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from support.commands import REPOSITORY, tree
from support.pictures import load, save


def sh(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder):
    venv.create(folder, with_pip=True, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The project as a git repository of its own, in a folder with an awkward name."""
    folder = tmp_path_factory.mktemp("source") / "my nst"
    for name in ("core", "cli", "plugin"):
        shutil.copytree(REPOSITORY / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", "install.sh", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        sh(*git, *step)
    return folder


@pytest.fixture(scope="module")
def pip_settings():
    """A new home must not lose the way to the package index."""
    pairs = (
        each.split("=", 1)
        for each in sh(sys.executable, "-m", "pip", "config", "list").splitlines()
    )
    names = {
        key: "PIP_" + key.split(".")[-1].replace("-", "_").upper()
        for key in ("global.index-url", "global.cert", "global.trusted-host")
    }
    return {names[key]: value.strip("'") for key, value in pairs if key in names}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_package_paints_outside_the_checkout(tmp_path, source, route, pip_settings):
    programs, package = new_environment(tmp_path / "environment"), f"git+{source.as_uri()}"
    if route == "wheel":
        sh(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=source)
        (package,) = tmp_path.glob("*.whl")
    sh(
        programs / "pip",
        "install",
        "--no-deps",
        "--force-reinstall",
        package,
        env=os.environ | pip_settings,
    )
    assert sh(programs / "python", "-c", "import nst; print(nst.__file__)").startswith(
        str(tmp_path)
    )
    sh(programs / "nst-batch", save(tmp_path / "a.png"), "-o", tmp_path, cwd=tmp_path)
    assert load(tmp_path / "a-starry-night.png").shape == (64, 96, 3)
    sh(programs / "nst", "install-gimp")


def test_the_installer_paints_its_demo_runs_again_and_uninstalls(
    home, source, vgg, resnet, pip_settings
):
    new_environment(home / ".local/share/nst/environment")
    environment = os.environ | pip_settings | {"NST_TORCH_INDEX": ""}
    for _ in range(2):
        assert str(home / "nst-demo") in sh(source / "install.sh", "--demo", env=environment)
    assert tree(home / "nst-demo") == ["rocket-starry-night.jpg"]
    assert "udnie" in sh(home / ".local/bin/nst", "styles")
    assert (
        "_NST_BATCH_COMPLETE"
        in (home / ".local/share/bash-completion/completions/nst-batch").read_text()
    )
    sh(source / "install.sh", "--uninstall")
    assert not tree(home / ".local/share/bash-completion")
    assert not list((home / ".local/bin").iterdir())
    assert not list(home.glob("**/nst-stylize"))
    assert vgg.exists()
