import shutil
import subprocess

import msgspec
import numpy as np
import pypdf
import pytest
from PIL import Image

from badgegate.vision.geometry import CARD_MM, DOTS_PER_MM
from badgegate.vision.images import decode_colour
from badgegate_office.config.settings import GroupLook
from badgegate_office.issuing.card_files import card_text_for, design_checksum, particulars_of
from badgegate_office.operations import print_files, test_sheet
from badgegate_office.operations.cards import issue_visitor
from badgegate_office.registry.holders import all_holders, card_files, find
from badgegate_trainer.cards.sheets import PAPERS
from badgegate_trainer.cards.text import VISITOR_COLOUR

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


def cut_out(path, paper, row, column, page=1):
    """What lies between the cut marks, at 300 dpi."""
    left, top = PAPERS[paper].corner[0] + column * CARD_MM[0], PAPERS[paper].corner[1] + row * CARD_MM[1]
    box = [f"{round(length * DOTS_PER_MM)}" for length in (left, top, *CARD_MM)]
    crop = [each for pair in zip(["-x", "-y", "-W", "-H"], box, strict=True) for each in pair]
    return decode_colour(
        subprocess.check_output(["pdftoppm", "-r", "300", "-f", f"{page}", "-l", f"{page}", *crop, path])
    )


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
    monkeypatch.setattr(print_files, "CARDS_PER_FILE", 1)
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


def test_the_test_sheet_alters_no_real_face(printed, monkeypatch):
    monkeypatch.delattr(test_sheet, "face_swap")
    words = text(*printed("print", "--test"))
    assert words.count("Ann Example") == 1 and words.count("Must be refused") == 2


def add_look(site, lines):
    (path := site.path / "site.toml").write_text(f"{path.read_text()}\n{lines}\n")


def test_a_card_takes_the_first_look_that_fits_and_a_visitor_only_its_own(site, portrait):
    add_look(site, '[[group]]\nname = "Staff"\nlabel = "Staff"\n[[group]]\nname = "everyone"\ncolour = "#112233"')
    guest = issue_visitor(site, "Vi Sitor", portrait(3), groups=["staff"]).holder
    texts = [card_text_for(site, particulars_of(each)) for each in (find(site, "ann"), find(site, "bob"), guest)]
    looks = [(each.colour, each.as_printed.label) for each in texts]
    assert looks == [(site.settings.colour, "STAFF"), ("#112233", ""), (VISITOR_COLOUR, "VISITOR")]


def test_settings_that_are_not_saved_can_be_previewed(site):
    draft = msgspec.structs.replace(
        site.settings, logo="new.png", show_id=False, group=(GroupLook("staff", "#ff0000"),)
    )
    shown = card_text_for(site, particulars_of(find(site, "ann")), draft)
    assert (shown.logo, shown.id, shown.colour) == (site.path / "new.png", "", "#ff0000")


def test_an_old_site_toml_works_and_every_new_setting_changes_the_checksum(site):
    group = '[[group]]\nname = "staff"\n'
    changes = ["", "show_id = false", 'if_found = "Ring"', group, group + 'label = "A"', group + 'colour = "#000000"']
    checksums = set()
    for change in changes:
        (site.path / "site.toml").write_text(f'organisation = "A"\ncolour = "#16406e"\n{change}')
        checksums.add(design_checksum(site))
    assert len(checksums) == len(changes)


def test_a_misspelt_or_repeated_group_is_named(site, command):
    add_look(site, '[[group]]\nname = "stafff"')
    assert "'stafff'" in command("print", site.path)
    add_look(site, '[[group]]\nname = "Stafff"')
    assert "two [[group]]" in command("print", site.path, status=2)


@needs_poppler
def test_a_part_used_sheet_gets_its_cards_and_their_backs_in_the_right_places(site, command, printed, reason):
    edit_look(site, 'layout = "landscape"', 'layout = "upright"')
    command("reissue", site.path, "bob")
    (path,) = printed("print", "--start", 10, "--backs")
    assert len(pypdf.PdfReader(path).pages) == 4 and text(path).count("If found") == 2
    assert [reason(cut_out(path, "a4", 4, 1)), reason(cut_out(path, "a4", 0, 0, page=3))] == ["ok", "ok"]
    assert cut_out(path, "a4", 0, 0).min() == cut_out(path, "a4", 4, 1, page=2).min() == 255
    assert cut_out(path, "a4", 4, 0, page=2).min() == 0
    # The upright card's top is to the left on the front, so behind it the heading is to the right of the message.
    back = cut_out(path, "a4", 0, 1, page=4).astype(int)
    rule = np.flatnonzero((back[..., 2] - back[..., 0] > 50).any(axis=0)).mean()
    assert rule == pytest.approx(back.shape[1] - 474, abs=4)


def test_a_card_printer_gets_each_back_after_its_front(printed):
    pages = pypdf.PdfReader(*printed("print", "--paper", "card", "--backs")).pages
    assert ["If found" in page.extract_text() for page in pages] == [False, True, False, True]


def test_only_the_first_file_of_a_long_run_starts_late(printed, monkeypatch):
    monkeypatch.setattr(print_files, "CARDS_PER_FILE", 10)
    assert ["Bob" in text(path) for path in printed("print", "--start", 10)] == [False, True]


@pytest.mark.parametrize("options", ["0", "11", "9 --paper letter", "2 --paper card", "2 --test"])
def test_a_start_that_is_on_no_sheet_is_refused(site, command, options):
    assert "start" in command("print", site.path, "--start", *options.split(), status=2)


def test_a_contact_sheet_shows_a_roster_and_issues_nothing(site, printed, tmp_path, portrait):
    Image.fromarray(portrait(3)).save(tmp_path / "3.jpg")
    (tmp_path / "r.csv").write_text(
        "id,name,photo,frame\nc,#panic() Cy,3.jpg,0 0 376 470\nd,Di,gone.jpg\ne,\U0010fffd,3.jpg"
    )
    (path,) = printed("contact-sheet", "--roster", tmp_path / "r.csv", status=1)
    assert "#panic() Cy" in text(path) and "gone.jpg" in text(path) and "10FFFD" in text(path)
    assert len(pypdf.PdfReader(path).pages[0].images) == 1 and len(all_holders(site)) == 2
    assert "Bob Sample" in text(*printed("contact-sheet"))
