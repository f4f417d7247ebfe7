"""`nst download` against a mirror of the test's own."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
import safetensors.numpy
from support.commands import run

from nst.perceptual import downloads

KEPT = {"features.0.weight": np.arange(400_000, dtype=np.float32)}
FILE = safetensors.numpy.save(KEPT | {name: np.ones(300_000, np.float32) for name in "az"})


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        if "/resolve/" not in self.path:
            return self.send_error(404)
        self.server.heard.append(self.headers)
        status = self.server.statuses[min(len(self.server.heard), len(self.server.statuses)) - 1]
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        body = {200: FILE, 206: FILE[first : last + 1]}.get(status, b"")
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return self.wfile.write(body)


def download(statuses, status=0, **variables):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.statuses, server.heard = statuses, []
        Thread(target=server.serve_forever, daemon=True).start()
        variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        done = run("nst", "download", "vgg19", env=os.environ | variables, status=status)
        server.shutdown()
    return server.heard, done.stderr


@pytest.mark.parametrize("statuses", [[206], [200], [503, 206]])
def test_only_the_wanted_tensors_are_stored(statuses):
    heard, _ = download(statuses, HF_TOKEN="for-the-mirror")
    assert {each["Authorization"] for each in heard} == {"Bearer for-the-mirror"}
    stored = safetensors.numpy.load_file(downloads.stored_path("vgg19"))
    np.testing.assert_equal(stored, KEPT)


@pytest.mark.parametrize("offline", ["0", "1"])
def test_a_failure_says_what_to_fetch_by_hand(offline):
    heard, said = download([404], status=1, HF_HUB_OFFLINE=offline)
    assert bool(heard) == (offline == "0")
    assert f"save it as {downloads.stored_path('vgg19')}" in said
    assert not downloads.stored_path("vgg19").exists()
