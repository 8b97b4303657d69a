"""The door's lights, buzzer, relay and switches. Times are monotonic seconds."""

from badgegate_door.control.messages import Layer, Levels, PanelCommand, Rhythm, Signal, Switch
from badgegate_door.hardware.pins import Pins

_BEAT_SECONDS = 0.05
_SETTLE_SECONDS = 0.04
"""This is longer than a switch bounces, and than the spike that a strike puts on the wires beside it."""

# One character for each beat.
PATTERNS = {
    Signal.GRANTED: {"green": "##########", "buzzer": "###"},
    Signal.REFUSED: {"red": "####################", "buzzer": "############"},
    Signal.TRY_AGAIN: {"red": "##..##..##", "buzzer": "#...#...#"},
    Signal.PIN_WANTED: {"green": "####....####....####", "red": "....####....####....", "buzzer": "#..####"},
    Signal.KEY: {"buzzer": "#"},
    Signal.STICK_DONE: {"green": "#####....." * 6, "buzzer": "##..##..########"},
    Signal.STICK_AGAIN: {"green": "#####....." * 6, "red": ".....#####" * 6, "buzzer": "##..##..##..##"},
    Signal.STICK_FAILED: {"red": "#####....." * 6, "buzzer": "########....########....########"},
}
_ALARM = {"red": "#####.....", "buzzer": "#####....."}


class Indicators:
    """This plays signals on the outputs, and debounces the inputs."""

    def __init__(self, pins: Pins, drives_lamp: bool = True) -> None:
        self._pins, self._drives_lamp, self.busy = pins, drives_lamp, True
        """`busy` says whether there is a switch to read or a light to update."""
        self._levels = Levels()
        self._pattern: dict[str, str] = {}
        self._since = 0.0
        self._commands: dict[Layer, tuple[Rhythm | None, float]] = {}
        self._lit: dict[str, bool] = {}
        # A button that is down at start is stuck or shorted: it must come up before it can open the door.
        self._reported = {name: active and name == "exit" for name, active in pins.read().items()}
        self._differs_since: dict[str, float] = {}

    def set(self, levels: Levels) -> None:
        self._levels = levels
        self._pins.set("relay", levels.relay)
        if self._drives_lamp:
            self._pins.set("lamp", levels.lamp)

    def play(self, signal: Signal, now: float) -> None:
        self._pattern, self._since = PATTERNS[signal], now
        self.busy = True

    def obey(self, command: PanelCommand, now: float) -> None:
        self._commands[command.layer] = command.rhythm, now
        self.busy = True

    def tick(self, now: float) -> list[Switch]:
        """Update the lights and the buzzer, and return the switches that have settled in a new position."""
        self._show(now)
        changes = []
        for name, active in self._pins.read().items():
            if active == self._reported[name]:
                self._differs_since.pop(name, None)
            elif now - self._differs_since.setdefault(name, now) >= _SETTLE_SECONDS:
                self._reported[name] = active
                del self._differs_since[name]
                changes.append(Switch(name, active))
        return changes

    def _show(self, now: float) -> None:
        pattern, beat = self._pattern, int((now - self._since) / _BEAT_SECONDS)
        if beat >= max(map(len, pattern.values()), default=0):
            pattern, beat = _ALARM if self._levels.alarm else {}, beat % len(_ALARM["red"])
        commanded_now = any(rhythm and now - since < rhythm.seconds for rhythm, since in self._commands.values())
        self.busy = bool(pattern or commanded_now or self._pins.inputs or self._levels.relay)
        # The door's own signal hides the panel's light, so that a refusal never shows beside green.
        commanded = self._commanded(now, Layer.SOUND)
        if not pattern.keys() & {"green", "red"}:
            commanded += self._commanded(now, Layer.FLASH, Layer.LIGHT)
        for name in ("green", "red", "buzzer"):
            on = pattern.get(name, "")[beat : beat + 1] == "#" or (name == "green" and self._levels.relay)
            on = on or name in commanded
            if on != self._lit.get(name, False):
                self._lit[name] = on
                self._pins.set(name, on)

    def _commanded(self, now: float, *layers: Layer) -> tuple[str, ...]:
        """Return the outputs that are on in the first of these layers whose command is still running."""
        for layer in layers:
            rhythm, since = self._commands.get(layer, (None, now))
            if rhythm and now - since < rhythm.seconds:
                return rhythm.at(now - since)
        return ()
