"""Draws a card, as a PNG for card printers and a PDF for all others, from the one template card.typ."""

import functools
import io
import json
import re
import struct
import tempfile
import unicodedata
import zlib
from dataclasses import asdict, dataclass
from datetime import date
from importlib import resources
from pathlib import Path

import fontpkg
import numpy as np
import pypdf
import typst
from numpy.typing import NDArray
from PIL import Image, ImageColor
from pypdf.generic import NameObject

from badgegate import geometry, limits
from badgegate.arrays import Colour
from badgegate.errors import SiteError
from badgegate.geometry import Box, Layout
from badgegate_trainer.cards.photo import load_photo

DEFAULT_COLOUR = "#16406e"
FONT = "Fira Sans"
"""Installed with the trainer, and enough for Latin, Greek and Cyrillic. Other scripts come from the system's fonts."""

SAFE_MARGIN = 36
"""3 mm, in dots: what a printer's drift or a pair of scissors may take off each edge."""
SLOT_WIDTH = 154
"""13 mm, in dots, at the middle of the top edge: where a lanyard slot is punched."""
QUIET_MODULES = 4


@dataclass(frozen=True)
class Lettering:
    """What a card shows to people. A door checks none of it."""

    organisation: str
    name: str
    role: str
    expires: date
    colour: str = DEFAULT_COLOUR
    logo: Path | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", self.colour):
            raise SiteError(f"the colour {self.colour!r} is not of the form #rrggbb, such as {DEFAULT_COLOUR}")
        for field, words in self.texts.items():
            if len(words) > limits.NAME_CHARACTERS:
                raise SiteError(f"the {field} has over {limits.NAME_CHARACTERS} characters; shorten it")
            if any(unicodedata.category(character) in ("Cc", "Cs") or character == "\ufffd" for character in words):
                raise SiteError(f"the {field} {words!r} has a character that is not text; check its encoding")

    @property
    def texts(self) -> dict[str, str]:
        """Each on one line, with accents composed: spreadsheets bring line breaks, and macOS loose accents."""
        written = {"organisation": self.organisation, "name": self.name, "role": self.role}
        return {field: unicodedata.normalize("NFC", " ".join(words.split())) for field, words in written.items()}


@dataclass(frozen=True)
class CardFiles:
    png: bytes
    """One pixel per printer dot, at 300 dpi."""
    pdf: bytes
    """One page of true ID-1 size."""


def render_card(layout: Layout, portrait: Colour, modules: NDArray[np.bool_], lettering: Lettering) -> CardFiles:
    """`portrait` has the size of `layout.portrait`; `modules` is from `qr_modules`.

    Raises SiteError for a character that no font has, and PhotoError for a logo that cannot be read.
    """
    _check_shapes(layout, portrait, modules)
    logo = _logo(lettering.logo) if lettering.logo else None
    inputs = {"card": json.dumps(_description(layout, modules, lettering, logo))}
    # Only strings pass through sys_inputs, so pictures go in a private folder, which is all that typst may read.
    with tempfile.TemporaryDirectory(prefix="badgegate-") as folder:
        Path(folder, "portrait.rgb").write_bytes(portrait.tobytes())
        if logo:
            Path(folder, "logo").write_bytes(logo.data)
        template = Path(folder, "card.typ")
        template.write_bytes(_template())
        compiler = typst.Compiler(template, font_paths=_fonts(), sys_inputs=inputs)
        try:
            # PDF/A fails on a missing glyph, where plain PDF and PNG print a box.
            pdf = compiler.compile(format="pdf", pdf_standards="a-2b", pdf_tags=False)
            png = compiler.compile(format="png", ppi=geometry.DPI)
        except typst.TypstError as error:
            raise SiteError(_explanation(error, lettering)) from error
    assert isinstance(pdf, bytes) and isinstance(png, bytes), "the template makes one page"
    return CardFiles(png=_with_resolution(png), pdf=_unscaled(pdf))


def _check_shapes(layout: Layout, portrait: Colour, modules: NDArray[np.bool_]) -> None:
    shape = (round(layout.portrait.height), round(layout.portrait.width), 3)
    if portrait.shape != shape or portrait.dtype != np.uint8:
        raise ValueError(f"the portrait must be uint8 of shape {shape}, not {portrait.dtype} of {portrait.shape}")
    if modules.shape != (geometry.CODE_MODULES, geometry.CODE_MODULES):
        raise ValueError(f"the code must be {geometry.CODE_MODULES} modules square, not {modules.shape}")


@functools.cache
def _template() -> bytes:
    return resources.files(__package__).joinpath("card.typ").read_bytes()


@functools.cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(include_embedded_fonts=False, font_paths=[fontpkg.path(FONT).parent])


@dataclass(frozen=True)
class _Logo:
    data: bytes
    aspect: float


