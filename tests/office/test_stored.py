"""What each release wrote must open in every later one. Add a folder to tests/stored; never change one.

The keys in there were made for these tests alone, and the portraits are drawn.
"""

import shutil
import sqlite3
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from badgegate import Verifier, decode_grey, decode_picture
from badgegate.access import AccessRules
from badgegate.caveats import caveat_of
from badgegate.formats.captures import Capture, open_capture, seal_capture
from badgegate.formats.orders import open_order
from badgegate.formats.reports import open_report, open_sync_request
from badgegate_door.storage import event_log, state
from badgegate_door.storage.install import install
from badgegate_door.storage.usb import exchange
from badgegate_host.folder import DoorFolder
from badgegate_office.issuing.captures import read_grains
from badgegate_office.issuing.request import renewal
from badgegate_office.operations import operators
from badgegate_office.operations.backup import restore_backup
from badgegate_office.operations.cards import issue
from badgegate_office.operations.roll_call import roll_call
from badgegate_office.operations.sites import confirm_clock
from badgegate_office.registry import policies
from badgegate_office.registry.events import Selection, entries
from badgegate_office.registry.holders import all_holders, card_files, find
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import publish

MONDAY_EVENING = datetime(2030, 5, 13, 19, tzinfo=UTC).timestamp()
MONDAY_NOON = MONDAY_EVENING - 8 * 3600


STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def stored(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "stored")


def only(release):
    return pytest.mark.parametrize("stored", [release], indirect=True)


def verdict(door, card, now=MONDAY_EVENING, decode=decode_picture):
    return Verifier(door.bundle()).verify(decode(card.read_bytes()), now)


def test_old_cards_get_the_same_answers_from_an_old_door(stored):
    door, cards = DoorFolder(stored / "door"), stored / "cards"
    assert [verdict(door, cards / f"{name}.png").reason for name in ("ann", "bob", "cy")] == ["ok", "revoked", "ok"]
    assert verdict(door, cards / "cy.png", MONDAY_NOON).reason == "outside-hours"
    rules, ann = AccessRules(door.bundle()), verdict(door, cards / "ann.png").claims.holder
    assert [rules.pin_matches(ann, digits, door.key()) for digits in ("2468", "2469")] == [True, False]


@pytest.mark.parametrize("decode", [decode_grey, decode_picture])
@only("0.1.0")
def test_old_cards_verify_in_grey_and_in_colour(stored, decode):
    door = DoorFolder(stored / "door")
    for name in "ann", "cy":
        found = verdict(door, stored / f"cards/{name}.png", decode=decode)
        assert found.granted and not found.in_colour and not caveat_of(found, Verifier(door.bundle()))


@only("0.1.0")
def test_old_captures_still_train_and_one_of_another_photo_is_left_out(stored):
    door, (old,) = DoorFolder(stored / "door"), (stored / "captures").iterdir()
    for number in range(9):
        shutil.copy(old, old.with_stem(str(number)))
    ann, cy = (verdict(door, stored / f"cards/{name}.png") for name in ("ann", "cy"))
    old.with_stem("swapped").write_bytes(seal_capture(Capture.of(ann.code.text, cy.crop), door.key()))
    with Site.open(stored / "site") as site:
        site.clock = lambda: MONDAY_NOON
        found = read_grains(site, stored / "captures")
    assert (len(found.grains), found.tints) == (10, [])
    assert found.left_out == {"the photo is not the one that the card was issued with": 1}


@only("0.1.0")
def test_the_changelogs_steps_replace_the_cards_of_the_first_model(stored, command, quick_training, monkeypatch):
    site, door, stick = stored / "site", DoorFolder(stored / "door"), stored / "stick"
    monkeypatch.setattr(time, "time", lambda: MONDAY_NOON)

    def update_the_door():
        command("export", site, stick)
        exchange(door, stick)
        command("log", site, stick)

    command("clock", site, "--yes")
    update_the_door()
    status = command("status", site)
    assert "2 working cards and every new card" in status and "1. badgegate train" in status
    assert "checks neither tone nor colour" in command("keys", site)
    command("train", site)
    assert "1. badgegate export" in command("status", site)
    update_the_door()
    assert "1. badgegate reissue" in command("status", site) and verdict(door, stored / "cards/ann.png").granted
    command("reissue", site, "--outdated", "--yes")
    assert "2 cards" in command("print", site, "--new")
    command("retire", site, "model", 1)
    update_the_door()
    assert "neither tone" not in command("status", site) + command("keys", site)
    with Site.open(site) as opened:
        for name in "ann", "cy":
            new = verdict(door, card_files(opened, name)[0])
            assert new.granted and new.in_colour and not verdict(door, stored / f"cards/{name}.png").granted


