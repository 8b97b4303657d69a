"""A model: all that is needed to hash a portrait. Once a card has been issued under it, it never changes."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from badgegate.formats.cose import Key

_Small = Annotated[int, Meta(ge=1, le=64)]
_Pixels = Annotated[int, Meta(ge=0, le=320)]
_Positive = Annotated[float, Meta(gt=0, le=100)]
Rectangle = tuple[_Pixels, _Pixels, _Pixels, _Pixels]
"""A rectangle is x, y, width and height in a framed portrait of 256 x 320."""


class View(Struct, frozen=True, forbid_unknown_fields=True):
    """A view is a part of the portrait, reduced to `size` and normalised."""

    box: Rectangle
    size: tuple[_Pixels, _Pixels]
    equalisation: Annotated[float, Meta(ge=0, le=1)] = 0
    """This is how far its histogram is flattened.

    That undoes tone curves, and at 1 blows up the noise of plain areas.
    """
    kind: Literal["detail", "tone", "colour"] = "detail"
    kept: Annotated[float, Meta(ge=0, le=1)] = 0
    """In a view of tone or colour, this is the share that is kept of what printers and lamps change."""


class Zone(Struct, frozen=True, forbid_unknown_fields=True):
    """A zone is a part of a view that has to match by itself."""

    name: str
    view: Annotated[int, Meta(ge=0)]
    box: Rectangle
    directions: Annotated[int, Meta(ge=1, le=512)]


class Normalisation(Struct, frozen=True, forbid_unknown_fields=True):
    """These settings divide detail by its own local strength. Blurs are standard deviations in a view's pixels."""

    detail_blur: _Positive
    strength_blur: _Positive
    floor: Annotated[float, Meta(gt=0, le=10_000)]
    """This is added to the squared strength, so that noise in flat areas is not blown up."""


class NmfSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """These are the sizes of the two stages of NMF-NMF."""

    patches: Annotated[int, Meta(ge=1, le=1024)]
    """This is the paper's p: the number of patches in each zone."""
    patch_size: _Small
    """This is the paper's m: the side of a patch, in pixels."""
    ranks: tuple[_Small, _Small]
    iterations: tuple[_Small, _Small]


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """A recipe is the part of a model that is chosen, and not learnt."""

    views: Annotated[tuple[View, ...], Meta(min_length=1, max_length=5)]
    zones: Annotated[tuple[Zone, ...], Meta(min_length=1, max_length=5)]
    normalisation: Normalisation
    nmf: NmfSettings
    bits: Annotated[int, Meta(ge=1, le=8)]
    """This many low bits are kept of each direction's cell number."""
    limit: _Positive
    """A zone matches up to this mean squared distance from the centres of its cells, measured in cells."""

    @property
    def kinds(self) -> tuple[str, ...]:
        """Return the kind of each zone's view."""
        return tuple(self.views[zone.view].kind for zone in self.zones)

    @property
    def checks_tone(self) -> bool:
        """Return whether this sees more than detail. Under a model that does not, a forger can change skin and hair."""
        return "tone" in self.kinds


class Model(Struct, frozen=True, forbid_unknown_fields=True):
    """A model is a recipe, its key, and the projection that was learnt for them."""

    recipe: Recipe
    key: Key
    """The hash key places the patches, starts the factorisations and shifts each card's cells."""
    graph: bytes
    """This ONNX graph maps each zone's NMF-NMF features to its vector, and concatenates the vectors.

    The vector of a zone of detail has unit length.
    """
    known_answer: tuple[float, ...]
    """This is the vector of the test picture, with which a door proves that it computes what the trainer did."""
