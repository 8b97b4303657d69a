"""The time, and whether to believe it. A Pi without a battery clock boots with a time that is plausible but stale."""

import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from badgegate.errors import ConfigError, HardwareError
from badgegate.limits import FIRST_YEAR, LAST_YEAR
from badgegate_host import files
from badgegate_host.folder import DoorFolder

_MOST_DRIFT_SECONDS = 600


@dataclass(frozen=True)
class Clock:
    """This sets the system's clock, and finds out whether it can be trusted."""

    folder: DoorFolder
    root: Path = Path("/")

    def source(self) -> str | None:
        """Return what has set the clock since boot, or None if nothing that can be trusted has."""
        if not (self.root / "proc/device-tree").exists():
            return "this computer's battery clock"  # PCs and Macs all have one; boards with a device tree may not.
        if (self.root / "run/systemd/timesync/synchronized").exists():
            return "NTP"
        if (boot := self._boot()) and _read(self.folder.clock_file) == boot:
            return "set-time"
        return "the battery clock" if self._agrees_with_battery_clock() else None

    def set(self, moment: datetime) -> None:
        """Set the system's clock and any battery clock, and trust them until the next boot."""
        try:
            time.clock_settime(time.CLOCK_REALTIME, moment.timestamp())
        except PermissionError as error:
            raise HardwareError("only root may set the clock; run this with sudo") from error
        files.write_durably(self.folder.clock_file, self._boot().encode())
        if (self.root / "dev/rtc0").exists():
            try:
                subprocess.run(["hwclock", "--systohc", "--utc"], check=True, capture_output=True)
            except (OSError, subprocess.CalledProcessError) as error:
                raise HardwareError(
                    f"the time is set, but not in the battery clock ({error}); hwclock is in util-linux-extra"
                ) from error

    def _boot(self) -> str:
        return _read(self.root / "proc/sys/kernel/random/boot_id")

    def _agrees_with_battery_clock(self) -> bool:
        """Return whether the battery clock and the system's clock agree.

        One with a flat battery restarts in 1970 or 2000, while the system takes up its last saved time.
        """
        seconds = _read(self.root / "sys/class/rtc/rtc0/since_epoch")
        return seconds.isdigit() and abs(int(seconds) - time.time()) < _MOST_DRIFT_SECONDS


def parse_time(text: str, zone: ZoneInfo | None, not_before: float) -> datetime:
    """Parse a time that a person typed, which is in `zone` unless it ends in an offset. Raises ConfigError."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = None
    if moment is None or ":" not in text:
        raise ConfigError(f"{text!r} is not a date and time such as 2030-05-17 14:05")
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ConfigError(f"{text} cannot be right: give a year from {FIRST_YEAR} up to {LAST_YEAR}")
    if not (moment.tzinfo or zone):
        raise ConfigError(f"the site's time zone is unknown here; update tzdata, or add an offset, as in {text}+01:00")
    moment = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ConfigError(f"the clocks change around {text} in {zone}; add the offset, such as {moment.isoformat()}")
    if moment.timestamp() < not_before:
        made = datetime.fromtimestamp(not_before, zone or moment.tzinfo)
        raise ConfigError(f"{text} cannot be right: the door's bundle was made later, at {made:%Y-%m-%d %H:%M %Z}")
    return moment


def _read(path: Path) -> str:
    with suppress(OSError, UnicodeError):
        return path.read_text().strip()
    return ""
