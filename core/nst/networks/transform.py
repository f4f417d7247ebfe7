"""The light transform network behind the built-in styles."""

from nst.networks.graph import Graph, Layer

# The narrow layers have no norm to revive a dead channel, so their rectifiers leak.
LEAK = 0.2


def transform_graph() -> Graph:
    """Johnson et al.'s encoder, residual blocks and decoder at a tenth of the arithmetic.

    The blocks work at 1/8 and 1/4 size, skips carry the fine detail, and nothing runs at full
    size. Enlargement is bilinear throughout, so a flat map cannot turn into a checkerboard.
    Widths are multiples of 16, the block size of the fastest CPU kernels.
    """
    net = Graph(margin=56, border=56, recoloured=True)
    half = net.relu(net.conv("down2", net.picture, 16, kernel=4, stride=2), LEAK)
    quarter = net.relu(net.norm("down4.norm", net.conv("down4", half, 48, kernel=4, stride=2)))
    x = net.relu(net.norm("down8.norm", net.conv("down8", quarter, 80, kernel=4, stride=2)))

    x = net.add_noise("noise8", x)
    for index in range(3):
        x = _block(net, f"block8.{index}", x)

    x = net.add(net.enlarge(net.conv("up4", x, 48, kernel=1)), quarter)
    x = net.add_noise("noise4", x)
    for index in range(2):
        x = _block(net, f"block4.{index}", x)

    x = net.enlarge(net.conv("up2", x, 32, kernel=1))
    x = net.relu(net.add(net.conv("skip", half, 32, kernel=1), x), LEAK)
    net.upconv("out", net.relu(net.conv("strokes", x, 16), LEAK), 3)
    return net


def _block(net: Graph, name: str, x: Layer) -> Layer:
    inner = net.relu(net.norm(f"{name}.norm", net.conv(f"{name}.in", x, x.channels)))
    return net.add(net.conv(f"{name}.out", inner, x.channels), x)
