"""Cards for a black-and-white printer."""

import cv2
import numpy as np
import pytest

from badgegate.verifier import Verifier
from badgegate.vision.geometry import LANDSCAPE
from badgegate.vision.pixels import has_colour, to_grey
from badgegate_office.operations.evaluate import evaluate_site
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import NORMAL

PORTRAIT = LANDSCAPE.portrait.grown(-4).slices


def choose(site, portraits, band="#1f4e79"):
    (site.path / "site.toml").write_text(f'organisation = "School"\ncolour = "{band}"\nportraits = "{portraits}"')


@pytest.mark.parametrize("band", ["#1f4e79", "#fff200"])
def test_a_grey_card_opens_from_either_printer_and_not_once_its_face_is_blue(site, command, card, band):
    choose(site, "grey", band)
    command("reissue", site.path, "ann")
    grey, verifier = card("ann"), Verifier(site.door_folder("main").bundle())
    assert not has_colour(grey[PORTRAIT])
    for printed in grey, cv2.cvtColor(to_grey(grey), cv2.COLOR_GRAY2RGB):
        verdict = verifier.verify(next(frames(printed, NORMAL, np.random.default_rng(1))), site.clock())
        assert verdict.granted and verdict.in_colour
    face = grey[PORTRAIT][120:350, 100:280]
    face[:] = (face * (0.5, 1.1, 1.6)).clip(0, 255)
    assert verifier.verify(grey, site.clock()).reason == "photo-mismatch"


def test_a_card_stays_as_it_was_signed_until_it_is_reissued(site, command, card):
    original = card("ann")[PORTRAIT]
    choose(site, "grey")
    command("reissue", site.path, "ann")
    for setting in "grey", "colour":
        choose(site, setting)
        command("redraw", site.path)
        assert [has_colour(card(name)[PORTRAIT]) for name in ("ann", "bob")] == [False, True]
    command("reissue", site.path, "ann")
    assert np.array_equal(card("ann")[PORTRAIT], original)


def test_print_names_the_colour_cards_at_a_grey_site(site, command):
    assert "issued in colour" not in command("print", site.path)
    choose(site, "grey")
    command("reissue", site.path, "ann")
    for options in (), ("--test",):
        warning = command("print", site.path, *options).split("issued in colour")[1]
        assert "Bob Sample" in warning and "Ann Example" not in warning


def test_evaluate_tries_a_grey_card_in_grey(site, command):
    choose(site, "grey")
    command("reissue", site.path, "ann")
    report = evaluate_site(site, quick=True)
    rows = report.sections[1].tables[1].rows
    assert "colour" in report.facts["Zones"] and all(row["Median distance, normal"] < 1 for row in rows.values())
