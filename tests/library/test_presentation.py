import numpy as np
from msgspec.structs import replace

from badgegate.formats.credential import Claims
from badgegate.presentation import Presentations
from badgegate.reasons import Reason
from badgegate.verifier import Verdict

CARD = Claims(1, 1, 1, 7, 1000, 2000, 1, b"", b"")
NOTHING, POOR = Verdict(Reason.NO_CARD), Verdict(Reason.POOR_IMAGE, claims=CARD)


class Averaging:
    """A verifier whose vectors are their own distances."""

    def compare(self, verdict, vectors):
        return replace(at_distance(float(np.mean(vectors))), claims=verdict.claims)


def at_distance(distance, claims=CARD):
    reason = Reason.OK if distance <= 1 else Reason.PHOTO_MISMATCH
    return Verdict(reason, claims=claims, vector=np.array([distance]), zones={"face": distance})


def decisions(verdicts):
    """By the number of the frame, at 30 a second."""
    door = Presentations()
    return [(n, each.reason) for n, verdict in enumerate(verdicts) for each in door.see(verdict, n / 30, Averaging())]


def test_a_clear_match_opens_at_once_and_once_only():
    assert decisions([at_distance(0.3)] * 200) == [(0, Reason.OK)]


def test_a_close_match_waits_for_three_frames():
    assert decisions([at_distance(0.9)] * 10) == [(2, Reason.OK)]


def test_one_lucky_frame_does_not_win():
    assert decisions([at_distance(0.9), *[at_distance(1.3)] * 14]) == [(14, Reason.PHOTO_MISMATCH)]


def test_three_good_frames_in_a_row_open_after_bad_ones():
    assert decisions([*[at_distance(2)] * 5, *[at_distance(0.9)] * 5]) == [(7, Reason.OK)]


def test_a_card_that_leaves_and_returns_opens_again():
    card = [at_distance(0.3)] * 5
    assert decisions([*card, *[NOTHING] * 10, *card]) == [(0, Reason.OK)]
    assert decisions([*card, *[NOTHING] * 40, *card]) == [(0, Reason.OK), (45, Reason.OK)]


def test_poor_frames_are_reported_only_if_no_good_one_comes():
    assert decisions([*[POOR] * 10, at_distance(0.3)]) == [(10, Reason.OK)]
    assert decisions([POOR] * 100) == [(30, Reason.POOR_IMAGE)]


def test_frames_of_one_card_do_not_count_for_another():
    other = replace(CARD, holder=8)
    found = decisions([at_distance(0.3), *[at_distance(1.1, other)] * 15])
    assert found == [(0, Reason.OK), (15, Reason.PHOTO_MISMATCH)]
