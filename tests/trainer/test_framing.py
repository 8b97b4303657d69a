import cv2
import numpy as np
import pytest

from badgegate.errors import PhotoError
from badgegate.vision.geometry import EYES, Box
from badgegate_trainer.photos.frame import Frame
from badgegate_trainer.photos.framing import find_frame, frame_by_hand, frame_face
from badgegate_trainer.photos.photo import load_photo
from badgegate_trainer.photos.sitter import sitter
from badgegate_trainer.photos.yunet_file import NAME

WALL = (170, 185, 200)


def drawn_portrait():
    """A shaded face that the cascade accepts, framed at 256 x 320. Only its pupils are pure blue."""
    picture = np.full((320, 256, 3), WALL, np.uint8)
    cv2.ellipse(picture, (128, 135), (80, 95), 0, 0, 360, (60, 45, 35), -1)
    cv2.ellipse(picture, (128, 162), (68, 92), 0, 0, 360, (215, 170, 145), -1)
    for x, y in EYES:
        cv2.ellipse(picture, (x, y - 2), (21, 13), 0, 0, 360, (140, 100, 85), -1)
        cv2.ellipse(picture, (x, y - 17), (21, 4), 0, 0, 360, (70, 50, 40), -1)
    cv2.ellipse(picture, (128, 184), (17, 6), 0, 0, 360, (140, 95, 80), -1)
    cv2.ellipse(picture, (128, 212), (27, 7), 0, 0, 360, (140, 70, 70), -1)
    picture = cv2.GaussianBlur(picture, (0, 0), 4)
    for eye in EYES:
        cv2.circle(picture, eye, 6, (0, 0, 255), -1)
    return picture


def scene(width, height, *people):
    """Each person is the x, y and scale of a drawn portrait."""
    photo = np.full((height, width, 3), WALL, np.uint8)
    for x, y, scale in people:
        placing = np.array([[scale, 0, x], [0, scale, y]], float)
        cv2.warpAffine(drawn_portrait(), placing, (width, height), photo, borderMode=cv2.BORDER_TRANSPARENT)
    return photo


def assert_eyes_in_place(photo, tolerance=8):
    portrait = frame_face(photo, (256, 320))
    rows, columns = np.nonzero(portrait[..., 2].astype(int) - portrait[..., 0] > 150)
    assert (columns.mean(), rows.mean()) == pytest.approx(np.mean(EYES, axis=0), abs=tolerance)
    assert 2 * columns.std() == pytest.approx(EYES[1][0] - EYES[0][0], rel=0.2)
    return portrait


@pytest.mark.parametrize(
    "photo",
    [
        (900, 600, (500, 90, 1.2)),
        (800, 1000, (60, 100, 1.5)),
        (3000, 4000, (700, 900, 6)),
        (2000, 1500, (900, 300, 0.7)),
    ],
    ids=["off-centre", "four-by-five", "twelve-megapixels", "far-off"],
)
def test_the_eyes_land_where_the_zones_expect_them(photo):
    assert_eyes_in_place(scene(*photo))


def test_a_leaning_head_is_found():
    turn = cv2.getRotationMatrix2D((328, 300), 25, 1)
    assert_eyes_in_place(cv2.warpAffine(scene(640, 640, (200, 140, 1)), turn, (640, 640), borderValue=WALL), 12)


def test_a_framed_portrait_is_kept_whole():
    assert np.array_equal(frame_face(drawn_portrait(), (256, 320)), drawn_portrait())
    assert frame_face(drawn_portrait()).shape == (470, 376, 3)


def test_a_frame_past_the_edge_is_padded_with_the_background():
    photo = scene(500, 400, (-36, -30, 1))
    assert find_frame(photo).x < 0
    portrait = assert_eyes_in_place(photo, tolerance=15)
    assert portrait.shape == (320, 256, 3)
    assert portrait[-1, 0] == pytest.approx(WALL, abs=5)


