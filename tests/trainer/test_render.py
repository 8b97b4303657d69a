import io
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import fontpkg
import numpy as np
import pypdf
import pytest
import typst
import zxingcpp
from PIL import Image

from badgegate.errors import FormatError, PhotoError, SiteError
from badgegate.vision import geometry
from badgegate.vision.geometry import LANDSCAPE, UPRIGHT
from badgegate.vision.qr import CAPACITY, qr_modules
from badgegate_trainer.cards import typesetting
from badgegate_trainer.cards.render import CardText, render_card

TEXT = ("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ $%*+-./:" * 8)[:CAPACITY]
PORTRAIT = np.random.default_rng(0).integers(60, 200, (470, 376, 1), np.uint8).repeat(3, 2)
JPEG_ERROR = 4
PLAIN = CardText("Northfield Academy", "Amara Okonkwo", "Teacher", date(2031, 3, 14))
CLEARANCE = LANDSCAPE.portrait.grown(geometry.KEYLINE_GAP + geometry.KEYLINE + geometry.KEYLINE_CLEARANCE)


def portrait_for(layout):
    return PORTRAIT[: layout.portrait.height, : layout.portrait.width]


def card(layout=LANDSCAPE, **changes):
    return render_card(layout, portrait_for(layout), qr_modules(TEXT), replace(PLAIN, **changes))


def pixels(png):
    return np.array(Image.open(io.BytesIO(png)).convert("RGB"))


def printed_text(files):
    return pypdf.PdfReader(io.BytesIO(files.pdf)).pages[0].extract_text()


def assert_block_is_exact(page, layout=LANDSCAPE):
    """As geometry.py describes it. The portrait is noise, which no resampling or shift would leave alike."""
    bare, module = np.full_like(page, 255), layout.code.width // geometry.CODE_MODULES
    bare[layout.portrait.grown(geometry.KEYLINE_GAP + geometry.KEYLINE).slices] = 0
    bare[layout.portrait.grown(geometry.KEYLINE_GAP).slices] = 255
    bare[layout.portrait.slices] = page[layout.portrait.slices]
    bare[layout.code.slices][qr_modules(TEXT).repeat(module, 0).repeat(module, 1)] = 0
    for box in (layout.code.grown(4 * module), layout.keyline.grown(geometry.KEYLINE / 2 + geometry.KEYLINE_CLEARANCE)):
        assert np.array_equal(page[box.slices], bare[box.slices])
    assert np.abs(page[layout.portrait.slices].astype(int) - portrait_for(layout)).mean() < JPEG_ERROR


@pytest.fixture
def no_system_fonts(monkeypatch):
    fonts = typst.Fonts(False, False, [fontpkg.path(typesetting.FONT).parent])
    monkeypatch.setattr(typesetting, "installed_fonts", lambda: fonts)


@pytest.mark.parametrize("text", ["A", "123456", TEXT, "A1" * 131, "A" * 263, "A1234567" * 32])
def test_the_code_has_one_version_and_the_strongest_level_that_fits(text):
    modules = qr_modules(text)
    picture = np.pad(np.where(modules, 0, 255).astype(np.uint8), 4, constant_values=255).repeat(4, 0).repeat(4, 1)
    code = zxingcpp.read_barcode(picture)
    assert (modules.shape, code.text, code.ec_level) == ((53, 53), text, "M" if len(text) <= 262 else "L")


@pytest.mark.parametrize("text", ["", "lower case", TEXT + "A"])
def test_text_that_is_no_card_code_is_refused(text):
    with pytest.raises(FormatError):
        qr_modules(text)


def test_the_png_has_the_block_dot_for_dot():
    png = card().png
    image = Image.open(io.BytesIO(png))
    assert image.size == LANDSCAPE.size
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert zxingcpp.read_barcode(pixels(png)).text == TEXT
    assert_block_is_exact(pixels(png))


