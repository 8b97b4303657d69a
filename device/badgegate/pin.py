"""PINs. The site keeps each one stretched, and gives a door that asks for them a verifier under its own secret."""

import hashlib
import hmac

from badgegate.formats.doorkey import DoorKey

SHORTEST, LONGEST = 4, 12


def stretch(pin: str, holder: int, salt: bytes) -> bytes:
    """As slow as a Pi Zero 2 can bear between two key presses."""
    return hashlib.scrypt(pin.encode(), salt=salt + holder.to_bytes(4), n=2**13, r=8, p=1, dklen=32)


def verifiers(stretched: dict[int, bytes], key: DoorKey) -> dict[int, bytes]:
    secret = key.derive("pins")
    return {holder: hmac.digest(secret, each, "sha256")[:16] for holder, each in stretched.items()}


def matches(pin: str, holder: int, salt: bytes, verifier: bytes, key: DoorKey) -> bool:
    return hmac.compare_digest(verifiers({holder: stretch(pin, holder, salt)}, key)[holder], verifier)
