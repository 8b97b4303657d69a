"""Publishing: storing a change, and then writing the bundles that it alters."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from badgegate import limits
from badgegate.errors import ErrorCode, SiteError
from badgegate.formats.bundle import Bundle, seal_bundle
from badgegate_host import files
from badgegate_host.database import DatabaseError
from badgegate_host.terminal import EXPECTED_ERRORS, explain
from badgegate_office.config.templates import template
from badgegate_office.registry import doors, history, keys, state
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.doors import Door, all_doors
from badgegate_office.registry.site import Site
from badgegate_office.sync.broker import point_at
from badgegate_office.sync.contents import Contents

_WRITERS = 4


@contextmanager
def publishing(site: Site, renew: bool = False, once_stored: Callable[[], None] | None = None) -> Iterator[None]:
    """Run a transaction, and then rewrite each bundle that it has altered, or with `renew` every bundle.

    The change is committed first, so a crash or a full disk loses only files, which the next change writes.
    `once_stored` is called in between, for work that cannot be undone.
    """
    site.require_keys()
    try:
        with site.transaction():
            yield
            state.update(site, unpublished=state.read(site).unpublished + 1)
    except (OSError, DatabaseError) as error:
        raise SiteError(f"{explain(error)}. Nothing was changed") from error
    try:
        if once_stored:
            once_stored()
        with site.transaction():
            _write_bundles(site, renew)
    except EXPECTED_ERRORS as error:
        problem = f"the change is stored, but no door can get it, since its bundles were not written: {explain(error)}"
        raise SiteError(problem, ErrorCode.NOT_PUBLISHED) from error


def publish(site: Site, renew: bool = False) -> None:
    with publishing(site, renew):
        pass


def stale_doors(site: Site) -> set[str]:
    """Return the names of the doors whose bundle in the site's folder is not the one that they should have."""
    contents = Contents(site)
    return {door.name for door in all_doors(site) if contents.is_stale(door)}


def _write_bundles(site: Site, renew: bool) -> None:
    """If this is cut short, its files have an id that the registry lacks. Doors treat them as another copy's."""
    renew |= state.read(site).unpublished > 1
    state.update(site, unpublished=0, last_change=site.trusted_now())
    keys.switch(site)
    contents, every = Contents(site), all_doors(site)
    stale = {door.name for door in every if contents.is_stale(door)}
    if not (due := [door for door in every if renew or door.name in stale or not _is_complete(site, door)]):
        if history.has_unnamed_change(site):
            history.advance(site)
        return
    position = history.advance(site)
    for door in due:
        _prepare_folder(site, door)
        changed = position if door.name in stale else door.changed
        # A door can never have a bundle older than its first.
        confirmed = position if door.confirmed == doors.NEW else door.confirmed
        digest, created = contents.digest(door), contents.created
        doors.update(site, door.name, changed=changed, confirmed=confirmed, digest=digest, created=created)
    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(partial(_write_bundle, site, site.vault.root), due, contents.bundles(due)))


def _prepare_folder(site: Site, door: Door) -> None:
    folder = site.door_folder(door.name)
    folder.path.mkdir(0o700, parents=True, exist_ok=True)
    if not folder.config_file.exists():
        files.write_durably(folder.config_file, template("door.toml").encode())
        if broker := broker_of(site):
            point_at(folder, broker)
    files.write_if_changed(folder.key_file, door.key.encode(), private=True)


def _write_bundle(site: Site, root: bytes, door: Door, bundle: Bundle) -> None:
    if len(sealed := seal_bundle(bundle, door.key, root)) > limits.BUNDLE_BYTES:
        raise SiteError(f"the bundle of {door.name} is larger than a door accepts; retire some old models")
    files.write_durably(site.door_folder(door.name).bundle_file, sealed, private=True)


def _is_complete(site: Site, door: Door) -> bool:
    folder = site.door_folder(door.name)
    return all(file.exists() for file in (folder.config_file, folder.key_file, folder.bundle_file))
