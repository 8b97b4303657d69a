"""The random numbers that tie a remote order to one moment, whatever any clock says."""

import secrets

VALID_SECONDS = 5.0
_RENEWAL_SECONDS = 1.0


class Challenges:
    """This issues challenges, and accepts each one once. Times are monotonic seconds."""

    def __init__(self) -> None:
        self._born: dict[bytes, float] = {}

    def current(self, now: float) -> bytes:
        self._born = {each: born for each, born in self._born.items() if now - born < VALID_SECONDS}
        if all(now - born >= _RENEWAL_SECONDS for born in self._born.values()):
            self._born[secrets.token_bytes(16)] = now
        return next(reversed(self._born))

    def redeem(self, challenge: bytes, now: float) -> float | None:
        """Return the time by which the order must be carried out, or None if it is too late or has been used.

        Every other challenge ends too, so that an order which was held back cannot undo a later one.
        """
        if (born := self._born.get(challenge)) is None or now - born >= VALID_SECONDS:
            return None
        self._born.clear()
        return born + VALID_SECONDS
