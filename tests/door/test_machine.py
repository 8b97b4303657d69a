import pytest
from msgspec.structs import replace

from badgegate import pin
from badgegate.faults import Fault
from badgegate.formats.cutoffs import Cutoffs
from badgegate.policy import EVERYONE, VISITORS, Access, HolderStatus
from badgegate.reasons import Reason
from badgegate.verifier import Verdict
from badgegate_door.control.facts import Cutoff, DoorState, KnownTime, WrongPins
from badgegate_door.control.messages import CANCEL, ERASE, Keypress, Seen, Signal
from badgegate_door.hardware.indicators import PATTERNS
from badgegate_office.config.schedule import parse_schedule
from rig import CREATED, MONDAY_NOON, SALT, STRIKE, Bench, at, bundle, claims, pin_of

ANN, BOB, GUARDS = claims(1), claims(2), 4
OFFICE = parse_schedule("mon-fri 09:00-17:00")
DAY = 86400


@pytest.fixture
def bench():
    return Bench(bundle())


@pytest.fixture(scope="module")
def pin_bundle():
    return bundle(pins={1: pin_of(1, "4821")}, pin_salt=SALT)


def test_a_card_opens_for_the_strike_time(bench):
    while not bench.relay and bench.steady < 1:
        bench.film(ANN, 1)
    bench.wait(STRIKE - 0.01)
    assert bench.relay
    bench.wait(0.02)
    assert not bench.relay and bench.kinds() == ["granted", "unlock", "lock"]


def test_a_card_that_stays_in_view_opens_once(bench):
    bench.film(ANN, 500)
    bench.film(None, 10)
    assert bench.reasons() == ["ok"] and bench.present(ANN) == ["ok"]


def test_a_half_judged_card_does_not_open_when_a_stalled_camera_returns(bench):
    bench.film(ANN, 1, distance=0.99)
    bench.wait(120)
    bench.film(None, 10)
    assert bench.kinds() == []


def test_tries_that_accuse_no_one_pause_a_card_too_but_only_after_twenty(bench):
    unsure = Verdict(Reason.POOR_IMAGE, claims=ANN, fault=Fault.UNSURE)
    for _ in range(21):
        bench.send(Seen(unsure, bench.machine.loaded.verifier, bench.steady))
        bench.film(None, 10)
    assert bench.reasons() == ["poor-image"] * 20 + ["paused"]


def test_five_mismatches_pause_that_card_alone_for_a_minute(bench):
    assert [bench.present(ANN, distance=2) for _ in range(5)] == [["photo-mismatch"]] * 5
    assert bench.present(ANN) == ["paused"] and bench.present(BOB) == ["ok"]
    bench.wait(50)
    assert bench.present(ANN) == ["paused"]
    bench.wait(5)
    assert bench.present(ANN) == ["ok"]


def test_each_outcome_has_a_signal_of_its_own(bench):
    bench.present(ANN)
    bench.present(BOB, distance=2)
    bench.send(Seen(Verdict(Reason.SEVERAL_CARDS), bench.machine.loaded.verifier, bench.steady))
    assert [each for each in bench.actions if isinstance(each, Signal)] == [
        Signal.GRANTED,
        Signal.REFUSED,
        Signal.TRY_AGAIN,
    ]
    assert len({PATTERNS[signal]["buzzer"] for signal in Signal}) == len(Signal)


def test_the_lamp_lights_in_the_dark_and_goes_out_to_look_for_the_dawn(bench):
    bench.film(None, 1)
    assert not bench.machine.levels.lamp
    bench.send(Seen(Verdict(Reason.NO_CARD), bench.machine.loaded.verifier, 0, brightness=10))
    assert bench.machine.levels.lamp
    bench.wait(301)
    assert not bench.machine.levels.lamp


def test_opening_relocks_and_holding_open_is_an_alarm(bench):
    bench.present(ANN)
    bench.switch("contact", True)
    assert not bench.relay and not bench.machine.levels.alarm
    bench.wait(30)
    assert bench.machine.levels.alarm
    bench.switch("contact", False)
    assert bench.kinds()[2:] == ["door-opened", "lock", "held-open", "door-closed"] and not bench.machine.levels.alarm