def test_a_face_in_the_background_is_ignored():
    frame = find_frame(scene(900, 600, (0, 0, 1.8), (650, 100, 0.7)))
    assert frame.x < 100 and frame.width > 380


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (scene(800, 400, (50, 40, 1), (450, 40, 0.9)), "shows two faces"),
        (np.random.default_rng(0).integers(0, 256, (320, 256, 3), np.uint8), "no face"),
        (scene(300, 300, (100, 100, 0.3)), "face is too small"),
        (scene(40, 50), "photo is too small"),
        (scene(400, 400), "too flat"),
        (drawn_portrait() // 10 + 120, "too flat"),
    ],
)
def test_each_refusal_has_its_own_message(photo, cause):
    with pytest.raises(PhotoError, match=cause):
        frame_face(photo)


def test_a_frame_by_hand_is_trimmed_and_not_stretched():
    photo = scene(800, 400, (50, 40, 1), (450, 40, 1))
    assert np.array_equal(frame_by_hand(photo, Box(418, 40, 320, 320), (256, 320)), drawn_portrait())


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        (Box(-1, 0, 200, 250), "not inside"),
        (Box(100, 0, 200, 250), "not inside"),
        (Box(50, 50, 0, 100), "not inside"),
        (Box(0, 0, float("nan"), 100), "not inside"),
        (Frame(200, 0, 256, 320, 10), "not inside"),
        (Frame(0, 0, 256, 320, float("inf")), "not inside"),
        (Box(100, 100, 40, 50), "too small"),
    ],
)
def test_a_bad_frame_by_hand_is_refused(box, cause):
    with pytest.raises(PhotoError, match=cause):
        frame_by_hand(drawn_portrait(), box)


def test_casual_photos_are_framed_on_the_face(shared_data):
    for path in sorted(shared_data.glob("casual/*.jpg"))[::4]:
        assert find_frame(frame_face(load_photo(path))) == Frame(0, 0, 376, 470), path.name


def test_real_framed_portraits_are_kept_whole(shared_data):
    for path in [*sorted(shared_data.glob("studio/*/*"))[::5], *shared_data.glob("real-prints/*/original.png")]:
        photo = load_photo(path)
        assert np.array_equal(frame_face(photo, photo.shape[1::-1]), photo), path


@pytest.fixture(params=["built-in", "yunet"])
def detector(request):
    if request.param == "built-in":
        return None
    if not (path := request.getfixturevalue("shared_data") / "models" / NAME).exists():
        pytest.skip("the evaluation data has no face detector")
    return path


@pytest.mark.parametrize("degrees", [-28, 14])
def test_a_leaning_head_is_levelled(shared_data, detector, degrees):
    photo, turn = load_photo(shared_data / "casual/003.jpg"), cv2.getRotationMatrix2D((320, 320), degrees, 1)
    upright, leaning = find_frame(photo, detector), find_frame(cv2.warpAffine(photo, turn, (640, 640)), detector)
    assert leaning.tilt == pytest.approx(upright.tilt - degrees, abs=3)
    assert leaning.eyes == pytest.approx(upright.eyes @ turn[:, :2].T + turn[:, 2], abs=10)


def test_the_sitter_is_taken_and_not_the_poster(shared_data, detector):
    assert find_frame(load_photo(shared_data.parent / "cases/photos/poster.jpg"), detector).centre[0] < 500


def test_a_large_poster_does_not_displace_someone_in_the_middle():
    with pytest.raises(PhotoError, match="two faces"):
        sitter([Frame.centred(200, 300, 400), Frame.centred(520, 350, 160)], 1000, 700)


def test_half_a_face_is_refused(shared_data, detector):
    with pytest.raises(PhotoError, match=r"cut off|no face"):
        find_frame(load_photo(shared_data / "casual/003.jpg")[:, :345], detector)


def test_a_tight_crop_is_padded_with_one_colour_and_its_frame_is_taken_back(shared_data, detector):
    photo = load_photo(shared_data.parent / "cases/photos/tight.jpg")
    portrait = frame_face(photo, detector=detector)
    assert len(np.unique(portrait[:60].reshape(-1, 3), axis=0)) == 1
    assert np.array_equal(frame_by_hand(photo, find_frame(photo, detector)), portrait)


def test_a_landscape_is_not_taken_for_a_face(shared_data):
    with pytest.raises(PhotoError, match="no face"):
        frame_face(load_photo(shared_data / "formats/exif/Portrait_6.jpg"))