def test_the_pdf_is_true_size_and_unscaled():
    reader = pypdf.PdfReader(io.BytesIO(card().pdf))
    (page,) = reader.pages
    assert [side / 72 * 25.4 for side in page.mediabox[2:]] == pytest.approx(geometry.CARD_MM, abs=0.01)
    assert reader.viewer_preferences.print_scaling == "/None"
    (portrait,) = page.images
    assert np.abs(np.asarray(portrait.image, int) - PORTRAIT).mean() < JPEG_ERROR


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs pdftoppm, from poppler")
@pytest.mark.parametrize("dpi", [200, 300, 600])
def test_the_rasterised_pdf_reads_with_the_block_in_place(dpi):
    raster = subprocess.run(["pdftoppm", "-r", str(dpi), "-"], input=card().pdf, capture_output=True, check=True)
    page = pixels(raster.stdout)
    code = zxingcpp.read_barcode(page)
    corners = (code.position.top_left, code.position.top_right, code.position.bottom_right, code.position.bottom_left)
    assert code.text == TEXT
    assert np.array([(c.x, c.y) for c in corners]) == pytest.approx(LANDSCAPE.code.corners * dpi / 300, abs=2)
    for box, shade in [(LANDSCAPE.keyline, 0), (LANDSCAPE.portrait.grown(4), 255), (CLEARANCE.grown(-12), 255)]:
        columns, rows = (box.corners * dpi / 300).astype(int).T
        assert (page[rows, columns] == shade).all()


@pytest.mark.parametrize(
    "words", ["W" * 120, "Ångström Nguyễn-Þórsdóttir jgy " * 3, "Ẫjgy Ễ", "Z" + "\u0308" * 30, "I"]
)
def test_lettering_keeps_off_the_block_the_edges_and_the_slot(words):
    page = pixels(card(organisation=words, name=words, role=words, colour="#ffffff").png)
    assert_block_is_exact(page)
    ink = page.min(axis=2) < 128
    assert ink[562:602, 492:].any() and ink[:74, :429].any() and ink[:74, 582:].any()
    assert not ink[:74, 429:582].any()
    assert ink[35:-35, 35:-35].sum() == ink.sum()


@pytest.mark.parametrize("words", ["W" * 120, "Ẫjgy Ễ"])
def test_upright_lettering_keeps_off_the_block_the_edges_and_the_slot(words):
    page = pixels(card(UPRIGHT, organisation=words, name=words, role=words, colour="#ffffff").png)
    assert_block_is_exact(page, UPRIGHT)
    ink = page.min(axis=2) < 128
    assert page.shape[1::-1] == UPRIGHT.size
    assert ink[478:519].any() and ink[:660, :116].any() and ink[690:, :116].any()
    assert not ink[:74, 242:396].any()
    assert ink[35:-35, 35:-35].sum() == ink.sum()


def test_markup_in_a_name_is_printed_as_written():
    name = '#panic("x") *b* $y$ <z>'
    assert name in printed_text(card(name=name))


@pytest.mark.parametrize(("colour", "shade"), [("#ffd23f", 0), ("#0b2b4f", 255)])
def test_text_on_the_band_contrasts_with_it(colour, shade):
    band = pixels(card(colour=colour).png)[:74]
    assert "#" + band[5, 5].tobytes().hex() == colour
    assert (np.abs(band.astype(int) - shade) < 5).all(axis=2).sum() > 500


def test_a_logo_is_printed_in_the_band(tmp_path):
    Image.new("RGB", (900, 100), "red").save(tmp_path / "logo.png")
    page = pixels(card(logo=tmp_path / "logo.png").png)
    assert (page[:74, :429] == (255, 0, 0)).all(axis=2).sum() > 1000
    assert_block_is_exact(page)
    with pytest.raises(PhotoError, match=r"gone\.png"):
        card(logo=tmp_path / "gone.png")


def test_european_scripts_need_no_system_font(no_system_fonts):
    assert "Łukasz Дмитрий Σοφία" in printed_text(card(name="Łukasz Дмитрий Σοφία"))


@pytest.mark.parametrize(
    ("name", "message"), [("王明", r"U\+738B.*CJK"), ("محمد", "ARABIC"), ("A\ue000", r"U\+E000.*remove")]
)
def test_a_missing_font_is_named(no_system_fonts, name, message):
    with pytest.raises(SiteError, match=message):
        card(name=name)


@pytest.mark.parametrize("change", [{"colour": "blue"}, {"name": "x" * 121}, {"role": "a\0"}, {"name": "Jos\ufffd"}])
def test_unprintable_lettering_is_refused(change):
    with pytest.raises(SiteError, match=next(iter(change))):
        replace(PLAIN, **change)


def test_a_portrait_of_another_size_is_not_resampled():
    with pytest.raises(ValueError, match="portrait"):
        render_card(LANDSCAPE, PORTRAIT[1:], qr_modules(TEXT), PLAIN)
