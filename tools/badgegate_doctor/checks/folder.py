"""Checks of what is in a door's folder. None of them changes it."""

import os
import shutil
import stat

from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.findings import Finding, failure, passed, skipped, warning
from badgegate_door.storage import state
from badgegate_door.storage.bundles import load_rules
from badgegate_door.storage.event_log import last_number, read_log

NEW_BUNDLE = "Run `badgegate export SITE STICK` at the office, and plug the stick in here."
OLD_BUNDLE_DAYS = 90
_LEAST_MEGABYTES, _AMPLE_MEGABYTES = 20, 64
"""A new bundle is written beside the old one, and a full log takes 15 MB."""
_RECENT_EVENTS = 1000


def settings(door: DoorUnderTest) -> Finding:
    door.folder.config()
    return passed("door.toml has no mistakes")


def key(door: DoorUnderTest) -> Finding:
    name, path = door.folder.key().name, door.folder.key_file
    if os.name == "posix":
        status = path.stat()
        if status.st_mode & 0o077:
            return failure(f"door.key is open to other users ({stat.filemode(status.st_mode)})", f"chmod 600 {path}")
        if status.st_uid != door.folder.path.stat().st_uid:
            return failure(
                "door.key is not owned by the door's user", f"sudo chown --reference={door.folder.path} {path}"
            )
    return passed(f"door.key belongs to the door {name}, and is private")


def bundle(door: DoorUnderTest) -> Finding:
    opened = door.bundle or door.folder.bundle()
    rules = load_rules(door.folder, state.recall(door.folder).held)
    days = max(int((door.now - opened.created) // 86400), 0)
    detail = f"number {opened.sequence}, made {days} day{'s' * (days != 1)} ago"
    if rules.restrictions:
        remedy = "Take the door's report to the office on a stick, export again, and bring the stick back."
        return warning(f"{detail}; a later bundle did not follow it, so only its restrictions were taken", remedy)
    if days > OLD_BUNDLE_DAYS:
        return warning(f"{detail}; any card revoked since then still opens this door", NEW_BUNDLE)
    return passed(detail)


def model(door: DoorUnderTest) -> Finding:
    if not door.bundle:
        return skipped("there is no bundle to take it from")
    from badgegate.verifier import Verifier

    if (verifier := Verifier(door.bundle)).problems:
        return failure("; ".join(verifier.problems), "Run the latest release's installer.")
    return passed(f"known answer reproduced for model {', '.join(map(str, verifier.hashers))}")


def log(door: DoorUnderTest) -> Finding:
    folder = door.folder
    last = last_number(folder.log_file)
    recent = list(read_log(folder.log_file, after=last - _RECENT_EVENTS))
    if damaged := sorted(path.name for path in folder.path.glob("*.damaged")):
        remedy = "Delete them. If it happens again, replace the SD card."
        return warning(f"damaged files were set aside: {', '.join(damaged)}", remedy)
    if recent and (missing := last - recent[0].number + 1 - len(recent)):
        return warning(f"recent events that were lost: {missing}", "The disk was full or failing; check it.")
    return passed(f"{last:,} events so far")


def disk(door: DoorUnderTest) -> Finding:
    path = door.folder.path
    if os.name == "posix" and os.statvfs(path).f_flag & os.ST_RDONLY:
        return failure("the door's folder is on a read-only disk", "Reboot. If it stays so, replace the SD card.")
    free = shutil.disk_usage(path).free // 2**20
    if free < _AMPLE_MEGABYTES:
        grade = failure if free < _LEAST_MEGABYTES else warning
        return grade(f"only {free} MB is free", "Delete old captures, reports and former-door folders from it.")
    return passed(f"{free:,} MB free")
