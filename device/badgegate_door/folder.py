"""A door is one folder."""

from dataclasses import dataclass
from pathlib import Path

from badgegate import limits
from badgegate.bundle import Bundle, open_bundle
from badgegate.doorkey import DoorKey
from badgegate.errors import BundleError, ConfigError
from badgegate_door import files
from badgegate_door.config import DoorConfig, RelayAlone, RelayConfig

BUNDLE_SUFFIX, REPORT_SUFFIX = ".cbor", ".report"
"""On a stick, after the door's name."""


@dataclass(frozen=True)
class DoorFolder:
    path: Path

    @property
    def config_file(self) -> Path:
        return self.path / "door.toml"

    @property
    def key_file(self) -> Path:
        return self.path / "door.key"

    @property
    def bundle_file(self) -> Path:
        return self.path / "bundle.cbor"

    @property
    def memory_file(self) -> Path:
        return self.path / "memory.db"

    @property
    def log_file(self) -> Path:
        return self.path / "log.db"

    @property
    def clock_file(self) -> Path:
        return self.path / "clock-set"

    @property
    def certificate_file(self) -> Path:
        return self.path / "broker.crt"

    def config(self) -> DoorConfig:
        return files.parse_toml(self.config_text(), DoorConfig, self.config_file)

    def relay(self) -> RelayConfig | None:
        return files.parse_toml(self.config_text(), RelayAlone, self.config_file).relay

    def config_text(self) -> str:
        return files.read_text(self._present(self.config_file))

    def certificate(self) -> str:
        return files.read_text(self._present(self.certificate_file))

    def key(self) -> DoorKey:
        return DoorKey.decode(files.read_limited(self._present(self.key_file), limits.KEY_FILE_BYTES))

    def bundle(self) -> Bundle:
        key = self.key()
        if not self.bundle_file.exists():
            raise BundleError(f"{self.path} has no bundle; give it one with `badgegate-door install`")
        return open_bundle(files.read_limited(self.bundle_file, limits.BUNDLE_BYTES), key)

    def _present(self, file: Path) -> Path:
        if not file.exists():
            raise ConfigError(f"{self.path} has no {file.name}; a door's folder is a copy of SITE/doors/NAME")
        return file
