"""Applying a policy, locking down, and settling what two copies of a site disagree on."""

from dataclasses import dataclass
from typing import Literal

from badgegate.errors import ConfigError
from badgegate.faults import DoorFault
from badgegate.formats.history import is_sequence
from badgegate_host import files
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.operations import policy_edits
from badgegate_office.registry import audit, differences, doors, groups, history, policies, state
from badgegate_office.registry.differences import Difference
from badgegate_office.registry.doors import all_doors, names_in_service
from badgegate_office.registry.site import POLICY, Site, parse_policy
from badgegate_office.sync.bundles import publishing
from badgegate_office.sync.delivery import Delivery, deliver
from badgegate_office.sync.merge.rules import replace_policy_file


@dataclass(frozen=True)
class PolicyChange:
    policy: PolicyFile
    applied: bool
    """False while the doors keep the policies of release 0.1.0, since policy.toml did not match them."""
    doors: list[str]
    disputed: bool
    """Whether another copy's policy is in force beside this one."""
    delivery: Delivery


@dataclass(frozen=True)
class Disputes:
    """What only a person can settle."""

    policies: list[PolicyFile]
    """The site's policy and then the doors', if there are several. A card must pass them all."""
    doors_with_own_policy: list[str]
    """The doors that also enforce a policy from release 0.1.0, of which the site has no text."""
    doors_with_unknown_bundle: list[str]

    def __bool__(self) -> bool:
        return bool(self.policies or self.doors_with_own_policy or self.doors_with_unknown_bundle)


def apply_policy(site: Site, anyway: bool = False) -> PolicyChange:
    """Check policy.toml, and make it the site's policy. Nothing else applies that file.

    A copy of the file from before the console's last change would undo that, and is applied only `anyway`.
    """
    try:
        parse_policy(text := files.read_text(site.path / POLICY), site.path / POLICY)
        with publishing(site):
            if not anyway:
                policy_edits.require_current(site, text)
            _store_policy(site, text)
    except ConfigError as error:
        raise ConfigError(f"{error}\nNothing was changed. Fix that, and try again.") from error
    return _policy_change(site)


def save_policy(site: Site, wanted: PolicyFile, version: str) -> PolicyChange:
    """Apply a policy and write it into policy.toml, unless either has changed since it had this `version`."""
    with publishing(site, once_stored=lambda: files.write_durably(site.path / POLICY, text.encode())):
        _store_policy(site, text := policy_edits.revised(site, wanted, version))
    return _policy_change(site)


def _store_policy(site: Site, text: str) -> None:
    policy = parse_policy(text)
    groups.mask_of(site, policy.groups)
    policy.check(names_in_service(site), groups.group_bits(site))
    before = policies.in_force(site)
    if not before:  # The doors had been keeping the policies that they had under release 0.1.0.
        _drop_inherited_policies(site)
    policies.store(site, [text, *before[1:]], history.next_position(site))
    audit.record(
        site, "apply-policy", "; ".join(policy_edits.between(before[0] if before else "", text)) or "no change"
    )


def set_lockdown(site: Site, on: bool) -> PolicyChange:
    """Shut every door to all but the policy's lockdown groups, or end that."""
    with publishing(site):
        state.update(site, lockdown=on, lockdown_stamp=history.next_position(site))
        audit.record(site, "lockdown" if on else "end-lockdown")
    return _policy_change(site)


def disputes(site: Site) -> Disputes:
    texts, every = policies.in_force(site), all_doors(site)
    return Disputes(
        [parse_policy(text) for text in texts] if len(texts) > 1 else [],
        [door.name for door in every if door.inherited_policy and texts],
        # A door that has a working bundle will hand it over, so only one that has lost its file needs a person.
        [door.name for door in every if door.unknown and DoorFault.NO_BUNDLE in door.faults],
    )


def review_differences(site: Site) -> list[Difference]:
    """Return what the site has learnt from its doors since anyone last looked. The audit trail keeps it too."""
    with site.transaction():
        unread = differences.unread(site)
        differences.clear(site)
    return unread


def reconcile(site: Site, keep: Literal["site", "doors"]) -> PolicyChange:
    """Settle the disputes by keeping the site's own policy, or what the doors have.

    Keeping the site's also overrules any bundle that a door has lost, whatever restrictions were in that.
    """
    with publishing(site):
        texts, found = policies.in_force(site), disputes(site)
        if found.policies:
            policies.store(site, texts[:1] if keep == "site" else texts[1:], history.next_position(site))
            if keep == "doors":
                replace_policy_file(site, texts[1])
        if keep == "site":
            if texts:
                _drop_inherited_policies(site)
            for name in found.doors_with_unknown_bundle:
                _overrule_unknown(site, doors.find_door(site, name))
        audit.record(site, "reconcile", f"kept: {keep}")
    return _policy_change(site)


def _overrule_unknown(site: Site, door: doors.Door) -> None:
    history.advance(site)
    history.adopt(site, (each for each in door.unknown if not is_sequence(each)))
    follows = max([door.follows_sequence, *filter(is_sequence, door.unknown)])
    doors.change(site, door.name, unknown=b"", follows_sequence=follows)


def _drop_inherited_policies(site: Site) -> None:
    for door in all_doors(site):
        if door.inherited_policy:
            doors.change(site, door.name, inherited_policy=None)


def _policy_change(site: Site) -> PolicyChange:
    delivery, names = deliver(site, ask_all=True), names_in_service(site)
    found = disputes(site)
    return PolicyChange(
        site.policy, bool(policies.in_force(site)), names, bool(found.policies or found.doors_with_own_policy), delivery
    )
