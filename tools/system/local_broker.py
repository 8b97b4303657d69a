"""Real brokers on loopback, for the tests and the benchmarks. The first runs from the files that the site makes."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from badgegate_office.registry.site import Site
from badgegate_office.service.broker import run_broker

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
        main.write_text(f"user {getpass.getuser()}\nlog_dest file {log}\n{self._settings()}\n")
        self._process = subprocess.Popen([PROGRAM, "-c", main], stderr=subprocess.DEVNULL)
        while " running" not in log.read_text():
            assert self._process.poll() is None, log.read_text()
            time.sleep(0.005)

    def _settings(self) -> str:
        return f"include_dir {self.files}"

    def reload(self) -> None:
        assert self._process
        self._process.send_signal(signal.SIGHUP)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


class OpenBroker(LocalBroker):
    """A Mosquitto that asks for no login, as a user's own may be."""

    def _settings(self) -> str:
        return f"listener {self.port} 127.0.0.1\nallow_anonymous true"


class BuiltInBroker(LocalBroker):
    """The built-in broker alone, on a thread, in Mosquitto's place."""

    def __init__(self, site: Path) -> None:
        super().__init__(site)
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def setting_up(self) -> list[str]:
        return ["mqtt", str(self._site), "127.0.0.1", "--port", str(self.port)]

    def start(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=run_broker, args=[Site(self._site), self._stopping])
        self._thread.start()
        while self._thread.is_alive():
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.005)
        raise AssertionError("the broker did not start")

    def reload(self) -> None:
        """It reads its logins from the registry."""

    def kill(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()
