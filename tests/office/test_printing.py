import shutil
import subprocess

import pypdf
import pytest
from PIL import Image

from badgegate.vision.geometry import CARD_MM, DOTS_PER_MM
from badgegate.vision.images import decode_colour
from badgegate_office.operations import printing
from badgegate_office.registry.holders import all_holders, card_files, find
from badgegate_trainer.cards.sheets import PAPERS

needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs pdftoppm, from poppler")


@pytest.fixture
def printed(site, command):
    """A function that runs a command and gives the PDFs that it names."""

    def run(name, *options, **expected):
        lines = command(name, site.path, *options, **expected).splitlines()
        return [line.strip() for line in lines if line.endswith(".pdf")]

    return run


def text(path):
    return " ".join(page.extract_text() for page in pypdf.PdfReader(path).pages)


def cut_out(path, paper, row, column):
    """What lies between the cut marks, at 300 dpi."""
    left, top = PAPERS[paper].corner[0] + column * CARD_MM[0], PAPERS[paper].corner[1] + row * CARD_MM[1]
    box = [f"{round(length * DOTS_PER_MM)}" for length in (left, top, *CARD_MM)]
    crop = [each for pair in zip(["-x", "-y", "-W", "-H"], box, strict=True) for each in pair]
    return decode_colour(subprocess.check_output(["pdftoppm", "-r", "300", "-l", "1", *crop, path]))


def edit_look(site, old, new):
    (path := site.path / "site.toml").write_text(path.read_text().replace(old, new))


@needs_poppler
@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_cards_of_both_layouts_cut_from_a_sheet_open_the_door(site, command, printed, reason, paper):
    edit_look(site, 'layout = "landscape"', 'layout = "upright"')
    command("reissue", site.path, "bob")
    (path,) = printed("print", "--paper", paper)
    reader = pypdf.PdfReader(path)
    assert [side / 72 * 25.4 for side in reader.pages[0].mediabox[2:]] == pytest.approx(PAPERS[paper].millimetres)
    assert reader.viewer_preferences.print_scaling == "/None" and "100 mm" in text(path)
    assert [each.card.layout for each in all_holders(site)] == [1, 2]
    assert [reason(cut_out(path, paper, 0, column)) for column in (0, 1)] == ["ok", "ok"]


def test_a_card_printer_gets_one_true_size_page_for_each_card(printed):
    reader = pypdf.PdfReader(*printed("print", "--paper", "card"))
    assert reader.viewer_preferences.print_scaling == "/None" and len(reader.pages) == 2
    assert [side / 72 * 25.4 for side in reader.pages[1].mediabox[2:]] == pytest.approx(CARD_MM, abs=0.01)


def test_new_prints_each_card_once_and_overwrites_nothing(site, command, printed):
    (first,), (second,) = printed("print", "ann"), printed("print", "--new")
    assert "Ann" in text(first) and "Bob" not in text(first) and "Ann" not in text(second)
    assert not printed("print", "--new")
    command("reissue", site.path, "ann")
    assert "Ann" in text(*printed("print", "--new"))


def test_a_long_run_is_split(printed, monkeypatch, tmp_path):
    monkeypatch.setattr(printing, "CARDS_PER_FILE", 1)
    assert printed("print", "--out", tmp_path / "all.pdf") == [str(tmp_path / "all.pdf"), str(tmp_path / "all-2.pdf")]


def test_a_dead_card_is_not_printed_and_no_card_is_printed_over(site, command, printed):
    command("revoke", site.path, "ann")
    assert "Ann" not in text(*printed("print"))
    assert "revoked" in command("print", site.path, "ann", status=2)
    command("print", site.path, "--out", card_files(site, "bob")[1], status=2)


def test_a_new_look_is_printed_and_kills_no_card(site, printed):
    edit_look(site, "Example School", "Renamed Academy")
    assert "Renamed Academy" in text(*printed("print", "ann")) and not find(site, "ann").cutoff


@needs_poppler
@pytest.mark.parametrize("empty", [False, True])
def test_the_test_sheet_has_a_card_that_opens_and_one_that_does_not(site, command, printed, reason, empty):
    for each in ("ann", "bob") * empty:
        command("revoke", site.path, each)
    (path,) = printed("print", "--test")
    assert [reason(cut_out(path, "a4", 0, column)) for column in (0, 1)] == ["ok", "photo-mismatch"]
    assert not any(each.card.printed for each in all_holders(site))


def test_a_contact_sheet_shows_a_roster_and_issues_nothing(site, printed, tmp_path, portrait):
    Image.fromarray(portrait(3)).save(tmp_path / "3.jpg")
    (tmp_path / "r.csv").write_text(
        "id,name,photo,frame\nc,#panic() Cy,3.jpg,0 0 376 470\nd,Di,gone.jpg\ne,\U0010fffd,3.jpg"
    )
    (path,) = printed("contact-sheet", "--roster", tmp_path / "r.csv", status=1)
    assert "#panic() Cy" in text(path) and "gone.jpg" in text(path) and "10FFFD" in text(path)
    assert len(pypdf.PdfReader(path).pages[0].images) == 1 and len(all_holders(site)) == 2
    assert "Bob Sample" in text(*printed("contact-sheet"))
