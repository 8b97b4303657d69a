import base64
import io
import json
import subprocess
import sys
import time
import zipfile
from dataclasses import replace

import cv2
import msgspec
import numpy as np
import pytest
import zxingcpp
from gpiozero.pins.mock import MockFactory
from PIL import Image

from badgegate.faults import Fault
from badgegate.formats.bundle import seal_bundle
from badgegate.formats.credential import parse_code, write_code
from badgegate.formats.events import Event, Kind
from badgegate.policy import Policy
from badgegate.reasons import Reason
from badgegate.verifier import Verdict, Verifier
from badgegate.vision.crop import to_grey
from badgegate.vision.diagnosis import Diagnosis, diagnose
from badgegate.vision.geometry import LANDSCAPE
from badgegate.vision.qr import qr_modules
from badgegate_doctor.camera import aim
from badgegate_doctor.camera.explain import Examination
from badgegate_doctor.cli import main
from badgegate_door.storage.event_log import LogWriter
from badgegate_office.issuing.card_files import artwork_of
from badgegate_office.issuing.request import Request
from badgegate_office.operations import people
from badgegate_office.operations.cards import issue
from badgegate_office.registry.holders import card_files, find
from badgegate_trainer.simulate.capture import film
from badgegate_trainer.simulate.conditions import NORMAL
from badgegate_trainer.simulate.printing import print_and_wear
from badgegate_trainer.simulate.scenes import scene
from badgegate_trainer.simulate.shot import Shot

GOOD = Shot(span=0.5, roll=20, defocus=0.7, noise=2)
SPOT = {"sheen_x": -0.52, "sheen_y": 0.1, "sheen_mm": 3.5}


@pytest.fixture
def doctor(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **options: command(*arguments, program=main, **options)


def filmed(card, **changes):
    rng = np.random.default_rng(3)
    return film(print_and_wear(card, NORMAL, rng), scene(rng), replace(GOOD, **changes), rng)


def saved(frame, name="frame.png"):
    Image.fromarray(frame).save(name, compress_level=1)
    return name


def swapped(card, other):
    card[LANDSCAPE.portrait.slices] = other[LANDSCAPE.portrait.slices]
    return card


def configure(door, old, new):
    door.config_file.write_text(door.config_text().replace(old, new))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "Granted"),
        ({"span": 0.2}, "Too far"),
        ({"defocus": 4}, "Out of focus"),
        ({"shake": 16, "shake_angle": 50}, "Shaken"),
        ({"sheen": 2, **SPOT}, "Glare on the portrait"),
        ({"stops": -7}, "Too dark"),
        ({"x": 2.3}, "Card cut off"),
        ({"x": -1.9}, "Card cut off"),
    ],
)
def test_explain_ends_with_the_cause(doctor, door, card, changes, cause):
    output = doctor("explain", door.path, saved(filmed(card("ann"), **changes)), status=int(bool(changes)))
    assert output.splitlines()[-1].startswith(f"{cause}: ")
    assert cv2.imread("frame-explained.png").std() > 10


def test_a_small_card_that_is_sharp_at_the_held_focus_was_printed_small(doctor, door, card):
    configure(door, "# focus_cm", "focus_cm")
    for defocus, cause in ((0.7, "Printed too small"), (3, "Too far")):
        assert cause in doctor("explain", door.path, saved(filmed(card("ann"), span=0.22, defocus=defocus)), status=1)


@pytest.mark.parametrize(("size", "sensor_pixels"), [((1280, 720), 3072), ((1920, 1080), 4608)])
def test_a_full_sized_card_measures_so_in_each_mode_of_module_3(door, card, size, sensor_pixels, monkeypatch):
    """The distance comes from the data sheet's 4.74 mm and 1.4 µm, and not from the simulator's wider lens."""
    cm = 8.56 / GOOD.span * 4.74 / (sensor_pixels * 0.0014)
    frame = cv2.resize(filmed(card("ann"), defocus=0.3), size)
    monkeypatch.setattr("badgegate.vision.diagnosis._IN_FOCUS_PIXELS", 4)  # Enlarging a frame blurs it.
    verdict = Verifier(door.bundle()).verify(frame, time.time())
    assert diagnose(frame, verdict, cm).print_scale == pytest.approx(1, abs=0.08)


