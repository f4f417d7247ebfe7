"""An ONNX model in bfloat16 on OpenVINO, since ONNX Runtime has no such convolution for x86."""

import sys
from collections import deque
from functools import cache
from threading import Event, Lock
from typing import Any

from nst.imaging.pixels import Samples

# Importing OpenVINO reports to its makers, unless this package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
import openvino  # noqa: E402

_core = cache(openvino.Core)
# Its bindings set themselves up in a process's first run, and deadlock if a second one joins in.
_first_run, _set_up = Lock(), Event()


class Bfloat16Session:
    """Runs like ONNX Runtime's session. Each caller at a time has `threads` of its own."""

    def __init__(self, model: bytes, threads: int) -> None:
        self._model, self._threads = model, threads
        self._idle = deque[Any]()

    def run(self, _outputs: None, feed: dict[str, Samples]) -> list[Samples]:
        with _first_run:
            if not _set_up.is_set():
                results = self._run(feed)
                _set_up.set()
                return results
        return self._run(feed)

    def _run(self, feed: dict[str, Samples]) -> list[Samples]:
        try:
            request = self._idle.pop()
        except IndexError:  # Requests to one compiled model would take turns.
            request = self._compiled().create_infer_request()
        results = list(request.infer(feed, share_inputs=True).values())
        self._idle.append(request)
        return results

    def _compiled(self) -> Any:
        options = {
            "INFERENCE_PRECISION_HINT": "bf16",
            "INFERENCE_NUM_THREADS": self._threads,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,  # Two processes would choose the same cores.
        }
        return _core().compile_model(_core().read_model(self._model), "CPU", options)
