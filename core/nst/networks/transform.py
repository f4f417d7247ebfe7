"""The light transform network behind the built-in styles."""

from nst.networks.graph import Graph, Layer

# The narrow layers have no norm to revive a dead channel, so their rectifiers leak.
LEAK = 0.2


def transform_graph(*, swatched: bool = False) -> Graph:
    """Johnson et al.'s encoder, residual blocks and decoder at a tenth of the arithmetic.

    The blocks work at 1/8 and 1/4 size, skips carry the fine detail, and nothing runs at full
    size. Enlargement is bilinear throughout, so a flat map cannot turn into a checkerboard.
    Widths are multiples of 16, the block size of the fastest CPU kernels.

    A `swatched` network also gets two swatches of a painting, one for calm parts and one for busy.
    """
    net = Graph(margin=56, border=56, recoloured=True)
    half, quarter, x = encode(net)

    x = net.add_noise("noise8", x)
    for index in range(3):
        x = block(net, f"block8.{index}", x)

    x = net.add_noise("noise4", rise_to_quarter(net, x, quarter))
    for index in range(2):
        x = block(net, f"block4.{index}", x)

    draw(net, rise_to_half(net, x, half, ("calm", "busy") if swatched else ()))
    return net


def encode(net: Graph) -> tuple[Layer, Layer, Layer]:
    """The maps at 1/2, 1/4 and 1/8 size."""
    half = net.relu(net.conv("down2", net.picture, 16, kernel=4, stride=2), LEAK)
    quarter = net.relu(net.norm("down4.norm", net.conv("down4", half, 48, kernel=4, stride=2)))
    eighth = net.relu(net.norm("down8.norm", net.conv("down8", quarter, 80, kernel=4, stride=2)))
    return half, quarter, eighth


def block(net: Graph, name: str, x: Layer, branches: int = 1) -> Layer:
    """A residual block, or the sum of several that are laid side by side."""
    inner = net.relu(net.norm(f"{name}.norm", net.conv(f"{name}.in", x, branches * x.channels)))
    return net.add(net.conv(f"{name}.out", inner, x.channels), x)


def rise_to_quarter(net: Graph, x: Layer, quarter: Layer) -> Layer:
    return net.add(net.enlarge(net.conv("up4", x, 48, kernel=1)), quarter)


def rise_to_half(net: Graph, x: Layer, half: Layer, swatches: tuple[str, ...] = ()) -> Layer:
    x = net.enlarge(net.conv("up2", x, 32, kernel=1))
    for name in swatches:
        x = net.add_swatch(name, x)
    return net.relu(net.add(net.conv("skip", half, 32, kernel=1), x), LEAK)


def draw(net: Graph, x: Layer) -> None:
    net.upconv("out", net.relu(net.conv("strokes", x, 16), LEAK), 3)
