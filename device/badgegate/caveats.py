"""What a verdict left unchecked. A caveat's code is stored in logs, so it never changes. Its words may."""

from enum import StrEnum
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from badgegate.verifier import Verdict, Verifier


class Caveat(StrEnum):
    message: str

    def __new__(cls, code: str, message: str = "") -> Self:
        caveat = str.__new__(cls, code)
        caveat._value_, caveat.message = code, message
        return caveat

    NO_COLOUR = "no-colour", "the picture is grey, so the portrait's colour was not checked"


def caveat_of(verdict: "Verdict", verifier: "Verifier") -> Caveat | None:
    """Return the caveat of a portrait that was judged on less than its card's model can check."""
    model = verifier.rules.models.get(verdict.claims.model) if verdict.claims and verdict.zones else None
    return Caveat.NO_COLOUR if model and "colour" in model.recipe.kinds and not verdict.in_colour else None