def test_explain_shows_the_zones_of_a_changed_photo_and_the_ruling_on_a_revoked_card(doctor, site, card):
    door, frame = site.door_folder("main").path, saved(filmed(swapped(card("ann"), card("bob"))))
    output = doctor("explain", door, frame, status=1)
    assert "BAD  distance, face" in output and "Photo changed: " in output
    assert "Expired: " in doctor("explain", door, frame, "--at", "2099-01-01 12:00", status=1)
    people.revoke(site, "ann")
    assert "Revoked: " in doctor("explain", door, frame, status=1)


def test_explain_names_a_colour_card_that_was_printed_in_black_and_white(doctor, site, card, portrait):
    colourful = portrait(6)
    colourful[:, :70], colourful[:, -70:] = (40, 110, 230), (200, 90, 30)
    issue(site, Request("cy", "Cy Colourful", colourful))
    door, printed = site.door_folder("main"), cv2.cvtColor(to_grey(card("cy")), cv2.COLOR_GRAY2RGB)
    output = doctor("explain", door.path, saved(filmed(printed, warmth=0.15)), status=1)
    assert "Printed in black and white: " in output and 'portraits = "grey"' in output


def test_explain_tells_a_change_of_colour_from_one_of_tone(doctor, door, card):
    recoloured, shaded = card("ann"), card("ann")
    place = LANDSCAPE.portrait.slices
    luma_and_hues = cv2.cvtColor(recoloured[place], cv2.COLOR_RGB2YCrCb)
    luma_and_hues[..., 1:] = np.clip(128 - 2 * (luma_and_hues[..., 1:] - 128.0), 0, 255)  # Far past any doubt.
    recoloured[place] = cv2.cvtColor(luma_and_hues, cv2.COLOR_YCrCb2RGB)
    assert "Colour changed: " in doctor("explain", door.path, saved(filmed(recoloured)), status=1)
    shaded[place][: len(shaded[place]) // 4] += 110
    assert "Tone changed: " in doctor("explain", door.path, saved(filmed(shaded)), status=1)


def test_explain_and_aim_mention_a_monochrome_camera(doctor, door, card):
    frame = filmed(card("ann"))
    assert "monochrome" not in doctor("explain", door.path, saved(frame))
    assert "monochrome camera" in doctor("explain", door.path, saved(to_grey(frame)))
    assert "good, but grey" in doctor("aim", door.path, "--frames", "frame.png", input="n\n")


@pytest.mark.parametrize("names", [["ann"], ["ann", "bob"]])
def test_the_picture_that_explain_draws_is_no_copy_of_the_card(doctor, door, card, names):
    doctor("explain", door.path, saved(np.hstack([card(name) for name in names])), status=len(names) - 1)
    assert not zxingcpp.read_barcodes(cv2.resize(cv2.imread("frame-explained.png"), None, fx=2, fy=2))


def test_explain_copes_with_no_card_and_never_draws_over_its_input(doctor, door):
    for shape in ((720, 1280), (1, 1), (3, 4000)):
        assert "No card: " in doctor("explain", door.path, saved(np.full(shape, 128, np.uint8)), status=1)
    doctor("explain", door.path, "frame.png", "--out", "frame.png", status=2)


def test_glare_is_a_poor_image_for_a_genuine_card_and_for_a_forged_one(site, door, card):
    verifier = Verifier(door.bundle())
    for picture in (card("ann"), swapped(card("ann"), card("bob"))):
        verdict = verifier.verify(filmed(picture, sheen=1.2, stops=-0.8, **SPOT), site.clock())
        assert verdict.quality.fault is None, "the quick measures were meant to miss this"
        assert (verdict.reason, verdict.fault, verdict.vector) == (Reason.POOR_IMAGE, Fault.GLARE, None)


def test_aim_sweeps_the_focus_and_changes_only_its_own_lines(doctor, door, card, monkeypatch):
    sharp = filmed(card("ann"), stops=-2)

    class Lens:
        live, can_focus, close = True, True, lambda _: None
        frame = sharp

        def set_focus(self, cm):
            self.frame = cv2.GaussianBlur(sharp, (0, 0), 0.1 + 0.65 * abs(100 / cm - 100 / 12.5))

        def read(self):
            return self.frame

    monkeypatch.setattr("badgegate_doctor.hardware.open_camera", lambda *_: Lens())
    monkeypatch.setattr(aim, "SWEEP_CM", aim.SWEEP_CM[::4])
    before = door.config_text()
    assert "px/module 5." in doctor("aim", door.path, "--seconds", 0.3, "--keep-frame", "kept.png", input="n\n")
    assert door.config_text() == before and np.array_equal(Image.open("kept.png"), sharp)
    doctor("aim", door.path, "--seconds", 0.3, input="y\n")
    assert door.config().camera.focus_cm == 12.5 and 1 <= door.config().camera.exposure_ev <= 2
    assert len(set(door.config_text().splitlines()) - set(before.splitlines())) == 2


@pytest.mark.parametrize("camera", ["", "[camera]", "[camera] # lens\n  focus_cm=30 # old\n[usb]\nsticks = '/mnt'"])
def test_settings_are_saved_however_the_table_was_typed(door, camera):
    door.config_file.write_text(f"[relay]\npin = 17\nactive_high = true\n{camera}", "utf-16", newline="\r\n")
    door.edit_config("camera", {"focus_cm": 11.1, "exposure_ev": -0.5})
    assert (door.config().camera.focus_cm, door.config().camera.exposure_ev) == (11.1, -0.5)


def test_pins_pulses_only_what_is_confirmed(doctor, door, monkeypatch):
    factory, on = MockFactory(), []
    monkeypatch.setattr("badgegate_door.hardware.pins.pin_factory", lambda _: factory)
    monkeypatch.setattr(time, "sleep", lambda _: on.append([n for n in (17, 22) if factory.pin(n).state]))
    configure(door, "# green", "green")
    configure(door, "# exit =", "exit =")
    assert "exit: released" in doctor("pins", door.path, "--mock-pins", "--seconds", 0, input="y\n")
    doctor("pins", door.path, "--mock-pins", "--seconds", 0, input="n\ny\n")
    assert on == [[22], [17]] and not factory.pin(17).state


def test_bench_runs_without_the_trainer(door):
    program = "import sys; sys.modules['badgegate_trainer'] = None; from badgegate_doctor.cli import main; main()"
    arguments = [sys.executable, "-c", program, "bench", door.path, "--rounds", "3", "--json"]
    result = json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout)
    assert 0 < result["ms"]["hash"]["cpu"] < result["ms"]["frame with a card"]["cpu"]
    assert result["peak memory, MiB"] > 20


