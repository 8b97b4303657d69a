"""A roster's rows as entries of a contact sheet, before anything is issued."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from badgegate.errors import BadgegateError
from badgegate.images import decode_colour
from badgegate_trainer.cards.contact import Entry, thumbnail
from badgegate_trainer.cards.portrait import portrait_from
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.roster.reading import Row
from badgegate_trainer.site.card_files import stored_jpeg
from badgegate_trainer.site.holders import look_up
from badgegate_trainer.site.site import Site


def preview(site: Site, rows: Sequence[Row]) -> Iterator[Entry]:
    """One for each row."""
    return in_parallel(_entry, ((row, _on_card(site, row)) for row in rows))


def _on_card(site: Site, row: Row) -> bytes | None:
    holder = look_up(site, row.id)
    return stored_jpeg(site, holder.number) if holder else None


def _entry(job: tuple[Row, bytes | None]) -> Entry:
    row, jpeg = job
    heading = f"{row.id or '?'} · row {row.number}"
    if isinstance(wanted := row.wanted, BadgegateError):
        return Entry(row.name, heading, str(wanted))
    details = "\n".join(str(each)[:120] for each in (heading, wanted.role, wanted.last_day) if each)
    if not isinstance(wanted.photo, Path):
        return Entry(row.name, details, thumbnail(decode_colour(jpeg)) if jpeg else f"there is no photo for {row.id}")
    try:
        return Entry(row.name, details, thumbnail(portrait_from(wanted.photo, wanted.frame)))
    except BadgegateError as error:
        return Entry(row.name, details, str(error).replace(str(wanted.photo), wanted.photo.name))
