"""The second step of issuing, and the slow one: framing the photo, and hashing, signing and drawing the card."""

from dataclasses import dataclass
from pathlib import Path

from badgegate.errors import PhotoError
from badgegate_office.issuing.planning import Plan, RenderJob
from badgegate_office.issuing.request import source_of
from badgegate_trainer.cards.render import CardFiles
from badgegate_trainer.photos.duplicates import fingerprints
from badgegate_trainer.photos.portrait import as_printed, portrait_from, to_jpeg

_TRIES_FOR_A_STORED_PORTRAIT = 8
"""A borderline portrait that has served on one card should not fail by chance when that card is replaced."""


@dataclass(frozen=True)
class RenderedCard:
    plan: Plan
    source: bytes | None
    """A digest of the photo's file and framing."""
    jpeg: bytes
    fingerprints: list[bytes]
    code: str
    files: CardFiles


def render(job: RenderJob) -> RenderedCard:
    """Make a card without touching the registry. Raises PhotoError or SiteError."""
    jpeg, source = _portrait(job)
    portrait = as_printed(jpeg, job.plan.grey)
    tries = _TRIES_FOR_A_STORED_PORTRAIT if isinstance(job.photo, bytes) else 1
    try:
        code, files = job.signer.make(job.plan.claims, portrait, job.plan.card_text, tries)
    except PhotoError as error:
        raise PhotoError(f"{job.photo}: {error}" if isinstance(job.photo, Path) else str(error)) from error
    return RenderedCard(job.plan, source, jpeg, fingerprints(portrait), code, files)


def _portrait(job: RenderJob) -> tuple[bytes, bytes | None]:
    """Return the portrait as a JPEG, with the digest of its source."""
    if isinstance(job.photo, bytes):
        before = job.plan.before
        return job.photo, before.card.source if before and before.card else None
    if isinstance(job.photo, Path):
        return to_jpeg(portrait_from(job.photo, job.frame, job.detector)), source_of(job.photo, job.frame)
    return to_jpeg(job.photo), None
