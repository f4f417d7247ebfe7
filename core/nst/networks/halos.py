"""How much of a picture's border each layer has to compute. Late layers need almost none."""

from nst.networks.graph import Graph, Layer


def halos(graph: Graph, border: int) -> dict[Layer, int]:
    """The cells round each map that the result depends on, out of `border` input pixels."""
    found = {graph.layers[-1]: 0}
    for layer in reversed(graph.layers):
        for source in layer.sources:
            wanted = max(halo_read(layer, found[layer]), found.get(source, 0))
            found[source] = min(wanted, int(border / source.scale))
    return found


def halo_read(layer: Layer, halo: int) -> int:
    """The cells round its sources that a layer reads to make `halo` cells round its own map."""
    if layer.op == "enlarge":
        return halo // 2 + 1
    return halo * layer.stride + max(layer.kernel - 1, 0) // 2
