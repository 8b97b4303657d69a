"""The folder that holds all of one door's files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from badgegate import limits
from badgegate.errors import BundleError, ConfigError
from badgegate.formats.bundle import Bundle, open_bundle
from badgegate.formats.doorkey import DoorKey
from badgegate_host import files
from badgegate_host.config import DoorConfig, RelayAlone, RelayConfig
from badgegate_host.toml_edits import edit_table
from badgegate_host.toml_files import parse_toml

BUNDLE_SUFFIX, REPORT_SUFFIX = ".cbor", ".report"
"""On a stick, these follow the door's name."""
RESTRICTIONS_PREFIX = "restrictions-"


@dataclass(frozen=True)
class DoorFolder:
    """This names and reads the files in a door's folder."""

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
    def state_file(self) -> Path:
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

    def restriction_file(self, bundle_id: int) -> Path:
        """Return the place of a bundle from which the door has taken the restrictions alone."""
        return self.path / f"{RESTRICTIONS_PREFIX}{bundle_id:016x}{BUNDLE_SUFFIX}"

    def restriction_files(self) -> list[Path]:
        return sorted(self.path.glob(f"{RESTRICTIONS_PREFIX}*{BUNDLE_SUFFIX}"))

    def config(self) -> DoorConfig:
        return parse_toml(self.config_text(), DoorConfig, self.config_file)

    def relay(self) -> RelayConfig | None:
        return parse_toml(self.config_text(), RelayAlone, self.config_file).relay

    def config_text(self) -> str:
        return files.read_text(self._present(self.config_file))

    def edit_config(self, table: str, values: Mapping[str, object] | None) -> None:
        """Set values in one table of door.toml, or with None remove the table. The rest stays as it was typed."""
        text = self.config_text()
        if (edited := edit_table(text, table, values, self.config_file)) != text:
            files.write_durably(self.config_file, edited.encode(), private=True)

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
