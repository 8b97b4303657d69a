"""What a door makes of the PINs in a bundle that it only keeps beside the one in force."""

from msgspec.structs import replace

from badgegate.access import AccessRules
from badgegate.policy import Pin
from rig import bundle

IN_FORCE = replace(bundle(pin_salt=bytes(16)), history=(5, 2**63), follows_sequence=5, pins={1: Pin(b"v" * 16)})


def beside(history, **changes):
    return AccessRules(IN_FORCE, [replace(bundle(), history=history, follows_sequence=history[0], **changes)])


def test_a_bundle_that_asks_for_no_pins_removes_none():
    assert beside((6,)).has_pin(1) and beside((6, 2**63 + 1)).has_pin(1)


def test_its_stamp_of_a_changed_pin_ends_the_old_one():
    assert not beside((5, 2**63 + 1), pins={1: Pin(None, 1)}).has_pin(1)