def test_an_old_doors_files_are_read_whole(stored):
    door = DoorFolder(stored / "door")
    events = list(event_log.read_log(door.log_file))
    assert [event.kind for event in events] == ["started", "granted", "unlock", "lock", "stopped"]
    assert list(open_report((stored / "main.report").read_bytes(), door.key()).events) == events
    assert (door.config().relay.pin, len(state.recall(door).cutoffs)) == (17, 2)
    (capture,) = (stored / "captures").iterdir()
    assert open_capture(capture.read_bytes(), door.key()).code == verdict(door, stored / "cards/ann.png").code.text


@pytest.mark.parametrize("source", ["site", "site.backup"])
def test_an_old_site_still_serves_its_door(stored, source):
    path, door = stored / "site", DoorFolder(stored / "door")
    if source == "site.backup":
        restore_backup(stored / source, path := stored / "restored", "three blind mice")
    with Site.open(path) as site:
        site.clock = lambda: MONDAY_NOON
        confirm_clock(site)
        people = [(each.name, each.state(site.now())) for each in all_holders(site)]
        assert people == [("Ann Example", "live"), ("Bob Sample", "revoked"), ("Cy Upright", "live")]
        assert [entry.name for entry in entries(site, Selection()) if entry.kind == "granted"] == ["Ann Example"]
        issue(site, renewal(site, find(site, "ann")))
        publish(site)
        assert not install(door, site.door_folder("main").bundle_file.read_bytes()).restrictions_only
        cards = (card_files(site, "ann")[0], stored / "cards/ann.png", stored / "cards/cy.png")
        assert [verdict(door, card).reason for card in cards] == ["ok", "revoked", "ok"]


@only("0.1.0")
def test_a_migration_that_is_killed_at_any_step_is_finished_later(stored, tmp_path, monkeypatch):
    copies, connect = [], sqlite3.connect

    def as_if_killed(statement):
        if not statement.startswith(("SELECT", "--")):
            copies.append(shutil.copytree(stored / "site", tmp_path / str(len(copies)), ignore=lambda *_: ["cards"]))

    def traced(*arguments, **options):
        (db := connect(*arguments, **options)).execute("PRAGMA cache_size = 1")  # Half-done work reaches the disk.
        db.set_trace_callback(as_if_killed)
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", traced)
        Site.open(stored / "site").close()
    outcomes = set()
    for copy in [*copies, stored / "site"]:
        with Site.open(copy) as site:
            people = tuple((each.name, each.revoked, each.groups, each.pin) for each in all_holders(site))
            outcomes.add((people, tuple(entries(site, Selection())), tuple(policies.in_force(site))))
    assert len(copies) > 30 and len(outcomes) == 1 and all(outcomes.pop())


@pytest.mark.parametrize("edit", ['[[allow]]\ngroups = ["cleaners"]', "[[alow]]"], ids=["wider", "typo"])
@only("0.1.0")
def test_an_edit_that_an_old_site_never_applied_is_not_published(stored, command, edit):
    shutil.copytree(stored / "door", stored / "site/doors/main", dirs_exist_ok=True)
    with (stored / "site/policy.toml").open("a") as file:
        file.write(edit)
    command("revoke", stored / "site", "ann")
    door, cy = DoorFolder(stored / "site/doors/main"), stored / "cards/cy.png"
    assert [verdict(door, cy, now).reason for now in (MONDAY_NOON, MONDAY_EVENING)] == ["outside-hours", "ok"]
    assert "not the policy in force" in command("status", stored / "site")
    assert "admits no one" not in command("lockdown", stored / "site")
    assert "cleaners: mon 18:00-02:00" in command("add-door", stored / "site", "main", "--replace")


@only("0.1.0")
def test_an_old_door_is_named_until_it_is_upgraded(stored, command):
    assert "needs Badgegate upgraded" in command("status", stored / "site")
    command("export", stored / "site", stored / "stick")
    exchange(DoorFolder(stored / "door"), stored / "stick")
    command("log", stored / "site", stored / "stick")
    assert "up to date" in command("status", stored / "site")


@only("0.2.0")
def test_a_first_day_an_order_and_the_consoles_records_are_read(stored):
    door, cy = DoorFolder(stored / "door"), stored / "cards/cy.png"
    assert verdict(door, cy).in_colour and verdict(door, cy, MONDAY_EVENING - 7 * 86400).reason == "not-started"
    assert open_order((stored / "main.order").read_bytes(), door.key()).operator == "Amara"
    assert open_sync_request((stored / "main.call").read_bytes(), door.key()).received == {"log": 5}
    with Site.open(stored / "site") as site:
        assert operators.sign_in(site, "Amara", "three blind mice").role == "administrator"
        assert [each.holder.id for each in roll_call(site).inside] == ["ann"]
