"""Making a new site."""

import secrets
from pathlib import Path

import tzlocal

from badgegate import cose, limits
from badgegate_door import database, files
from badgegate_trainer.cards.render import DEFAULT_COLOUR
from badgegate_trainer.site import generations
from badgegate_trainer.site.bundles import changing
from badgegate_trainer.site.doors import add_door
from badgegate_trainer.site.names import tidy
from badgegate_trainer.site.schema import SCHEMA
from badgegate_trainer.site.site import POLICY, REGISTRY, SETTINGS, Site, check_vacant
from badgegate_trainer.site.templates import template
from badgegate_trainer.site.vault import Vault
from badgegate_trainer.training.trained import Trained

FIRST_DOOR = "main"


def create_site(path: Path, model: Trained, organisation: str | None = None) -> Site:
    """`organisation` is by default the folder's name."""
    check_vacant(path)
    organisation = tidy(path.resolve().name if organisation is None else organisation)[: limits.NAME_CHARACTERS]
    path.mkdir(0o700, parents=True, exist_ok=True)
    (path / REGISTRY).touch(0o600, exist_ok=False)
    settings = template(SETTINGS, organisation=organisation, colour=DEFAULT_COLOUR)
    files.write_durably(path / SETTINGS, settings.encode())
    files.write_durably(path / POLICY, template(POLICY, timezone=tzlocal.get_localzone_name() or "UTC").encode())

    site, vault = Site(path, database.connect(path / REGISTRY, SCHEMA)), Vault(cose.new_key(), {})
    row = [cose.public_key(vault.root), vault.seal(None), secrets.token_bytes(16)]
    site.db.execute("INSERT INTO site VALUES (0, ?, ?, 0, ?, 0)", row)
    with changing(site):
        generations.add_key(site)
        generations.add_model(site, model)
        add_door(site, FIRST_DOOR)
    return site
