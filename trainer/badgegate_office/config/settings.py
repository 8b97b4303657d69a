"""site.toml: how the cards look."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from badgegate import limits
from badgegate_office.config.names import group_name

DEFAULT_PORT, DEFAULT_FILES_AT = 8883, "/etc/mosquitto/conf.d/badgegate"
"""Where a broker listens, and where it keeps its files. Ubuntu's AppArmor lets Mosquitto read below conf.d."""


HexColour = Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$")]


class GroupLook(Struct, frozen=True, forbid_unknown_fields=True):
    """How the cards of one group differ from the site's others."""

    name: Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARACTERS)]
    colour: HexColour | None = None
    label: Annotated[str, Meta(max_length=24)] = ""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    organisation: Annotated[str, Meta(max_length=limits.NAME_CHARACTERS)]
    colour: HexColour
    logo: str | None = None
    """This path starts from the site's folder."""
    layout: Literal["landscape", "upright"] = "landscape"
    portraits: Literal["colour", "grey"] = "colour"
    format: Literal[1] = 1
    show_id: bool = True
    if_found: Annotated[str, Meta(max_length=400)] = ""
    """What the back says. If it is empty, the back asks for the card to be returned to the organisation."""
    group: tuple[GroupLook, ...] = ()
    """A card takes the first of these whose group it was issued with."""

    def __post_init__(self) -> None:
        names = [group_name(each.name) for each in self.group]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two [[group]] tables have the name {twice[0]!r}; join them")

    def logo_in(self, folder: Path) -> Path | None:
        """Return the logo's path, given the site's folder. It may have been typed with Windows' backslashes."""
        return folder / self.logo.replace("\\", "/") if self.logo else None
