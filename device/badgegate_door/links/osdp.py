"""The door as an OSDP reader: verified holders go to the panel, and commands for the lights and buzzer come back."""

import ctypes
import math
import queue
import secrets
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing

import osdp
from osdp import Capability, LEDColor, StatusReportType, commands, events

from badgegate.faults import DoorFault
from badgegate.formats.doorkey import DoorKey
from badgegate.formats.events import Event, Kind
from badgegate_door.control.messages import Input, Layer, Notice, PanelCommand, Rhythm, Signal
from badgegate_door.links.fault_limiter import FaultLimiter
from badgegate_door.links.port import Port
from badgegate_host.config import OsdpConfig
from badgegate_host.logins import channel_key

FRESH_SECONDS = 2.0
"""A card that the panel has not fetched by then is dropped, or the door might open after its holder has gone."""
PATIENCE_SECONDS = 10.0
"""The secure channel may be down for this long before that is a fault."""
_REFRESH_SECONDS = 0.01
_MOST_PACKETS = 64
"""At most this many packets are taken between two pauses. The fastest line carries half as many in that time."""
_COUNT_SECONDS = 0.1
"""This is OSDP's unit of time."""
_CAPABILITIES = [
    (Capability.CardDataFormat, 1, 0),  # an array of bits
    (Capability.LEDControl, 4, 1),  # one, timed, of three colours
    (Capability.AudibleControl, 2, 1),  # timed
]
_LAMPS = {LEDColor.Black: (), LEDColor.Red: ("red",), LEDColor.Green: ("green",)}
"""Any other colour lights both."""


class OsdpLink:
    """This drives libosdp from the link's own thread, so that a stale card is dropped before it can be sent."""

    def __init__(self, key: DoorKey, config: OsdpConfig, post: Callable[[Input], None]) -> None:
        self._post, self._faults, self._port = post, FaultLimiter(post), Port(config.port, config.baud)
        self._offered: queue.SimpleQueue[tuple[int, float]] = queue.SimpleQueue()
        self._stale_at, self._last_secure = math.inf, time.monotonic()
        self._tampered = self._told_tampered = False
        self.secure = False
        identity = osdp.PdId(serial_number=int.from_bytes(key.door[:4]) >> 1)
        flags = [osdp.LibFlag.EnforceSecure]
        self._reader = osdp.PeripheralDevice(
            osdp.PDInfo(config.address, self._port, channel_key(key), flags=flags, id=identity, baud_rate=config.baud),
            osdp.PDCapabilities([*_CAPABILITIES]),
            osdp.LogLevel.Emergency,  # It would otherwise write a line for each bad packet.
            self._obey,
            self._on_event_completed,
        )

    def offer(self, holder: int) -> None:
        """Queue a verified holder for the panel. This bypasses the log, so that a slow disk keeps no one waiting."""
        self._offered.put((holder, time.monotonic() + FRESH_SECONDS))

    def hear(self, event: Event) -> None:
        if event.kind in (Kind.TAMPER, Kind.TAMPER_ENDED):
            self._tampered = event.kind == Kind.TAMPER

    def run(self, stop: threading.Event) -> None:
        _seed_challenges()
        with closing(self._port):
            while not stop.wait(_REFRESH_SECONDS):
                self._submit()
                if time.monotonic() >= self._stale_at:
                    self._flush()
                self._take_packets()
                while self._reader.get_command(timeout=-1):  # libosdp keeps a copy of each until it is fetched.
                    pass
                self._follow_channel()
            self._flush()
            # Only a teardown frees libosdp's hold on the whole door, and it wants a thread of its own to stop.
            self._reader.start()
            self._reader.teardown()

    def _take_packets(self) -> None:
        """Handle every packet that is waiting.

        libosdp takes one packet for each refresh, even another reader's, so on a shared bus one is not enough.
        """
        self._port.packets_begun = 0
        for refreshes in range(1, _MOST_PACKETS + 1):
            self._reader.ctx.refresh()
            if refreshes > self._port.packets_begun:  # The extra one is for a packet that began before the pause.
                return

    def _submit(self) -> None:
        while not self._offered.empty():
            holder, stale_at = self._offered.get()
            self._flush()  # The panel's answer must be about whoever is at the door now.
            card = events.CardRead(format=osdp.CardFormat.Unspecified, data=holder.to_bytes(4))
            if self.secure and self._reader.submit_event(card):
                self._stale_at = stale_at
            else:
                self._report_dropped(holder)
        if self.secure and (tampered := self._tampered) != self._told_tampered:
            self._told_tampered = tampered
            self._reader.submit_event(events.Status(type=StatusReportType.Local, report=bytes([tampered, 0])))

    def _flush(self) -> None:
        self._stale_at = math.inf
        self._reader.flush_events()

    def _on_event_completed(self, event: osdp.Event, status: osdp.CompletionStatus) -> None:
        if status is osdp.CompletionStatus.Ok:
            return
        if isinstance(event, events.CardRead):
            self._report_dropped(int.from_bytes(event.data))
        else:
            self._told_tampered = not self._tampered

    def _report_dropped(self, holder: int) -> None:
        self._post(Notice(Kind.FAULT, f"the panel was not told of holder {holder}", DoorFault.CARD_DROPPED))
        self._post(Signal.REFUSED)

    def _follow_channel(self) -> None:
        was_secure, self.secure = self.secure, self._reader.is_sc_active()
        if self.secure:
            self._last_secure = time.monotonic()
            self._faults.recovered("the panel answers again")
        elif was_secure:  # A green light must not outlast the panel that asked for it.
            self._flush()
            self._told_tampered = False
            for layer in Layer:
                self._post(PanelCommand(layer, None))
        elif self._port.fault or time.monotonic() - self._last_secure > PATIENCE_SECONDS:
            advice = "there is no secure channel to the panel; check its key, address and speed, and the wires"
            self._faults.log(Notice(Kind.FAULT, self._port.fault or advice, DoorFault.PANEL))

    def _obey(self, command: osdp.Command) -> osdp.Command | None:
        """Obey a command for the light or the buzzer, or answer one for the tamper switch.

        All else is refused: outputs, and changes of key, address or speed, which would not outlive a restart.
        """
        match command if self._reader.is_sc_active() else None:
            case commands.LED(reader=0, led_number=0) as led:
                outputs = light_commands(led)
            case commands.Buzzer(reader=0) as buzzer:
                outputs = [PanelCommand(Layer.SOUND, _sound(buzzer))]
            case commands.Status(type=StatusReportType.Local):
                return commands.Status(type=StatusReportType.Local, report=bytes([self._tampered, 0]))
            case _:
                raise osdp.NakError(osdp.NakCode.Record)
        for output in outputs:
            self._post(output)
        return None


