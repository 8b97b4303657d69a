import io
import shutil
import subprocess
import time
from datetime import date

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

import badgegate
from badgegate import Reason
from badgegate.errors import PhotoError
from badgegate.faults import Fault
from badgegate.formats import cose
from badgegate.formats.credential import Claims
from badgegate.vision.geometry import LANDSCAPE, LAYOUTS
from badgegate.vision.images import decode_colour
from badgegate_office.registry.holders import card_files
from badgegate_trainer.cards.render import CardText
from badgegate_trainer.cards.signer import WELL_INSIDE, CardSigner
from badgegate_trainer.evaluation.trials import DISGUISES, NOW, Trial
from badgegate_trainer.photos.portrait import portrait_from
from badgegate_trainer.simulate import camera
from badgegate_trainer.simulate.capture import crops, film, frames
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.forgeries import FORGERIES, RECOLOURINGS
from badgegate_trainer.simulate.printing import print_and_wear
from badgegate_trainer.simulate.scenes import scene
from badgegate_trainer.simulate.shot import Shot, shots
from badgegate_trainer.training import enrolment
from benchmarks.hashes.first_model import imitation


@pytest.fixture
def verify(door):
    verifier = badgegate.Verifier.open(door.bundle_file.read_bytes(), door.key_file.read_bytes())
    return lambda picture: verifier.verify(picture, time.time())


@pytest.fixture(scope="module")
def trial(trained, portrait):
    return Trial.issue(CardSigner(trained, bytes(32)), portrait(1), 1)


def shoot(artwork, **shot):
    rng = np.random.default_rng(0)
    return film(print_and_wear(artwork, NORMAL, rng), scene(rng), Shot(**shot), rng)


def on_a_desk(artwork, margin=60):
    return cv2.copyMakeBorder(artwork, *[margin] * 4, cv2.BORDER_CONSTANT, value=(120, 90, 60))


def test_a_filmed_card_is_granted_with_what_each_stage_measured(verify, card):
    rng = np.random.default_rng(1)
    for _ in range(8):
        verdict = verify(next(frames(card("ann"), NORMAL, rng)))
        assert verdict.granted and 0 < verdict.distance < verdict.threshold
    assert list(verdict.zones) == ["face", "eyes", "skin", "tone", "colour"] and verdict.in_colour
    assert verdict.crop.grey.shape == (160, 128) and verdict.quality.module_pixels > 3


def test_a_card_opens_in_hard_conditions(trial, portrait):
    """Drawn faces are plainer than real ones, and miss more often. The benchmark has the rate."""
    rng, artwork = np.random.default_rng(2), trial.card(portrait(1))
    assert sum(trial.opens_to_frames(frames(artwork, HARD, rng)) for _ in range(8)) >= 7


@pytest.mark.parametrize("kind", FORGERIES)
def test_a_forgery_does_not_open_the_door(trial, portrait, kind):
    rng = np.random.default_rng(3)
    forgery = FORGERIES[kind](portrait(1), portrait(2))
    assert trial.verify(trial.card(forgery)).reason is Reason.PHOTO_MISMATCH
    assert trial.verify(shoot(trial.card(forgery))).distance > 1
    assert not trial.opens_to_crops(crops(forgery, NORMAL, rng))


@pytest.mark.parametrize("recolour", RECOLOURINGS.values(), ids=RECOLOURINGS)
def test_other_skin_or_hair_does_not_open_the_door(trial, portrait, recolour):
    verdict = trial.verify(shoot(trial.card(recolour(portrait(1)))))
    assert verdict.distance > 1 and not verdict.granted


def test_a_forgery_that_needs_no_key_passes_the_zones_of_detail_and_no_more(trial, portrait):
    zones = trial.verify(on_a_desk(trial.card(imitation(portrait(1), portrait(2))))).zones
    assert zones["face"] < 1.5 and max(zones.values()) > 2


