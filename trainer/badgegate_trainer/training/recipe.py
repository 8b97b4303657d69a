"""New models are trained under these settings. docs/design/hash.md gives the reasons."""

from dataclasses import dataclass

from badgegate.formats.model import NmfSettings, Normalisation, Recipe, View, Zone

SHRINKAGE = 0.05
"""R is drawn this far towards its diagonal."""


@dataclass(frozen=True)
class ZoneTraining:
    margin: float
    """The zone's limit is this multiple of the distance that 95% of normal captures stay under."""
    typical_spread: float
    """Photographed faces have this spread. Drawn ones have more, and would set the limits too wide."""
    widest: float
    """No card's limit exceeds this squared distance."""
    pool: int
    """This many OPCA directions are mixed into the zone's own. A forger cannot know which mixtures are used."""
    noise: float = 0
    """This much white noise on the view is added to R, so that OPCA forgives no nuisance without bound."""


@dataclass(frozen=True)
class Design:
    """This holds the recipe, which doors get, and the settings that only training needs."""

    recipe: Recipe
    zones: tuple[ZoneTraining, ...]
    exponent: float
    """Below 1, a card's limit leans towards a typical card's, since a few captures measure its spread only roughly."""


_FACE, _HEAD = (72, 112, 112, 128), (24, 16, 208, 288)

RECIPE = Recipe(
    views=(
        View(_FACE, (32, 36), equalisation=0.55),
        View(_FACE, (14, 16), kind="tone", kept=0.3),
        View(_HEAD, (26, 36), kind="tone", kept=0.32),
        View(_HEAD, (13, 36), kind="colour", kept=0.1),
    ),
    zones=(
        Zone("face", view=0, box=_FACE, directions=88),
        Zone("eyes", view=0, box=(72, 116, 112, 44), directions=40),
        Zone("skin", view=1, box=_FACE, directions=36),
        Zone("tone", view=2, box=_HEAD, directions=86),
        Zone("colour", view=3, box=_HEAD, directions=40),
    ),
    normalisation=Normalisation(detail_blur=1, strength_blur=1.2, floor=150),
    nmf=NmfSettings(patches=120, patch_size=4, ranks=(1, 2), iterations=(1, 2)),
    bits=3,
    limit=2,
)

DESIGN = Design(
    RECIPE,
    (
        ZoneTraining(margin=2.55, typical_spread=0.026, widest=0.35, pool=88),
        ZoneTraining(margin=3.3, typical_spread=0.022, widest=0.45, pool=40),
        ZoneTraining(margin=5.5, typical_spread=0.015, widest=0.3, pool=60, noise=0.02),
        ZoneTraining(margin=4.0, typical_spread=0.003, widest=0.08, pool=120, noise=0.05),
        ZoneTraining(margin=5.3, typical_spread=0.008, widest=0.25, pool=64, noise=0.05),
    ),
    exponent=0.6,
)