def _logo(path: Path) -> _Logo:
    picture = Image.fromarray(load_photo(path, longest=400))
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return _Logo(file.getvalue(), picture.width / picture.height)


def _description(
    layout: Layout, modules: NDArray[np.bool_], lettering: Lettering, logo: _Logo | None
) -> dict[str, object]:
    """Everything that the template reads."""
    places = _block_places(layout) | _lettering_places(layout, logo)
    return {
        **lettering.texts,
        "expires": lettering.expires.isoformat(),
        "colour": lettering.colour,
        "band_text": _legible_on(lettering.colour),
        "font": FONT,
        "logo": "logo" if logo else None,
        "dpi": geometry.DPI,
        "millimetres": sorted(geometry.CARD_MM, reverse=layout.size[0] > layout.size[1]),
        "places": {name: asdict(box) for name, box in places.items()},
        "modules": len(modules),
        "runs": _dark_runs(modules),
    }


def _block_places(layout: Layout) -> dict[str, Box]:
    """What the door looks at."""
    return {
        "keyline": layout.keyline.grown(geometry.KEYLINE / 2),
        "gap": layout.keyline.grown(-geometry.KEYLINE / 2),
        "portrait": layout.portrait,
        "code": layout.code,
    }


def _lettering_places(layout: Layout, logo: _Logo | None) -> dict[str, Box]:
    """Shares out what the quiet zone, the keyline's clearance, the slot and the edges leave free."""
    width, height = layout.size
    right, bottom = width - SAFE_MARGIN, height - SAFE_MARGIN
    quiet = layout.code.grown(QUIET_MODULES * layout.code.width / geometry.CODE_MODULES)
    keyline = _block_places(layout)["keyline"]
    clear = keyline.grown(geometry.KEYLINE_CLEARANCE)
    band = Box(0, 0, width + 1, min(quiet.y, clear.y))  # The page is a fraction of a dot wider than the PNG.
    top, base = SAFE_MARGIN, band.height - 6
    tile = Box(keyline.x, top, round((base - top) * min(max(logo.aspect, 1), 4)) if logo else 0, base - top)
    return {
        "band": band,
        "foot": _between(0, clear.y + clear.height + 4, band.width, height),
        "logo": tile,
        "organisation": _between(tile.x + tile.width + (12 if logo else 0), top, (width - SLOT_WIDTH) / 2, base),
        "role": _between((width + SLOT_WIDTH) / 2, top, right, base),
        "name": _between(layout.code.x, quiet.y + quiet.height, right, bottom),
        "expiry": _between(quiet.x + quiet.width, layout.code.y, right, layout.code.y + layout.code.height),
    }


def _between(left: float, top: float, right: float, bottom: float) -> Box:
    return Box(left, top, right - left, bottom - top)


def _legible_on(colour: str) -> str:
    """Black or white, whichever has the greater contrast ratio as WCAG defines it."""
    encoded = np.array(ImageColor.getrgb(colour)) / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    luminance = linear @ (0.2126, 0.7152, 0.0722)
    return "#000000" if (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) else "#ffffff"


def _dark_runs(modules: NDArray[np.bool_]) -> list[tuple[int, int, int]]:
    """The row, first column and end column of each stretch of dark modules."""
    rows, columns = np.nonzero(np.diff(modules, axis=1, prepend=False, append=False))
    return list(zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True))


def _explanation(error: typst.TypstError, lettering: Lettering) -> str:
    """Turns typst's report of a missing glyph into one that names the character and the kind of font to install."""
    missing = re.search(r'the text `"(?:\\u\{([0-9a-f]+)\}|(.)).*"` could not be displayed', error.message)
    if not missing:
        return f"the card for {lettering.name!r} cannot be drawn: {error.message}"
    character = chr(int(missing[1], 16)) if missing[1] else missing[2]
    problem = f"no font on this computer has {character!r} (U+{ord(character):04X}), on the card for {lettering.name!r}"
    if not unicodedata.category(character).startswith(("L", "M")):
        return f"{problem}; remove that character"
    script = unicodedata.name(character, "that").split()[0]
    return f"{problem}; install a font for {script} script, such as one of the free Noto Sans family"


def _with_resolution(png: bytes) -> bytes:
    """Adds the pHYs chunk that typst leaves out. Saving through Pillow would compress the whole card again."""
    per_metre = round(geometry.DOTS_PER_MM * 1000)
    chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
    header_end = 33  # The signature and IHDR, which always come first.
    return png[:header_end] + struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk)) + png[header_end:]


def _unscaled(pdf: bytes) -> bytes:
    """Asks viewers to print at actual size, which typst has no setting for."""
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf), keep_initial_header=True)
    writer.create_viewer_preferences()[NameObject("/PrintScaling")] = NameObject("/None")
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()
