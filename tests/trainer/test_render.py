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
from badgegate.vision.images import decode_colour
from badgegate.vision.qr import CAPACITY, qr_modules
from badgegate_trainer.cards import typesetting
from badgegate_trainer.cards.render import render_back, render_card
from badgegate_trainer.cards.signer import CardSigner, draw
from badgegate_trainer.cards.text import VISITOR_COLOUR, BackText, CardText
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import NORMAL

TEXT = ("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ $%*+-./:" * 8)[:CAPACITY]
PORTRAIT = np.random.default_rng(0).integers(60, 200, (470, 376, 1), np.uint8).repeat(3, 2)
JPEG_ERROR = 4
PLAIN = CardText("Northfield Academy", "Amara Okonkwo", "Teacher", date(2031, 3, 14))
VISITOR = {"visitor": True, "colour": VISITOR_COLOUR, "host": "José Núñez", "id": "visitor-20310314-0a1b"}
DESIGNS = {
    "dark": {"colour": "#000000", "id": "0007"},
    "light": {"colour": "#fff6c0", "label": "Contractor", "id": "0007"},
    "vivid": {"colour": "#ff00c8", "label": "Student", "starts": date(2031, 1, 2)},
    "visitor": VISITOR,
    "light visitor": VISITOR | {"colour": "#fff27a"},
    "dark visitor": VISITOR | {"colour": "#10104a"},
}
both_layouts = pytest.mark.parametrize("layout", [LANDSCAPE, UPRIGHT], ids=lambda layout: layout.name)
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
    assert ink[23:-23, 23:-23].sum() == ink.sum()


@pytest.mark.parametrize("words", ["W" * 120, "Ẫjgy Ễ"])
def test_upright_lettering_keeps_off_the_block_the_edges_and_the_slot(words):
    page = pixels(card(UPRIGHT, organisation=words, name=words, role=words, colour="#ffffff").png)
    assert_block_is_exact(page, UPRIGHT)
    ink = page.min(axis=2) < 128
    assert page.shape[1::-1] == UPRIGHT.size
    assert ink[478:519].any() and ink[:660, :116].any() and ink[690:, :116].any()
    assert not ink[:74, 242:396].any()
    assert ink[23:-23, 23:-23].sum() == ink.sum()


@both_layouts
@pytest.mark.parametrize("size", [(900, 100), (300, 100), (100, 100), (2, 900), (900, 1)])
@pytest.mark.parametrize("visitor", [False, True])
def test_the_fullest_card_leaves_the_block_alone(layout, size, visitor, tmp_path):
    Image.new("RGB", size, "red").save(tmp_path / "logo.png")
    words = dict.fromkeys(["organisation", "name", "role", "id", "host", "label"], "Wjy " * 16) | {"role": "ß" * 120}
    files = card(layout, **words, visitor=visitor, starts=date(2030, 12, 30), logo=tmp_path / "logo.png")
    assert_block_is_exact(pixels(files.png), layout)


@both_layouts
def test_every_design_opens_a_door_which_finds_the_same_paper(layout, trained, portrait):
    signer = CardSigner(trained, bytes(32))
    code, bare = signer.make(
        signer.claims(layout.number, 1, 1, 2**31, 1), portrait(1), replace(PLAIN, colour="#ffffff")
    )
    door = signer.verifier()

    def verdicts(files):
        artwork = decode_colour(files.png)
        filmed = [next(frames(artwork, NORMAL, np.random.default_rng(seed))) for seed in range(3)]
        return [door.verify(each, 2) for each in (artwork, *filmed)]

    expected = verdicts(bare)
    for name, design in DESIGNS.items():
        for verdict, plain in zip(verdicts(draw(code, portrait(1), replace(PLAIN, **design))), expected, strict=True):
            assert verdict.granted, name
            assert verdict.crop.paper == pytest.approx(plain.crop.paper, abs=4), name


@both_layouts
def test_a_visitors_card_shows_the_day_and_the_host_and_no_id(layout):
    files = card(layout, **VISITOR)
    words = printed_text(files).replace(" ", "")
    assert all(each in words for each in ("VISITOR", "FRI14MAR", "JoséNúñez", "2031-03-14")) and "0a1b" not in words
    assert (pixels(files.png) == tuple(bytes.fromhex(VISITOR_COLOUR[1:]))).all(axis=2).mean() > 0.12


@both_layouts
def test_a_card_shows_its_id_label_role_and_first_day(layout):
    words = printed_text(card(layout, id="e-0007", label="Contractor", starts=date(2031, 1, 2))).replace(" ", "")
    assert all(each in words for each in ("e-0007", "CONTRACTOR", "TEACHER", "2031-01-02TO2031-03-14"))


@pytest.mark.parametrize(
    ("starts", "day"), [(None, "FRI 14 MAR"), (date(2031, 3, 12), "12-14 MAR"), (date(2031, 2, 27), "27 FEB-14 MAR")]
)
def test_a_visit_of_several_days_shows_the_first_and_the_last(starts, day):
    assert replace(PLAIN, starts=starts).day == day.replace("-", "\N{EN DASH}")


def test_what_is_not_printed_makes_no_difference():
    assert (
        replace(PLAIN, role="tEACHER", host="Ann").as_printed == PLAIN.as_printed != replace(PLAIN, id="7").as_printed
    )
    assert replace(PLAIN, visitor=True, id="7").as_printed == replace(PLAIN, visitor=True, role="").as_printed


@pytest.mark.parametrize("name", ["נועה כ.", "ليلى ع."])
def test_the_full_stop_of_a_right_to_left_name_is_whole(name):
    try:
        page = pixels(card(name=name).png)
    except SiteError:
        pytest.skip("needs a font for this script")
    ink = page[562:614, 470:, 0] < 128
    columns = np.flatnonzero(ink.any(axis=0))
    stop = ink[:, columns[0] : columns[np.argmax(np.diff(columns) > 1)] + 1]
    assert stop.shape[1] >= 0.7 * stop.any(axis=1).sum()


@both_layouts
def test_a_back_keeps_all_its_words_and_stays_off_the_edges(layout):
    files = render_back(layout, BackText("Northfield", "#panic() " + "Please post it. " * 22 + "\nThe end"))
    ink = pixels(files.png).min(axis=2) < 250
    assert "#panic()" in printed_text(files) and "The end" in printed_text(files)
    assert ink.shape[::-1] == layout.size and ink[50:-50, 50:-50].sum() == ink.sum()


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


@pytest.mark.parametrize("name", ["x" * 300, "a\0b.png"], ids=["too long", "with a NUL"])
def test_a_logo_whose_name_no_file_can_have_is_refused(tmp_path, name):
    with pytest.raises(PhotoError, match=r"cannot be read|no such file"):
        render_back(LANDSCAPE, BackText("Example School", "", logo=tmp_path / name))
