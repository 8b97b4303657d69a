import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from badgegate import limits
from badgegate.errors import PhotoError
from badgegate.vision.images import decode_colour, decode_grey, decode_picture
from badgegate_trainer.photos.photo import LONGEST_SIDE, load_photo

pytestmark = pytest.mark.filterwarnings("error")

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
PICTURE = Image.fromarray(PIXELS)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_claiming(width, height):
    png = saved(PICTURE, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def difference(one, other):
    return np.abs(one.astype(float) - other).mean()


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "PPM", "WEBP"])
def test_lossless_formats_give_back_their_pixels(kind):
    data = saved(PICTURE, kind, lossless=True)
    assert np.array_equal(decode_colour(data), PIXELS)
    assert np.array_equal(decode_grey(data), PICTURE.convert("L"))
    assert np.array_equal(decode_picture(data), PIXELS)


@pytest.mark.parametrize(
    ("mode", "kind", "channels"),
    [
        *[(mode, "PNG", ()) for mode in ("1", "L", "LA")],
        *[(mode, "PNG", (3,)) for mode in ("P", "RGBA")],
        *[("L", "JPEG", ()), ("RGB", "JPEG", (3,)), ("CMYK", "JPEG", (3,))],
    ],
)
def test_a_picture_is_grey_only_if_its_file_is(mode, kind, channels):
    assert decode_picture(saved(PICTURE.convert(mode), kind)).shape == (24, 40, *channels)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    grey = PICTURE.convert("L")
    upright = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(saved(grey, "PNG", exif=exif)))))
    data = saved(grey, kind, exif=exif, **({"quality": 100} if kind == "JPEG" else {}))
    assert difference(decode_grey(data), upright) < 1
    assert difference(decode_colour(data)[..., 0], upright) < 1


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0}), ("L", {"transparency": 0})]
)
def test_transparent_black_becomes_white(mode, options):
    data = saved(Image.new(mode, (4, 4)), "PNG", **options)
    assert (decode_colour(data) == 255).all()
    assert (decode_grey(data) == 255).all()


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_and_not_clipped(kind):
    deep = Image.fromarray(np.array([[0, 100 * 257, 65535]], np.uint16))
    assert decode_grey(saved(deep, kind)).tolist() == [[0, 100, 255]]


def test_cmyk_is_not_inverted():
    red = saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG")
    assert difference(decode_colour(red), (255, 0, 0)) < 2
    assert difference(decode_grey(red), 76) < 2


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    assert difference(decode_colour(saved(PICTURE, "PNG", icc_profile=red_for_blue)), PIXELS[..., ::-1]) < 1


@pytest.mark.parametrize("damage", [{"icc_profile": b"nonsense"}, {"exif": b"Exif\0\0nonsense"}])
def test_damaged_metadata_does_not_cost_the_picture(damage):
    assert np.array_equal(decode_colour(saved(PICTURE, "PNG", **damage)), PIXELS)


def test_longest_reduces_and_never_enlarges():
    data = saved(Image.new("RGB", (1600, 1200), "teal"), "JPEG")
    assert decode_colour(data, 300).shape == (225, 300, 3)
    assert decode_colour(data, 5000).shape == (1200, 1600, 3)


@pytest.mark.parametrize("decode", [decode_colour, decode_grey, decode_picture])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(b"id,name\n", "not a picture", id="text"),
        pytest.param(saved(PICTURE, "EPS"), "not a picture", id="postscript"),
        pytest.param(saved(PICTURE, "JPEG")[:-200], "damaged or incomplete", id="cut-jpeg"),
        pytest.param(saved(PICTURE, "PNG")[:-200], "damaged or incomplete", id="cut-png"),
        pytest.param(png_claiming(15_000, 15_000), "210 megapixels", id="over-the-limit"),
        pytest.param(png_claiming(100_000, 100_000), "210 megapixels", id="far-over-the-limit"),
        pytest.param(png_claiming(40_000_000, 2), "side of more than 32,000", id="too-wide"),
        pytest.param(png_claiming(2, 32_001), "side of more than 32,000", id="too-tall"),
    ],
)
def test_a_refusal_names_its_cause(decode, data, cause):
    with pytest.raises(PhotoError, match=cause):
        decode(data)


def test_a_file_over_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "IMAGE_BYTES", 100)
    PICTURE.save(tmp_path / "big.png")
    with pytest.raises(PhotoError, match="larger than"):
        decode_grey(saved(PICTURE, "PNG"))
    with pytest.raises(PhotoError, match=r"big\.png: .*larger than"):
        load_photo(tmp_path / "big.png")


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.jpg", "no such"), ("folder", "a folder"), ("a.jpg", "not a picture")]
)
def test_load_photo_names_the_file(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "a.jpg").write_text("some notes")
    with pytest.raises(PhotoError, match=f"{name}: .*{cause}"):
        load_photo(tmp_path / name)


def test_every_sample_format_loads(shared_data):
    photos = {path.name: load_photo(path) for path in shared_data.glob("formats/*/*.*")}
    assert all(photo.dtype == np.uint8 and photo.shape[2] == 3 for photo in photos.values())
    assert photos["arrow.heic"].shape == (LONGEST_SIDE, LONGEST_SIDE * 3 // 4, 3)
    assert all(difference(photos[f"Portrait_{n}.jpg"], photos["Portrait_1.jpg"]) < 3 for n in range(2, 9))
    assert difference(photos["pil_sample_cmyk.jpg"], photos["pil_sample_rgb.jpg"]) < 10
    assert all((photo[0, 0] == 255).all() for name, photo in photos.items() if name.startswith("tb"))
