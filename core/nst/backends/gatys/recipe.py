"""What each quality means, and how the settings alter it."""

import math
from dataclasses import dataclass, fields, replace

from nst.errors import SettingsError
from nst.imaging.pixels import Size
from nst.imaging.resample import scaled
from nst.settings import Settings
from nst.strokes import relative_scale

# The coarsest level is the last whose long side is still over this.
COARSEST = 100


@dataclass(frozen=True)
class Recipe:
    """Fields that share a name with a setting are its default.

    Attributes:
        schedule: iterations at long sides of about 128, 256, 512 and more pixels. With a single
            entry there is a single level.
        limit: the largest level, as a share of the size at which fast styles paint.
        published: use the paper's losses, network scaling and precision, and no preconditioner.
    """

    schedule: tuple[int, ...]
    limit: float = math.inf
    published: bool = False
    vgg: str = "vgg16"
    iterations: int | None = None
    alpha_beta: float = 0.12
    content_layers: str = "relu3_2,relu4_2"
    style_layers: str = "relu1_2,relu2_2,relu3_3,relu4_3"
    pooling: str = "max"
    start: str = "matched"
    optimizer: str = "lbfgs"
    tv_weight: float = 0


RECIPES = {
    "draft": Recipe((16, 16, 6), limit=0.512, start="meta"),
    "standard": Recipe((36, 36, 28, 16), limit=1),
    "best": Recipe((150, 150, 150, 60, 20)),
    "paper": Recipe(
        (500,),
        published=True,
        alpha_beta=1e-3,
        content_layers="relu4_2",
        style_layers="relu1_1,relu2_1,relu3_1,relu4_1,relu5_1",
        pooling="average",
        start="noise",
    ),
}


def recipe_for(settings: Settings) -> Recipe:
    chosen = {field.name: getattr(settings, field.name, None) for field in fields(Recipe)}
    recipe = replace(
        RECIPES[settings.quality or "standard"],
        **{k: v for k, v in chosen.items() if v is not None},
    )
    if recipe.start == "meta" and not settings.start and recipe.vgg != Recipe.vgg:
        recipe = replace(recipe, start="matched")  # The meta network would fetch a second VGG.
    if recipe.content_layers == recipe.style_layers == "none":
        raise SettingsError("content_layers and style_layers cannot both be none.")
    return replace(recipe, limit=math.inf) if settings.stroke_size == "native" else recipe


def levels(recipe: Recipe, size: Size) -> list[tuple[Size, int]]:
    """The sizes to optimise at, coarse to fine, each with its iterations."""
    factor = min(recipe.limit * relative_scale(size), 1)
    if len(recipe.schedule) == 1:
        sizes = [scaled(size, factor)]
    else:  # An icon is painted larger than it is: VGG would see no strokes in it.
        factor = max(factor, min(2 * COARSEST / max(size), 8))
        count = max(int(math.log2(span(size) * factor / COARSEST)), 0) + 1
        sizes = [scaled(size, factor / 2**level) for level in reversed(range(count))]
    steps = [recipe.schedule[min(level, len(recipe.schedule) - 1)] for level in range(len(sizes))]
    if recipe.start == "meta":  # It stands in for the coarse levels, and the last gets their work.
        sizes, steps = sizes[-1:], [round(sum(n / 4**at for at, n in enumerate(steps[::-1])))]
    if recipe.iterations is not None:
        steps = [round(each * recipe.iterations / steps[-1]) for each in steps]
    return list(zip(sizes, steps, strict=True))


def span(size: Size) -> float:
    """The long side; for a panorama, that of a 2:1 picture of its area."""
    return min(max(size), math.sqrt(2 * math.prod(size)))
