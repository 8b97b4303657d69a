"""What a site does by itself each day: backups, and deleting what it no longer needs to keep."""

import secrets
from pathlib import Path

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats.events import Kind
from badgegate_host.terminal import EXPECTED_ERRORS, explain
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.operations.backup import write_backup
from badgegate_office.operations.purge import Plan, Purged, plan_purge, purge
from badgegate_office.registry import audit, events, preferences, state
from badgegate_office.registry.site import Site
from badgegate_office.registry.vault import check_new_passphrase

MOST_KEPT = 1000


def set_retention(site: Site, event_days: int | None, visitor_days: int | None) -> Plan:
    """Say how long events and visitors' details are kept. Return what the next purge will delete."""
    plan = plan_purge(site, event_days, visitor_days)
    with site.transaction():
        preferences.update(site, event_days=event_days, visitor_days=visitor_days)
        audit.record(
            site, "set-retention", f"events: {event_days or 'for ever'}; visitors: {visitor_days or 'for ever'}"
        )
    return plan


def purge_by_retention(site: Site) -> Purged | None:
    """Delete what is past its time. Nothing is deleted while the clock is in doubt."""
    own = preferences.read(site)
    if site.clock_is_doubtful() or (own.event_days is None and own.visitor_days is None):
        return None
    return purge(site, plan_purge(site, own.event_days, own.visitor_days))


def set_backups(site: Site, folder: str, passphrase: str, kept: int) -> None:
    """Back up to `folder` each day, or with none stop. An empty passphrase leaves the one that is stored."""
    passphrase = passphrase or preferences.read(site).backup_passphrase
    if folder:
        check_new_passphrase(passphrase)
        if not (Path(folder).is_absolute() and Path(folder).is_dir()):
            raise SiteError(f"{folder} is not the full path of a folder on this computer", ErrorCode.NO_SUCH_FOLDER)
        if Path(folder).resolve().is_relative_to(site.path.resolve()):
            raise SiteError("a backup inside the site would be lost with it", ErrorCode.NO_SUCH_FOLDER)
    if not 1 <= kept <= MOST_KEPT:
        raise SiteError(f"keep from 1 to {MOST_KEPT} backups")
    with site.transaction():
        passphrase = passphrase if folder else ""
        preferences.update(
            site, backup_folder=folder, backup_passphrase=passphrase, backups_kept=kept, backup_failure=""
        )
        audit.record(site, "set-backups", folder or "off")


def backup_is_due(site: Site) -> bool:
    own = preferences.read(site)
    return bool(own.backup_folder) and not 0 <= site.now() - own.last_backup < DAY_SECONDS


def back_up(site: Site) -> Path:
    """Write a backup to the chosen folder, and only then delete this site's oldest there. A failure is recorded."""
    own, prefix = preferences.read(site), f"badgegate-{state.short_id(site)}-"
    if not own.backup_folder:
        raise SiteError("no folder has been chosen for backups", ErrorCode.NO_SUCH_FOLDER)
    target = Path(own.backup_folder, f"{prefix}{site.local(site.now()):%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}.backup")
    try:
        write_backup(site, target, own.backup_passphrase)
        others = sorted(set(target.parent.glob(f"{prefix}*.backup")) - {target}, reverse=True)
        for old in others[own.backups_kept - 1 :]:
            old.unlink()
    except EXPECTED_ERRORS as error:
        with site.transaction():
            preferences.update(site, backup_failure=explain(error))
            if not own.backup_failure:
                events.raise_alarm(site, "", Kind.BACKUP_FAILED, explain(error))
        raise
    preferences.update(site, last_backup=site.now(), backup_failure="")
    return target
