"""Where and in what precision to compute. PyTorch is imported only when it is needed."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nst.errors import SettingsError

if TYPE_CHECKING:
    import torch

# Present when an NVIDIA driver is loaded: on Linux, under WSL and on Windows.
NVIDIA_DRIVERS = (
    "/dev/nvidiactl",
    "/usr/lib/wsl/lib/libcuda.so.1",
    "C:/Windows/System32/nvcuda.dll",
)


def cores() -> int:
    """The processors this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def has_nvidia_driver() -> bool:
    return any(Path(each).exists() for each in NVIDIA_DRIVERS)


def has_bfloat16() -> bool:
    """Whether the processor has x86's instructions for it."""
    from numpy._core._multiarray_umath import __cpu_features__

    return bool(__cpu_features__["AVX512BF16"])


@cache
def resolve(name: str) -> str:
    """The device that a `device` setting means here. Raises SettingsError if there is none."""
    if name == "cpu" or (name == "auto" and not has_nvidia_driver()):
        return "cpu"
    import torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name == "mps":
        present = torch.backends.mps.is_available()
    else:
        present = (torch.device(name).index or 0) < torch.cuda.device_count()
    if not present:
        raise SettingsError(f"There is no device {name} here. Use cpu, or run `nst doctor`.")
    return name


@cache
def _default_threads() -> int:
    import torch

    return torch.get_num_threads()


def torch_device(name: str, threads: int | None) -> "torch.device":
    import torch

    default = _default_threads()  # Asked first, since the setting is the whole process's.
    torch.set_num_threads(threads or default)
    return torch.device(resolve(name))


def training_dtype(device: "torch.device") -> "torch.dtype":
    """For work with gradients: bfloat16 where the hardware has it, else float32."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and has_bfloat16()
    return torch.bfloat16 if native else torch.float32
