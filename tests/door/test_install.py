import errno
import os

import pytest
from msgspec.structs import replace

from badgegate.errors import BundleError, HardwareError, SignatureError
from badgegate.formats.bundle import seal_bundle
from badgegate.formats.reports import open_report
from badgegate.policy import HolderStatus, Situation
from badgegate_door.storage import state
from badgegate_door.storage.bundles import load_rules
from badgegate_door.storage.install import install
from badgegate_door.storage.usb import UsbMounts, exchange
from rig import KEY, MONDAY_NOON, ROOT, bundle, bundle_id, claims, door_folder, sealed


@pytest.fixture
def folder(tmp_path):
    return door_folder(tmp_path / "door")


def test_a_newer_bundle_installs_once(folder):
    assert install(folder, sealed(11)).bundle.sequence == 11 == folder.bundle().sequence
    assert install(folder, sealed(11)) is None


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (sealed(9), "older"),
        (b"", "not an encrypted"),
        (seal_bundle(bundle(11), replace(KEY, secret=bytes(32)), ROOT), "another door"),
        (seal_bundle(replace(bundle(11), door=bytes(8)), KEY, ROOT), "another door"),
        (seal_bundle(bundle(11), KEY, bytes(32)), "signature"),
    ],
    ids=["older", "empty", "other secret", "other id", "other root"],
)
def test_a_bad_bundle_changes_nothing(folder, data, why):
    before = folder.bundle_file.read_bytes()
    with pytest.raises(BundleError, match=why):
        install(folder, data)
    assert folder.bundle_file.read_bytes() == before and state.recall(folder).held <= {bundle_id(10)}


def test_losing_the_bundle_does_not_let_an_older_one_in(folder):
    install(folder, sealed(12))
    folder.bundle_file.write_bytes(b"torn")
    with pytest.raises(BundleError, match="older"):
        install(folder, sealed(11))
    assert install(folder, sealed(12))


def forked(holders=None, **policy):
    """A bundle from a copy of the site that was made at bundle 8. What it says has the stamp 8."""
    other = replace(bundle(8, holders, **policy), history=(*bundle(8).history, bundle_id(99)))
    return seal_bundle(other, KEY, ROOT)


def test_a_bundle_that_does_not_follow_takes_access_away_and_gives_none(folder):
    def reasons():
        rules = load_rules(folder, state.recall(folder).held)
        return [rules.decide(claims(holder), MONDAY_NOON, Situation()).reason for holder in (1, 2, 3)]

    install(folder, sealed(11, {1: HolderStatus(suspended=True, stamp=10)}))
    taken = install(folder, forked({1: HolderStatus(stamp=8), 2: HolderStatus(suspended=True, stamp=8)}))
    assert taken.restrictions_only and reasons() == ["suspended", "suspended", "ok"]
    install(folder, sealed(12))
    assert reasons() == ["ok", "suspended", "ok"]
    both = replace(bundle(), history=(*bundle(12).history, bundle_id(99), bundle_id(100)))
    assert not install(folder, seal_bundle(both, KEY, ROOT)).restrictions_only
    assert reasons() == ["ok"] * 3 and not folder.restriction_files()


def test_losing_a_file_of_restrictions_lifts_none_of_them(folder):
    install(folder, forked({2: HolderStatus(suspended=True, stamp=8)}))
    folder.restriction_files()[0].unlink()
    with pytest.raises(BundleError, match="older"):
        load_rules(folder, state.recall(folder).held)


def test_a_cutoff_never_goes_back(folder):
    install(folder, sealed(11, {1: HolderStatus(cutoff=500)}))
    install(folder, sealed(12, {1: HolderStatus(cutoff=100)}))
    assert state.recall(folder).cutoffs == {1: 500}


def no_space(_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_leaves_the_old_bundle_in_force(folder, monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match="No space"):
        install(folder, sealed(11))
    assert folder.bundle().sequence == 10 and state.recall(folder).held <= {bundle_id(10)}
    assert not list(folder.path.glob(".*"))


def test_the_newest_bundle_on_a_stick_wins_and_only_its_site_reads_the_report(folder, tmp_path):
    for place, data in {".": sealed(11), "new": sealed(12), "torn": sealed(13)[:99]}.items():
        (tmp_path / place).mkdir(exist_ok=True)
        (tmp_path / place / "main.cbor").write_bytes(data)
    assert exchange(folder, tmp_path).bundle.sequence == 12
    report = (tmp_path / "new/main.report").read_bytes()
    assert b"relay" not in report and "relay" in open_report(report, KEY).config
    with pytest.raises(SignatureError):
        open_report(report, replace(KEY, secret=bytes(32)))
    with pytest.raises(BundleError):
        install(folder, report)


def test_a_full_stick_is_not_blamed_on_the_bundle(folder, tmp_path, monkeypatch):
    (tmp_path / "main.cbor").write_bytes(sealed(10))
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(HardwareError, match="stick cannot take the door's report: No space"):
        exchange(folder, tmp_path)


def test_a_stick_is_served_once_it_is_mounted_and_only_once(tmp_path):
    sticks = UsbMounts(tmp_path)
    (tmp_path / "stray file").touch()
    (stick := tmp_path / "sda1").mkdir()
    assert sticks.arrived() == []
    (stick / "main.cbor").touch()
    assert (sticks.arrived(), sticks.arrived()) == ([stick], [])
