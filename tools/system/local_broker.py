"""A real Mosquitto on loopback, run from the files that `badgegate mqtt` makes. The tests use it too."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

PROGRAM = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")


class LocalBroker:
    def __init__(self, site: Path) -> None:
        self._site, self.files = site, site.resolve() / "broker"
        self._process: subprocess.Popen[bytes] | None = None
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port: int = spare.getsockname()[1]

    @property
    def setting_up(self) -> list[str]:
        """The arguments with which `badgegate` links the site to it."""
        return ["mqtt", str(self._site), "127.0.0.1", "--port", str(self.port), "--files-at", str(self.files)]

    def start(self) -> None:
        """It keeps nothing on the disk, so a kill loses every retained message."""
        assert PROGRAM, "Mosquitto is not installed"
        main, log = self._site / "mosquitto.conf", self._site / "mosquitto.log"
        log.write_text("")
        main.write_text(f"user {getpass.getuser()}\nlog_dest file {log}\ninclude_dir {self.files}\n")
        self._process = subprocess.Popen([PROGRAM, "-c", main], stderr=subprocess.DEVNULL)
        while " running" not in log.read_text():
            assert self._process.poll() is None, log.read_text()
            time.sleep(0.005)

    def reload(self) -> None:
        assert self._process
        self._process.send_signal(signal.SIGHUP)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
