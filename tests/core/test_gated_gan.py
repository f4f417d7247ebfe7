"""The gated generator, and the parts of its lessons."""

import numpy as np
import pytest
import torch
from support.pictures import distance, photo, psnr, strokes

import nst
from nst import Monitor, catalogue, stylefile
from nst.backends.gated_gan import generator, paper
from nst.backends.gated_gan.collection import Collection
from nst.backends.gated_gan.generator import TRUNK, gated_graph
from nst.backends.gated_gan.survey import at, random_spots, traits
from nst.backends.gated_gan.trainer import new_survey
from nst.networks.network import Network
from nst.perceptual.artefacts import confetti, lattice
from nst.perceptual.outlines import contours, drawnness
from nst.perceptual.resnet import ResNet
from nst.training.photos import any_of, as_tensor

CPU = torch.device("cpu")
NAMES = ("cezanne", "monet", "ukiyoe", "vangogh")


def weights_of(name):
    return stylefile.read_weights(catalogue.find(name).source, gated_graph())


def painted(graph, weights, pixels):
    return Network(graph, weights, "cpu", 1).paint(pixels, None, 0, Monitor())


def test_the_four_collections_share_one_trunk():
    styles = catalogue.built_in("gated-gan")
    assert tuple(style.name for style in styles) == NAMES
    assert {generator.fingerprint(weights_of(n)) for n in NAMES} == {s.family for s in styles}
    assert len({style.family for style in styles}) == 1


def test_with_its_gates_shut_the_network_gives_the_photo_back():
    pixels, weights = photo(300, 200), weights_of("monet")
    rebuilt = painted(gated_graph(0), {name: weights[name] for name in TRUNK}, pixels)
    assert np.corrcoef(rebuilt.ravel(), pixels.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_mix_of_gates_is_their_weighted_sum(seed):
    """So a gate with no share counts for nothing, and two shares of one gate add up."""
    random = np.random.default_rng(seed)
    a, b, c = (weights_of(name) for name in random.permutation(NAMES)[:3])
    share = random.uniform(0.2, 0.8)
    two = painted(gated_graph(2), generator.mixed([a, b], [share, 1 - share]), photo())
    shares = [share / 3, 0, 1 - share, 2 * share / 3]
    four = painted(gated_graph(4), generator.mixed([a, c, b, a], shares), photo())
    assert distance(two, four).max() <= 1
    assert min(distance(two, painted(gated_graph(), w, photo())).mean() for w in (a, b)) > 2


@pytest.mark.parametrize("name", NAMES)
def test_a_sky_stays_blue_and_foliage_green(name):
    scene = np.zeros((256, 256, 3), np.uint8)
    scene[:128], scene[128:] = (95, 150, 220), strokes(("#3f7a2a", "#5f9a35", "#2a5520"), 256)[128:]
    result = nst.stylize(scene, name, stroke_size="native")
    sky, ground = result[:120].mean((0, 1)), result[136:].mean((0, 1))
    assert sky[2] > sky[0] + 20
    assert ground.argmax() == 1


def test_tiles_leave_no_seams():
    pixels, network = photo(1700, 420), Network(gated_graph(), weights_of("vangogh"), "cpu", None)
    ways = (network.paint_whole, network.paint_tiled)
    assert psnr(*(way(pixels, None, 0, Monitor()) for way in ways)) > 38


def test_our_resnet_is_torchvisions(resnet):
    import safetensors.torch
    import torchvision

    from nst.perceptual.vgg import standardised

    net, pictures = torchvision.models.resnet18().eval(), as_tensor(photo(96, 96)[None])
    net.load_state_dict(safetensors.torch.load_file(resnet), strict=False)
    wanted = torch.nn.Sequential(*list(net.children())[:-2])(standardised(pictures, torch.float32))
    ours = ResNet(CPU, Monitor())(pictures)["layer4"].float()
    assert (ours - wanted).norm() < 0.05 * wanted.norm()


def test_a_spot_is_compared_with_spots_like_it(vgg, resnet):
    torch.manual_seed(0)
    paintings = [np.full((160, 160, 3), (90, 140, 230), np.uint8), strokes(("#207020", "#90c040"))]
    sky = np.full((128, 128, 3), (150, 180, 220), np.uint8)
    photos = as_tensor(np.stack([sky, strokes(("#405030", "#708050"), 128)]))
    collection = Collection(paintings, photos, new_survey(CPU, Monitor()))
    like = collection.like(collection.places(at(traits(photos), random_spots(photos, 50))))
    yellowness = like["traits"][:, 2]
    assert yellowness[0::2].max() < 0 < yellowness[1::2].min()


def test_lines_lattices_and_confetti_are_told_from_paint():
    drawing = torch.ones(1, 3, 128, 128)
    drawing[..., ::8] = 0
    paint = as_tensor(photo(128, 128, "cat")[None])
    assert (drawnness(drawing), drawnness(1 - drawing)) == (1, 0)
    assert lattice(drawing, 8) > 20 * lattice(paint, 8)
    assert (
        confetti(drawing * torch.tensor([1, 0, 0])[:, None, None]).mean()
        > 20 * confetti(drawing).mean()
    )
    step = (torch.arange(128) >= 64).float().expand(1, 3, 128, 128)
    assert contours(step)[0, 0, 50].nonzero().flatten().tolist() == [62, 63, 64, 65]


def test_the_papers_discriminator_has_its_published_shape():
    net = paper.patch_discriminator(4)
    assert net(torch.zeros(1, 3, 128, 128)).shape == (1, 1 + 4, 19, 19)
    assert sum(each.numel() for each in net.parameters()) == pytest.approx(2.8e6, rel=0.02)


def test_a_step_of_the_papers_recipe_moves_one_gate_the_trunk_and_the_discriminator():
    lesson = paper.PaperLesson({"a": [strokes()], "b": [strokes()]}, any_of([photo()]), CPU)
    lesson.loss(lesson.state, 0, np.random.default_rng(0)).backward()
    moved = {name for name, each in lesson.state.items() if each.grad is not None}
    assert ("a/block2.in.weight" in moved) != ("b/block2.in.weight" in moved)
    assert {*TRUNK, "0.weight"} <= moved
