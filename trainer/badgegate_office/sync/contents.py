"""What each door's bundle says, derived from the registry."""

import hashlib
from functools import reduce
from operator import or_

from msgspec.structs import replace

from badgegate.formats import encoding
from badgegate.formats.bundle import Bundle
from badgegate.formats.tables import PinTable, StatusTable
from badgegate.policy import Pin, Policy
from badgegate_office.registry import groups, history, keys, policies, state, statuses
from badgegate_office.registry.doors import Door
from badgegate_office.registry.site import Site, parse_policy
from badgegate_office.sync.snapshot import seal_snapshot

_CLOCK_SKEW_SECONDS = 600


class Contents:
    """The registry is read once, for all doors."""

    def __init__(self, site: Site) -> None:
        self._site, self._state, self.created = site, state.read(site), site.signing_time()
        self._policies = [parse_policy(text) for text in policies.in_force(site)]
        self._timezone, all_groups = site.policy.timezone, groups.all_groups(site)
        self._bits = {name: bit for name, (bit, _) in all_groups.items()}
        self._dates = {bit: since for bit, since in all_groups.values() if since}
        self._holders, self._pins = StatusTable.from_sorted(statuses.all_statuses(site)), list(statuses.all_pins(site))
        self._pin_tables: dict[int, tuple[PinTable, bytes]] = {}
        # Old keys stay until they are retired, so that a revoked card is still refused by name.
        self._keys, versions = keys.accepted_keys(site), keys.versions(site)
        # A site that has been restored or copied may lack the record of a card, so it keeps every model.
        used = keys.models_in_use(site, self.created)
        self._models = [
            each.number
            for each in versions
            if each.kind == "model"
            and each.state != "retired"
            and (each.state != "old" or each.number in used or self._state.forked_at)
        ]
        self._retired = {
            kind: tuple(each.number for each in versions if (each.kind, each.state) == (kind, "retired"))
            for kind in keys.KINDS
        }
        shared = [self._models, self._keys, self._retired, self._state.lockdown_stamp, self._holders.data]
        self._shared_digest = hashlib.sha256(encoding.encode(shared)).digest()

    def digest(self, door: Door) -> bytes:
        """Return a digest of all in a door's bundle that bears on who may pass it."""
        own = self._policies_of(door)
        mentioned = _admitted(own) | reduce(or_, (each.lockdown_groups for each in own))
        dates = {bit: since for bit, since in self._dates.items() if bit & mentioned}
        return hashlib.sha256(encoding.encode([self._shared_digest, own, dates, self._pins_of(own)[1]])).digest()

    def is_stale(self, door: Door) -> bool:
        """Return whether a door's latest bundle says something else, or was dated by a clock that ran fast."""
        return self.digest(door) != door.digest or door.created > self.created + _CLOCK_SKEW_SECONDS

    def bundles(self, doors: list[Door]) -> list[Bundle]:
        """Return these doors' bundles, under the latest id in the history."""
        site, ids, last_sequence = self._site, history.ids(self._site), history.last_sequence(self._site)
        models = {number: keys.trained(site, number).model for number in self._models}
        snapshot = seal_snapshot(site, PinTable.from_sorted((number, pin) for number, _, pin in self._pins))
        return [
            Bundle(
                door=door.key.door,
                history=ids,
                created=self.created,
                models=models,
                keys=self._keys,
                policy=own[0],
                holders=self._holders,
                pins=self._pins_of(own)[0],
                other_policies=tuple(own[1:]),
                policy_stamps=(self._state.policy_stamp, door.stamp),
                lockdown_stamp=self._state.lockdown_stamp,
                group_dates=self._dates,
                retired_keys=self._retired["key"],
                retired_models=self._retired["model"],
                follows_sequence=max(last_sequence, door.follows_sequence),
                snapshot=snapshot,
            )
            for door in doors
            for own in [self._policies_of(door)]
        ]

    def _policies_of(self, door: Door) -> list[Policy]:
        salt, lockdown = self._state.pin_salt, self._state.lockdown
        own = [each.for_door(door.name, self._bits, salt, lockdown) for each in self._policies]
        if door.inherited_policy:
            own.append(replace(encoding.decode(door.inherited_policy, Policy, "a policy"), lockdown=lockdown))
        return [Policy(self._timezone, access=(), lockdown=lockdown)] if door.removal or not own else own

    def _pins_of(self, own: list[Policy]) -> tuple[PinTable, bytes]:
        """Return the PINs of those whom a door admits, if it asks for PINs, with their digest.

        Every door gets the stamps of the others, since it may hold another copy's bundle with a PIN that has changed.
        """
        mask = _admitted(own) if any(each.pin_salt for each in own) else 0
        if mask not in self._pin_tables:
            pins = ((number, pin if of & mask else Pin(None, pin.stamp)) for number, of, pin in self._pins)
            table = PinTable.from_sorted(pins)
            # Stamps alone are worth a visit to the door only if another copy is known of. Else they wait for the next.
            counts = mask or state.was_forked_lately(self._site)
            self._pin_tables[mask] = table, hashlib.sha256(table.data if counts else b"").digest()
        return self._pin_tables[mask]


def _admitted(own: list[Policy]) -> int:
    return reduce(or_, (rule.groups for each in own for rule in each.access), 0)
