import io
import zipfile

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from badgegate.errors import ConfigError
from badgegate_office.roster import tables, workbook
from badgegate_office.roster.sheet import read_sheet

SHEET, STYLES, STRINGS = "xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/sharedStrings.xml"


@pytest.fixture
def read(tmp_path):
    """A function that reads a roster of one person, with some XML put in before a text of one of its parts."""

    def read(part, before, xml):
        book = openpyxl.Workbook()
        book.active.append(["id", "name", "photo"])
        book.active.append([7, "Ann", "a.jpg"])
        book.create_chartsheet()
        book.save(plain := io.BytesIO())
        with zipfile.ZipFile(plain) as old:
            parts = {STRINGS: f'<sst xmlns="{SHEET_MAIN_NS}"></sst>'}
            parts |= {name: old.read(name).decode() for name in old.namelist()}
        listed = f'<Override PartName="/{STRINGS}" ContentType="{SHARED_STRINGS}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
        assert before in parts[part]
        parts[part] = parts[part].replace(before, xml + before, 1)
        with zipfile.ZipFile(tmp_path / "staff.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
            for name, text in parts.items():
                new.writestr(name, text)
        return read_sheet(tmp_path / "staff.xlsx", None, {})

    return read


@pytest.mark.parametrize(
    ("part", "before", "around", "piece", "times", "cause"),
    [
        (SHEET, "</sheetData>", "{}", '<row r="2000000000"/>', 1, "numbered above"),
        (SHEET, "</sheetData>", "{}", '<row r="2e9"/>', 1, "numbered above"),
        (SHEET, "</sheetData>", "<row>{}</row>", "<c/>", 70_000, "one row"),
        (SHEET, "</sheetData>", "<row>{}</row>", "<c/>", 5_100_000, "millions of cells"),
        (SHEET, "</sheetData>", "{}", "<row/>", 200_000, "200,000 rows"),
        (SHEET, "</worksheet>", "{}", '<mergeCell ref="A1:B2"/>', 250_000, "merged cells"),
        (SHEET, "<worksheet", "{}", '<!DOCTYPE a [<!ENTITY b "c">]>', 1, "damaged"),
        (STYLES, "</cellXfs>", "{}", "<xf/>", 340_000, "styles"),
        (STYLES, "</cellXfs>", "{}", "<xf/>", 7_000_000, "styles"),
        (STRINGS, "</sst>", "{}", "<si/>", 500_001, "different texts"),
        (STRINGS, "</sst>", "<si><t>{}</t></si>", "a", 600_000, "longer than a cell"),
        ("xl/workbook.xml", "</sheets>", "{}", '<sheet name="a" sheetId="1" r:id="rId1"/>', 500, "500 sheets"),
        ("xl/workbook.xml", "</sheets>", "{}", '<sheet name="a" sheetId="1" r:id="rId1"/>', 1, "damaged"),
    ],
)
def test_an_oversized_workbook_is_refused_with_its_cause(read, part, before, around, piece, times, cause):
    piece = piece.replace("r:id", f'xmlns:r="{openpyxl.xml.constants.REL_NS}" r:id')
    with pytest.raises(ConfigError, match=cause):
        read(part, before, around.format(piece * times))


def test_cells_do_not_count_among_what_is_kept(read, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_KEPT", 3000)
    row = '<row><c><v>{}</v></c><c t="inlineStr"><is><t>Bob</t></is></c></row>'
    assert len(read(SHEET, "</sheetData>", "".join(map(row.format, range(8, 1008)))).rows) == 1001


def test_the_text_of_all_cells_together_is_limited(read, monkeypatch):
    monkeypatch.setattr(tables, "_MOST_CHARACTERS", 15)
    with pytest.raises(ConfigError, match="MB of text"):
        read(SHEET, "</sheetData>", "")


def test_a_line_of_endless_cells_is_refused(tmp_path):
    (tmp_path / "staff.csv").write_text("," * 20_000)
    with pytest.raises(ConfigError, match="16,384 cells in line 1"):
        read_sheet(tmp_path / "staff.csv", None, {})
