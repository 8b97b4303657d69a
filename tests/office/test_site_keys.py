import time

import pytest

from badgegate.verifier import Verifier
from badgegate_door.cli import main as door_command
from badgegate_door.storage.usb import exchange
from badgegate_office.cli import prompts
from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards, doors, keys, people
from badgegate_office.operations.status import site_status
from badgegate_office.registry.holders import card_files, find
from badgegate_office.registry.site import Site


@pytest.fixture
def visit(command, door, tmp_path):
    """A function that takes a site's stick to the door and back."""

    def visit(path):
        command("export", path, tmp_path / "stick")
        exchange(door, tmp_path / "stick")
        return command("log", path, tmp_path / "stick")

    return visit


@pytest.mark.parametrize(("kind", "rotate"), [("key", "rotate-key"), ("model", "train")])
def test_rotation_keeps_old_cards_until_they_are_retired(
    site, door, command, card, reason, visit, quick_training, kind, rotate
):
    command(rotate, site.path)
    command("reissue", site.path, "ann")
    assert Verifier(door.bundle()).verify(card("ann"), time.time()).granted, "it works before the door is visited"
    visit(site.path)
    command("reissue", site.path, "ann")
    assert getattr(find(site, "ann").card, kind) == 2 and reason(card("bob")) == "ok"
    command("retire", site.path, kind, 2, status=2)
    command("retire", site.path, kind, 1, input="n", status=1)
    command("retire", site.path, kind, 1, input="y")
    assert reason(card("bob")) != "ok" and reason(card("ann")) == "ok"
    assert find(site, "bob").state(site.now()) == "retired"
    assert "Issued 1 card" in command("reissue", site.path, "--outdated", "--yes")
    assert reason(card("bob")) == "ok"


def test_a_stolen_door_is_cut_off(site, door, command):
    said = command("stolen", site.path, "main", "--yes")
    assert "2 cards to reprint" in said and "hash keys" in said
    assert site.door_folder("main").key().secret != door.key().secret
    assert "exposed" in command("keys", site.path)


def test_a_passphrase_leaves_no_bare_key_and_guards_signing(site, command):
    root = site.vault.root
    command("passphrase", site.path, input="three blind mice")
    assert root not in (site.path / "registry.db").read_bytes()
    assert prompts.PASSPHRASE in command("revoke", site.path, "ann", input="", status=2)
    assert "live" in command("show", site.path, "ann")
    command("revoke", site.path, "ann", input="three blind mice")


def test_an_old_backup_revives_nothing(site, door, command, card, visit, tmp_path):
    ann, bob, backup, restored = card("ann"), card("bob"), tmp_path / "site.backup", tmp_path / "restored"
    command("backup", site.path, backup, input="three blind mice")
    assert b"Ann Example" not in backup.read_bytes()
    command("revoke", site.path, "ann")
    visit(site.path)
    (tmp_path / "stick" / "main.report").unlink()

    command("restore", backup, site.path, status=2)
    command("restore", backup, restored, input="three blind mice")
    visit(restored)
    visit(restored)
    verifier = Verifier(door.bundle())
    assert [verifier.verify(each, time.time()).reason for each in (ann, bob)] == ["revoked", "ok"]
    command("redraw", restored)
    with Site.open(restored) as new:
        assert not find(new, "ann").in_use(new.now()) and door.bundle() == new.door_folder("main").bundle()
        assert card_files(new, "bob")[0].read_bytes() == card_files(site, "bob")[0].read_bytes()


@pytest.mark.usefixtures("quick_encryption")
def test_a_restored_registry_takes_nothing_that_it_did_not_make_for_granted(site, door, command, card, visit, tmp_path):
    backup, restored = tmp_path / "site.backup", tmp_path / "restored"
    command("revoke", site.path, "ann")
    command("backup", site.path, backup, input="three blind mice")
    assert "name another" in command("backup", site.path, backup, input="four blind mice", status=2)
    command("reissue", site.path, "ann")
    visit(site.path)
    command("restore", backup, restored, input="three blind mice")
    assert "needs its new one" in command("status", restored)
    command("log", restored, tmp_path / "stick")
    assert "unrecorded" in command("show", restored, "ann")
    command("revoke", restored, "ann")
    visit(restored)
    assert Verifier(door.bundle()).verify(card("ann"), time.time()).reason == "revoked"


def test_a_trial_on_the_laptop_confirms_nothing_about_the_wall(site, command):
    command("revoke", site.path, "bob")
    frames = card_files(site, "ann")[0]
    site.door_folder("main").config_file.write_text("[relay]\npin = 17\nactive_high = true\nstrike_seconds = 0.1")
    command("run", site.door_folder("main").path, "--frames", frames, "--mock-pins", program=door_command)
    assert "Ann Example" in command("log", site.path)
    assert "main still accepts" in command("status", site.path)


def test_a_card_that_awaits_its_handover_keeps_its_model(site, quick_training, portrait, card, reason):
    old = card("ann")
    people.revoke(site, "bob")
    keys.train_model(site)
    keys.switch_keys(site)
    cards.issue(site, Request("ann", role="Head"))
    assert (reason(old), reason(card("ann"))) == ("ok", "ok")
    assert [each.id for each in keys.stopped_by_retiring(site, "model", 1)] == ["ann"]
    assert {each.number: users for each, users in keys.list_keys(site) if each.kind == "model"} == {1: 1, 2: 1}
    doors.report_stolen(site, "main")
    keys.train_model(site)
    keys.switch_keys(site)
    cards.issue(site, Request("ann", role="Bursar"))
    assert [each.id for each in site_status(site).concerns["exposed"]] == ["ann"]
