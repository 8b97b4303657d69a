"""The access rules in force at a door: those of its bundle, narrowed by any bundle that did not follow it.

A restored or copied site signs bundles without knowing all that the door knows. Such a bundle may take access away, and
never gives any. Only what is new in it counts, so that an old lockdown in a backup does not come back.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from badgegate import pin
from badgegate.formats import history
from badgegate.formats.bundle import Bundle
from badgegate.formats.credential import Claims
from badgegate.formats.doorkey import DoorKey
from badgegate.policy import AccessDecision, HolderStatus, Pin, Policy, Situation, decide_access
from badgegate.reasons import Reason

_UNCHANGED, _NO_PIN = HolderStatus(), Pin(None)


class _View:
    """This is the bundle in force, overlaid with whatever another bundle has changed since their histories diverged."""

    def __init__(self, in_force: Bundle, other: Bundle) -> None:
        self.other, self._in_force = other, in_force
        self._new = {stamp for stamp, known in enumerate(in_force.follows_each(other.history)) if not known}
        source = other if self._new.intersection(other.policy_stamps) else in_force
        lockdown = (other if other.lockdown_stamp in self._new else in_force).policy.lockdown
        self.policies = [replace(each, lockdown=lockdown) for each in (source.policy, *source.other_policies)]

    def status(self, holder: int) -> HolderStatus:
        theirs = self.other.holders.get(holder, _UNCHANGED)
        status = theirs if theirs.stamp in self._new else self._in_force.holders.get(holder, _UNCHANGED)
        status = status if theirs.cutoff <= status.cutoff else replace(status, cutoff=theirs.cutoff)
        return replace(status, unknown_rule=True) if self.other.unknown_rule else status

    def pin(self, holder: int) -> Pin | None:
        """Return the other bundle's PIN for a holder, if that is new. One that asks for no PINs has only stamps."""
        theirs = self.other.pins.get(holder, _NO_PIN)
        # Where no PIN is asked for, a missing record does not mean that a PIN has been removed.
        speaks = theirs.stamp or _asks_for_pins(self.other)
        return theirs if speaks and theirs.stamp in self._new else None


class AccessRules:
    """This decides who may pass, by the bundle in force and by every bundle that restricts it."""

    def __init__(self, bundle: Bundle, restrictions: Sequence[Bundle] = ()) -> None:
        self.bundle, self.restrictions = bundle, tuple(restrictions)
        self._views = [_View(bundle, each) for each in (bundle, *restrictions)]
        self.policies: list[Policy] = [policy for view in self._views for policy in view.policies]
        retired_keys = {number for each in restrictions for number in each.retired_keys}
        retired_models = {number for each in restrictions for number in each.retired_models}
        self.keys = {number: key for number, key in bundle.keys.items() if number not in retired_keys}
        self.models = {number: model for number, model in bundle.models.items() if number not in retired_models}

    @property
    def held(self) -> tuple[Bundle, ...]:
        """Return the bundle in force, and then those that only restrict it."""
        return self.bundle, *self.restrictions

    @property
    def held_ids(self) -> tuple[int, ...]:
        return tuple(each.id for each in self.held)

    @property
    def has_unknown_rule(self) -> bool:
        return any(each.unknown_rule for each in self.held)

    @property
    def lockdown(self) -> bool:
        return any(policy.lockdown for policy in self.policies)

    @property
    def asks_for_pins(self) -> bool:
        return any(policy.pin_salt for policy in self.policies)

    @property
    def takes_orders(self) -> bool:
        return all(policy.remote for policy in self.policies) and not self.has_unknown_rule

    def trusts(self, now: float, situation: Situation) -> bool:
        """Return whether `now` is to be believed. A clock behind the bundle's date is wrong, whatever set it."""
        return situation.clock_trusted and now >= self.bundle.created

    def decide(self, claims: Claims, now: float, situation: Situation) -> AccessDecision:
        """Return what the rules say of a genuine card. It passes only if every view and policy lets it."""
        if not self.trusts(now, situation):
            now, situation = max(self.bundle.created, situation.earliest), situation.without_clock()
        too_old = sum(bit for bit, since in self.bundle.group_dates.items() if claims.issued < since)
        claims = replace(claims, groups=claims.groups & ~too_old)
        decisions = [
            decide_access(policy, claims, status, now, situation)
            for view in self._views
            for status in [view.status(claims.holder)]
            for policy in view.policies
        ]
        return next((each for each in decisions if each.reason is not Reason.OK), None) or AccessDecision(
            Reason.OK,
            any(each.pin_wanted for each in decisions),
            min(each.strike_seconds for each in decisions),
            all(each.starts_unlocked_schedule for each in decisions),
            all(each.screen_allowed for each in decisions),
        )

    def unlocked_since(self, now: float) -> datetime | None:
        """Return when the unlocked hours that hold `now` began, or None unless every policy has such hours."""
        if self.has_unknown_rule:
            return None
        starts = [policy.span_start(policy.unlocked_hours, now) for policy in self.policies]
        return starts[0] if all(starts) else None

    def has_pin(self, holder: int) -> bool:
        verifiers = [verifier for _, verifier in self._verifiers(holder)]
        return bool(verifiers) and all(verifiers)

    def pin_matches(self, holder: int, digits: str, key: DoorKey) -> bool:
        salt = next((policy.pin_salt for policy in self.policies if policy.pin_salt), None)
        if not (salt and self.has_pin(holder)):
            return False
        stretched = pin.stretch(digits, holder, salt)
        return all(
            verifier and pin.matches(stretched, verifier, key if history.is_sequence(bundle.id) else None)
            for bundle, verifier in self._verifiers(holder)
        )

    def _verifiers(self, holder: int) -> Iterator[tuple[Bundle, bytes | None]]:
        """Yield each verifier that a PIN must match, with its bundle."""
        if _asks_for_pins(self.bundle):
            yield self.bundle, self.bundle.pins.get(holder, _NO_PIN).verifier
        for view in self._views[1:]:
            if theirs := view.pin(holder):
                yield view.other, theirs.verifier
            elif _asks_for_pins(view.other) and not _asks_for_pins(self.bundle):
                yield view.other, view.other.pins.get(holder, _NO_PIN).verifier


def _asks_for_pins(bundle: Bundle) -> bool:
    return any(policy.pin_salt for policy in (bundle.policy, *bundle.other_policies))
