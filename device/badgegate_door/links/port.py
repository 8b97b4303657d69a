"""A serial port that may be unplugged, and plugged in again.

libosdp never frees a channel, nor therefore what its module imports. So this one imports nothing of the door's.
"""

import math
import time
from contextlib import suppress

import osdp
import serial

_REOPEN_SECONDS = 2
_START_OF_MESSAGE = 0x53


class Port(osdp.Channel):
    """This is libosdp's channel over a serial port, which it reopens after any error."""

    def __init__(self, device: str, baud: int) -> None:
        self._serial = serial.Serial(None, baud, timeout=0, write_timeout=0.2, exclusive=True)
        self._serial.port, self._next_try = device, -math.inf
        self.fault: str | None = None
        self.packets_begun = 0
        """At most this many packets have begun in what was read, since their first byte may also be data."""

    def read(self, max_bytes: int) -> bytes:
        try:
            if not self._serial.is_open and time.monotonic() >= self._next_try:
                self._next_try = time.monotonic() + _REOPEN_SECONDS
                self._serial.open()
                self.fault = None
            data = self._serial.read(max_bytes) if self._serial.is_open else b""
        except Exception as error:  # noqa: BLE001 - pyserial lets termios.error and ValueError through too
            self.fault = f"the line to the panel cannot be used: {getattr(error, 'strerror', None) or error}"
            self.close()
            return b""
        self.packets_begun += data.count(_START_OF_MESSAGE)
        return data

    def write(self, buf: bytes) -> int:
        """Send a reply. One that cannot go now is lost, as on a noisy line, and is never sent late."""
        with suppress(OSError):
            self._serial.write(buf)
        return len(buf)

    def flush(self) -> None:
        self.read(4096)

    def close(self) -> None:
        self._serial.close()
