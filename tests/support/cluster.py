import json
import os
import subprocess

from support.commands import line, until

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """A real Dask scheduler. Each worker is one process, with another home and working folder."""

    def __init__(self, folder):
        self.folder, self.file, self.workers = folder, folder / "scheduler.json", []
        self.scheduler = self._start("scheduler", "--port", 0)
        until(lambda: self.file.exists() and self.file.read_text().rstrip().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()

    def hire(self, count):
        for _ in range(count):
            self.workers.append(self._start("worker", "--nthreads", 1, "--no-nanny"))

    def wait_for_workers(self):
        log = self.folder / "worker.log"
        until(lambda: log.read_text().count("Registered to") == len(self.workers))

    def _start(self, role, *options):
        command = line("dask", role, "--scheduler-file", self.file, *LOCAL, *options)
        home = os.environ | {"HOME": str(self.folder), "TMPDIR": str(self.folder)}
        with (self.folder / f"{role}.log").open("a") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, env=home)
