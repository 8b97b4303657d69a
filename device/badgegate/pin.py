"""PINs. The site keeps each one stretched, and gives a verifier only to doors that ask that holder for it."""

import hashlib
import hmac

from badgegate.formats.doorkey import DoorKey

SHORTEST, LONGEST = 4, 12
VERIFIER_BYTES = 16


def stretch(pin: str, holder: int, salt: bytes) -> bytes:
    """Hash a PIN, as slowly as a Pi Zero 2 can bear between two key presses. The verifier is the start of this."""
    return hashlib.scrypt(pin.encode(), salt=salt + holder.to_bytes(4), n=2**13, r=8, p=1, dklen=32)


def matches(stretched: bytes, verifier: bytes, door_key: DoorKey | None = None) -> bool:
    """Compare a stretched PIN with a verifier. One from a bundle of format 1 needs the key of its door."""
    keyed = hmac.digest(door_key.derive("pins"), stretched, "sha256") if door_key else stretched
    return hmac.compare_digest(keyed[:VERIFIER_BYTES], verifier)
