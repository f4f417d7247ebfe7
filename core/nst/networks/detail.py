"""The network that doubles a painting along its strokes, and combs in bristle marks."""

from nst.networks.graph import Graph
from nst.networks.transform import LEAK


def detail_graph() -> Graph:
    """It has no normalisation, so a pixel depends on its neighbourhood alone."""
    net = Graph(margin=12, border=12)
    fine = net.relu(net.conv("in", net.picture, 16), LEAK)

    x = net.add_noise("noise2", net.relu(net.conv("down", fine, 48, kernel=4, stride=2), LEAK))
    x = net.add(net.conv("coarse.out", net.relu(net.conv("coarse.in", x, 48), LEAK), 48), x)

    x = net.add_noise("noise1", net.enlarge(net.conv("up", x, 16, kernel=1)))
    x = net.relu(net.add(net.conv("skip", fine, 16), x), LEAK)
    x = net.relu(net.conv("fine.in", x, 32), LEAK)
    net.upconv("out", net.add(net.conv("fine.out", x, 16, kernel=1), fine), 3)
    return net
