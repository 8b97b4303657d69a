"""Both layouts keep to these margins, sizes and colours. Lengths are printer dots."""

from badgegate_trainer.cards.drawing import (
    BLACK,
    channels,
)

SAFE_MARGIN = 24
"""A printer's drift or a pair of scissors may take this much, 2 mm, off each edge."""
SLOT_WIDTH = 154
"""A lanyard slot of this width, 13 mm, may be punched at the middle of the top edge."""
WIDE_LOGO = 3.5
"""A logo gets more room if its width is over this many times its height."""
SMALL = 22
"""The small print has this size."""
SPACED = 0.05
"""A role's letters are spaced out by this many ems."""

_LIGHTEST_PANEL = 0.6
"""A door takes its white from around the portrait and the code. A lighter colour there could pass for paper."""


def panel_colour(colour: str) -> str:
    """Return the colour for a patch beside the portrait or the code, which is black in place of a light one."""
    red, green, blue = channels(colour)
    return colour if 0.299 * red + 0.587 * green + 0.114 * blue <= _LIGHTEST_PANEL else BLACK
