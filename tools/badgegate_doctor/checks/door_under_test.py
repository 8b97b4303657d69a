"""The door that is being checked, any part of which may be broken."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from badgegate.formats.bundle import Bundle
from badgegate_doctor.board import Board, Service
from badgegate_doctor.hardware import Hardware
from badgegate_host.config import DoorConfig
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import EXPECTED_ERRORS


@dataclass(frozen=True)
class DoorUnderTest:
    """This gives the checks each part of a door. `config` and `bundle` are None if they cannot be read."""

    folder: DoorFolder
    hardware: Hardware
    now: float

    @property
    def board(self) -> Board:
        return self.hardware.board

    @cached_property
    def service(self) -> Service:
        return self.board.service()

    @cached_property
    def config(self) -> DoorConfig | None:
        with suppress(*EXPECTED_ERRORS):
            return self.folder.config()
        return None

    @cached_property
    def bundle(self) -> Bundle | None:
        with suppress(*EXPECTED_ERRORS):
            return self.folder.bundle()
        return None
