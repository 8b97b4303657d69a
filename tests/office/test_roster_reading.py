from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.drawing.image import Image as Picture
from PIL import Image

from badgegate.errors import BadgegateError, ConfigError
from badgegate.vision.geometry import Box
from badgegate_office.issuing.request import Request
from badgegate_office.roster import tables
from badgegate_office.roster.columns import parse_choice
from badgegate_office.roster.dates import parse_date
from badgegate_office.roster.photos import Finder
from badgegate_office.roster.reading import interpret
from badgegate_office.roster.sheet import read_sheet

CLEAN = "id,name,photo,expires\n007,José Núñez,photos/j.jpg,2030-05-17\n"


def read_roster(path, encoding=None, photos=None, chosen={}):  # noqa: B006
    sheet = read_sheet(path, encoding, chosen)
    return interpret(sheet, chosen, Finder(path.parent, photos), date(2027, 1, 2), lambda _: False)


@pytest.fixture
def read(tmp_path):
    def read(content, encoding=None, **options):
        (tmp_path / "staff.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(tmp_path / "staff.csv", encoding, **options)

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
    [("03/04/2030", "ambiguous"), ("30-05-31", "ambiguous"), ("31/02/2030", "not a date"), ("May 2030", "not a date")],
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
        ("ref,name\n1,Ann", "no column headed id"),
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
    assert read("id,name,photo,rolle\n1,Ann,a.jpg,Nurse").remarks == ["Columns not used: rolle."]


@pytest.mark.parametrize(
    "content",
    [
        "First Name,Last Name,Employee Number\nAna,da Silva,101",
        "ID,Name,Surname\n101,Ana,da Silva",
        "ID,Name,Surname\n101,Ana da Silva,da Silva",
        "Student ID,Forename,Name\n101,Ana,da Silva",
        "userPrincipalName,displayName,surname,givenName,id\na@example.org,Ana da Silva,Silva,Ana,101",
        "First Name [Required],Last Name [Required],Email Address,Employee ID\nAna,da Silva,a@example.org,101",
        "Employee ID,Username,Full Name,Date of Birth\n,101,Ana da Silva,1990-05-17",
    ],
)
def test_the_headings_of_other_systems(read, content):
    assert read(content).rows[0].wanted == Request("101", "Ana da Silva")


@pytest.mark.parametrize(
    ("heading", "cell", "disabled"),
    [
        *[
            ("accountEnabled", "False", True),
            ("accountEnabled", "TRUE", False),
            ("Status [READ ONLY]", "Active", False),
        ],
        *[("Status", "Terminated", True), ("Suspended", "yes", True), ("Disabled", "", False), ("State", "NY", None)],
    ],
)
def test_disabled_accounts(read, heading, cell, disabled):
    assert read(f"id,name,{heading}\n1,Ann,{cell}").rows[0].disabled is disabled


@pytest.mark.parametrize("heading", ["expirs", "Austrittsdatum", "Off-boarding", "Projected graduation"])
def test_a_column_of_dates_that_is_not_understood_stops_the_roster_until_it_is_explained(read, heading):
    content = f"id,name,{heading}\n1,Ann,\n2,Bob,17/05/2030"
    with pytest.raises(ConfigError, match="may say who leaves"):
        read(content)
    for field, leaves in (("leaves", date(2030, 5, 17)), ("ignore", None)):
        assert read(content, chosen=dict([parse_choice(f"{heading}={field}")])).rows[1].leaves == leaves


def test_the_order_of_day_and_month_is_learnt_from_the_other_rows_and_matters_only_in_the_future(read):
    rows = read("id,name,End Date\n1,Ann,03/04/2030\n2,Bob,25/12/2030\n3,Cy,30/06/25\n4,Di,9999-12-31").rows
    assert [row.leaves for row in rows] == [date(2030, 4, 3), date(2030, 12, 25), date(2025, 6, 30), date.max]
    assert read("id,name,Hire Date\n1,Ann,03/04/2015").rows[0].wanted.first_day.year == 2015


@pytest.mark.parametrize(
    ("cell", "file"),
    [
        *[("", "A10.JPG"), ("", "a10.heic"), ("", "Núñez, José.png"), ("", "jose_nunez.jpg.jpg")],
        *[("", "2027/A10 José Núñez.jpeg"), ("p/J.jpg", "j.JPG"), ("p/j", "j.png"), ("C:\\old\\j.jpg", "j.jpg")],
    ],
)
def test_a_photo_is_found_however_it_is_spelt(read, tmp_path, cell, file):
    for name in (file, "a100.jpg", "jose.jpg"):
        (tmp_path / "p" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "p" / name).touch()
    (row,) = read(f"id,name,photo\na10,José Núñez,{cell}", photos=tmp_path / "p").rows
    assert row.wanted.photo.samefile(tmp_path / "p" / file)


def test_a_photo_that_could_be_either_of_two_is_never_guessed(read, tmp_path):
    for name in ("ann lee.jpg", "3.jpg", "3.png"):
        (tmp_path / name).touch()
    one, other, third = read("id,name\n1,Ann Lee\n2,Lee Ann\n3,Cy").rows
    assert one.wanted.photo is other.wanted.photo is None and "could be" in str(third.wanted)


def test_ids_and_pictures_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "name", "photo"], [date(2027, 3, 12), "Ann"], [1234, "Bob"], [7, "Cy", "#VALUE!"]):
        book.active.append(row)
    book.active["A3"].number_format = "000\\-000"
    Image.new("RGB", (9, 9)).save(tmp_path / "p.png")
    book.active.add_image(Picture(tmp_path / "p.png"), "C2")
    book.save(tmp_path / "staff.xlsx")
    roster = read_roster(tmp_path / "staff.xlsx")
    ann, bob, cy = roster.rows
    assert "as text" in str(ann.wanted) and bob.id == "001-234" and "picture inside a cell" in str(cy.wanted)
    assert "Pictures inside a workbook cannot be read" in roster.remarks[0]
