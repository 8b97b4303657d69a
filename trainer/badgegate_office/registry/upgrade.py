"""The part of the migration from release 0.1.0 that SQL cannot do: finding out which policy had been applied."""

import json
from contextlib import suppress

from msgspec.structs import replace

from badgegate.errors import BadgegateError
from badgegate.formats import encoding
from badgegate.policy import Policy
from badgegate_host import files
from badgegate_office.registry import doors, groups, policies, state
from badgegate_office.registry.site import POLICY, Site, parse_policy


def adopt_policy(site: Site) -> None:
    """Take policy.toml as the applied policy, if it says what the bundles in the site's folder say.

    Otherwise it has an edit or a mistake. Each door then keeps its own policy until a person applies the file.
    """
    with site.transaction():
        if site.has_policy():  # Another process got here first.
            return
        published: dict[str, Policy] = {}
        for door in doors.all_doors(site):
            with suppress(BadgegateError, OSError):
                published[door.name] = replace(site.door_folder(door.name).bundle().policy, lockdown=False)
        with suppress(BadgegateError, OSError):
            policy = parse_policy(text := files.read_text(site.path / POLICY))
            bits, salt = groups.group_bits(site), state.read(site).pin_salt
            policy.check([door.name for door in doors.all_doors(site)], {*bits, *policy.own_groups})
            if all(policy.for_door(name, bits, salt, lockdown=False) == each for name, each in published.items()):
                policies.store(site, [text], stamp=0)
                return
        for name, each in published.items():
            doors.update(site, name, inherited_policy=encoding.encode(each))
        zone = next((each.timezone for each in published.values()), "UTC")
        policies.store(site, [f"timezone = {json.dumps(zone)}\n"], stamp=0, in_force=False)