@pytest.mark.parametrize(("switch", "event"), [("contact", "forced-open"), ("tamper", "tamper")])
def test_breaking_in_is_an_alarm(bench, switch, event):
    bench.switch(switch, True)
    assert event in bench.kinds() and bench.machine.levels.alarm and not bench.relay


def test_lockdown_passes_only_its_groups_and_the_exit_button():
    bench = Bench(bundle(lockdown_groups=GUARDS, unlocked_hours=OFFICE))
    bench.present(ANN)
    bench.switch("lockdown", True)
    assert not bench.relay and bench.present(ANN) == ["lockdown"]
    assert bench.present(claims(3, EVERYONE | GUARDS)) == ["ok"]
    bench.wait(STRIKE)
    assert not bench.relay
    bench.switch("exit", True)
    assert bench.relay


def test_unlocked_hours_wait_for_a_first_card_that_is_no_visitors():
    bench = Bench(bundle(unlocked_hours=OFFICE))
    bench.present(claims(9, VISITORS))
    bench.wait(60)
    assert not bench.relay
    bench.present(ANN)
    bench.switch("contact", True)
    bench.wait(at("2030-01-07 16:59:59") - bench.wall)
    assert bench.relay and not bench.machine.levels.alarm
    bench.wait(1)
    assert not bench.relay
    bench.wait(at("2030-01-08 10:00") - bench.wall)
    assert not bench.relay


@pytest.mark.parametrize(("start", "hours"), [("2030-03-30 22:00", 7), ("2030-10-26 22:00", 9)])
def test_an_unlocked_night_follows_the_change_of_the_clocks(start, hours):
    bench = Bench(bundle(unlocked_hours=parse_schedule("sat 22:00-06:00")))
    bench.wall = at(start)
    bench.present(ANN)
    while bench.relay:
        bench.wait(60)
    assert round(bench.steady / 60) == 60 * hours


def test_a_door_that_loses_the_time_judges_by_the_last_that_it_knew():
    bench = Bench(bundle())
    bench.trusted, bench.wall = False, 0
    bench.wait(10 * DAY)
    ends = [MONDAY_NOON + days * DAY for days in (9, 16, 18)]
    reasons = [bench.present(claims(holder, expires=end)) for holder, end in enumerate(ends, 1)]
    assert reasons == [["expired"], ["clock-untrusted"], ["ok"]]


