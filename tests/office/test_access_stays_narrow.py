"""Only a person's explicit act lets someone in who was kept out. Each test is a way in which that could fail."""

import errno
import re
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from badgegate.errors import BundleError, ErrorCode, SiteError
from badgegate.formats.events import Event, Kind
from badgegate.vision.images import decode_colour
from badgegate_door.cli import main as door_command
from badgegate_door.runtime.situation import verifier_and_situation
from badgegate_door.storage.event_log import LogWriter
from badgegate_door.storage.usb import exchange
from badgegate_host import files
from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards, doors, keys, people, policy, sites
from badgegate_office.operations.records import read_events
from badgegate_office.operations.status import site_status
from badgegate_office.registry import groups
from badgegate_office.registry.holders import card_files, find
from badgegate_office.registry.site import Site

pytestmark = pytest.mark.usefixtures("quick_encryption")

DAY, YEAR = 86400, 365 * 86400
ONLY = 'timezone = "UTC"\ngroups = ["{0}"]\n[[allow]]\ngroups = ["{0}"]'.format


@pytest.fixture
def walk(door, tmp_path):
    """A function that takes a site's stick to the door and back, and gives the door's state in `status`."""

    def walk(site):
        doors.export_bundles(site, stick := tmp_path / "stick")
        try:
            exchange(door, stick, clock_trusted=True)
        except BundleError as error:
            assert error.code is ErrorCode.OLDER_BUNDLE
        read_events(site, [stick])
        return site_status(site).doors[0].bundle

    return walk


@pytest.fixture
def answer(site, door):
    """A function: what the door on the wall says of a picture, some days from now."""

    def answer(picture, days=0):
        verifier, situation = verifier_and_situation(door)
        return verifier.verify(picture, site.now() + days * DAY + 60, replace(situation, clock_trusted=True)).reason

    return answer


@pytest.fixture
def backup(site, command, tmp_path):
    """A function that makes a backup, and gives a function that restores it."""

    def backup():
        command("backup", site.path, tmp_path / "backup", input="three blind mice")
        return restore

    def restore():
        command("restore", tmp_path / "backup", tmp_path / "again", input="three blind mice")
        return Site.open(tmp_path / "again")

    return backup


def with_clock(site, seconds, confirmed=False):
    """Return a view of the site from a computer whose clock is fast."""
    view = site.acting_as(site.author)
    view.clock = lambda: site.clock() + seconds
    if confirmed:
        sites.confirm_clock(view)
    return view


def retire_first_key(site, _):
    keys.rotate_key(site)
    keys.switch_keys(site)
    keys.retire(site, "key", 1)


@pytest.mark.parametrize(
    ("restrict", "expected"),
    [
        (lambda site, _: people.suspend(site, "ann"), "suspended"),
        (lambda site, _: policy.set_lockdown(site, True), "lockdown"),
        (lambda site, _: people.set_groups(site, "ann", []), "wrong-door"),
        (lambda _, apply: apply(ONLY("finance"), whole=True), "wrong-door"),
        (retire_first_key, "bad-signature"),
    ],
    ids=["suspend", "lockdown", "groups", "policy", "retire"],
)
def test_a_restore_lifts_nothing(site, card, apply, walk, answer, backup, restrict, expected):
    apply(ONLY("staff"), whole=True)
    restore, ann = backup(), card("ann")
    assert walk(site) == "current" and answer(ann) == "ok"
    restrict(site, apply)
    walk(site)
    shutil.rmtree(site.path.parent / "stick")
    with restore() as restored:
        assert [(walk(restored), answer(ann)) for _ in range(2)] == [("behind", expected), ("current", expected)]
        assert site_status(restored).differences


def test_a_person_can_lift_what_a_restored_site_has_learnt(site, card, walk, answer, backup):
    restore = backup()
    people.suspend(site, "ann")
    walk(site)
    with restore() as restored:
        walk(restored)
        people.resume(restored, "ann")
        assert (walk(restored), answer(card("ann"))) == ("current", "ok")


def test_the_earlier_of_two_leaving_dates_outlives_a_restore(site, card, walk, answer, backup):
    people.revoke(site, "ann", site.today() + timedelta(200))
    restore = backup()
    people.revoke(site, "ann", site.today() + timedelta(2))
    walk(site)
    with restore() as restored:
        walk(with_clock(restored, 5 * DAY))
        assert answer(card("ann"), days=5) == "revoked"


def test_a_group_that_a_restored_site_makes_is_on_no_earlier_card(site, card, portrait, walk, answer, backup):
    restore = backup()
    cards.issue(site, Request("cy", "Cy Intern", portrait(3), groups=["interns"]))
    with restore() as restored:
        (restored.path / "policy.toml").write_text(ONLY("finance"))
        for number in range(28):  # Only the interns' bit is left.
            free = ~sum(groups.group_bits(restored).values()) & ~groups.group_bits(site)["interns"]
            groups.add(restored, f"group {number}", free & -free, 0)
        policy.apply_policy(later := with_clock(restored, 30))
        assert groups.group_bits(restored)["finance"] == groups.group_bits(site)["interns"]
        walk(later)
    assert answer(card("cy")) == "wrong-door"


