"""Opening an xlsx file, which may be small and yet unpack to more than any computer can hold.

openpyxl builds whatever a workbook describes. So each part of the file is measured before openpyxl gets to read it.
"""

import io
import zipfile
from pathlib import Path
from typing import IO, Any, NoReturn
from xml.parsers import expat

from openpyxl import Workbook
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHEET_MAIN_NS

from badgegate.errors import ConfigError

_LAST_ROW = 1_048_576
_MOST_PARTS = 20_000
_MOST_SHEETS = 500
_MOST_UNPACKED = 128 * 2**20
_MOST_BYTES_READ_WHOLE = 32 * 2**20
_MOST_ELEMENTS = 5_000_000
_MOST_ITEMS = {"row": (200_000, "rows, counting empty ones"), "si": (500_000, "different texts")}
"""openpyxl reads these one at a time, and keeps little of each. It keeps all of every other element."""
_MOST_IN_ITEM = 4 * 16_384
"""This allows a formula and its result in every column that a spreadsheet has."""
_MOST_KEPT = 1_000_000
"""An element counts as three here, and an attribute as one, roughly as they take memory."""
_BLOCK = 256 * 1024


def open_workbook(data: bytes, path: Path) -> tuple[Workbook, Workbook]:
    """Return the workbook with its formulas' results, and again with the formulas. Raises ConfigError if too large."""
    if data.count(b"PK\x01\x02") > _MOST_PARTS:
        _refuse(path, f"it has over {_MOST_PARTS:,} parts")
    archive = _Archive(data, path)
    return _Reader(archive, data, data_only=True).load(), _Reader(archive, data, data_only=False).load()


def _refuse(path: Path, problem: str) -> NoReturn:
    raise ConfigError(f"{path} is too large: {problem}; copy the roster's cells to a new workbook, or save it as CSV")


class _Reader(ExcelReader):
    """Reads a workbook's cells and their formats, and skips its charts and links."""

    def __init__(self, archive: "_Archive", data: bytes, data_only: bool) -> None:
        super().__init__(io.BytesIO(data), read_only=True, data_only=data_only, keep_links=False)
        self.archive, self._path = archive, archive.path

    def load(self) -> Workbook:
        self.read()
        return self.wb

    def read_chartsheet(self, sheet: Any, rel: Any) -> None:
        pass

    def read_worksheets(self) -> None:
        parts = [relation.target for _, relation in self.parser.find_sheets()]
        if len(parts) > _MOST_SHEETS:
            _refuse(self._path, f"it has over {_MOST_SHEETS} sheets")
        if len(set(parts)) < len(parts):
            raise ValueError("Two sheets share their cells.")
        super().read_worksheets()


class _Archive(zipfile.ZipFile):
    """Measures each part when it is first asked for. Pictures and the like are never asked for."""

    def __init__(self, data: bytes, path: Path) -> None:
        super().__init__(io.BytesIO(data))
        self.path, self._gauge, self._elements = path, _Gauge(path), 0
        self._streamed: set[str] = set()
        self._whole: dict[str, bytes] = {}
        if sum(each.file_size for each in self.infolist()) > _MOST_UNPACKED:
            _refuse(path, f"it unpacks to over {_MOST_UNPACKED // 2**20} MB")
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in self.infolist()):
            raise zipfile.BadZipFile("Other methods cannot be unpacked a little at a time.")

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        if name not in self._whole:
            size = self.getinfo(name).file_size
            if size + sum(map(len, self._whole.values())) > _MOST_BYTES_READ_WHOLE:
                _refuse(self.path, "it has too many styles, names or links")
            with super().open(name) as part:
                self._whole[name] = part.read(size)  # Without a size, a part that understates its own is all unpacked.
            if self._whole[name]:
                self._gauge.measure(io.BytesIO(self._whole[name]), streamed=False)
        return self._whole[name]

    def open(self, name: Any, *_: Any, **__: Any) -> IO[bytes]:
        if name not in self._streamed:
            self._count_elements(name)
            with super().open(name) as part:
                self._gauge.measure(part, streamed=True)
            self._streamed.add(name)
        return super().open(name)

    def _count_elements(self, name: str) -> None:
        """Counting brackets is a hundred times quicker than parsing, so it comes first."""
        with super().open(name) as part:
            while block := part.read(_BLOCK):
                self._elements += block.count(b"<") - block.count(b"</")
                if self._elements > _MOST_ELEMENTS:
                    _refuse(self.path, "it has millions of cells or other entries")


class _Gauge:
    """Adds up what openpyxl would build from a workbook's XML, and refuses as soon as that is too much."""

    def __init__(self, path: Path) -> None:
        self._path, self._streamed = path, False
        self._items = dict.fromkeys(_MOST_ITEMS, 0)
        self._seen = self._kept = self._depth_in_item = self._item_start = 0

    def measure(self, part: IO[bytes], streamed: bool) -> None:
        self._streamed, self._depth_in_item = streamed, 0
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = self._doctype
        while block := part.read(_BLOCK):
            before = self._seen
            parser.Parse(block)
            if self._seen == before and len(block) == _BLOCK:
                _refuse(self._path, "it has a text that is longer than a cell can hold")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._seen += 1
        if self._depth_in_item:
            self._depth_in_item += 1
            if self._seen - self._item_start > _MOST_IN_ITEM:
                _refuse(self._path, "one row or text has more parts than a spreadsheet can show")
        elif self._streamed and (kind := name.removeprefix(f"{SHEET_MAIN_NS} ")) in _MOST_ITEMS and kind != name:
            self._start_item(kind, attributes)
        else:
            self._kept += 3 + len(attributes)
            if self._kept > _MOST_KEPT:
                _refuse(self._path, "it has too many styles, names, links or merged cells")

    def _start_item(self, kind: str, attributes: dict[str, str]) -> None:
        self._depth_in_item, self._item_start = 1, self._seen
        self._items[kind] += 1
        most, what = _MOST_ITEMS[kind]
        if self._items[kind] > most:
            _refuse(self._path, f"it has over {most:,} {what}")
        if float(attributes.get("r", 0)) > _LAST_ROW:
            _refuse(self._path, f"it has a row numbered above {_LAST_ROW:,}")

    def _end(self, name: str) -> None:
        if self._depth_in_item:
            self._depth_in_item -= 1

    def _doctype(self, *_: object) -> None:
        raise ValueError("No spreadsheet declares entities, which could multiply the text.")
