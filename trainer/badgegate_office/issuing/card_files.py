"""The files in SITE/cards, which can always be drawn again from the registry."""

import functools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import msgspec

from badgegate.arrays import Colour
from badgegate.errors import BadgegateError, ConfigError, PhotoError, SiteError
from badgegate.formats.model import Model
from badgegate.policy import VISITORS
from badgegate_host import files
from badgegate_office.config.names import group_name
from badgegate_office.config.settings import GroupLook, Settings
from badgegate_office.registry import cards, keys
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import Holder, by_number, card_files
from badgegate_office.registry.site import SETTINGS, Site
from badgegate_trainer.cards.logo import read_logo
from badgegate_trainer.cards.render import CardFiles
from badgegate_trainer.cards.signer import draw_verified
from badgegate_trainer.cards.text import VISITOR_COLOUR, BackText, CardText
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.photos.portrait import as_printed
from badgegate_trainer.progress import Progress

_DESIGN = 2
"""Raise this when the design changes, so that `print` draws older files again."""


@dataclass(frozen=True)
class Artwork:
    """All that a recorded card is drawn from."""

    code: str
    jpeg: bytes
    grey: bool
    card_text: CardText

    @property
    def portrait(self) -> Colour:
        return as_printed(self.jpeg, self.grey)


@dataclass(frozen=True)
class Problem:
    """What stopped the work for one person or one row, while the rest went on."""

    subject: str
    error: BadgegateError


@dataclass(frozen=True)
class Particulars:
    """What a card says of its holder."""

    id: str
    name: str
    role: str
    last_day: date
    first_day: date | None
    groups: int
    """The mask of the groups that the card was issued with."""
    host: str


def particulars_of(holder: Holder) -> Particulars:
    card = holder.card
    assert card
    return Particulars(holder.id, holder.name, holder.role, card.last_day, card.first_day, card.groups, holder.host)


def card_text_for(site: Site, who: Particulars, settings: Settings | None = None) -> CardText:
    """Return what this person's card shows, under site.toml or under `settings` that have not been saved."""
    settings, visitor = settings or site.settings, bool(who.groups & VISITORS)
    look = _look_of(site, settings, VISITORS if visitor else who.groups)
    return CardText(
        organisation=settings.organisation,
        name=who.name,
        role=who.role,
        expires=who.last_day,
        colour=(look and look.colour) or (VISITOR_COLOUR if visitor else settings.colour),
        logo=settings.logo_in(site.path),
        id=who.id if settings.show_id else "",
        starts=who.first_day,
        visitor=visitor,
        host=who.host,
        label=look.label if look else "",
    )


def back_text_for(site: Site, settings: Settings | None = None) -> BackText:
    """Return what the back of every card shows, under site.toml or under `settings` that have not been saved."""
    settings = settings or site.settings
    owner = settings.organisation.strip().removesuffix(".") or "reception"
    if_found = settings.if_found.strip() or f"If found, please return this card to {owner}."
    return BackText(settings.organisation, if_found, settings.colour, settings.logo_in(site.path))


def design_checksum(site: Site) -> int:
    """Return a checksum, never 0, of what site.toml puts on cards. A bad logo raises ConfigError."""
    settings = site.settings
    try:
        logo = read_logo(path).data if (path := settings.logo_in(site.path)) else b""
    except PhotoError as error:
        raise ConfigError(f"{site.path / SETTINGS}: the logo cannot be used: {error}") from error
    shown = (_DESIGN, settings.organisation, settings.colour, settings.show_id, settings.if_found, settings.group)
    return 1 + zlib.crc32(msgspec.json.encode(shown) + logo)


def _look_of(site: Site, settings: Settings, mask: int) -> GroupLook | None:
    bits = group_bits(site) if settings.group else {}
    return next((look for look in settings.group if bits.get(group_name(look.name), 0) & mask), None)


def artwork_of(site: Site, holder: Holder) -> Artwork:
    if not holder.card or not (jpeg := stored_jpeg(site, holder.number)):
        raise SiteError(f"the registry has no portrait of {holder}; issue a new card from a photo")
    code = cards.code_of(site, holder.number, holder.card.issued)
    return Artwork(code, jpeg, holder.card.grey, card_text_for(site, particulars_of(holder)))


def is_written(site: Site, holder: Holder) -> bool:
    return bool(holder.card and holder.card.written) and all(path.exists() for path in card_files(site, holder.id))


def write_card_files(site: Site, number: int, issued: int, drawn: CardFiles) -> None:
    """Write a card's files, unless it has been replaced or revoked meanwhile. They are private: a copy is the card."""
    with site.transaction():
        holder = by_number(site, number)
        if not (holder and holder.card and holder.card.issued == issued >= holder.cutoff):
            return
        for path, data in zip(card_files(site, holder.id), (drawn.png, drawn.pdf), strict=True):
            path.parent.mkdir(0o700, exist_ok=True)
            files.write_durably(path, data, private=True)
        cards.mark_written(site, number, issued, design_checksum(site))


def redraw_files(site: Site, holders: Sequence[Holder], progress: Progress) -> list[Problem]:
    """Write the same cards again in the site's present design, and return whatever went wrong."""
    design_checksum(site)
    model = functools.cache(lambda number: keys.trained(site, number).model)
    pairs, problems = [(holder, holder.card) for holder in holders if holder.card], []
    jobs = ((artwork_of(site, each), model(card.model), keys.public_key(site, card.key)) for each, card in pairs)
    for (holder, card), drawn in zip(
        pairs, progress(in_parallel(_draw, jobs), len(pairs), "Drawing cards"), strict=True
    ):
        if isinstance(drawn, CardFiles):
            write_card_files(site, holder.number, card.issued, drawn)
        else:
            problems.append(Problem(str(holder), drawn))
    return problems


def _draw(job: tuple[Artwork, Model, bytes]) -> CardFiles | BadgegateError:
    artwork, model, public_key = job
    try:
        return draw_verified(artwork.code, artwork.portrait, artwork.card_text, model, public_key)
    except BadgegateError as error:
        return error
