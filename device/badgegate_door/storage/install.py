"""Taking a new bundle, whichever way it came."""

from contextlib import suppress

from badgegate.errors import BadgegateError
from badgegate.formats.bundle import Bundle, open_bundle
from badgegate.verifier import Verifier
from badgegate_door.storage import state
from badgegate_host import files
from badgegate_host.folder import DoorFolder


def install(folder: DoorFolder, data: bytes) -> Bundle | None:
    """The new bundle, or None if the door has this one already. A BundleError leaves everything as it was."""
    bundle = open_bundle(data, folder.key())
    state.repair(folder)
    with state.remembering(folder) as db:
        current = None
        # A missing or damaged bundle must not stand in the way of its own replacement.
        with suppress(BadgegateError, OSError):
            current = folder.bundle()
        if current:
            state.remember(db, current)
        state.refuse_older(bundle, state.highest_sequence(db))
        if current and current.sequence == bundle.sequence:
            return None
        Verifier(bundle)
        state.remember(db, bundle, current)
        files.write_durably(folder.bundle_file, data, private=True)
    return bundle