def test_a_door_with_another_copys_bundle_is_not_up_to_date(site, card, walk, answer, tmp_path):
    with Site.open(shutil.copytree(site.path, tmp_path / "copy")) as copy:
        ann = card("ann")
        people.revoke(site, "ann")
        walk(copy)
    doors.export_bundles(site, tmp_path / "stick")
    (status,) = site_status(site).doors
    assert (status.bundle, [each.id for each in status.still_accepts], answer(ann)) == ("behind", ["ann"], "ok")
    assert (walk(site), answer(ann)) == ("current", "revoked")


def test_a_door_that_has_gone_back_needs_a_bundle(site, door, walk, tmp_path):
    old = door.bundle_file.read_bytes()
    people.revoke(site, "ann")
    assert walk(site) == "current"
    door.bundle_file.write_bytes(old)
    door.state_file.unlink()
    (stick := tmp_path / "old stick").mkdir()
    (stick / "main.cbor").write_bytes(old)
    exchange(door, stick, clock_trusted=True)
    read_events(site, [stick])
    assert site_status(site).doors[0].bundle == "behind" and walk(site) == "current"


def test_a_revocation_stops_a_card_that_the_site_has_no_record_of(site, card, walk, answer, backup):
    restore = backup()
    cards.reissue(with_clock(site, DAY), "ann")
    with restore() as restored:
        people.revoke(restored, "ann")
        walk(restored)
    assert answer(card("ann")) == "revoked"


@pytest.mark.parametrize("years", [4, 45, 100, -20])
def test_a_wrong_clock_is_queried_and_harms_nothing(site, card, walk, answer, portrait, years):
    ann, wrong = card("ann"), with_clock(site, years * YEAR)
    people.revoke(wrong, "ann")
    walk(wrong)
    assert (answer(ann), answer(card("bob"))) == ("revoked", "ok")
    with pytest.raises(SiteError) as refusal:
        cards.issue(wrong, Request("cy", "Cy New", portrait(3)))
    assert refusal.value.code is ErrorCode.DOUBTFUL_CLOCK
    people.suspend(site, "bob")
    assert (walk(site), answer(card("bob"))) == ("current", "suspended")


def test_a_site_recovers_from_a_wrong_clock_that_a_person_confirmed(site, card, walk, answer, backup):
    restore = backup()
    walk(with_clock(site, 45 * YEAR, confirmed=True))
    assert answer(card("bob")) == "expired"
    with restore() as restored:
        people.revoke(restored, "ann")
        walk(restored)
        assert answer(card("ann")) == "revoked"
        assert (walk(restored), answer(card("bob"))) == ("current", "ok")


def test_a_fast_clock_erases_no_leaving_date(site):
    leaves = people.revoke(site, "ann", site.today() + timedelta(30)).holder.leaves
    for fast in (with_clock(site, YEAR), with_clock(site, 100 * DAY)):
        with pytest.raises(SiteError):
            cards.reissue(fast, "ann")
    assert find(site, "ann").leaves == leaves


@pytest.mark.parametrize("text", ["[[alow]]", ONLY("finance")], ids=["typo", "unapplied"])
def test_only_the_policy_command_reads_the_policy_file(site, command, card, reason, tmp_path, text):
    (site.path / "policy.toml").write_text(text)
    command("forget", site.path, "ann", "--yes")
    command("lockdown", site.path)
    command("lockdown", site.path, "--end")
    command("export", site.path, tmp_path / "stick")
    assert "not the policy in force" in command("status", site.path) and reason(card("bob")) == "ok"


def test_a_batch_never_signs_a_policy_that_has_been_replaced(site, apply, portrait, card, reason):
    for _, problem in cards.issue_many(site, [Request("cy", "Cy New", portrait(3))], []):
        assert problem is None
        apply(ONLY("staff"), whole=True)
    assert [reason(card(name)) for name in ("ann", "cy")] == ["ok", "wrong-door"]


def test_a_longer_name_with_another_face_is_someone_else(site, portrait):
    people.revoke(site, "ann")
    with pytest.raises(SiteError) as refusal:
        cards.issue(site, Request("ann", "Ann Example Baker", portrait(3)))
    assert refusal.value.code is ErrorCode.ID_IN_USE


