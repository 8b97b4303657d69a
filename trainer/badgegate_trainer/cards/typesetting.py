"""This runs typst on the package's templates, and finishes the PDFs that it makes."""

import functools
import io
import json
import re
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import fontpkg
import pikepdf
import typst

from badgegate.errors import SiteError

FONT = "Fira Sans"
"""This is installed with the trainer, and has Latin, Greek and Cyrillic. Other scripts need the system's fonts."""

# The usual sans faces of Linux, Windows and macOS. After them, typst takes whichever font has the glyph.
_FALLBACKS = (
    *("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK SC"),
    *("Segoe UI", "Microsoft YaHei", "Geeza Pro", "PingFang SC"),
)


@contextmanager
def typesetting(
    template: str, values: Mapping[str, object], pictures: Mapping[str, bytes], what: str
) -> Iterator[typst.Compiler]:
    """Yield a compiler for the template. If typst fails inside the block, raise a SiteError that names `what`."""
    inputs = {"values": json.dumps({**values, "fonts": (FONT, *_FALLBACKS)})}
    # Only strings pass through sys_inputs, so pictures go in a private folder, which is all that typst may read.
    with tempfile.TemporaryDirectory(prefix="badgegate-") as folder:
        for name, data in {**pictures, template: _template(template)}.items():
            Path(folder, name).write_bytes(data)
        try:
            yield typst.Compiler(Path(folder, template), font_paths=installed_fonts(), sys_inputs=inputs)
        except typst.TypstError as error:
            raise SiteError(_explanation(error, what)) from error


def pdf_of(compiler: typst.Compiler) -> pikepdf.Pdf:
    """Compile to PDF/A, which fails on a missing glyph where plain PDF and PNG would print a box."""
    pdf = compiler.compile(format="pdf", pdf_standards="a-2b", pdf_tags=False)
    assert isinstance(pdf, bytes)
    return open_pdf(pdf)


def open_pdf(data: bytes) -> pikepdf.Pdf:
    return pikepdf.open(io.BytesIO(data))


def at_actual_size(pdf: pikepdf.Pdf) -> bytes:
    """Return the PDF's bytes, with a request that viewers print it unscaled. Typst has no setting for that."""
    preferences = pdf.Root.get("/ViewerPreferences", pikepdf.Dictionary())
    preferences.PrintScaling = pikepdf.Name("/None")
    pdf.Root.ViewerPreferences = preferences
    file = io.BytesIO()
    pdf.save(file, fix_metadata_version=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    return file.getvalue()


@functools.cache
def _template(name: str) -> bytes:
    return resources.files(__package__).joinpath(name).read_bytes()


@functools.cache
def installed_fonts() -> typst.Fonts:
    return typst.Fonts(include_embedded_fonts=False, font_paths=[fontpkg.path(FONT).parent])


def _explanation(error: typst.TypstError, what: str) -> str:
    """Turn typst's report of a missing glyph into one that names the character and the kind of font to install."""
    missing = re.search(r'the text `"(?:\\u\{([0-9a-f]+)\}|(.)).*"` could not be displayed', error.message)
    if not missing:
        return f"{what} cannot be drawn: {error.message}"
    character = chr(int(missing[1], 16)) if missing[1] else missing[2]
    problem = f"no font on this computer has {character!r} (U+{ord(character):04X}), on {what}"
    if not unicodedata.category(character).startswith(("L", "M")):
        return f"{problem}; remove that character"
    script = unicodedata.name(character, "that").split()[0]
    return f"{problem}; install a font for {script} script, such as one of the free Noto Sans family"