def _seed_challenges() -> None:
    """Seed C's rand(), from which libosdp's wheel takes the reader's challenge.

    Unseeded, it repeats after every start, and a recorded session could be played back. The seed has only 32 bits, so
    it is set once: a new one for each challenge would let a false panel ask until one came round again. Windows keeps
    a seed for each thread, so this must be called from the one that refreshes.
    """
    libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    libc.srand(ctypes.c_uint(secrets.randbits(32)))


def light_commands(led: commands.LED) -> list[PanelCommand]:
    outputs = [PanelCommand(Layer.LIGHT, _light(led.permanent, math.inf))] if led.permanent else []
    if flash := led.temporary:
        wanted = flash.control_code is osdp.TemporaryLEDControlCode.Set
        outputs.append(PanelCommand(Layer.FLASH, _light(flash, flash.timer_count) if wanted else None))
    return outputs


def _light(light: commands.PermanentLEDParams | commands.TemporaryLEDParams, counts: float) -> Rhythm:
    on, off = (_LAMPS.get(colour, ("red", "green")) for colour in (light.on_color, light.off_color))
    return Rhythm(on, off, *(_COUNT_SECONDS * each for each in (light.on_count, light.off_count, counts)))


def _sound(buzzer: commands.Buzzer) -> Rhythm | None:
    if buzzer.control_code is not osdp.BuzzerControlCode.DefaultTone:
        return None
    counts = (buzzer.on_count + buzzer.off_count) * buzzer.rep_count or math.inf
    return Rhythm(("buzzer",), (), *(_COUNT_SECONDS * each for each in (buzzer.on_count, buzzer.off_count, counts)))
