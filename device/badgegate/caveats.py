"""What a verdict left unchecked. A caveat's code is stored in logs, so it never changes. Its words may."""

from typing import TYPE_CHECKING

from badgegate.faults import WordedCode

if TYPE_CHECKING:
    from badgegate.verifier import Verdict, Verifier


class Caveat(WordedCode):
    """A caveat names a check that could not be made of a card."""

    NO_COLOUR = "no-colour", "the picture is grey, so the portrait's colour was not checked"


def caveat_of(verdict: "Verdict", verifier: "Verifier") -> Caveat | None:
    """Return the caveat of a portrait that was judged on less than its card's model can check."""
    model = verifier.rules.models.get(verdict.claims.model) if verdict.claims and verdict.zones else None
    return Caveat.NO_COLOUR if model and "colour" in model.recipe.kinds and not verdict.in_colour else None
