import json
import subprocess
from pathlib import Path

from support.commands import line, until


class Daemon:
    """nst-watch with --json, logging to files in `folder`."""

    def __init__(self, folder, *arguments, prefix=()):
        self._out, self._err = folder / "daemon.out", folder / "daemon.err"
        with self._out.open("a") as out, self._err.open("w") as err:
            command = [*prefix, *line("nst-watch", *arguments, "--json")]
            self.process = subprocess.Popen(command, stdout=out, stderr=err)
        until(lambda: "Watching" in self.said or self.process.poll() is not None)
        assert self.process.poll() is None, self.said

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)
        assert "Traceback" not in self.said, self.said

    @property
    def said(self):
        return self._err.read_text()

    def records(self, status):
        lines = self._out.read_text().splitlines(keepends=True)
        found = [json.loads(each) for each in lines if each.endswith("\n")]
        return [record for record in found if record["status"] == status]

    def wait(self, count, status="painted"):
        until(lambda: len(self.records(status)) >= count or self.process.poll() is not None)
        assert len(self.records(status)) == count, self.said
        return self.records(status)

    def painters(self):
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [
            int(each)
            for each in children
            if b"spawn_main" in Path(f"/proc/{each}/cmdline").read_bytes()
        ]