def test_the_last_known_time_outlives_a_restart():
    first = Bench(bundle())
    first.wait(DAY)
    (*_, known) = (action for action in first.actions if isinstance(action, KnownTime))
    second = Bench(bundle(), DoorState(time=known.time), trusted=False)
    assert second.present(claims(expires=MONDAY_NOON + DAY // 2)) == ["expired"]


def test_a_door_that_has_never_had_the_time_judges_by_its_bundles_date():
    bench = Bench(bundle(access=(Access(EVERYONE | VISITORS), Access(GUARDS, OFFICE))), trusted=False)
    assert bench.present(claims(1, expires=CREATED + 8 * DAY)) == ["ok"]
    assert bench.present(claims(5, expires=CREATED + 6 * DAY)) == ["clock-untrusted"]
    assert bench.present(claims(2, expires=CREATED)) == ["expired"]
    assert bench.present(claims(3, GUARDS)) == bench.present(claims(4, VISITORS)) == ["clock-untrusted"]
    bench.trusted, bench.wall = True, CREATED - 3600
    assert bench.present(claims(4, VISITORS)) == ["clock-untrusted"]
    assert not any(event.clock_trusted for event in bench.events())


def test_a_wrong_jump_forward_leaves_no_lasting_harm():
    bench = Bench(bundle(holders={2: HolderStatus(leaves=int(at("2031-01-01")))}))
    right, bench.wall, card = bench.wall, at("2099-01-01"), claims(1, expires=int(at("2031-01-01")))
    assert bench.present(card) + bench.present(BOB) == ["expired", "revoked"]
    assert bench.present(claims(3)) == ["ok"]
    bench.wall = right
    assert bench.present(card) + bench.present(BOB) + bench.present(claims(3)) == ["ok"] * 3


def test_a_replacement_kills_the_lost_card_and_no_bundle_revives_it(bench):
    assert bench.present(claims(1, issued=2000)) == ["ok"] and Cutoff(1, 2000) in bench.actions
    bench.load(bundle(11, {2: HolderStatus(cutoff=2000)}))
    bench.load(bundle(13), DoorState(cutoffs=Cutoffs([(3, 2000)])))
    assert [bench.present(claims(holder)) for holder in (1, 2, 3)] == [["revoked"]] * 3


def test_a_pin_door_opens_only_after_the_pin(pin_bundle):
    bench = Bench(pin_bundle)
    assert bench.type("4821") == [] and bench.present(BOB) == ["no-pin"]
    assert bench.present(ANN) == ["pin-wanted"] and Signal.PIN_WANTED in bench.actions
    assert bench.type("48210") == ["wrong-pin"] and not bench.relay
    assert bench.type(f"489{ERASE}21") == ["ok"] and bench.relay
    assert "4821" not in repr([*bench.actions, *map(Keypress, "4821")])


def test_a_card_that_strays_back_into_view_keeps_the_digits_typed(pin_bundle):
    bench = Bench(pin_bundle)
    bench.present(ANN)
    bench.send(Keypress("4"))
    assert bench.present(ANN) == [] and bench.type("821") == ["ok"]


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda bench: bench.wait(15),
        lambda bench: bench.send(Keypress(CANCEL)),
        lambda bench: bench.switch("lockdown", True),
        lambda bench: bench.load(bench.machine.loaded.verifier.bundle, DoorState(cutoffs=Cutoffs([(1, 2000)]))),
    ],
)
def test_the_right_pin_comes_too_late(pin_bundle, meanwhile):
    bench = Bench(pin_bundle)
    bench.present(ANN)
    meanwhile(bench)
    bench.type("4821")
    assert "unlock" not in bench.kinds()


@pytest.mark.parametrize(("part", "reason"), [("keys", "bad-signature"), ("models", "unknown-model")])
def test_a_key_or_model_that_is_retired_while_a_pin_is_typed_stops_the_card(pin_bundle, trained, part, reason):
    before = replace(pin_bundle, keys={1: bytes(32)}, models={1: trained.model})
    bench = Bench(before)
    bench.present(ANN)
    bench.load(replace(before, created=CREATED + 1))
    assert bench.machine.busy
    bench.load(replace(before, **{part: {}}))
    bench.type("4821")
    assert bench.reasons() == ["pin-wanted", reason] and not bench.relay


def test_lockouts_double_and_outlast_a_restart(pin_bundle):
    bench = Bench(pin_bundle)
    for minutes in (15, 30):
        assert bench.present(ANN) == ["pin-wanted"]
        assert [bench.type("0000") for _ in range(5)] == [["wrong-pin"]] * 4 + [["pin-locked"]]
        assert bench.type("4821") == []
        bench = Bench(
            pin_bundle, DoorState(wrong_pins=[each for each in bench.actions if isinstance(each, WrongPins)][-1:])
        )
        bench.wall += 10**6
        bench.wait(60 * minutes - 5)
        assert bench.present(claims(1, issued=2000)) == ["pin-locked"]
        bench.wait(5)
    assert bench.present(ANN) + bench.type("4821") == ["pin-wanted", "ok"] and WrongPins(1, 0, False) in bench.actions


def test_pin_free_hours_need_a_trusted_clock(pin_bundle):
    bench = Bench(bundle(pins=pin_bundle.pins, pin_salt=SALT, pin_free_hours=OFFICE))
    assert bench.present(ANN) == ["ok"]
    bench.trusted = False
    assert bench.present(ANN) == ["pin-wanted"]


def test_one_holders_pin_verifier_is_no_use_for_another(pin_bundle):
    verifier = pin_bundle.pins[1].verifier
    assert [pin.matches(pin.stretch("4821", holder, SALT), verifier) for holder in (1, 2)] == [True, False]