@pytest.fixture
def secrets(site, apply):
    """Every spelling of all that must not leave a door, on a site whose door asks for PINs."""
    apply("[[door]]\nname = 'main'\npin = true")
    people.set_pin(site, "ann", "73914286")
    key, bundle = site.door_folder("main").key(), site.door_folder("main").bundle()
    raw = [key.secret, bundle.models[1].key, bundle.policy.pin_salt, bundle.pins[find(site, "ann").number].verifier]
    raw += [site.vault.root, *site.vault.card_keys.values(), *map(key.derive, ("pins", "captures", "to door"))]
    spellings = (bytes, base64.b64encode, lambda b: b.hex().encode(), lambda b: repr(b)[2:-1].encode())
    words = ["73914286", "Ann", "Example", "hunter2", artwork_of(site, find(site, "ann")).code[20:50]]
    return [spell(each) for each in raw for spell in spellings] + [word.encode() for word in words]


def test_inspect_tells_what_a_file_holds_and_no_secret(doctor, site, secrets):
    door, png = site.door_folder("main"), card_files(site, "ann")[0]
    outputs = [doctor("inspect", file, "--json") for file in (door.bundle_file, png, door.key_file)]
    outputs += [doctor("inspect", png, "--door", door.path), doctor("inspect", door.bundle_file)]
    assert json.loads(outputs[0])["holders with a PIN"] == 1
    assert json.loads(outputs[1])["card of holder"] == find(site, "ann").number
    assert "not checked" in outputs[1] and "good" in outputs[3]
    assert not [secret for secret in secrets if secret in "".join(outputs).encode()]
    assert "not a picture" in doctor("inspect", door.config_file, status=2)