def test_painting_the_paper_beside_a_portrait_does_not_move_the_doors_white_far(trial, portrait):
    artwork = trial.card(portrait(1))
    part = artwork[LANDSCAPE.keyline.grown(24).slices]
    part[:] = part * (0.5, 0.4, 0.3)
    paper = np.array(trial.verify(on_a_desk(artwork * 0.9).astype(np.uint8)).crop.paper) / (0.9 * 255)
    assert paper.min() > 0.74 and np.ptp(paper) < 0.1


def test_a_light_band_is_not_taken_for_paper(trained, portrait):
    signer, text = CardSigner(trained, bytes(32)), CardText("A", "B", "C", date(2033, 1, 1), colour="#f8f070")
    for layout in LAYOUTS:
        card = signer.make(signer.claims(layout, 1, 1, 2**31, 1), portrait(1), text)[1]
        assert signer.verifier().verify(decode_colour(card.png), 2).crop.paper == pytest.approx([255] * 3, abs=1)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_monochrome_camera_is_judged_on_the_grey_zones(trial, portrait, channels):
    def verdict(face):
        grey = cv2.cvtColor(shoot(trial.card(face)), cv2.COLOR_RGB2GRAY)
        return trial.verify(cv2.merge([grey] * channels))

    genuine = verdict(portrait(1))
    assert genuine.granted and not genuine.in_colour and "tone" in genuine.zones
    assert not verdict(RECOLOURINGS["darker skin"](portrait(1))).granted


@pytest.mark.parametrize("starts", [0, 49_000])
def test_the_longest_code_fits_on_a_card(trained, portrait, starts):
    signer, most = CardSigner(trained, bytes(32), model=255, key=255), 2**32 - 1
    claims = replace(signer.claims(1, most, most - 9, most, most), starts=starts)
    assert signer.make(claims, portrait(1), CardText("A", "B", "C", date.max))


def test_a_card_that_would_only_just_pass_is_not_issued(trained, portrait, monkeypatch):
    monkeypatch.setattr(enrolment, "_FLAWLESS_ROOM", 1.35)
    tight = replace(trained, calibration=replace(trained.calibration, factors=(0,) * 5))
    with pytest.raises(PhotoError, match="only just"):
        CardSigner(tight, bytes(32)).make(
            Claims(1, 1, 1, 1, 1, 2**31, 1, b"", b""), portrait(1), CardText("A", "B", "C", date.max)
        )


def test_a_patterned_headscarf_is_well_inside_its_limits(trained, shared_data):
    face = portrait_from(shared_data / "casual/019.jpg")
    trial = Trial.issue(CardSigner(trained, bytes(32)), face, 1)
    assert trial.verify(trial.card(face)).distance < WELL_INSIDE


@pytest.mark.parametrize("disguise", DISGUISES)
def test_spoiling_a_forgery_does_not_help_it(trial, portrait, disguise):
    rng = np.random.default_rng(4)
    spoilt = DISGUISES[disguise](FORGERIES["face swap"](portrait(1), portrait(2)), rng)
    assert not trial.opens_to_crops(crops(spoilt, NORMAL, rng))


@pytest.mark.parametrize("dpi", [200, 600])
def test_the_pdf_verifies(verify, site, dpi):
    if not shutil.which("pdftoppm"):
        pytest.skip("pdftoppm, from poppler, is not installed")
    page = subprocess.check_output(["pdftoppm", "-r", str(dpi), card_files(site, "ann")[1]])
    assert verify(badgegate.decode_grey(page)).granted


@pytest.mark.parametrize("turns", [0, 2])
def test_a_twelve_megapixel_colour_picture_verifies(verify, card, turns):
    picture = cv2.copyMakeBorder(cv2.resize(card("ann"), (3033, 1914)), 543, 543, 483, 484, cv2.BORDER_CONSTANT)
    file = io.BytesIO()
    Image.fromarray(np.rot90(picture, turns)).save(file, "JPEG")
    assert verify(badgegate.decode_grey(file.getvalue())).granted


