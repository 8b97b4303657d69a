"""A roster's rows as entries of a contact sheet, before anything is issued."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from badgegate.errors import BadgegateError
from badgegate.limits import NAME_CHARACTERS
from badgegate.vision.images import decode_colour
from badgegate_office.registry.cards import stored_jpeg
from badgegate_office.registry.holders import look_up
from badgegate_office.registry.site import Site
from badgegate_office.roster.reading import Row
from badgegate_trainer.cards.contact import Entry, printable, thumbnail
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.photos.portrait import portrait_from


def preview(site: Site, rows: Sequence[Row]) -> Iterator[Entry]:
    """Return an entry for each row, framing the photos on every core."""
    return in_parallel(_printable_entry, ((row, _on_card(site, row), site.face_detector) for row in rows))


def _on_card(site: Site, row: Row) -> bytes | None:
    holder = look_up(site, row.id)
    return stored_jpeg(site, holder.number) if holder else None


def _printable_entry(job: tuple[Row, bytes | None, Path | None]) -> Entry:
    return printable(_entry(*job))


def _entry(row: Row, jpeg: bytes | None, detector: Path | None) -> Entry:
    heading = f"{row.id or '?'}, row {row.number}"
    if isinstance(wanted := row.wanted, BadgegateError):
        return Entry(row.name, heading, str(wanted))
    name = (wanted.name or "")[:NAME_CHARACTERS]
    details = "\n".join(str(each)[:NAME_CHARACTERS] for each in (heading, wanted.role, wanted.last_day) if each)
    if not isinstance(wanted.photo, Path):
        return Entry(name, details, thumbnail(decode_colour(jpeg)) if jpeg else f"there is no photo for {row.id}")
    try:
        return Entry(name, details, thumbnail(portrait_from(wanted.photo, wanted.frame, detector)))
    except BadgegateError as error:
        return Entry(name, details, str(error).replace(str(wanted.photo), wanted.photo.name))
