"""The settings under which new models are trained. docs/design/hash.md gives the reasons."""

from badgegate.formats.model import NmfSettings, Normalisation, Recipe, View, Zone

RECIPE = Recipe(
    views=(View((72, 112, 112, 128), (32, 36), equalisation=0.55), View((8, 8, 240, 304), (30, 38))),
    zones=(
        Zone("face", view=0, box=(72, 112, 112, 128), directions=88),
        Zone("eyes", view=0, box=(72, 116, 112, 44), directions=36),
        Zone("whole", view=1, box=(8, 8, 240, 304), directions=46),
    ),
    normalisation=Normalisation(detail_blur=1, strength_blur=1.2, floor=150),
    nmf=NmfSettings(patches=200, patch_size=4, ranks=(1, 2), iterations=(1, 2)),
    bits=3,
    limit=2,
)

MARGINS = (2.55, 3.5, 9.0)
"""Each zone's limit, as a multiple of the distance that 95% of normal captures stay under.

The face has the least room because it alone stops a morph. What the others guard against lies far outside them.
"""

TYPICAL_SPREAD = (0.026, 0.022, 0.012)
"""That of photographed faces. Drawn ones have less detail and so more noise, and would set the limits too wide."""

WIDEST = (0.35, 0.45, 0.35)
"""No card's limit exceeds this squared distance between unit vectors. Unrelated pictures lie about 2 apart."""

SHRINKAGE = 0.05
"""How far R is drawn towards its diagonal."""
