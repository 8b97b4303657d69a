"""Whatever happens, in whatever order, the relay is on only for a cause and only for as long as that allows.

The test keeps its own account of who deserves to enter, and takes none of it from the events of the machine.
"""

from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from badgegate.formats.events import Kind
from badgegate.formats.orders import Deed, RemoteOrder
from badgegate.policy import EVERYONE, VISITORS, Access, HolderStatus
from badgegate_door.control.messages import Keypress, Levels, Notice, OrderReceived, Signal, Switch
from badgegate_office.config.schedule import parse_schedule
from rig import CREATED, KEY, MONDAY_NOON, SALT, STRIKE, Bench, bundle, claims, pin_of

GUARDS, DAYTIME, SLOW, LONG_STRIKE, DAY = 4, 8, 16, 10, 24 * 3600
OFFICE = parse_schedule("daily 09:00-17:00")
CARDS = {
    "staff": claims(1),
    "guard": claims(2, EVERYONE | GUARDS),
    "slow": claims(3, EVERYONE | SLOW),
    "daytime": claims(4, DAYTIME),
    "visitor": claims(5, VISITORS),
    "expired": claims(6, expires=CREATED),
    "revoked": claims(7),
    "stranger": claims(8, SLOW),
}
HOLDERS, PINS = {7: HolderStatus(cutoff=2000)}, {1: pin_of(1, "1111")}
ACCESS = (Access(EVERYONE | VISITORS), Access(DAYTIME, OFFICE), Access(SLOW, (), LONG_STRIKE))
PIN_PATIENCE, JUDGING = 15, 3


class Watched(Bench):
    """Checks the relay after every single message."""

    def __init__(self):
        super().__init__()
        self.policy, self.switches, self.on = None, set(), False
        self.shown, self.allowed_until, self.unlocked_on, self.held_until = {}, 0, None, 0

    @property
    def knows_time(self):
        return self.trusted and self.wall >= CREATED

    @property
    def office_day(self):
        local = datetime.fromtimestamp(self.wall, ZoneInfo("Europe/London"))
        return local.date() if self.knows_time and 9 <= local.hour < 17 else None

    @property
    def locked_down(self):
        return "lockdown" in self.switches or bool(self.policy and self.policy.lockdown)

    def deserves(self, name):
        needs = {"daytime": self.office_day, "visitor": self.knows_time, "staff": True, "guard": True, "slow": True}
        return bool(needs.get(name)) and (name == "guard" or not self.locked_down)

    def send(self, message, pin_right=False):
        since = len(self.actions)
        super().send(message)
        if not (self.policy and self.policy.unlocked_hours) or self.locked_down or self.office_day != self.unlocked_on:
            self.unlocked_on = None
        obeys = self.policy and self.policy.remote
        if not obeys or self.locked_down:
            self.held_until = 0
        if isinstance(message, OrderReceived) and obeys and self.steady < message.deadline:
            self.follow(message.order)
        if message == Switch("exit", True):
            self.allow(STRIKE)
        for event in self.events(since):
            if event.kind == Kind.GRANTED:
                self.justify(next(name for name, card in CARDS.items() if card.holder == event.holder), pin_right)
        self.on = [self.on, *(each.relay for each in self.actions[since:] if isinstance(each, Levels))][-1]
        assert not self.on or self.steady < self.allowed_until or self.unlocked_on or self.steady < self.held_until

    def follow(self, order):
        if order.deed is Deed.LOCK:
            self.allowed_until, self.unlocked_on, self.held_until = 0, None, 0
        elif not self.locked_down:
            self.allow(STRIKE)
            self.held_until = self.steady + order.seconds if order.deed is Deed.HOLD else self.held_until
            assert self.relay

    def justify(self, name, pin_right):
        assert self.deserves(name)
        assert self.steady - self.shown[name] <= (5 * PIN_PATIENCE if pin_right else 0) + JUDGING
        assert not self.policy.pin_salt or (pin_right and name == "staff")
        self.allow(LONG_STRIKE if name == "slow" else STRIKE)
        if name != "visitor" and self.policy.unlocked_hours and not self.locked_down:
            self.unlocked_on = self.office_day

    def allow(self, seconds):
        self.allowed_until = max(self.allowed_until, self.steady + seconds)


