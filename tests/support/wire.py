"""A pty for OSDP. It is apart from the tests since libosdp never frees a channel, nor what its module imports."""

import os
from contextlib import suppress

import osdp

ADDRESS, GREEN, RED, BUZZER = 7, 22, 23, 24


class Wire(osdp.Channel):
    """The panel's end."""

    def __init__(self):
        self._near, self._far = os.openpty()
        os.set_blocking(self._near, False)
        self.heard = b""
        self.toml = (
            f"[osdp]\nport = '{os.ttyname(self._far)}'\naddress = {ADDRESS}\nbaud = 115200\n"
            f"[outputs]\ngreen = {GREEN}\nred = {RED}\nbuzzer = {BUZZER}\n[inputs]\ntamper = 13\n"
        )

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            self.heard += (data := os.read(self._near, max_bytes))
            return data
        return b""

    def write(self, buf):
        return os.write(self._near, buf)

    def flush(self):
        self.read(4096)

    def close(self):
        os.close(self._near)
        os.close(self._far)
