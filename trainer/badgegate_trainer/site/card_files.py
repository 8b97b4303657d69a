"""The files in SITE/cards, which can always be drawn again from the registry."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from badgegate.errors import BadgegateError, SiteError
from badgegate.images import decode_colour
from badgegate_door import files
from badgegate_trainer.cards.making import draw
from badgegate_trainer.cards.render import CardFiles, Lettering
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.site.holders import Holder, by_number, card_files
from badgegate_trainer.site.site import Site


@dataclass(frozen=True)
class Artwork:
    """All that a recorded card is drawn from."""

    code: str
    jpeg: bytes
    lettering: Lettering


def lettering_for(site: Site, name: str, role: str, last_day: date) -> Lettering:
    look = site.settings
    return Lettering(look.organisation, name, role, last_day, look.colour, site.path / look.logo if look.logo else None)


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
        site.db.execute("UPDATE cards SET written = 1 WHERE holder = ? AND issued = ?", [number, issued])


def redraw(site: Site, holders: Iterable[Holder]) -> Iterator[str | None]:
    """Writes the same cards again, in the site's present look. Gives, for each, what went wrong if anything did."""
    holders = list(holders)
    for holder, drawn in zip(holders, in_parallel(_draw, (artwork_of(site, each) for each in holders)), strict=True):
        if isinstance(drawn, CardFiles) and holder.card:
            write_card_files(site, holder.number, holder.card.issued, drawn)
        yield f"{holder}: {drawn}" if isinstance(drawn, str) else None


def _draw(artwork: Artwork) -> CardFiles | str:
    try:
        return draw(artwork.code, decode_colour(artwork.jpeg), artwork.lettering)
    except BadgegateError as error:
        return str(error)
