"""site.toml: how the cards look."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from badgegate import limits

DEFAULT_PORT, DEFAULT_FILES_AT = 8883, "/etc/mosquitto/conf.d/badgegate"
"""Where a broker listens, and where it keeps its files. Ubuntu's AppArmor lets Mosquitto read below conf.d."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    organisation: Annotated[str, Meta(max_length=limits.NAME_CHARACTERS)]
    colour: Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$")]
    logo: str | None = None
    """Relative to the site's folder."""
    layout: Literal["landscape", "upright"] = "landscape"
    portraits: Literal["colour", "grey"] = "colour"
    format: Literal[1] = 1