def test_the_code_alone_is_refused(verify, card):
    artwork = card("ann")
    artwork[LANDSCAPE.keyline.grown(12).slices] = 255
    verdict = verify(shoot(artwork))
    assert (verdict.reason, verdict.fault) == (Reason.POOR_IMAGE, Fault.NO_KEYLINE)


def test_the_portrait_is_sought_only_in_its_place(verify, card):
    """Or a forger could show one face in the frame, and keep the holder's somewhere on the card for the door."""
    forged = card("ann")
    forged[LANDSCAPE.portrait.slices] = card("bob")[LANDSCAPE.portrait.slices]
    assert verify(on_a_desk(np.hstack([forged, card("ann")[:, :470]]))).reason is Reason.PHOTO_MISMATCH


def test_a_mirrored_card_is_refused(verify, card):
    assert verify(np.fliplr(shoot(card("ann")))).fault is Fault.MIRRORED


@pytest.mark.parametrize("stack", [np.hstack, np.vstack])
@pytest.mark.parametrize("second", ["ann", "bob"])
def test_two_cards_at_once_are_refused(verify, card, stack, second):
    both = stack([on_a_desk(card("ann"), 10), on_a_desk(card(second), 10)])
    assert verify(cv2.resize(both, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)).reason is Reason.SEVERAL_CARDS


def test_another_sites_card_is_refused(verify, trained, portrait):
    stranger = Trial.issue(CardSigner(trained, cose.new_key()), portrait(1), 1)
    verdict = verify(stranger.card(portrait(1)))
    assert (verdict.reason, verdict.claims) == (Reason.BAD_SIGNATURE, None)


def test_other_peoples_codes_are_refused(verify, shared_data):
    pictures = [path for path in (shared_data / "foreign-codes").rglob("*") if path.suffix in (".png", ".jpg", ".webp")]
    reasons = [verify(decode_colour(path.read_bytes())).reason for path in pictures]
    assert set(reasons) <= {Reason.FOREIGN_CODE, Reason.NO_CARD}
    assert reasons.count(Reason.FOREIGN_CODE) > 0.8 * len(reasons)


def test_an_empty_scene_is_no_card(verify):
    rng = np.random.default_rng(5)
    assert {verify(camera.expose(scene(rng), next(shots(HARD, rng)), rng)).reason for _ in range(5)} == {Reason.NO_CARD}


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (15, 40_000), (720, 1280), (721, 1283, 3)])
def test_noise_of_any_size_is_no_card(verify, shape):
    assert verify(np.random.default_rng(6).integers(256, size=shape, dtype=np.uint8)).reason is Reason.NO_CARD


@pytest.mark.parametrize("frame", [np.zeros((9, 9)), np.zeros((0, 9), np.uint8), np.zeros((9, 9, 4), np.uint8)])
def test_an_array_that_is_no_frame_is_an_error(verify, frame):
    with pytest.raises(PhotoError, match="grey or RGB"):
        verify(frame)


def test_clipped_whites_do_not_let_a_tint_through(trial, portrait):
    artwork = trial.card(portrait(1))
    part = artwork[LANDSCAPE.keyline.grown(24).slices]
    part[:] = part * (0.4, 1, 0.6)
    assert min(trial.verify(on_a_desk(artwork)).crop.paper) > 0.74 * 255


def test_a_colour_camera_never_skips_colour(trained, trial, portrait):
    frame = cv2.merge([cv2.cvtColor(shoot(trial.card(portrait(1))), cv2.COLOR_RGB2GRAY)] * 3)
    verifier = CardSigner(trained, bytes(32)).verifier()
    assert [verifier.verify(frame, NOW, colour_camera=known).in_colour for known in (False, True)] == [False, True]


def test_an_overexposed_or_cut_off_card_is_not_called_a_forgery(trial, portrait):
    artwork = trial.card(portrait(1))
    pictures = [cv2.convertScaleAbs(on_a_desk(artwork), alpha=gain) for gain in (1.2, 1.4, 1.6, 2)]
    pictures += [artwork[rows:] for rows in range(96, 116, 4)]
    assert Reason.PHOTO_MISMATCH not in [trial.verify(each).reason for each in pictures]
