"""`badgegate evaluate`, on drawn portraits and at a small fraction of its real size."""

import base64
import json
import os
import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from badgegate.formats.model import NmfSettings
from badgegate.vision.geometry import UPRIGHT
from badgegate_office.issuing.request import Request
from badgegate_office.operations.cards import issue
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation import card_report, report
from badgegate_trainer.evaluation.findings import Claim, Outcome, Report, Section, Table
from badgegate_trainer.evaluation.plots import svg
from badgegate_trainer.evaluation.trials import Trial
from badgegate_trainer.papers import plan
from badgegate_trainer.papers.corpus import FEWEST
from badgegate_trainer.photos.portrait import to_jpeg
from badgegate_trainer.simulate import capture
from badgegate_trainer.simulate.portraits import draw_portrait
from badgegate_trainer.simulate.printing import print_and_wear

TINY = plan.Plan(
    photos=FEWEST,
    side=16,
    nmf=NmfSettings(8, 6, (2, 1), (3, 3)),
    pairs=80,
    keys=2,
    side_keys=1,
    letter_photos=6,
    draws=2000,
    cards=3,
    frames=1,
)
MARKUP = "<img src=x onerror=alert(1)>"


def save_portraits(folder, count):
    folder.mkdir(parents=True)
    for seed in range(count):
        cv2.imwrite(folder / f"{seed:02}.jpg", draw_portrait(np.random.default_rng(seed))[..., ::-1])
    return folder


def written(folder):
    findings = json.loads((folder / "report.json").read_bytes())
    tables = {table["title"]: table["rows"] for section in findings["sections"] for table in section["tables"]}
    return (folder / "report.html").read_text("utf-8"), findings, tables


def test_every_experiment_runs_on_an_untidy_folder(command, quick_training, monkeypatch, tmp_path):
    photos = save_portraits(tmp_path / "photos" / "2030", FEWEST + 1)
    (photos / "notes.txt").write_text("not a photo")
    (photos / f"00 {MARKUP}.jpg").write_text("nor this")
    (photos / "01a.jpg").write_bytes((photos / "01.jpg").read_bytes())
    cv2.imwrite(photos / "02 blank.png", np.full((320, 256), 200, np.uint8))
    unframed = cv2.copyMakeBorder(cv2.imread(photos / "03.jpg"), 40, 60, 150, 30, cv2.BORDER_REPLICATE)
    cv2.imwrite(photos / "03.jpg", unframed)
    monkeypatch.setattr(plan, "QUICK", TINY)
    # Drawing every plot would take as long as all the rest, so one of each kind is drawn below.
    plots = []
    monkeypatch.setattr(report, "in_parallel", lambda _, wanted: (plots.append(each) or b"" for each in wanted))

    output = command("evaluate", photos.parent, "--out", tmp_path / "out", "--quick")

    page, findings, tables = written(tmp_path / "out")
    assert "Left out 3 files" in output
    assert [re.search("not a picture|same picture|too flat", each)[0] for each in findings["left_out"]] == [
        "not a picture",
        "same picture",
        "too flat",
    ]
    assert "15 to train and 21 to test" in findings["facts"]["Photos"]
    assert MARKUP not in page and "&lt;img src=x" in page
    assert len(findings["sections"]) == 18
    assert page.count("<img ") == len(plots)
    assert all(np.isfinite(each.x + each.y).all() for plot in plots for each in plot.series)
    for plot in {plot.scale: plot for plot in plots}.values():
        assert ElementTree.fromstring(svg(plot)).tag.endswith("svg")

    assert max(tables["Equal error rate of each hash"]["resizing"].values()) < 0.2
    for row in tables["Equal error rate with and without a key for each image"].values():
        assert row["impostor under its own key"] < row["impostor under the card's key"]
    assert [row["Modules across"] for row in tables["Codes read"].values()] == [53, 69, 81]
    steps = tables["Forgeries accepted where 1% of genuine prints are missed, in normal conditions"]
    assert steps["8. Every zone: the door"]["hybrid"] == 0


