"""Time the refusal of oversized inputs at a copy of SITE. This needs Linux or macOS."""

import io
import os
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import chdir
from itertools import repeat
from pathlib import Path

import click
import openpyxl
from openpyxl.xml.constants import SHARED_STRINGS

from benchmarks.arguments import site_argument
from benchmarks.cost import measure

_SHEET, _STYLES, _STRINGS = "xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/sharedStrings.xml"


def _workbook(part: str, before: str, pieces: Iterable[bytes]) -> None:
    """Write roster.xlsx as an empty workbook, with `pieces` put in before some text of one of its parts."""
    openpyxl.Workbook().save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile("roster.xlsx", "w", zipfile.ZIP_DEFLATED) as new:
        parts = {name: old.read(name) for name in old.namelist()}
        parts[_SHEET] = parts[_SHEET].replace(b"<sheetData/>", b"<sheetData></sheetData>")
        parts[_STRINGS] = b'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"></sst>'
        listed = f'<Override PartName="/{_STRINGS}" ContentType="{SHARED_STRINGS}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(b"</Types>", listed.encode())
        for name, content in parts.items():
            with new.open(name, "w") as file:
                at = content.index(before.encode()) if name == part else 0
                file.write(content[:at])
                file.writelines(pieces if name == part else [])
                file.write(content[at:])


def _times(piece: bytes, count: int) -> Iterator[bytes]:
    return repeat(piece * 1000, count // 1000)


def _thin_png(width: int) -> bytes:
    header, rows = struct.pack(">2I5B", width, 2, 8, 0, 0, 0, 0), zlib.compress(bytes(2 * (width + 1)))
    chunks = (b"IHDR" + header, b"IDAT" + rows, b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)


def _measure_refusals() -> None:
    workbooks: dict[str, tuple[str, str, Iterable[bytes]]] = {
        "row 2,000,000,000": (_SHEET, "</sheetData>", [b'<row r="2000000000"><c/></row>']),
        "30 million cells in a row": (_SHEET, "</sheetData>", [b"<row>", *_times(b"<c/>", 30_000_000), b"</row>"]),
        "4 million rows": (_SHEET, "</sheetData>", _times(b"<row/>", 4_000_000)),
        "20 million styles": (_STYLES, "</cellXfs>", _times(b"<xf/>", 20_000_000)),
        "5 million styles": (_STYLES, "</cellXfs>", _times(b"<xf/>", 5_000_000)),
        "2 million texts": (_STRINGS, "</sst>", _times(b"<si><t>a</t></si>", 2_000_000)),
        "4 million merged cells": (_SHEET, "</worksheet>", _times(b'<mergeCell ref="A1:B2"/>', 4_000_000)),
    }
    for label, recipe in workbooks.items():
        _workbook(*recipe)
        measure(label, "issue", "site", "--roster", "roster.xlsx")
    Path("thin.png").write_bytes(_thin_png(40_000_000))
    verify = ("verify", "site/doors/main", "thin.png")
    measure("PNG of 40,000,000 x 2", *verify, package="badgegate_door")
    measure("a byte that is not UTF-8", "log", "site", "--door", os.fsdecode(b"\xff"))
    for name, package, arguments in (
        ("doors/main/door.toml", "badgegate_door", ("run", "site/doors/main", "--mock-pins")),
        ("site.toml", "badgegate_office", ("redraw", "site")),
        ("policy.toml", "badgegate_office", ("policy", "site")),
    ):
        typed = (file := Path("site", name)).read_bytes()
        file.write_text(".".join("a" * 30_000) + " = 1\n")
        measure(f"long key in {file.name}", *arguments, package=package)
        file.write_bytes(typed)


@click.command(help=__doc__)
@site_argument
def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as work, chdir(work):
        shutil.copytree(source, "site")
        _measure_refusals()
