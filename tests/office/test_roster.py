from datetime import timedelta

import cv2
import pytest
from PIL import Image

from badgegate_office.issuing.request import renewal
from badgegate_office.operations import people
from badgegate_office.operations.cards import issue_many
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import all_holders, card_files, find
from badgegate_trainer.photos.duplicates import is_same_photo

WHOLE = "0 0 376 470"
ANN, BOB = "ann,Ann Example,,Teacher,,staff,", "bob,Bob Sample,,,,,"


@pytest.fixture
def roster(site, tmp_path, command, portrait):
    """A function that issues these rows. The photos 1.png to 4.png lie beside them; the first two are in use."""
    for seed in range(1, 5):
        Image.fromarray(portrait(seed)).save(tmp_path / f"{seed}.png", compress_level=0)

    def run(*rows, options=(), **expected):
        (tmp_path / "staff.csv").write_text("\n".join(["id,name,photo,role,expires,groups,frame", *rows]))
        return command("issue", site.path, "--roster", tmp_path / "staff.csv", *options, **expected)

    return run


def test_good_rows_are_issued_and_every_bad_one_is_reported(site, roster, reason, card):
    rows = [
        f"../../x,Cy New,3.png,,,staff,{WHOLE}",
        "d,Di,gone.png",
        "e,Ed,4.png,,03/04/2030",
        f"f,Flo,1.png,,,,{WHOLE}",
        f"g,Gus,3.png,,,,{WHOLE}",
        "h,Hal,4.png,,2020-01-01",
    ]
    told = roster(*rows, status=1)
    assert "left or are disabled:\n  Row 7 (h, Hal)" in told
    lines = [line for line in told.splitlines() if line.startswith("Row")]
    causes = ["no such file", "ambiguous", "same photo as on the card of Ann", "of Cy New"]
    for number, (line, cause) in enumerate(zip(lines, causes, strict=True), 3):
        assert line.startswith(f"Row {number} ") and cause in line
    assert reason(card("../../x")) == "ok"
    assert card_files(site, "../../x")[0].resolve().parent == (site.path / "cards").resolve()
    before = all_holders(site)
    assert "Issued 0 cards; 1 unchanged" in roster(rows[0])
    assert all_holders(site) == before


@pytest.mark.parametrize(
    "row",
    ["ann,Ann Married,,Teacher", "ann,Ann Example,,Head", "ann,Ann Example,,Teacher,2099-01-31"],
)
def test_a_printed_change_replaces_the_card(site, roster, reason, card, row):
    site.db.execute("UPDATE cards SET last_day = '2090-01-01'")
    old = card("ann")
    assert "a new card" in roster(row, BOB)
    assert (reason(old), reason(card("ann"))) == ("ok", "ok")
    assert reason(old, now=site.now() + 14 * 24 * 3600 + 5) == "revoked"
    assert find(site, "ann").card.last_day.year == (2099 if "2099" in row else 2090)
    assert not find(site, "bob").cutoff


def test_two_photos_that_were_mixed_up_can_be_exchanged(roster):
    assert "Issued 2 cards" in roster(f"ann,Ann Example,2.png,,,,{WHOLE}", f"bob,Bob Sample,1.png,,,,{WHOLE}")


def test_groups_change_without_a_reprint(site, roster):
    before = find(site, "ann")
    assert "New groups: night" in roster(ANN.replace("staff", "Night"))
    after = find(site, "ann")
    assert after.card == before.card
    assert site.door_folder("main").bundle().holders[after.number].groups == after.groups != before.groups


def test_a_rerun_writes_what_an_interruption_left_unwritten(site, roster, card, reason):
    before = find(site, "ann").card
    card_files(site, "ann")[0].unlink()
    site.db.execute("UPDATE cards SET written = 0 WHERE holder = ?", [find(site, "bob").number])
    assert "2 drawn again" in roster(ANN, BOB)
    assert reason(card("ann")) == "ok" and find(site, "ann").card == before


@pytest.mark.parametrize("ending", [["revoke"], ["forget", "--yes"]])
def test_no_one_is_brought_back(site, roster, command, ending):
    command(ending[0], site.path, "ann", *ending[1:])
    assert "revoked" in roster(f"ANN,Ann Married,3.png,,,,{WHOLE}")
    assert [each.state(site.now()) for each in all_holders(site)] == ["revoked", "live"]


def test_a_batch_does_not_undo_what_happens_meanwhile(site):
    seen = all_holders(site)
    requests = [renewal(site, each) for each in seen]
    people.revoke(site, "ann")
    people.revoke(site, "bob", on=site.today() + timedelta(1))
    tomorrow = site.midnight(site.today(), days_later=1)
    site.clock = lambda: tomorrow
    assert all("revoked meanwhile" in str(error) for _, error in issue_many(site, requests, seen))
    assert [each.state(site.now()) for each in all_holders(site)] == ["revoked", "revoked"]


def test_an_id_that_slipped_a_row_kills_no_card(site, roster):
    assert "another name and photo" in roster(f"ann,Cy New,3.png,,,,{WHOLE}", status=1)
    assert "another name and photo" in roster("ann,Cy New,3.png,,2020-01-31", status=1)
    assert not find(site, "ann").cutoff


def test_lost_leading_zeros_neither_revoke_nor_duplicate(site, roster):
    site.db.execute("UPDATE holders SET id = '007', folded_id = '007' WHERE id = 'ann'")
    assert "leading zeros" in roster("7,Ann Example,3.png", BOB, options=["--complete", "--yes"], status=1)
    assert [(each.id, each.revoked) for each in all_holders(site)] == [("007", 0), ("bob", 0)]


@pytest.mark.parametrize(
    ("rows", "answer", "status", "revoked"),
    [
        ([ANN], "y", 0, True),
        ([ANN], "n", 0, False),
        ([ANN, "bob,Bob Sample,,,soon"], "y", 1, False),
        ([ANN, ",Bob Sample"], "y", 1, False),
    ],
)
def test_complete_offers_to_revoke_only_those_who_have_surely_left(site, roster, rows, answer, status, revoked):
    roster(*rows, options=["--complete"], input=answer, status=status)
    assert [each.revoked for each in all_holders(site)] == [False, revoked]


def test_a_copy_is_the_same_photo_however_it_is_framed(portrait):
    copy = cv2.resize(cv2.resize(portrait(1)[9:-4, 2:-8], (180, 225), interpolation=cv2.INTER_AREA), (376, 470))
    assert is_same_photo(copy, portrait(1)) and not is_same_photo(copy, portrait(2))


def test_a_shared_surname_does_not_make_a_stranger_the_holder(site, roster):
    assert "another name and photo" in roster(f"ann,John Example,3.png,,,,{WHOLE}", status=1)
    assert find(site, "ann").name == "Ann Example"


def test_the_group_visitors_never_gives_a_staff_card(site, roster, command):
    told = roster(f"v,Vi Sitor,3.png,,,Visitors,{WHOLE}", "bob,Bob Sample,,,,visitors,", status=1)
    assert told.count("Only `badgegate visitor`") == 2 and len(all_holders(site)) == 2


def test_rows_that_fail_use_up_no_group(site, roster):
    roster("d,Di,gone.png,,,class 7b,", f"c,Cy,3.png,,,class 8a,{WHOLE}", status=1)
    assert list(group_bits(site)) == ["everyone", "visitors", "staff", "class 8a"]