def test_too_few_portraits_are_refused_with_the_number_needed(command, tmp_path):
    output = command("evaluate", save_portraits(tmp_path / "photos", 2), "--out", tmp_path / "out", status=2)
    assert f"holds 2 usable portraits, and at least {FEWEST} are needed" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "out"], "either a folder"),
        ([".", "--site", ".", "--out", "out"], "either a folder"),
        ([".", "--out", "out"], "holds no photos"),
        ([".", "--out", "file"], "cannot be written"),
        (["--site", ".", "--out", "out"], "is not a site"),
    ],
)
def test_a_mistake_is_named_before_any_work(command, monkeypatch, tmp_path, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    assert message in command("evaluate", *arguments, status=2)


def test_a_site_s_report_names_the_card_that_does_not_match_its_portrait(command, site, portrait, tmp_path):
    issue(site, Request("eve", MARKUP, portrait(3)))
    site.db.execute(
        "UPDATE portraits SET jpeg = ? WHERE holder = (SELECT number FROM holders WHERE id = 'bob')",
        [cv2.imencode(".jpg", portrait(4))[1].tobytes()],
    )
    before = list(site.db.iterdump())

    command("evaluate", "--site", site.path, "--out", tmp_path / "out", "--quick")

    page, _, tables = written(tmp_path / "out")
    assert list(site.db.iterdump()) == before
    assert tables["Genuine cards refused"]["normal"]["At the door"].startswith("6 of 18")
    assert tables["Forgeries accepted"]["face swap"]["At the door"].startswith("0 of 3")
    assert next(iter(tables["Likeliest to be refused"])) == "Bob Sample (bob)"
    assert f"{MARKUP} (eve)" in tables["Easiest to forge"] and MARKUP not in page
    sources = re.findall(r'<\w[^<>]* (?:src|href)="([^"#]+)"', page)
    assert len(sources) == 3
    for source in sources:
        drawing = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert b"<image" not in drawing and ElementTree.fromstring(drawing).tag.endswith("svg")


def test_an_upright_card_is_tried_at_the_smaller_size_of_its_portrait(trained, portrait, monkeypatch):
    signer, face, printed = CardSigner(trained, bytes(32)), portrait(1), set()
    claims = Trial.issue(signer, face, 1, UPRIGHT).claims

    def note_size(artwork, *rest):
        printed.add(artwork.shape[1::-1])
        return print_and_wear(artwork, *rest)

    monkeypatch.setattr(capture, "print_and_wear", note_size)
    monkeypatch.setattr(card_report, "in_parallel", map)
    cards = card_report.CardSet("School", "site", ["Ann"], [claims], lambda _: to_jpeg(face), lambda _: trained, [])
    card_report.evaluate_cards(cards, quick=True)
    assert printed == {(UPRIGHT.portrait.width, UPRIGHT.portrait.height)}


def test_a_site_without_cards_is_told_to_issue_one(command, site, tmp_path):
    site.db.execute("UPDATE holders SET revoked = 1")
    assert "issue one first" in command("evaluate", "--site", site.path, "--out", tmp_path / "out", status=2)


def test_any_text_is_written_as_text(tmp_path):
    table = Table(MARKUP, MARKUP, {MARKUP: {MARKUP: MARKUP, "share": 0.125}})
    section = Section(MARKUP, MARKUP, [Claim(MARKUP, MARKUP, MARKUP, Outcome.FAILS)], [table])
    findings = Report(title=MARKUP, facts={MARKUP: MARKUP}, sections=[section])
    report.write_report(replace(findings, left_out=[os.fsdecode(b"caf\xe9.jpg")]), tmp_path)
    page, saved, _ = written(tmp_path)
    assert "<img" not in page and "12.50%" in page and "does not hold" in page
    assert saved["left_out"] == ["caf?.jpg"]
