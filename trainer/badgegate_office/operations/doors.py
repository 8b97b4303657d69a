"""Adding and removing doors, and exporting their bundles."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats.reports import FIRST_RELEASE
from badgegate_host import files
from badgegate_host.folder import BUNDLE_SUFFIX, DoorFolder
from badgegate_office.config.names import door_name
from badgegate_office.registry import audit, doors, keys, state
from badgegate_office.registry.broker import Broker
from badgegate_office.registry.doors import Door, Removal, all_doors, find_door
from badgegate_office.registry.holders import Holder, cards_in_use
from badgegate_office.registry.site import Site
from badgegate_office.sync import broker as brokers
from badgegate_office.sync.bundles import publish, publishing
from badgegate_office.sync.delivery import Sync, finish_removal, synchronise

_WRITERS = 4


@dataclass(frozen=True)
class DoorChange:
    name: str
    folder: DoorFolder
    new_logins: Broker | None
    """The broker, if its file of passwords has changed and must be installed there."""


@dataclass(frozen=True)
class DoorReplaced(DoorChange):
    reported_config: Path | None
    """A copy of the old unit's door.toml, if that differs from the site's."""


@dataclass(frozen=True)
class DoorRemoved(DoorChange):
    sync: Sync
    pending: bool
    """Whether the door has yet to confirm its last bundle."""


@dataclass(frozen=True)
class DoorStolen(DoorChange):
    to_reprint: list[Holder]


@dataclass(frozen=True)
class Exported:
    paths: list[Path]
    behind: list[str]
    to_upgrade: list[str]
    """The doors that last reported a release that refuses these bundles."""
    sync: Sync


def add_door(site: Site, name: str, anyway: bool = False) -> DoorChange:
    """Add a door. A restored site that has heard from no door does so only if it is to do so `anyway`."""
    with publishing(site):
        _require_awareness(site, anyway)
        if doors.look_up(site, door_name(name)):
            raise SiteError(f"there is a door {name} already", ErrorCode.DOOR_EXISTS)
        doors.add(site, name)
        audit.record(site, "add-door", name)
    return DoorChange(name, site.door_folder(name), brokers.write_files(site))


def replace_door(site: Site, name: str, anyway: bool = False) -> DoorReplaced:
    """Give a door a new key, for a new unit in its place."""
    with publishing(site):
        _require_awareness(site, anyway)
        doors.replace_key(site, name := find_door(site, name).name)
        doors.update(site, name, removal=Removal.NONE)
        audit.record(site, "replace-door", name)
    return DoorReplaced(name, site.door_folder(name), brokers.write_files(site), _save_reported_config(site, name))


def report_stolen(site: Site, name: str) -> DoorStolen:
    """Cut off a stolen unit, and mark the models that it gave away."""
    with publishing(site):
        doors.replace_key(site, name := find_door(site, name).name)
        for each in keys.versions(site):  # The stolen unit may have held a bundle of any age.
            if each.kind == "model":
                keys.expose_model(site, each.number)
        audit.record(site, "report-stolen", name)
    to_reprint = [holder for holder, _ in cards_in_use(site)]
    return DoorStolen(name, site.door_folder(name), brokers.write_files(site), to_reprint)


def remove_door(site: Site, name: str) -> DoorRemoved:
    """Give a door a last bundle that admits no one. It is forgotten once it confirms that, or is removed a second time.

    Its events stay in the site's log.
    """
    with publishing(site):
        door = find_door(site, name)
        if door.name.lower() in site.policy.named_doors:
            raise SiteError(f"the policy names the door {door.name}", ErrorCode.DOOR_IN_POLICY)
        doors.change(site, door.name, removal=Removal.DONE if door.removal else Removal.PENDING)
        audit.record(site, "remove-door", f"{door.name}, unconfirmed" if door.removal else door.name)
    if door.removal:
        finish_removal(site, door)
    # A linked door's last events are taken in before it is forgotten.
    sync = synchronise(site)
    pending = doors.look_up(site, door.name) is not None
    logins = brokers.write_files(site) or sync.new_logins
    return DoorRemoved(door.name, site.door_folder(door.name), logins, replace(sync, new_logins=None), pending)


def export_bundles(site: Site, folder: Path) -> Exported:
    """Take in the reports in `folder`, and write every door's bundle there."""
    if not folder.absolute().parent.is_dir():
        raise SiteError(f"there is no folder {folder.parent}; is the stick plugged in?")
    sync = synchronise(site, [folder] if folder.is_dir() else [], then_publish=False)
    publish(site, renew=True)  # A door without a clock judges expiry by its bundle's date.
    folder.mkdir(exist_ok=True)
    with site.transaction(), ThreadPoolExecutor(_WRITERS) as pool:
        paths = {folder / f"{door.name}{BUNDLE_SUFFIX}": door for door in all_doors(site)}
        list(pool.map(partial(_copy_bundle, site), paths.values(), paths))
    behind = [door.name for door in paths.values() if door.behind]
    return Exported(list(paths), behind, [door.name for door in paths.values() if door.version == FIRST_RELEASE], sync)


def installer_files(site: Site, name: str) -> list[Path]:
    """Return the files that a new unit needs. They hold its key, so the audit trail records who took them."""
    publish(site, renew=True)
    with site.transaction():
        audit.record(site, "download-door", name := find_door(site, name).name)
    folder = site.door_folder(name)
    return [
        each
        for each in (folder.config_file, folder.key_file, folder.bundle_file, folder.certificate_file)
        if each.exists()
    ]


def _require_awareness(site: Site, anyway: bool) -> None:
    if state.read(site).unaware and not anyway:
        problem = "this site has heard from no door since it was restored"
        raise SiteError(
            f"{problem}, so a new unit would admit anyone who was stopped after the backup", ErrorCode.JUST_RESTORED
        )


def _copy_bundle(site: Site, door: Door, target: Path) -> None:
    files.write_durably(target, site.door_folder(door.name).bundle_file.read_bytes())


def _save_reported_config(site: Site, name: str) -> Path | None:
    """Put what was tuned at the door beside the site's door.toml, for a person to adopt."""
    reported, own = doors.reported_config(site, name), site.door_folder(name).config_file
    if not reported or reported == files.read_text(own):
        return None
    files.write_durably(path := own.with_name("door.toml.reported"), reported.encode())
    return path
