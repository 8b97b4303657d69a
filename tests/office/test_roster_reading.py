from datetime import date, datetime

import openpyxl
import pytest

from badgegate.errors import BadgegateError, ConfigError
from badgegate.vision.geometry import Box
from badgegate_office.issuing.request import Request
from badgegate_office.roster import tables
from badgegate_office.roster.dates import parse_date
from badgegate_office.roster.reading import read_roster

CLEAN = "id,name,photo,expires\n007,José Núñez,photos/j.jpg,2030-05-17\n"


@pytest.fixture
def read(tmp_path):
    def read(content, encoding=None):
        (tmp_path / "staff.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(tmp_path / "staff.csv", encoding)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        "sep=,\nStaff, spring term\n\n" + CLEAN + ",,,\n\n" + CLEAN,
        'Expiry date;PHOTO ;Full Name;Notes;Staff ID\n17/05/2030;photos\\j.jpg; José\xa0Núñez ;"a\nb";="007"',
    ],
)
def test_csv_as_people_save_it(read, tmp_path, content):
    (row,) = read(content).rows
    assert row.wanted == Request("007", "José Núñez", tmp_path / "photos/j.jpg", last_day=date(2030, 5, 17))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("José Núñez", "mac_roman"),
        ("José Núñez", "cp1252"),
        ("François Lefèvre", "cp1252"),
        ("Michał Wałęsa", "cp1250"),
        ("Дмитрий Иванов", "cp1251"),
    ],
)
def test_a_legacy_encoding_is_guessed_and_shown(read, name, encoding):
    roster = read(f"id,name,photo\n1,{name},a.jpg".encode(encoding))
    assert roster.rows[0].name == name and name in roster.remarks[0]


def test_a_given_encoding_is_obeyed(read):
    assert read("id,name,photo\n1,Zoë,a.jpg".encode("cp850"), "cp850").rows[0].name == "Zoë"
    with pytest.raises(ConfigError, match="not an encoding"):
        read(CLEAN, "klingon")


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Staff")
    for row in (
        ["Staff list"],
        [],
        ["ID", "Name", "Photo", "Expires", "Frame"],
        [7, "Ann", "a.jpg", datetime.fromisoformat("2030-03-04"), "1,2,300,400", "a note"],
        [8.0, "Bob", "b.jpg", "=D4"],
        [1234567890123456789, "Cy", "c.jpg"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "0000"
    book.save(tmp_path / "staff.xlsx")
    roster = read_roster(tmp_path / "staff.xlsx")
    ann, bob, cy = roster.rows
    assert ann.wanted == Request("0007", "Ann", tmp_path / "a.jpg", Box(1, 2, 300, 400), last_day=date(2030, 3, 4))
    assert (ann.number, bob.id, cy.id) == (4, "8", "")
    assert "formula" in str(bob.wanted) and "as text" in str(cy.wanted) and "'Staff'" in roster.remarks[0]


@pytest.mark.parametrize(
    "text",
    [
        *("2030-05-17", "2030/5/17", "17/05/2030", "5/17/2030", "17.05.2030", "17/5/30", "17-May-30", "20300517"),
        *("Friday, May 17, 2030", "17th of May 2030", "2030-05-17T00:00:00", "5/17/30 12:00 AM", "47620"),
        "2030年5月17日",
    ],
)
def test_dates_as_spreadsheets_write_them(text):
    assert parse_date(text) == date(2030, 5, 17)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("03/04/2030", "ambiguous"), ("30/05/31", "ambiguous"), ("31/02/2030", "not a date"), ("May 2030", "not a date")],
)
def test_a_doubtful_date_is_refused(text, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_date(text)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (",Ann,a.jpg", "id is empty"),
        ("1,,a.jpg", "name is empty"),
        ("1.23E+17,Ann,a.jpg", "as text"),
        ("1,#REF!,a.jpg", "formula"),
        ("1,Smith, Ann,a.jpg", "more cells"),
        ('1,"Ann,a.jpg\n2,Bob,b.jpg', "stray"),
        ("ab,Ann,a.jpg\nAB,Bob,b.jpg", "rows 3, 4"),
    ],
)
def test_a_bad_row_has_its_cause_and_spoils_no_other(read, lines, cause):
    good, *bad = read(f"id,name,photo\n9,Good,g.jpg\n{lines}\n").rows
    assert isinstance(good.wanted, Request) and bad[0].number == 3
    assert all(isinstance(row.wanted, BadgegateError) and cause in str(row.wanted) for row in bad)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,name\n1,Ann", "no column headed photo"),
        ("id,name,photo,Name\n1,Ann,a.jpg,Bob", "two columns"),
        ("id,name,photo\n\n", "no one"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "xls"),
        ("id,name,photo\n1,Zoë,a\n2,José,b\n".encode() + b"3,Ren\xe9,c", "mixes UTF-8.*Ren"),
        (b"PK\x03\x04junk", "damaged"),
        pytest.param("id,name,photo\n" + "x" * tables.MOST_BYTES, "too large", id="large"),
    ],
)
def test_a_file_that_is_no_roster_is_refused(read, content, cause):
    with pytest.raises(BadgegateError, match=cause):
        read(content)


def test_a_misspelt_heading_is_pointed_out(read):
    assert read("id,name,photo,expirs\n1,Ann,a.jpg,2030-05-17").remarks == ["Columns not used: expirs."]
