import codecs
import plistlib
import re
import subprocess

import pytest
from support.commands import run, until
from support.pictures import save

from nst_cli import services

ODD = 'in $HOME %h "it\'s" \\ é\n;'


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch, tmp_path):
    """With no session bus and no systemctl, nothing is started."""
    monkeypatch.setenv("PATH", str(tmp_path))


def verified(name, tmp_path):
    unit = services.file_of(name)
    command = ["/usr/bin/systemd-analyze", "--user", "--man=no", "verify", unit]
    done = subprocess.run(
        command, capture_output=True, text=True, env={"XDG_RUNTIME_DIR": tmp_path}
    )
    assert (done.returncode, done.stderr) == (0, "")
    words = re.findall(r'"(.*?)"', re.search("ExecStart=(.*)", unit.read_text())[1])
    return [codecs.escape_decode(each.replace("%%", "%"))[0].decode().lstrip(":") for each in words]


def test_the_unit_is_valid_and_its_command_works_from_anywhere(tmp_path):
    save(tmp_path / ODD / "a.png")
    options = ("-o", "out", "-s", "udnie", "--strength", 0.5, "--preserve-color")
    assert (
        "systemctl --user" in run("nst", "service", "install", ODD, *options, cwd=tmp_path).stdout
    )
    with subprocess.Popen(verified(services.WATCH, tmp_path), cwd="/") as daemon:
        try:
            until((tmp_path / "out/a-udnie.png").exists)
        finally:
            daemon.terminate()
    run("nst", "service", "uninstall")
    assert not services.installed()


def test_the_service_for_gimp(tmp_path):
    run("nst", "service", "install", "--gimp")
    assert verified(services.GIMP, tmp_path)[-1] == "nst_cli.worker"


def test_a_mistake_is_found_before_it_becomes_a_service(tmp_path):
    run("nst", "service", "install", tmp_path, "-o", tmp_path, "-s", "nothing", status=2)
    assert not services.installed()


def test_a_launchd_agent_keeps_its_arguments():
    assert plistlib.loads(services.launchd_agent(services.WATCH, [ODD, "<&>"]))[
        "ProgramArguments"
    ] == [ODD, "<&>"]
