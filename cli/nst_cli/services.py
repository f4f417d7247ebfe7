"""User services: systemd units and launchd agents."""

import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import platformdirs

from nst import NstError, places

WATCH, GIMP = "nst-watch", "nst-gimp"
DESCRIPTIONS = {WATCH: "nst: paint watched folders", GIMP: "nst: the worker for GIMP"}
REPLACED = " It replaces the earlier service; to watch several folders, use --config."
# The worker leaves when idle or upgraded, and a fresh one must be there at once.
RESTART_SECONDS = {WATCH: 10, GIMP: 1}


def file_of(name: str) -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"{name}.plist"
    return platformdirs.user_config_path("systemd/user") / f"{name}.service"


def installed() -> list[str]:
    return [name for name in DESCRIPTIONS if file_of(name).exists()]


def install(name: str, command: list[str]) -> str:
    """Write the service and start it. Returns what to tell the user."""
    if sys.platform == "win32":
        raise NstError("On Windows, start nst-watch from the Task Scheduler.")
    (path := file_of(name)).parent.mkdir(parents=True, exist_ok=True)
    replaced = REPLACED * (name == WATCH and path.exists())
    places.state().mkdir(parents=True, exist_ok=True)
    if sys.platform == "darwin":
        _run(_stop_command(name))
        path.write_bytes(launchd_agent(name, command))
        steps = [["launchctl", "bootstrap", f"gui/{os.getuid()}", str(path)]]
    else:
        path.write_text(systemd_unit(name, command))
        steps = [["systemctl", "--user", "daemon-reload"]]
        steps += [["systemctl", "--user", verb, name] for verb in ("enable", "restart")]
    if all(map(_run, steps)):
        return f"{name} is running, and starts when you log in. Its file is {path}.{replaced}"
    by_hand = " && ".join(map(shlex.join, steps))
    return (
        f"Wrote {path}, but it could not be started from here.{replaced} "
        f"In a login session, run: {by_hand}"
    )


def uninstall(name: str) -> None:
    _run(_stop_command(name))
    file_of(name).unlink()


def systemd_unit(name: str, command: list[str]) -> str:
    # The colon turns off the expansion of $NAME.
    start = " ".join(map(_quoted, [":" + command[0], *command[1:]]))
    variables = [f"Environment={_quoted('='.join(each))}" for each in places.environment().items()]
    lines = [
        "[Unit]",
        f"Description={DESCRIPTIONS[name]}",
        "StartLimitIntervalSec=0",
        "\n[Service]",
        f"ExecStart={start}",
        *variables,
        "Restart=always",
        f"RestartSec={RESTART_SECONDS[name]}",
        "KillMode=mixed",
        "OOMPolicy=continue",
        "\n[Install]",
        "WantedBy=default.target\n",
    ]
    return "\n".join(lines)


def launchd_agent(name: str, command: list[str]) -> bytes:
    log = str(places.state() / f"{name}.log")
    agent = {
        "Label": name,
        "ProgramArguments": command,
        "EnvironmentVariables": places.environment(),
        "KeepAlive": True,
        "ThrottleInterval": RESTART_SECONDS[name],
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    return plistlib.dumps(agent)


def _quoted(word: str) -> str:
    """One word for systemd, in which nothing is a specifier, a quote or a line's end."""
    plain = range(0x20, 0x7F)
    escaped = (
        chr(b) if b in plain and b not in b'"\\' else rf"\x{b:02x}" for b in os.fsencode(word)
    )
    return '"' + "".join(escaped).replace("%", "%%") + '"'


def _stop_command(name: str) -> list[str]:
    if sys.platform == "darwin":
        return ["launchctl", "bootout", f"gui/{os.getuid()}/{name}"]
    return ["systemctl", "--user", "disable", "--now", name]


def _run(command: list[str]) -> bool:
    try:
        return not subprocess.run(command, capture_output=True).returncode
    except OSError:
        return False
