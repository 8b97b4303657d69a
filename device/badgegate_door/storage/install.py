"""Taking a new bundle, whichever way it came."""

from dataclasses import dataclass

from badgegate.formats.bundle import Bundle, open_bundle
from badgegate_door.storage import bundles, state
from badgegate_host import files
from badgegate_host.folder import DoorFolder


@dataclass(frozen=True)
class Installed:
    """This says how a door took a bundle, and prints as a message for the installer."""

    bundle: Bundle
    restrictions_only: bool
    """This is set if it did not follow the bundle in force, which therefore stays."""

    def __str__(self) -> str:
        if self.restrictions_only:
            return (
                f"Took only the restrictions of bundle {self.bundle.sequence}, since its site does not know all that "
                "this door does. Give the site this door's report, and export again."
            )
        return f"Installed bundle {self.bundle.sequence}."


def install(folder: DoorFolder, data: bytes) -> Installed | None:
    """Take a bundle, or return None if the door has it already. A BundleError leaves everything as it was."""
    new = open_bundle(data, folder.key())
    state.repair(folder)
    with state.remembering(folder) as db:
        # A missing or damaged bundle must not stand in the way of its own replacement.
        current, others = bundles.bundle_in(folder), bundles.restrictions_in(folder)
        held = [current, *bundles.not_followed(others, [current])] if current else others
        # Nor must an old one that has been copied over the file, and that the door therefore cannot use.
        remembered = state.held_ids(db)
        usable = current is not None and not bundles.missing_from(held, remembered)
        for each in held if usable else ():
            state.remember(db, each)
        if usable and any(each.id == new.id for each in held):
            return None
        if usable and any(each.follows(new.id) for each in held):
            raise bundles.older_bundle()
        restrictions_only = bool(current and not new.follows(current.id) and (usable or current.id in remembered))
        kept = bundles.not_followed(held if restrictions_only else others, [new])
        bundles.refuse_older([new, *kept], remembered)
        state.remember(db, new)
        files.write_durably(folder.restriction_file(new.id) if restrictions_only else folder.bundle_file, data, True)
        wanted = {folder.restriction_file(each.id) for each in (*kept, *[new] * restrictions_only)}
        for path in set(folder.restriction_files()) - wanted:
            path.unlink()
    return Installed(new, restrictions_only)
