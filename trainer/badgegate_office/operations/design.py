"""How cards look: previews of a card that has not been issued, and changes to site.toml."""

import hashlib
from datetime import date
from pathlib import Path

import cv2
import msgspec
import numpy as np

from badgegate.arrays import Colour
from badgegate.errors import ErrorCode, SiteError
from badgegate.policy import EVERYONE, VISITORS
from badgegate.vision.qr import qr_modules
from badgegate_host import files
from badgegate_host.toml_edits import edit_document
from badgegate_office.config.names import group_name, tidy
from badgegate_office.config.settings import Settings
from badgegate_office.issuing.card_files import Particulars, card_text_for
from badgegate_office.issuing.planning import layout_named
from badgegate_office.issuing.request import Request, default_last_day
from badgegate_office.registry import audit
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.site import SETTINGS, Site
from badgegate_trainer.cards.logo import ON_BACK, read_logo
from badgegate_trainer.cards.render import render_card
from badgegate_trainer.photos.portrait import as_printed, portrait_from, to_jpeg
from badgegate_trainer.simulate.portraits import draw_portrait

_SPECIMEN = "SPECIMEN " * 30
"""A preview's code is no card's, so a preview is no key."""


def preview_card(site: Site, request: Request, settings: Settings | None = None) -> bytes:
    """Return a PNG of the card that a request would give. Without a photo it shows a drawn face."""
    settings, bits, today = settings or site.settings, group_bits(site), site.today()
    mask = sum({bits.get(group_name(name), 0) for name in request.groups or ()} - {EVERYONE, VISITORS})
    first_day: date | None = request.first_day if request.first_day and request.first_day > today else None
    last_day = request.last_day or (first_day or today if request.visitor else default_last_day(today, first_day))
    identifier, name, role, host = (tidy(each or "") for each in (request.id, request.name, request.role, request.host))
    who = Particulars(
        identifier, name, role, last_day, first_day, mask | (VISITORS if request.visitor else EVERYONE), host
    )
    layout = layout_named(settings.layout)
    size = (round(layout.portrait.width), round(layout.portrait.height))
    portrait = as_printed(to_jpeg(cv2.resize(_portrait(site, request), size)), settings.portraits == "grey")
    text = card_text_for(site, who, settings)
    return render_card(layout, portrait, qr_modules(_SPECIMEN), text).png


def design_version(site: Site) -> str:
    """Return a text that changes whenever site.toml does."""
    return hashlib.sha256((site.path / SETTINGS).read_bytes()).hexdigest()


def save_design(site: Site, settings: Settings, logo: Path | None, version: str) -> None:
    """Write site.toml, unless it has changed since it had this `version`. `logo` is a new picture to copy in."""
    data = read_logo(logo, ON_BACK).data if logo else None
    if data:
        settings = msgspec.structs.replace(settings, logo=f"logo-{hashlib.sha256(data).hexdigest()[:8]}.png")
    with site.transaction():
        if design_version(site) != version:
            raise SiteError(
                "someone else has changed the design meanwhile; save again to replace theirs",
                ErrorCode.CHANGED_MEANWHILE,
            )
        if data and settings.logo:
            files.write_durably(site.path / settings.logo, data)
        path = site.path / SETTINGS
        files.write_durably(path, edit_document(files.read_text(path), settings, path).encode())
        audit.record(site, "set-design")


def _portrait(site: Site, request: Request) -> Colour:
    if isinstance(request.photo, Path):
        return portrait_from(request.photo, request.frame, site.face_detector)
    return draw_portrait(np.random.default_rng(3)) if request.photo is None else request.photo
