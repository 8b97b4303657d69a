"""The door's state machine: an input and the time go in, actions come out. It touches no hardware and no file."""

from datetime import datetime

from msgspec.structs import replace

from badgegate.caveats import caveat_of
from badgegate.faults import DoorFault, Fault
from badgegate.formats.credential import Claims
from badgegate.formats.cutoffs import Cutoffs
from badgegate.formats.events import Event, Kind
from badgegate.formats.orders import Deed, RemoteOrder
from badgegate.policy import AccessDecision, Situation
from badgegate.presentation import Presentations
from badgegate.reasons import Reason
from badgegate.verifier import Verdict
from badgegate_door.control import messages, remote_orders
from badgegate_door.control.facts import Cutoff
from badgegate_door.control.lock import Lock
from badgegate_door.control.messages import Action, Input, Levels, Loaded, Moment, Signal
from badgegate_door.control.mismatches import Mismatches, failure_weight
from badgegate_door.control.pin_entry import PinEntry, PinTries
from badgegate_door.control.timekeeping import Timekeeper
from badgegate_host.config import DoorConfig

LAMP_SECONDS = 300
"""A lit lamp hides the dawn from the camera, so it goes out after this long without a card, to look again."""
STALE_SECONDS = 3
"""A card that was half judged when the camera stalled must not open the door after its holder has gone."""
_DARK = 60
_WORTH_ANOTHER_TRY = {Reason.POOR_IMAGE, Reason.SEVERAL_CARDS, Reason.PIN_TIMEOUT}