@pytest.mark.parametrize("extra", ["[mqtt]\nhost = 'hunter2.example'", "[mqtt]\npassword = hunter2", "hunter2 = 1"])
def test_the_report_shows_the_trends_and_no_secret(doctor, site, secrets, tmp_path, extra):
    door, noon = site.door_folder("main"), site.midnight(site.today()) + 12.5 * 3600
    door.config_file.write_text(f"{door.config_text()}\n{extra}\n")
    (door.path / "mqtt.password").write_text("hunter2")
    glare = Event(Kind.REFUSED, noon, True, reason=Reason.POOR_IMAGE, detail=Fault.GLARE.message, code=Fault.GLARE)
    events = [glare, glare, Event(Kind.FAULT, noon, True, detail="the camera of Ann Example says hunter2")]
    for day in range(20):
        for holder, distance in ((7, 0.3 + 0.03 * day), (8, 0.95 if day == 19 else 0.3)):
            events.append(Event(Kind.GRANTED, noon, True, holder=holder, issued=1, distance=distance))
    writer = LogWriter(door.log_file)
    writer.append(events)
    writer.close()

    output = doctor("report", door.path, "--out", "report.zip")
    archive = zipfile.ZipFile(io.BytesIO((tmp_path / "report.zip").read_bytes()))
    facts = json.loads(archive.read("report.json"))
    assert list(facts["refusals by hour"].values()) == [{"poor-image (glare)": 2}]
    assert [card["holder"] for card in facts["creeping cards"]] == [7]
    assert archive.namelist() == ["summary.txt", "report.json"]
    everything = b"".join(map(archive.read, archive.namelist())) + output.encode()
    assert not [secret for secret in secrets if secret in everything]
    doctor("report", door.path, "--out", "report.zip", status=2)


def test_a_saved_setting_stays_in_its_table_when_an_example_below_is_uncommented(door):
    door.edit_config("camera", {"focus_cm": 11.1})
    configure(door, "# [osdp]", "[usb]")
    assert door.config().camera.focus_cm == 11.1


def rebundle(site, door, **changes):
    changed = msgspec.structs.replace(door.bundle(), **changes)
    door.bundle_file.write_bytes(seal_bundle(changed, door.key(), site.vault.root))


def test_the_report_counts_the_cards_that_went_to_a_panel(doctor, door):
    writer = LogWriter(door.log_file)
    writer.append([Event(Kind.VERIFIED, 1, True, holder=7, issued=1, distance=0.3 + 0.03 * day) for day in range(20)])
    writer.close()
    output = doctor("report", door.path)
    assert "Cards granted: 20" in output and "holder 7: from" in output


def test_explain_works_where_the_sites_time_zone_is_unknown(doctor, site, door, card):
    rebundle(site, door, policy=Policy("Mars/Olympus"))
    assert "Granted: " in doctor("explain", door.path, saved(card("ann")))
    assert "add an offset" in doctor("explain", door.path, "frame.png", "--at", "2099-01-01 12:00", status=2)
    assert "Expired: " in doctor("explain", door.path, "frame.png", "--at", "2099-01-01 12:00+01:00", status=1)


def test_bench_refuses_a_bundle_with_no_model_that_it_knows(doctor, site, door):
    rebundle(site, door, models={})
    assert "no model" in doctor("bench", door.path, status=2)


def test_inspect_shows_a_cards_first_day(doctor, site):
    claims = msgspec.structs.replace(parse_code(artwork_of(site, find(site, "ann")).code)[1], starts=22_000)
    modules = np.pad(qr_modules(write_code(claims, bytes(32))), 4).repeat(4, 0).repeat(4, 1)
    assert json.loads(doctor("inspect", saved(~modules), "--json"))["first day"] == "2030-03-27"


def test_a_file_that_cannot_be_written_is_named_as_it_was_typed(doctor, door, card):
    output = doctor("aim", door.path, "--frames", saved(card("ann")), "--keep-frame", "missing/kept.png", status=2)
    assert "missing/kept.png: " in output


def test_an_unconfirmed_portrait_is_not_blamed_on_the_picture_alone():
    found = Examination(Verdict(Reason.POOR_IMAGE, fault=Fault.UNSURE), Diagnosis(Fault.UNSURE), None, None)
    assert found.cause == "not confirmed" and "may also have been changed" in found.sentence
