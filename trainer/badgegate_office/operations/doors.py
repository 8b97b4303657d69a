"""Adding and removing doors, and telling them who may pass."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from badgegate.errors import ErrorCode, SiteError
from badgegate_host import files
from badgegate_host.folder import BUNDLE_SUFFIX, DoorFolder
from badgegate_office.config.names import door_name
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.registry import audit, doors, keys, state
from badgegate_office.registry.doors import Broker, all_doors, broker_of, find_door
from badgegate_office.registry.holders import Holder, cards_in_use
from badgegate_office.registry.site import Site
from badgegate_office.sync import broker as brokers
from badgegate_office.sync.bundles import publish, publishing
from badgegate_office.sync.delivery import Delivery, Sync, deliver, synchronise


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


@dataclass(frozen=True)
class DoorStolen(DoorChange):
    to_reprint: list[Holder]


@dataclass(frozen=True)
class PolicyChange:
    policy: PolicyFile
    doors: list[str]
    delivery: Delivery


@dataclass(frozen=True)
class Exported:
    paths: list[Path]
    behind: list[str]
    sync: Sync


def add_door(site: Site, name: str) -> DoorChange:
    with publishing(site):
        if doors.look_up(site, door_name(name)):
            raise SiteError(f"there is a door {name} already", ErrorCode.DOOR_EXISTS)
        doors.add(site, name)
        audit.record(site, "add-door", name)
    if broker := broker_of(site):
        brokers.point_at(site.door_folder(name), broker)
    return DoorChange(name, site.door_folder(name), brokers.write_files(site))


def replace_door(site: Site, name: str) -> DoorReplaced:
    """Give a door a new key, for a new unit in its place."""
    with publishing(site):
        doors.replace_key(site, name := find_door(site, name).name)
        audit.record(site, "replace-door", name)
    return DoorReplaced(name, site.door_folder(name), brokers.write_files(site), _save_reported_config(site, name))


def report_stolen(site: Site, name: str) -> DoorStolen:
    """Cut off a stolen unit, and mark the models that it gave away."""
    with publishing(site):
        doors.replace_key(site, name := find_door(site, name).name)
        keys.expose_models(site)
        audit.record(site, "report-stolen", name)
    to_reprint = [holder for holder, _ in cards_in_use(site)]
    return DoorStolen(name, site.door_folder(name), brokers.write_files(site), to_reprint)


def remove_door(site: Site, name: str) -> DoorRemoved:
    """Remove a door, after taking in its last events. They stay in the site's log."""
    name, sync = find_door(site, name).name, synchronise(site)
    with publishing(site):
        if name.lower() in site.policy.named_doors:
            raise SiteError(f"policy.toml names the door {name}; take it out of there first")
        doors.remove(site, name)
        audit.record(site, "remove-door", name)
    if (folder := site.door_folder(name)).path.exists():
        shutil.rmtree(folder.path)
    return DoorRemoved(name, folder, brokers.write_files(site), sync)


def apply_policy(site: Site) -> PolicyChange:
    """Check policy.toml, and put it in the bundles."""
    with publishing(site):
        audit.record(site, "apply-policy")
    return _policy_change(site)


def set_lockdown(site: Site, on: bool) -> PolicyChange:
    """Shut every door to all but the policy's lockdown groups, or end that."""
    with publishing(site):
        state.set_lockdown(site, on)
        audit.record(site, "lockdown" if on else "end-lockdown")
    return _policy_change(site)


def export_bundles(site: Site, folder: Path) -> Exported:
    """Take in the reports in `folder`, and write every door's bundle there."""
    if not folder.absolute().parent.is_dir():
        raise SiteError(f"there is no folder {folder.parent}; is the stick plugged in?")
    sync = synchronise(site, [folder] if folder.is_dir() else [])
    publish(site, renew=True)  # A door without a clock judges expiry by its bundle's date.
    folder.mkdir(exist_ok=True)
    with site.transaction():
        paths = {folder / f"{door.name}{BUNDLE_SUFFIX}": door for door in all_doors(site)}
        for path, door in paths.items():
            files.write_durably(path, site.door_folder(door.name).bundle_file.read_bytes())
    return Exported(list(paths), [door.name for door in paths.values() if door.behind], sync)


def _policy_change(site: Site) -> PolicyChange:
    return PolicyChange(site.policy, [door.name for door in all_doors(site)], deliver(site))


def _save_reported_config(site: Site, name: str) -> Path | None:
    """Put what was tuned at the door beside the site's door.toml, for a person to adopt."""
    reported, own = doors.reported_config(site, name), site.door_folder(name).config_file
    if not reported or reported == files.read_text(own):
        return None
    files.write_durably(path := own.with_name("door.toml.reported"), reported.encode())
    return path
