"""Taking a door's camera and pins, unless its service has them."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from badgegate.errors import HardwareError
from badgegate_doctor.board import HOW_TO_STOP, Board
from badgegate_door.hardware.camera import Camera, open_camera
from badgegate_host.config import DoorConfig

if TYPE_CHECKING:
    from badgegate_door.hardware.pins import Pins


@dataclass(frozen=True)
class Hardware:
    """This opens a door's own camera and pins, or the stand-ins that are named."""

    frames: Path | None = None
    webcam: int | None = None
    mock_pins: bool = False
    board: Board = field(default_factory=Board)

    @property
    def own_camera(self) -> bool:
        return self.frames is None and self.webcam is None

    def pins(self, config: DoorConfig) -> "Pins":
        from badgegate_door.hardware.pins import Pins, pin_factory

        if not self.mock_pins:
            self._must_be_free("pins")
        return Pins(config, pin_factory(self.mock_pins))

    @contextmanager
    def camera(self, config: DoorConfig, lit: bool = False) -> Iterator[Camera]:
        """Open the camera. If `lit` is set, also light the lamp of a door that keeps it on."""
        if self.frames is None:
            self._must_be_free("camera")
        with ExitStack() as held:
            if lit and self.frames is None and config.outputs.lamp is not None and config.lamp_stays_on:
                held.enter_context(self.pins(config)).set("lamp", True)
            yield held.enter_context(closing(open_camera(config.camera, self.frames, self.webcam)))

    def _must_be_free(self, part: str) -> None:
        if self.board.service().holds_hardware:
            raise HardwareError(f"the door's service holds the {part}. {HOW_TO_STOP}")
