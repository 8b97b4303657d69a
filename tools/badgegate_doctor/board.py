"""What the operating system knows of the board and of the door's service."""

import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

UNIT = "badgegate-door.service"
HOW_TO_STOP = (
    "Stop it with `sudo systemctl stop badgegate-door`, and afterwards run `sudo systemctl start badgegate-door`. "
    "Meanwhile neither cards nor the exit button open the door"
)


@dataclass(frozen=True)
class Service:
    """This is what systemd says of the door's service."""

    installed: bool
    state: str
    enabled: bool
    restarts: int

    @property
    def holds_hardware(self) -> bool:
        """Return whether the service has the camera and pins. One that keeps failing retakes them every few seconds."""
        return self.state in ("active", "activating", "reloading", "deactivating")


@dataclass(frozen=True)
class Board:
    """This reads the system's files under `root`, and asks its programs."""

    root: Path = Path("/")

    @property
    def model(self) -> str:
        return self.read("proc/device-tree/model")

    @property
    def is_pi(self) -> bool:
        return self.model.startswith("Raspberry Pi")

    def read(self, path: str | Path) -> str:
        """Return a file's text, or an empty string if it cannot be read."""
        with suppress(OSError):
            return (self.root / path).read_text("latin-1").strip("\0\n ")
        return ""

    def ask(self, *command: str) -> str:
        """Return a program's output, or an empty string if it is missing or fails."""
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout.strip()
        return ""

    def service(self) -> Service:
        answer = self.ask("systemctl", "show", UNIT, "--property=LoadState,ActiveState,UnitFileState,NRestarts")
        properties = dict(line.partition("=")[::2] for line in answer.splitlines())
        return Service(
            installed=properties.get("LoadState", "not-found") != "not-found",
            state=properties.get("ActiveState", "inactive"),
            enabled=properties.get("UnitFileState") == "enabled",
            restarts=int(properties.get("NRestarts") or 0),
        )

    def throttling(self) -> int | None:
        """Return the firmware's flags for under-voltage and throttling, or None if it gives none."""
        with suppress(ValueError):
            return int(self.ask("vcgencmd", "get_throttled").removeprefix("throttled="), 16)
        return None

    def celsius(self) -> float | None:
        with suppress(ValueError):
            return int(self.read("sys/class/thermal/thermal_zone0/temp")) / 1000
        return None
