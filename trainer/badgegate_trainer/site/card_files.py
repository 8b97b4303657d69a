"""The files in SITE/cards, which can always be drawn again from the registry."""

import functools
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from badgegate.errors import BadgegateError, ConfigError, PhotoError, SiteError
from badgegate.images import decode_colour
from badgegate.model import Model
from badgegate_door import files
from badgegate_trainer.cards.making import draw_verified
from badgegate_trainer.cards.render import CardFiles, Lettering, read_logo
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.site import generations
from badgegate_trainer.site.holders import Holder, by_number, card_files
from badgegate_trainer.site.site import SETTINGS, Site


@dataclass(frozen=True)
class Artwork:
    """All that a recorded card is drawn from."""

    code: str
    jpeg: bytes
    lettering: Lettering


def lettering_for(site: Site, name: str, role: str, last_day: date) -> Lettering:
    return Lettering(site.settings.organisation, name, role, last_day, site.settings.colour, site.logo)


def look_of(site: Site) -> int:
    """A checksum, never 0, of what site.toml puts on every card. Raises ConfigError if the logo cannot be read."""
    try:
        logo = read_logo(site.logo).data if site.logo else b""
    except PhotoError as error:
        raise ConfigError(f"{site.path / SETTINGS}: the logo cannot be used: {error}") from error
    return 1 + zlib.crc32(f"{site.settings.colour}{site.settings.organisation}".encode() + logo)


def stored_jpeg(site: Site, holder: int) -> bytes | None:
    jpeg: bytes | None = site.value("SELECT jpeg FROM portraits WHERE holder = ?", holder)
    return jpeg


def artwork_of(site: Site, holder: Holder) -> Artwork:
    if not holder.card or not (jpeg := stored_jpeg(site, holder.number)):
        raise SiteError(f"the registry has no portrait of {holder}; issue a new card from a photo")
    code = site.value("SELECT code FROM cards WHERE holder = ? AND issued = ?", holder.number, holder.card.issued)
    return Artwork(code, jpeg, lettering_for(site, holder.name, holder.role, holder.card.last_day))


def is_written(site: Site, holder: Holder) -> bool:
    return bool(holder.card and holder.card.written) and all(path.exists() for path in card_files(site, holder.id))


def write_card_files(site: Site, number: int, issued: int, drawn: CardFiles) -> None:
    """Does nothing if another command has replaced or revoked the card meanwhile. A copy is the card, so: private."""
    with site.transaction():
        holder = by_number(site, number)
        if not (holder and holder.card and holder.card.issued == issued >= holder.cutoff):
            return
        for path, data in zip(card_files(site, holder.id), (drawn.png, drawn.pdf), strict=True):
            path.parent.mkdir(0o700, exist_ok=True)
            files.write_durably(path, data, private=True)
        row = [look_of(site), number, issued]
        site.db.execute("UPDATE cards SET written = ? WHERE holder = ? AND issued = ?", row)


def redraw(site: Site, holders: Sequence[Holder]) -> Iterator[str | None]:
    """Writes the same cards again, in the site's present look. Gives, for each, what went wrong if anything did."""
    look_of(site)
    model = functools.cache(lambda number: generations.trained(site, number).model)
    cards = [(holder, holder.card) for holder in holders if holder.card]
    jobs = ((artwork_of(site, each), model(card.model), generations.public_key(site, card.key)) for each, card in cards)
    for (holder, card), drawn in zip(cards, in_parallel(_draw, jobs), strict=True):
        if isinstance(drawn, CardFiles):
            write_card_files(site, holder.number, card.issued, drawn)
        yield f"{holder}: {drawn}" if isinstance(drawn, str) else None


def _draw(job: tuple[Artwork, Model, bytes]) -> CardFiles | str:
    artwork, model, public_key = job
    try:
        return draw_verified(artwork.code, decode_colour(artwork.jpeg), artwork.lettering, model, public_key)
    except BadgegateError as error:
        return str(error)
