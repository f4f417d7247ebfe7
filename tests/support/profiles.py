"""An ICC profile made of look-up tables, as scanners and printers have."""

import struct

import numpy as np

# Linear sRGB to XYZ under D50.
TO_XYZ = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
WHITE = struct.pack(">3i", 63190, 65536, 54061)
STEPS, CURVE = 33, 4096


def _table(before, function, after):
    axis, line = np.linspace(0, 1, STEPS), np.linspace(0, 1, CURVE)
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(-1, 3)
    values = np.concatenate([*[before(line)] * 3, function(grid).ravel(), *[after(line)] * 3])
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    header = (
        b"mft2" + bytes([0, 0, 0, 0, 3, 3, STEPS, 0]) + identity + struct.pack(">2H", CURVE, CURVE)
    )
    return header + (values.clip(0, 1) * 65535).round().astype(">u2").tobytes()


def swapped_lut_profile():
    """Gamma 2.2, with red and blue swapped."""
    matrix = TO_XYZ[:, ::-1] / 2
    tags = {
        b"desc": b"desc" + struct.pack(">2I", 0, 8) + b"Swapped\0" + bytes(80),
        b"wtpt": b"XYZ " + bytes(4) + WHITE,
        b"A2B0": _table(lambda x: x**2.2, lambda rgb: rgb @ matrix.T, lambda x: x),
        b"B2A0": _table(
            lambda x: x,
            lambda xyz: xyz @ np.linalg.inv(matrix).T / 4 + 0.4,
            lambda x: (4 * (x - 0.4)).clip(0) ** (1 / 2.2),
        ),
    }
    offset, index, body = 132 + 12 * len(tags), b"", b""
    for name, data in tags.items():
        index += name + struct.pack(">2I", offset + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = (
        struct.pack(">I4xI", offset + len(body), 0x02100000) + b"mntrRGB XYZ " + bytes(12) + b"acsp"
    )
    return (
        (header.ljust(68, b"\0") + WHITE).ljust(128, b"\0")
        + struct.pack(">I", len(tags))
        + index
        + body
    )
