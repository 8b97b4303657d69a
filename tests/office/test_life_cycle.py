import csv
import io
import itertools
from datetime import timedelta

import pytest
from PIL import Image

from badgegate.access import AccessRules
from badgegate.errors import PhotoError
from badgegate.formats.credential import parse_code
from badgegate.formats.events import Event, Kind
from badgegate.formats.reports import Report, seal_report
from badgegate_door.storage.usb import exchange
from badgegate_office.config import names
from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards
from badgegate_office.registry.cards import code_of, stored_jpeg
from badgegate_office.registry.holders import all_holders, find
from badgegate_trainer.cards import signer
from badgegate_trainer.training.enrolment import enrol


@pytest.fixture
def photo(tmp_path, portrait):
    Image.fromarray(portrait(3)).save(tmp_path / "3.jpg")
    return "--photo", tmp_path / "3.jpg", "--frame", "0,0,376,470"


def test_a_lost_card_is_dead_and_doors_are_named_until_they_know(site, door, command, card, reason, tmp_path):
    lost, last_day = card("ann"), find(site, "ann").card.last_day
    assert "still accept the old card: main" in command("reissue", site.path, "ann")
    assert (reason(lost), reason(card("ann")), find(site, "ann").card.last_day) == ("revoked", "ok", last_day)
    command("export", site.path, tmp_path / "stick")
    assert "main still accepts" in command("status", site.path)
    assert "still opens  main" in command("show", site.path, "ann")
    exchange(door, tmp_path / "stick")
    command("log", site.path, tmp_path / "stick")
    assert "still accepts" not in command("status", site.path)


def test_a_leaver_stops_at_the_start_of_the_day(site, command, card, reason):
    moment = site.midnight(day := site.today() + timedelta(5))
    command("revoke", site.path, "ann", "--on", day)
    assert [reason(card("ann"), now=now) for now in (moment - 1, moment)] == ["ok", "revoked"]
    assert f"{day - timedelta(1)}  ann" in command("status", site.path)
    command("revoke", site.path, "ann", "--cancel")
    assert reason(card("ann"), now=moment) == "ok"


def test_a_visitor_stops_at_local_midnight(site, command, card, reason, photo, apply):
    apply('timezone = "Asia/Kolkata"\n[[allow]]\ngroups = ["visitors"]', whole=True)
    command("visitor", site.path, "--name", "Vi Sitor", *photo)
    (visitor,) = (each for each in all_holders(site) if each.visitor)
    ends = visitor.card.expires
    assert ends % 86400 == 18.5 * 3600 and ends - site.now() <= 86400
    assert [reason(card(visitor.id), now=now) for now in (ends - 1, ends)] == ["ok", "expired"]


def test_a_suspension_ends_and_a_revocation_does_not(site, command, card, reason):
    for step, expected in [("suspend", "suspended"), ("resume", "ok"), ("revoke", "revoked")]:
        command(step, site.path, "ann")
        assert reason(card("ann")) == expected
    assert "final" in command("resume", site.path, "ann", status=2)


def test_a_pin_reaches_a_door_that_asks_for_one(site, command, apply):
    apply('[[door]]\nname = "main"\npin = true')
    command("pin", site.path, "ann", input="12a4", status=2)
    command("pin", site.path, "ann", input="0417")
    folder, number = site.door_folder("main"), find(site, "ann").number
    rules = AccessRules(folder.bundle())
    assert [rules.pin_matches(number, digits, folder.key()) for digits in ("0417", "417")] == [True, False]


def test_forgetting_leaves_no_name_or_photo_and_the_card_dead(site, command, card, reason):
    old, jpeg = card("ann"), stored_jpeg(site, find(site, "ann").number)
    command("print", site.path)
    command("forget", site.path, "ann", "--yes")
    left = {path.name: path.read_bytes() for path in site.path.rglob("*") if path.is_file()}
    assert [name for name in left if name.endswith(".pdf")] == ["bob.pdf"] and "ann.png" not in left
    assert not any(b"Ann Example" in data or jpeg[9000:9040] in data for data in left.values())
    assert reason(old) == "revoked"


def test_a_reused_id_inherits_nothing(site, command, card, reason, photo):
    old = card("ann")
    command("pin", site.path, "ann", input="1234")
    assert "--replace" in command("issue", site.path, "--id", "ann", "--name", "Cy New", *photo, status=2)
    command("issue", site.path, "--id", "ann", "--name", "Cy New", *photo, "--replace")
    new = find(site, "ann")
    assert (new.groups, new.pin, new.role, reason(old), reason(card("ann"))) == (1, None, "", "revoked", "ok")


def test_the_log_says_who_came_where_and_holds_no_formula(site, door, command, tmp_path):
    site.db.execute("UPDATE holders SET name = '=1+1' WHERE id = 'ann'")
    events = [
        Event(Kind.GRANTED, site.now() - 86400 * days, True, number, find(site, who).number)
        for number, (who, days) in enumerate([("bob", 3), ("ann", 0)], 1)
    ]
    (tmp_path / "main.report").write_bytes(
        seal_report(Report(time=site.now(), log="a", events=tuple(events)), door.key())
    )
    command("log", site.path, tmp_path)
    _, *rows = csv.reader(io.StringIO(command("log", site.path, tmp_path, "--csv", notes=False)))
    assert [(row[1], *row[4:6]) for row in rows] == [("main", "bob", "Bob Sample"), ("main", "ann", "'=1+1")]
    assert "bob" not in command("log", site.path, "--since", site.today() - timedelta(1))
    assert "ann" not in command("log", site.path, "--id", "bob")
    assert "'=1+1" in command("list", site.path, "--csv")


def test_ids_have_distinct_file_names_that_are_safe_everywhere():
    ids = ["../a", "..\\a", "%2E.%2Fa", "C:a", "con", "NUL.x", ".", "..", "-a", "a/b", "a_b"]
    stems = [names.file_stem(each) for each in ids]
    assert len({stem.lower() for stem in stems}) == len(ids)
    assert not any(set(stem) & set("/\\:") or stem.lower().startswith((".", "-", "con", "nul")) for stem in stems)


def test_export_to_a_stick_that_is_not_plugged_in_is_an_error(site, command, tmp_path):
    assert "plugged in" in command("export", site.path, tmp_path / "media" / "STICK", status=2)


def test_a_replacement_card_judges_the_portrait_as_the_first_card_did(site):
    def tolerances():
        holder = find(site, "ann")
        return parse_code(code_of(site, holder.number, holder.card.issued))[1].tolerances

    first = tolerances()
    for _ in range(2):
        cards.reissue(site, "ann")
        assert tolerances() == first


def test_only_a_stored_portrait_is_tried_again_after_a_refusal(site, portrait, monkeypatch):
    def refuse_every_other(*arguments):
        if next(calls) % 2 == 0:
            raise PhotoError("too little detail")
        return enrol(*arguments)

    calls = itertools.count()
    monkeypatch.setattr(signer, "enrol", refuse_every_other)
    assert cards.reissue(site, "ann").is_new
    with pytest.raises(PhotoError):
        cards.issue(site, Request("cy", "Cy Intern", portrait(3)))
