"""door.toml: the hardware of one unit. Pins are BCM GPIO numbers."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from badgegate.policy import LONGEST_STRIKE_SECONDS

Pin = Annotated[int, Meta(ge=0, le=27)]


class RelayConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """This is the table [relay]."""

    pin: Pin
    active_high: bool
    strike_seconds: Annotated[float, Meta(ge=0.1, le=LONGEST_STRIKE_SECONDS)] = 3

    @property
    def on_at_power_on(self) -> bool:
        """Return whether the pin's own pull turns the relay on. GPIO 0 to 8 are pulled up, and the rest down."""
        return self.active_high == (self.pin <= 8)


class OutputsConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """This is the table [outputs]."""

    green: Pin | None = None
    red: Pin | None = None
    buzzer: Pin | None = None
    lamp: Pin | None = None
    lamp_always: bool = False


class InputsConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """Each input is a switch to ground. All but the exit button are normally closed, so a cut wire is noticed."""

    exit: Pin | None = None
    contact: Pin | None = None
    tamper: Pin | None = None
    lockdown: Pin | None = None
    held_open_seconds: Annotated[float, Meta(ge=1, le=3600)] = 30
    forced_open_alarm: bool = True


class CameraConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """This is the table [camera]. A webcam takes only the size and the frame rate."""

    # Even, because YUV420 halves the colour planes.
    width: Annotated[int, Meta(ge=640, le=4608, multiple_of=2)] = 1280
    height: Annotated[int, Meta(ge=480, le=3456, multiple_of=2)] = 720
    frame_rate: Annotated[float, Meta(ge=5, le=120)] = 30.0

    focus_cm: Annotated[float, Meta(ge=5, le=100)] | None = None
    """This is the distance from lens to card. Without it the lens autofocuses, which takes a moment for each card."""

    short_exposure: bool = True
    """This raises the gain before the exposure time, since noise averages out of the hash and hand shake does not."""

    exposure_ev: Annotated[float, Meta(ge=-4, le=4)] = 0.0
    """The picture is this many stops brighter than usual. Go below 0 if a white card burns out in a dark doorway."""

    mains_hz: Literal[50, 60] | None = None
    """Set it if the lighting draws dark bands across the picture."""


class ScreenCheckConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """With this table, the door uses its lamp to refuse screens. `badgegate-doctor lamp` writes it."""

    delay_frames: Annotated[float, Meta(ge=0.5, le=8)]
    """A switch of the lamp shows in the picture after this many frames."""


class UsbConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """This is the table [usb]."""

    sticks: str = "/run/badgegate-sticks"
    """Sticks are mounted in this folder."""
    keypad: str = "/dev/input/badgegate-keypad"


class MqttConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """This is the table [mqtt], which names the broker."""

    host: Annotated[str, Meta(pattern=r"^[A-Za-z0-9.:-]+$", max_length=253)]
    port: Annotated[int, Meta(ge=1, le=65535)] = 8883


class OsdpConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """This is the table [osdp], which makes the door the reader of an access panel."""

    port: str
    address: Annotated[int, Meta(ge=0, le=126)] = 0
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600


class DoorConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """This is the whole of door.toml."""

    relay: RelayConfig | None = None
    """This is required unless a panel drives the lock, so that a truncated file never drives a relay by guesswork."""
    format: Literal[1] = 1
    outputs: OutputsConfig = OutputsConfig()
    inputs: InputsConfig = InputsConfig()
    camera: CameraConfig = CameraConfig()
    screen_check: ScreenCheckConfig | None = None
    usb: UsbConfig = UsbConfig()
    mqtt: MqttConfig | None = None
    osdp: OsdpConfig | None = None

    def __post_init__(self) -> None:
        if not (self.relay or self.osdp):
            raise ValueError("relay: missing; expected a table with pin and active_high, or else an [osdp] table")
        pins = self.pins
        if self.osdp and (own := [name for name in ("relay", "exit", "contact") if name in pins]):
            raise ValueError(f"{own[0]}: expected none with [osdp], where the panel works the lock; wire it there")
        if self.screen_check and self.outputs.lamp is None:
            raise ValueError("screen_check: expected a lamp under [outputs], since the check is made with it")
        users: dict[int, str] = {}
        for name, pin in pins.items():
            if users.setdefault(pin, name) != name:
                raise ValueError(f"{name}: expected a pin of its own, but GPIO {pin} is also given to {users[pin]}")

    @property
    def lamp_stays_on(self) -> bool:
        """Return whether the lamp is always lit. The check for screens needs the exposure to be set for a lit card."""
        return self.outputs.lamp_always or self.screen_check is not None

    @property
    def pins(self) -> dict[str, int]:
        """Return every pin that is wired, by name."""
        return ({"relay": self.relay.pin} if self.relay else {}) | self.output_pins | self.input_pins

    @property
    def output_pins(self) -> dict[str, int]:
        """Return the pins of the lights and the buzzer. The relay is not among them."""
        return _wired(self.outputs, "green", "red", "buzzer", "lamp")

    @property
    def input_pins(self) -> dict[str, int]:
        return _wired(self.inputs, "exit", "contact", "tamper", "lockdown")


class RelayAlone(Struct, frozen=True):
    """This is enough of door.toml to turn the relay off, whatever mistakes the rest has."""

    relay: RelayConfig | None = None


def _wired(table: Struct, *names: str) -> dict[str, int]:
    return {name: pin for name in names if (pin := getattr(table, name)) is not None}
