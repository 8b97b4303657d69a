"""Creating a site, guarding its signing keys, and vouching for the computer's clock."""

from pathlib import Path

from badgegate import limits
from badgegate.formats import cose
from badgegate_host import files
from badgegate_office.config.names import tidy
from badgegate_office.config.templates import template
from badgegate_office.registry import audit, doors, keys, policies, state
from badgegate_office.registry.site import POLICY, REGISTRY, SETTINGS, Site, check_vacant
from badgegate_office.registry.vault import check_new_passphrase
from badgegate_office.sync.bundles import publishing
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.training.trained import Trained

FIRST_DOOR = "main"


def create_site(
    path: Path,
    model: Trained | None = None,
    organisation: str | None = None,
    progress: Progress = silent,
    timezone: str | None = None,
) -> Site:
    """Make a site with one door. By default a model is trained, and the organisation is the folder's name."""
    import tzlocal

    from badgegate_trainer.cards.render import DEFAULT_COLOUR
    from badgegate_trainer.training.train import train

    check_vacant(path)
    path.mkdir(0o700, parents=True, exist_ok=True)
    model = model or train(cose.new_key(), progress=progress).trained
    organisation = tidy(path.resolve().name if organisation is None else organisation)[: limits.NAME_CHARACTERS]
    (path / REGISTRY).touch(0o600, exist_ok=False)
    files.write_durably(path / SETTINGS, template(SETTINGS, organisation=organisation, colour=DEFAULT_COLOUR).encode())
    policy = template(POLICY, timezone=timezone or tzlocal.get_localzone_name() or "UTC")
    files.write_durably(path / POLICY, policy.encode())
    state.initialise(site := Site(path))
    with publishing(site):
        policies.store(site, [policy], stamp=0)
        keys.add_key(site)
        keys.add(site, model)
        doors.add(site, FIRST_DOOR)
        audit.record(site, "create-site")
    return site


def set_passphrase(site: Site, passphrase: str | None) -> None:
    """Encrypt the signing keys under a passphrase, or with None keep them without one."""
    if passphrase is not None:
        check_new_passphrase(passphrase)
    site.require_keys()
    with site.transaction():
        site.store_vault(site.vault, passphrase)
        audit.record(site, "set-passphrase" if passphrase else "remove-passphrase")


def confirm_clock(site: Site) -> None:
    """Record a person's word that the computer's clock is right, however far it is from the site's last change."""
    with site.transaction():
        audit.record(site, "confirm-clock", f"the last change was on {site.local(site.last_change):%Y-%m-%d}")
        state.update(site, last_change=site.now())
