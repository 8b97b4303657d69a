"""Learning from a bundle that this registry did not make, as a restored or copied site must.

Each thing that decides access has a stamp. If the other copy changed it knowing of our last change, its value is taken.
If each changed it without knowing of the other, the stricter is kept. The next bundles then follow both histories.
"""

from badgegate.errors import ErrorCode, FormatError
from badgegate.formats.bundle import Bundle
from badgegate.formats.history import is_sequence
from badgegate_office.registry import state
from badgegate_office.registry.doors import Door
from badgegate_office.registry.site import Site
from badgegate_office.sync.merge import first_release, key_versions, people, rules
from badgegate_office.sync.merge.ancestry import Ancestry
from badgegate_office.sync.snapshot import open_snapshot


def merge(site: Site, door: Door, bundle: Bundle) -> None:
    """Learn from a bundle that `door` has reported. The bundles are then due to be published."""
    if bundle.unknown_rule or bundle.unknown_models:
        raise FormatError("a later Badgegate made the door's bundle; update Badgegate", ErrorCode.NEWER_FORMAT)
    snapshot = None if is_sequence(bundle.id) else open_snapshot(site, bundle.snapshot)
    with site.transaction():
        if snapshot is None:
            first_release.merge(site, door, bundle)
        else:
            ancestry = Ancestry.join(site, bundle)
            masks = rules.merge_groups(site, snapshot)
            people.merge(site, bundle, snapshot, ancestry, masks)
            rules.merge_lockdown(site, snapshot, ancestry)
            rules.merge_doors(site, snapshot, ancestry)
            key_versions.merge(site, bundle, snapshot)
            rules.merge_policy(site, snapshot, ancestry)
        state.mark_forked(site)