def test_an_alarm_shows_until_it_is_acknowledged(site, door, walk, command):
    with closing(LogWriter(door.log_file)) as log:
        log.append([Event(Kind.FORCED_OPEN, site.now(), True), Event(Kind.LOCK, site.now(), True)])
    walk(site)
    assert all("forced-open at main" in command("status", site.path, status=1) for _ in range(2))
    command("acknowledge", site.path)
    assert "forced" not in command("status", site.path)


def test_a_full_disk_says_what_was_stored(site, command, card, reason, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    ann = card("ann")
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_durably", full)
        assert re.search(r"is stored, but no door.*No space", command("revoke", site.path, "ann", status=2))
    assert "needs its new one" in command("status", site.path)
    command("export", site.path, site.path.parent / "stick")
    assert reason(ann) == "revoked"


def test_verify_refuses_a_stale_bundle_as_a_running_door_does(site, door, walk, command):
    old = door.bundle_file.read_bytes()
    people.suspend(site, "ann")
    walk(site)
    door.bundle_file.write_bytes(old)
    assert "older" in command("verify", door.path, card_files(site, "ann")[0], status=2, program=door_command)


def test_a_removed_door_admits_no_one_and_is_then_forgotten(site, door, card, answer, command, tmp_path):
    assert doors.remove_door(site, "main").pending
    doors.export_bundles(site, stick := tmp_path / "stick")
    exchange(door, stick)
    assert answer(card("ann")) == "wrong-door"
    assert "main has its last bundle" in command("log", site.path, stick) and not site_status(site).doors


def test_a_restored_site_sets_up_no_unit_until_it_has_heard_from_a_door(site, walk, backup, command):
    restore = backup()
    people.revoke(site, "ann")
    walk(site)
    with restore() as restored:
        assert "may lack later changes" in command("status", restored.path)
        for arguments in (["main", "--replace"], ["gate"]):
            assert "--anyway" in command("add-door", restored.path, *arguments, status=2)
        assert "can never learn" in command("stolen", restored.path, "main", input="n", status=1)
        walk(restored)
        assert doors.replace_door(restored, "main").folder.bundle().cutoffs()


def test_status_shows_a_clock_that_is_wrong_or_missing_at_a_door_on_sticks(site, door, walk, command, tmp_path):
    walk(site)
    assert site_status(site).doors[0].door.faults == ()
    assert "main" in command("log", site.path) and "No report" not in command("log", site.path)
    walk(with_clock(site, 2 * DAY))
    assert site_status(site).doors[0].door.faults == ("clock-differs",)
    doors.export_bundles(site, tmp_path / "stick")
    exchange(door, tmp_path / "stick", clock_trusted=False)
    read_events(site, [tmp_path / "stick"])
    assert site_status(site).doors[0].door.faults == ("clock-untrusted",)


def test_a_restored_sites_new_group_does_not_pass_for_the_one_that_had_its_bit(
    site, portrait, apply, walk, answer, backup
):
    restore = backup()
    apply(ONLY("laboratory"), whole=True)
    assert walk(site) == "current"
    with restore() as restored:
        for number in range(28):  # Only the laboratory's bit is left.
            free = ~sum(groups.group_bits(restored).values()) & ~groups.group_bits(site)["laboratory"]
            groups.add(restored, f"group {number}", free & -free, 0)
        issued = cards.issue(with_clock(restored, 30), Request("cy", "Cy Intern", portrait(3), groups=["interns"]))
        assert groups.group_bits(restored)["interns"] == groups.group_bits(site)["laboratory"]
    assert answer(decode_colour(issued.files[0].read_bytes())) == "wrong-door"


def test_a_restored_sites_new_group_counts_by_bundle_and_then_on_cards(site, portrait, walk, answer, backup):
    def issue(name, seed):
        issued = cards.issue(restored, Request(name, name, portrait(seed), groups=["interns"]))
        return decode_colour(issued.files[0].read_bytes()), issued.delivery and issued.delivery.waiting

    with backup()() as restored:
        (restored.path / "policy.toml").write_text(ONLY("interns"))
        policy.apply_policy(restored)
        first, waiting = issue("cy", 3)
        assert waiting == ["main"] and people.show_person(restored, "cy").person.groups == ["interns"]
        assert (walk(restored), answer(first)) == ("current", "ok")
        second, waiting = issue("di", 5)
        assert (waiting, answer(second)) == (None, "ok")


def test_a_restored_site_that_knows_of_no_pin_door_can_still_end_a_pin(site, door, apply, walk, backup, tmp_path):
    def opens(digits):
        return verifier_and_situation(door)[0].rules.pin_matches(find(site, "ann").number, digits, door.key())

    restore = backup()
    apply('[[door]]\nname = "main"\npin = true')
    people.set_pin(site, "ann", "1111")
    assert walk(site) == "current" and opens("1111")
    shutil.rmtree(tmp_path / "stick")
    with restore() as restored:
        people.set_pin(restored, "ann", "2222")
        assert walk(restored) == "behind" and not opens("1111")
