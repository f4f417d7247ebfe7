"""One encoder and decoder, with a gated residual branch for each collection at three sizes."""

import hashlib
from collections.abc import Sequence

import numpy as np

from nst.networks import transform
from nst.networks.graph import Graph, Weights, weight_shapes


def gated_graph(gates: int = 1) -> Graph:
    """The network with that many gates open. With none it is the auto-encoder."""
    net = Graph(margin=56, border=56)
    half, quarter, x = transform.encode(net)
    if gates:
        x = net.add_noise("noise8", x)
        for index in range(2):
            x = transform.block(net, f"block8.{index}", x, gates)

    x = transform.rise_to_quarter(net, transform.block(net, "block8.2", x), quarter)
    if gates:
        x = net.add_noise("noise4", x)
        for index in range(2):
            x = transform.block(net, f"block4.{index}", x, gates)

    x = transform.rise_to_half(net, x, half)
    if gates:
        inner = net.relu(net.conv("block2.in", x, gates * x.channels), transform.LEAK)
        x = net.add(net.conv("block2.out", inner, x.channels, kernel=1), x)

    transform.draw(net, x)
    return net


GATED, AUTO_ENCODER = gated_graph(), gated_graph(0)
# The names of the tensors that all collections share.
TRUNK = tuple(weight_shapes(AUTO_ENCODER))


def fingerprint(weights: Weights) -> str:
    """Networks with the same one have the same trunk, so their gates can be mixed."""
    stored = (np.ascontiguousarray(weights[name], np.float16).tobytes() for name in TRUNK)
    return hashlib.sha256(b"".join(stored)).hexdigest()[:16]


def mixed(members: Sequence[Weights], shares: Sequence[float]) -> Weights:
    """Weights for `gated_graph(len(members))`, in which each block is x + Σ share · branch(x)."""
    weights = {}
    for name, first in members[0].items():
        shared = [np.float32(s) * each[name] for s, each in zip(shares, members, strict=True)]
        if name in TRUNK:
            weights[name] = first
        elif name.endswith(".out.weight"):
            weights[name] = np.concatenate(shared, 1)
        elif ".in." in name or ".norm." in name:
            weights[name] = np.concatenate([each[name] for each in members])
        else:
            weights[name] = np.sum(shared, 0)
    return weights
