"""A door's rules, in words."""

from badgegate.formats import encoding
from badgegate.policy import DAY_MINUTES, Policy, Schedule
from badgegate_office.config.policy_file import PolicyFile
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.policies import in_force
from badgegate_office.registry.site import Site

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def describe_door(site: Site, name: str) -> str:
    """Describe the applied policy at a door, and any that the door still has from release 0.1.0."""
    parts = [describe_rules(site.policy, name)] if in_force(site) else []
    if inherited := find_door(site, name).inherited_policy:
        lines = _compiled_lines(encoding.decode(inherited, Policy, "a policy"), group_bits(site))
        parts.append("\n  ".join([f"{name} has a policy from release 0.1.0, under which it opens only to", *lines]))
    return "\n".join(parts) or describe_rules(site.policy, name)


def describe_rules(policy: PolicyFile, door: str) -> str:
    own = policy.rules_of(door)
    lines = [
        f"{', '.join(rule.groups)}: {', '.join(rule.hours or ['round the clock'])}"
        for rule in policy.allow
        if rule.covers(door)
    ] or ["no one"]
    if own.pin:
        lines.append(f"with a PIN, except {', '.join(own.pin_free_hours)}" if own.pin_free_hours else "with a PIN")
    if own.unlocked_hours:
        lines.append(f"and stays unlocked after the first card in {', '.join(own.unlocked_hours)}")
    if own.remote:
        lines.append("and to remote orders")
    lines += [f"unlocking for at least {each.seconds:g} s for {', '.join(each.groups)}" for each in policy.strike]
    return "\n  ".join([f"{door} opens to", *lines])


def _compiled_lines(policy: Policy, bits: dict[str, int]) -> list[str]:
    def names(mask: int) -> str:
        return ", ".join(name for name, bit in bits.items() if bit & mask) or "a group that the site has lost"

    lines = [f"{names(each.groups)}: {_hours(each.hours)}" for each in policy.access if each.hours != ()] or ["no one"]
    if policy.pin_salt:
        lines.append("with a PIN")
    if policy.lockdown_groups:
        lines.append(f"in a lockdown: {names(policy.lockdown_groups)}")
    return lines


def _hours(schedule: Schedule | None) -> str:
    def time(minutes: int) -> str:
        return "{:02}:{:02}".format(*divmod(minutes - DAY_MINUTES * (minutes > DAY_MINUTES), 60))

    return ", ".join(f"{_DAYS[s.weekday]} {time(s.start)}-{time(s.end)}" for s in schedule or ()) or "round the clock"
