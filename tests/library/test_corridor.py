"""A card among other things: notices, edges, walls of patterns and poor light."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import zxingcpp

from badgegate import Reason
from badgegate.faults import Fault
from badgegate.presentation import Presentations
from badgegate.vision import scan
from badgegate.vision.geometry import LANDSCAPE
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.trials import Trial
from badgegate_trainer.simulate.capture import film
from badgegate_trainer.simulate.conditions import HARD
from badgegate_trainer.simulate.printing import print_and_wear
from badgegate_trainer.simulate.scenes import scene
from badgegate_trainer.simulate.shot import shots


@pytest.fixture(scope="module")
def trial(trained, portrait):
    return Trial.issue(CardSigner(trained, bytes(32)), portrait(1), 1)


def in_frame(artwork, left=40, top=150, level=30):
    motion = np.array([[0.65, 0, left], [0, 0.65, top]])
    return cv2.warpAffine(cv2.GaussianBlur(artwork, (0, 0), 0.7), motion, (1280, 720), borderValue=[level] * 3)


def finders(pixels):
    one = np.pad(np.pad(np.pad(np.zeros((3, 3)), 1, constant_values=1), 1), 1, constant_values=1)
    return (30 + 190 * np.kron(np.tile(one, (40, 72)), np.ones((pixels, pixels)))[:720, :1280]).astype(np.uint8)


@pytest.mark.parametrize("light", [1, 0.5, 0.3])
@pytest.mark.parametrize("length", [20, 300])
def test_another_code_in_view_does_not_hide_a_card(trial, portrait, light, length):
    frame = (in_frame(trial.card(portrait(1))) * light).astype(np.uint8)
    notice = np.asarray(zxingcpp.create_barcode("n" * length, zxingcpp.BarcodeFormat.QRCode).to_image())
    frame[100:500, 850:1250] = cv2.resize(notice, (400, 400), interpolation=cv2.INTER_NEAREST)[..., None]
    assert trial.verify(frame).granted
    assert trial.verify(frame[:, 720:]).reason is Reason.FOREIGN_CODE


def test_a_card_at_the_edge_is_granted_or_cut_off_and_a_forgery_gets_no_free_tries(trial, portrait):
    def outcomes(face):
        verdicts = (trial.verify(in_frame(trial.card(face), left)) for left in range(-60, 0, 4))
        return [verdict.fault or verdict.reason for verdict in verdicts]

    genuine = outcomes(portrait(1))
    assert set(genuine) == {Reason.OK, Fault.CUT_OFF}
    assert outcomes(portrait(2)) == [Reason.PHOTO_MISMATCH if each is Reason.OK else each for each in genuine]


def test_no_genuine_card_is_accused_in_any_place_size_or_light(trial, portrait):
    rng, artwork, reasons = np.random.default_rng(0), trial.card(portrait(1)), set()
    for _ in range(50):
        place = {"x": rng.uniform(-2, 2), "span": rng.uniform(0.3, 0.8), "stops": rng.uniform(-3, 1.5)}
        shot = replace(next(shots(HARD, rng)), **place)
        reasons.add(trial.verify(film(print_and_wear(artwork, HARD, rng), scene(rng), shot, rng)).reason)
    assert reasons == {Reason.OK, Reason.POOR_IMAGE, Reason.NO_CARD}


def test_a_portrait_that_may_have_been_found_in_the_wrong_place_is_refused_but_not_accused(trained, trial, portrait):
    artwork = trial.card(portrait(2))
    artwork[LANDSCAPE.portrait.grown(-2).slices][:, :28] = 255
    artwork[LANDSCAPE.portrait.grown(-2).slices][:, 10:18] = 0
    verdict, door = trial.verify(in_frame(artwork)), Presentations()
    assert (verdict.reason, verdict.fault) == (Reason.POOR_IMAGE, Fault.UNSURE)
    verifier = CardSigner(trained, bytes(32)).verifier()
    decisions = [each for number in range(20) for each in door.see(verdict, number / 30, verifier)]
    assert [each.fault for each in decisions] == [Fault.UNSURE]


@pytest.mark.parametrize("pixels", [2, 3, 4, 6])
def test_a_wall_of_finder_patterns_is_not_given_to_the_decoder(monkeypatch, pixels):
    monkeypatch.setattr(scan, "_decode_place", lambda *_: pytest.fail("the wall was decoded"))
    assert scan.find_codes(finders(pixels)) == []


@pytest.mark.parametrize("pixels", [3, 4, 8])
def test_a_card_is_found_in_front_of_such_a_wall(trial, portrait, pixels):
    frame, card = cv2.merge([finders(pixels)] * 3), in_frame(trial.card(portrait(1)))[150:564, 40:696]
    frame[150:564, 300:956] = card
    assert trial.verify(frame).granted