class Door(RuleBasedStateMachine):
    @initialize(pins=st.booleans(), unlocked=st.booleans(), lost=st.sampled_from([False, False, False, True]))
    def start(self, pins, unlocked, lost):
        self.bench = Watched()
        if not lost:
            self.install(pins, unlocked, False, remote=True)

    @rule(
        pins=st.booleans(), unlocked=st.booleans(), lockdown=st.sampled_from([False, False, True]), remote=st.booleans()
    )
    def install(self, pins, unlocked, lockdown, remote):
        rules = {"pin_salt": SALT if pins else None, "unlocked_hours": OFFICE * unlocked, "lockdown": lockdown}
        new = bundle(holders=HOLDERS, pins=PINS, access=ACCESS, lockdown_groups=GUARDS, remote=remote, **rules)
        self.bench.policy = new.policy
        self.bench.load(new)

    @rule(name=st.sampled_from(list(CARDS)), frames=st.integers(1, 12), distance=st.sampled_from([0.1, 0.95, 1.5]))
    def show(self, name, frames, distance):
        for _ in range(frames):
            if distance <= 1:
                self.bench.shown[name] = self.bench.steady
            self.bench.film(CARDS[name], 1, distance)

    @rule(
        name=st.sampled_from(["staff", "daytime", "visitor"]),
        distance=st.sampled_from([0.1, 0.95]),
        upset=st.sampled_from(["stall", "lockdown", "evening"]),
    )
    def upset_the_door_as_it_judges_a_card_at_noon(self, name, distance, upset):
        self.jump(0, trusted=True)
        self.show(name, 1, distance)
        if upset == "stall":
            self.bench.wait(60)
        elif upset == "lockdown":
            self.flip("lockdown")
        else:
            self.jump(6 * 3600, trusted=True)
        self.bench.film(None, 10)
        self.bench.wait(STRIKE)

    @rule(frames=st.integers(1, 12))
    def show_nothing(self, frames):
        self.bench.film(None, frames)

    @rule(digits=st.sampled_from(["1111", "1112", "11111", ""]), with_card=st.booleans())
    def type(self, digits, with_card):
        if with_card:
            self.show("staff", 4, 0.1)
        for key in digits + "\n":
            self.bench.send(Keypress(key), pin_right=key == "\n" and digits == "1111")

    @rule(name=st.sampled_from(["contact", "tamper", "lockdown"]))
    def flip(self, name):
        self.bench.switches ^= {name}
        self.bench.switch(name, name in self.bench.switches)

    @rule(deed=st.sampled_from(Deed), seconds=st.sampled_from([30, 3600]), left=st.sampled_from([4, 4, 0]))
    def order(self, deed, seconds, left):
        self.bench.send(
            OrderReceived(RemoteOrder(KEY.door, b"challenge", b"id", deed, "Amara", seconds), self.bench.steady + left)
        )

    @rule()
    def leave(self):
        self.bench.switch("exit", True)
        assert self.bench.on
        self.bench.switch("exit", False)

    @rule(seconds=st.sampled_from([0.5, STRIKE, LONG_STRIKE, 60, 5 * 3600, DAY]))
    def wait_with_the_camera_hung(self, seconds):
        self.bench.wait(seconds)

    @rule(offset=st.sampled_from([0, -4 * 3600, 6 * 3600, DAY, -7000 * DAY, 20_000 * DAY]), trusted=st.booleans())
    def jump(self, offset, trusted):
        self.bench.wall, self.bench.trusted = MONDAY_NOON + offset, trusted
        self.bench.wait(0)

    @rule(message=st.sampled_from([Notice(Kind.FAULT, "the camera"), Signal.STICK_DONE, Signal.STICK_FAILED]))
    def fault(self, message):
        self.bench.send(message)

    def teardown(self):
        if bench := getattr(self, "bench", None):
            assert bench.machine.stop(bench.now)[0] == Levels(relay=False)


TestDoor = Door.TestCase
TestDoor.settings = settings(max_examples=60, stateful_step_count=40, derandomize=True, deadline=None, database=None)