class Machine:
    """This makes every decision of one door. Only the main thread calls `handle` and `stop`."""

    def __init__(self, config: DoorConfig, at: Moment) -> None:
        self._config, self._at, self._last_frame = config, at, at.steady
        self._cutoffs = Cutoffs()
        self.loaded: Loaded | None = None
        self.levels = Levels()
        self._presentations, self._lock = Presentations(), Lock(config.inputs)
        self._mismatches, self._pin_tries = Mismatches(), PinTries([], at.steady)
        self._entry: PinEntry | None = None
        self._time = Timekeeper(at)
        self._active: set[str] = set()
        self._lamp_until = float("-inf")
        self._actions: list[Action] = []

    @property
    def situation(self) -> Situation:
        return Situation(self._at.trusted, "lockdown" in self._active, self._cutoffs, self._time.earliest)

    @property
    def busy(self) -> bool:
        """Return whether someone is being let in, or asked for a PIN."""
        return self._entry is not None or self._lock.is_pulsing(self._at.steady)

    @property
    def faults(self) -> dict[DoorFault, bool]:
        """Return whether each fault is present. This is safe to read from another thread."""
        return {
            DoorFault.NO_BUNDLE: not self.loaded,
            DoorFault.NOT_UNDERSTOOD: bool(self.loaded and self.loaded.verifier.problems),
            DoorFault.FORCED_OPEN: Kind.FORCED_OPEN in self._lock.alarms,
            DoorFault.HELD_OPEN: Kind.HELD_OPEN in self._lock.alarms,
            DoorFault.TAMPER: "tamper" in self._active,
            DoorFault.LOCKDOWN_SWITCH: "lockdown" in self._active,
            DoorFault.REMOTE_HOLD: self._lock.is_held,
            DoorFault.CLOCK_UNTRUSTED: not self._clock_trusted(),
        }

    def unless_paused(self, verdict: Verdict) -> Verdict:
        """Return the verdict, or a refusal if its card is paused. This is safe to call from another thread."""
        paused = verdict.claims and self._mismatches.paused(verdict.claims, self._at.steady)
        return Verdict(Reason.PAUSED, verdict.code, verdict.claims) if paused else verdict

    def handle(self, message: Input, at: Moment) -> list[Action]:
        """Return the actions for one input.

        Any change of levels is first, so that the relay never waits for the log.
        """
        self._at, self._actions = at, []
        self._keep_time()
        locked_down = self._locked_down()
        match message:
            case messages.Seen() if self.loaded and message.verifier is self.loaded.verifier:
                self._see(message)
            case messages.FramesEnded():
                for decision in self._presentations.conclude():
                    self._decide(decision)
            case messages.Switch() if message.active != (message.name in self._active):
                self._switch(message.name, message.active)
            case messages.Keypress() if self._entry:
                self._keypress(self._entry, message.key)
            case Loaded():
                self._load(message)
            case messages.Notice():
                self._record(message.kind, detail=message.detail, code=message.code)
            case messages.OrderReceived():
                self._obey(message.order, message.deadline)
            case Signal() | messages.PanelCommand():
                self._actions.append(message)
        if self._locked_down() != locked_down:
            self._record(Kind.LOCKDOWN_ENDED if locked_down else Kind.LOCKDOWN)
            if not locked_down:
                self._lock.relock(at.steady)
        return self._set_levels() + self._actions

    def stop(self, at: Moment) -> list[Action]:
        self._at, self._actions = at, []
        if self.levels.relay:
            self._record(Kind.LOCK)
        self._record(Kind.STOPPED)
        self.levels = Levels()
        return [self.levels, *self._actions]

    def _keep_time(self) -> None:
        now = self._at.steady
        self._time.advance(self._at, self._clock_trusted())
        if self.loaded:  # Until then, the time that was saved is not known, and must not be written over.
            self._actions += self._time.to_save()
        if self.levels.relay:
            self._lock.follow_unlocked_hours(self._unlocked_hours(), now)
            self._lock.follow_hold(self._takes_orders(), now)
        for alarm in self._lock.overdue(now):
            self._record(alarm)
        self._actions += self._pin_tries.ended(now)
        if self._entry and now >= self._entry.deadline:
            self._give_up_on_pin()

    def _set_levels(self) -> list[Action]:
        now = self._at.steady
        levels = Levels(
            relay=self._lock.is_released(now),
            lamp=self._config.lamp_stays_on or now < self._lamp_until,
            alarm=bool(self._lock.alarms) or "tamper" in self._active,
        )
        if self.levels.relay and not levels.relay:
            self._record(Kind.LOCK)
        changed, self.levels = levels != self.levels, levels
        return [levels] if changed else []

    def _load(self, loaded: Loaded) -> None:
        for cutoffs in (loaded.state.cutoffs, *(each.cutoffs() for each in loaded.verifier.rules.held)):
            self._cutoffs = self._cutoffs.joined(cutoffs)
        if not self.loaded:
            self._pin_tries = PinTries(loaded.state.wrong_pins, self._at.steady)
            self._time.reach(loaded.state.time)
        self._time.reach(loaded.verifier.bundle.created)
        self._recheck_pin_entry(loaded)
        self.loaded = loaded
        self._lock.follow_hold(self._takes_orders(), self._at.steady)
        self._presentations.forget_frames()

    def _recheck_pin_entry(self, loaded: Loaded) -> None:
        """Refuse a card that is waiting for its PIN, if the new bundle retires its key or its model."""
        if not (self._entry and self.loaded and (card := self._entry.verdict.claims)):
            return
        before, after = self.loaded.verifier.rules, loaded.verifier.rules
        key_retired = after.keys.get(card.key) != before.keys.get(card.key)
        if key_retired or after.models.get(card.model) != before.models.get(card.model):
            self._refuse(self._entry.verdict, Reason.BAD_SIGNATURE if key_retired else Reason.UNKNOWN_MODEL)
            self._entry = None

    def _see(self, seen: messages.Seen) -> None:
        verdict, now = seen.verdict, self._at.steady
        if now - self._last_frame > STALE_SECONDS:
            self._presentations.forget_frames()
        self._last_frame = now
        if seen.brightness < _DARK or verdict.fault is Fault.TOO_DARK or (verdict.code and self.levels.lamp):
            self._lamp_until = now + LAMP_SECONDS
        for decision in self._presentations.see(self.unless_paused(verdict), seen.frame_time, seen.verifier):
            self._decide(decision)

    def _decide(self, verdict: Verdict, pin_given: bool = False) -> None:
        if not (verdict.granted and verdict.claims and self.loaded):
            if verdict.claims and (weight := failure_weight(verdict)):
                self._mismatches.add(verdict.claims, weight, self._at.steady)
            self._refuse(verdict, verdict.reason)
            return
        # The frame was judged a moment ago, and a lockdown or a bundle may have come since.
        decision = self.loaded.verifier.rules.decide(verdict.claims, self._at.wall, self.situation)
        self._mismatches.clear(verdict.claims)
        if self._entry and self._entry.verdict.claims == verdict.claims and decision.pin_wanted:
            return  # The card has strayed back into view while its holder types.
        self._give_up_on_pin()
        if decision.reason is not Reason.OK:
            self._refuse(verdict, decision.reason)
        elif decision.pin_wanted and not pin_given:
            self._ask_for_pin(verdict, verdict.claims.holder)
        else:
            self._grant(verdict, verdict.claims, decision)

    def _grant(self, verdict: Verdict, card: Claims, decision: AccessDecision) -> None:
        if card.issued > self._cutoffs.get(card.holder, 0):
            self._cutoffs = self._cutoffs.raised(card.holder, card.issued)
            self._actions.append(Cutoff(card.holder, card.issued))
        if self._config.osdp:
            self._record_pass(Kind.VERIFIED, verdict)
            self._actions += [Signal.KEY, messages.Verified(card.holder)]
            return
        self._record_pass(Kind.GRANTED, verdict)
        if span := self._unlocked_hours() if decision.starts_unlocked_schedule else None:
            self._lock.start_unlocked_hours(span, self._at.steady)
        self._release(decision.strike_seconds, verdict, "until the unlocked hours end" if span else None)

    def _release(self, seconds: float = 0, verdict: Verdict | None = None, detail: str | None = None) -> None:
        assert self._config.relay
        self._lock.release(max(seconds, self._config.relay.strike_seconds), self._at.steady)
        self._record(Kind.UNLOCK, verdict, detail)
        self._actions.append(Signal.GRANTED)

    def _refuse(self, verdict: Verdict, reason: Reason) -> None:
        fault = verdict.fault
        self._record(Kind.REFUSED, replace(verdict, reason=reason), fault.message if fault else None, fault)
        self._actions.append(Signal.TRY_AGAIN if reason in _WORTH_ANOTHER_TRY else Signal.REFUSED)

    def _ask_for_pin(self, verdict: Verdict, holder: int) -> None:
        if self._pin_tries.locked(holder):
            self._refuse(verdict, Reason.PIN_LOCKED)
        elif not (self.loaded and self.loaded.verifier.rules.has_pin(holder)):
            self._refuse(verdict, Reason.NO_PIN)
        else:
            self._entry = PinEntry(verdict, self._at.steady)
            self._record(Kind.PIN_WANTED, verdict)
            self._actions.append(Signal.PIN_WANTED)

    def _keypress(self, entry: PinEntry, key: str) -> None:
        if key == messages.CANCEL:
            self._give_up_on_pin()
        elif key == messages.ENTER and entry.digits:
            self._entry = None
            self._check_pin(entry)
        elif key != messages.ENTER:
            entry.press(key)
            self._actions.append(Signal.KEY)

    def _check_pin(self, entry: PinEntry) -> None:
        assert entry.verdict.claims and self.loaded
        holder = entry.verdict.claims.holder
        if self.loaded.verifier.rules.pin_matches(holder, entry.digits, self.loaded.key):
            self._actions += self._pin_tries.right(holder)
            self._decide(entry.verdict, pin_given=True)
            return
        tries = self._pin_tries.wrong(holder, self._at.steady)
        self._actions.append(tries)
        self._refuse(entry.verdict, Reason.PIN_LOCKED if tries.locked else Reason.WRONG_PIN)
        if not tries.locked:
            self._entry = PinEntry(entry.verdict, self._at.steady)

    def _give_up_on_pin(self) -> None:
        if self._entry:
            self._refuse(self._entry.verdict, Reason.PIN_TIMEOUT)
        self._entry = None

    def _switch(self, name: str, active: bool) -> None:
        self._active ^= {name}
        if name == "exit" and active:
            self._record(Kind.EXIT_REQUEST)
            self._release()
        elif name == "contact":
            for kind in self._lock.opened(self._at.steady) if active else self._lock.closed():
                self._record(kind)
        elif name == "tamper":
            self._record(Kind.TAMPER if active else Kind.TAMPER_ENDED)

    def _obey(self, order: RemoteOrder, deadline: float) -> None:
        refusal = remote_orders.refusal(
            order,
            late=self._at.steady >= deadline,
            has_relay=self._config.relay is not None,
            allowed=self._takes_orders(),
            locked_down=self._locked_down(),
        )
        kind, detail = remote_orders.log_entry(order, refusal)
        self._record(kind, detail=detail, code=order.code)
        if refusal:
            return
        if order.deed is Deed.LOCK:
            self._lock.relock(self._at.steady)
            return
        if order.deed is Deed.HOLD:
            self._lock.hold(order.seconds, self._at.steady)
        self._release()

    def _takes_orders(self) -> bool:
        return bool(self.loaded and self.loaded.verifier.rules.takes_orders)

    def _locked_down(self) -> bool:
        return "lockdown" in self._active or bool(self.loaded and self.loaded.verifier.rules.lockdown)

    def _unlocked_hours(self) -> datetime | None:
        if not self.loaded or self._locked_down() or not self._clock_trusted():
            return None
        return self.loaded.verifier.rules.unlocked_since(self._at.wall)

    def _clock_trusted(self) -> bool:
        return self.loaded.verifier.rules.trusts(self._at.wall, self.situation) if self.loaded else self._at.trusted

    def _record_pass(self, kind: Kind, verdict: Verdict) -> None:
        caveat = caveat_of(verdict, self.loaded.verifier) if self.loaded else None
        self._record(kind, verdict, caveat.message if caveat else None, caveat)

    def _record(
        self, kind: Kind, verdict: Verdict | None = None, detail: str | None = None, code: str | None = None
    ) -> None:
        event = Event(kind, self._at.wall, self._clock_trusted(), detail=detail, code=code)
        if verdict and verdict.claims:
            event = replace(event, holder=verdict.claims.holder, issued=verdict.claims.issued)
        if verdict and kind is not Kind.UNLOCK:
            event = replace(event, reason=verdict.reason, distance=verdict.distance)
        self._actions.append(event)
