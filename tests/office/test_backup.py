import io
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from badgegate.errors import SiteError
from badgegate_office.issuing.request import Request
from badgegate_office.operations import people
from badgegate_office.operations.backup import restore_backup, write_backup
from badgegate_office.operations.cards import issue
from badgegate_office.registry import archive, backups, cards
from badgegate_office.registry.holders import card_files, find
from badgegate_office.registry.site import Site

PASSPHRASE, CHUNK = "three blind mice", 64 * 1024
pytestmark = pytest.mark.usefixtures("quick_encryption")


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return sorted(db.iterdump()), db.execute("PRAGMA user_version").fetchall()


@pytest.fixture
def backup(site, tmp_path):
    (folder := tmp_path / "stick").mkdir()
    write_backup(site, folder / "site.backup", PASSPHRASE)
    return folder / "site.backup"


def contents(path, passphrase=PASSPHRASE):
    return {name: content.read() for name, content in archive.read(path, passphrase)}


def test_an_altered_or_shortened_file_is_refused(tmp_path):
    with (path := tmp_path / "archive").open("wb") as file:
        archive.write(file, PASSPHRASE, [("a", io.BytesIO(plain := random.Random(0).randbytes(3 * CHUNK)))])
    data = path.read_bytes()
    assert contents(path) == {"a": plain}
    with pytest.raises(SiteError, match="passphrase is wrong"):
        contents(path, "four blind mice")
    flipped = [data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1 :] for at in [*range(100), CHUNK, len(data) - 1]]
    for bad in [*flipped, *(data[:end] for end in (0, 25, 50, 2 * CHUNK, len(data) - 1)), data + b"x"]:
        path.write_bytes(bad)
        with pytest.raises(SiteError):
            contents(path)


def test_a_backup_holds_the_whole_registry(site, backup, tmp_path):
    (tmp_path / "copy").write_bytes(contents(backup)["registry.db"])
    assert dump(tmp_path / "copy") == dump(site.path / "registry.db")


def test_a_restore_writes_nothing_outside_the_site(backup, tmp_path):
    members = [(name, io.BytesIO(data)) for name, data in (contents(backup) | {"../../outside": b""}).items()]
    with backup.open("wb") as file:
        archive.write(file, PASSPHRASE, members)
    with pytest.raises(SiteError, match="outside"):
        restore_backup(backup, tmp_path / "restored", PASSPHRASE)
    assert not (tmp_path / "outside").exists()


def test_changes_go_on_during_a_backup_and_are_in_it(site, portrait, tmp_path, monkeypatch):
    reading, forgotten = backups._reading, cards.stored_jpeg(site, find(site, "bob").number)
    changes = [
        lambda: None,
        lambda: issue(site, Request("ann", "Ann Example", portrait(3))),
        lambda: people.forget(site, "bob"),
        lambda: issue(site, Request("cy", "Cy Upright", portrait(1))),
    ]

    def change_and_read(db):
        if changes:
            changes.pop(0)()
        return reading(db)

    site.db.execute("PRAGMA busy_timeout = 0")
    monkeypatch.setattr(backups, "_PORTRAITS_AT_ONCE", 1)
    monkeypatch.setattr(backups, "_reading", change_and_read)
    with backups.snapshot(site) as file:
        (tmp_path / "copy").write_bytes(copy := file.read())
    assert not changes and dump(tmp_path / "copy") == dump(site.path / "registry.db")
    assert forgotten[-100:] not in copy


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps the snapshot until the next backup")
def test_a_killed_backup_leaves_the_earlier_one_and_no_plain_copy(site, backup):
    script = f"""if True:
        import os, pathlib, sys, tarfile
        from badgegate_office.operations import backup
        backup.archive.WORK_FACTOR, add = 4, tarfile.TarFile.addfile
        tarfile.TarFile.addfile = lambda *given: add(*given) or (given[1].size > 100_000 and os._exit(9))
        backup.write_backup(backup.Site.open(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2]), {PASSPHRASE!r})
    """
    earlier, names = backup.read_bytes(), set(site.path.iterdir())
    assert subprocess.run([sys.executable, "-c", script, site.path, backup]).returncode == 9
    assert backup.read_bytes() == earlier and set(site.path.iterdir()) == names
    assert [b"Ann Example" in each.read_bytes() for each in backup.parent.iterdir()] == [False, False]
    write_backup(site, backup, PASSPHRASE)
    assert list(backup.parent.iterdir()) == [backup]


def test_a_backup_does_not_fill_the_disk(site, backup, monkeypatch):
    usage = shutil.disk_usage(site.path)._replace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(SiteError, match="has only 1 MB"):
        write_backup(site, backup, PASSPHRASE)


def test_a_backup_that_is_damaged_in_the_middle_restores_nothing(backup, tmp_path):
    data = bytearray(backup.read_bytes())
    data[CHUNK + 1000] ^= 1
    backup.write_bytes(data)
    with pytest.raises(SiteError, match="damaged"):
        restore_backup(backup, tmp_path / "restored", PASSPHRASE)
    assert not list(tmp_path.glob("restored/*"))


def test_a_restored_site_serves_its_doors_before_any_card_is_drawn(site, backup, command, tmp_path):
    path = tmp_path / "restored"
    (left_behind := path / ".restoring-killed").mkdir(parents=True)
    assert "badgegate redraw" in command("restore", backup, path, input=PASSPHRASE)
    assert not left_behind.exists() and not list(path.glob("cards/*"))
    command("export", path, backup.parent)
    command("print", path)
    with Site.open(path) as restored:
        assert card_files(restored, "bob")[0].read_bytes() == card_files(site, "bob")[0].read_bytes()
