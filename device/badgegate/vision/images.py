"""Decoding image files as a viewer shows them: upright, 8 bits, sRGB, and on white where they were transparent."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cv2
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from badgegate import limits
from badgegate.arrays import Colour, Grey
from badgegate.errors import PhotoError

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
"""Pillow reads many more, some by running other programs, and none that a camera or a scanner writes."""
PICTURE_SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")

# Pillow's own guard exists only as a global, and by default refuses a phone's 200-megapixel pictures.
Image.MAX_IMAGE_PIXELS = limits.IMAGE_PIXELS

_TOO_MANY_PIXELS = f"the picture has more than {limits.IMAGE_PIXELS // 10**6} megapixels; save a smaller copy"
_TOO_LONG = f"the picture has a side of more than {limits.IMAGE_SIDE:,} pixels; save a smaller copy"

# ImageOps.exif_transpose also rewrites the metadata, and so fails on sound pictures with one odd tag.
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode_colour(data: bytes, longest: int | None = None, *, formats: tuple[str, ...] = FORMATS) -> Colour:
    """Return the picture in `data`, reduced if need be until no side exceeds `longest`. Raises PhotoError.

    A caller that has registered another Pillow plugin admits it through `formats`.
    """
    with _opened(data, formats) as file:
        if longest is not None and max(file.size) > longest:
            # A JPEG can be decoded at a half, a quarter or an eighth of its size, for that much less work. Falling a
            # little short of `longest` is allowed: half of a phone's 12 megapixels then needs no further reduction.
            file.draft(None, _reduced(file.size, math.ceil(0.75 * longest)))
        image = _opaque(file)
        if longest is not None and max(image.size) > longest:
            image = image.resize(_reduced(image.size, longest), Image.Resampling.BICUBIC, reducing_gap=2)
        return np.array(_upright(_in_srgb(image, file.info.get("icc_profile")), file))


def decode_picture(data: bytes) -> Grey | Colour:
    """Return the picture in `data` at full size, grey if the file is grey and otherwise RGB. Raises PhotoError."""
    with _opened(data, FORMATS) as file:
        return np.array(_upright(_grey_or_rgb(file), file))


def decode_grey(data: bytes) -> Grey:
    """Return the luma of the picture in `data`, at full size. Raises PhotoError.

    A verifier cannot check the portrait's colour in this, so give it `decode_picture` instead.
    """
    with _opened(data, FORMATS) as file:
        file.draft("L", None)
        return np.array(_upright(_grey_or_rgb(file).convert("L"), file))


@contextmanager
def _opened(data: bytes, formats: tuple[str, ...]) -> Iterator[Image.Image]:
    """Open an image and read only its header.

    Pixels are decoded inside the block, so its failures become PhotoError too.
    """
    if not data:
        raise PhotoError("the file is empty")
    if len(data) > limits.IMAGE_BYTES:
        raise PhotoError(f"the file is larger than {limits.IMAGE_BYTES // 2**20} MB; save a smaller copy")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")
            with Image.open(io.BytesIO(data), formats=formats) as file:
                if file.width * file.height > limits.IMAGE_PIXELS:
                    raise Image.DecompressionBombError
                if max(file.size) > limits.IMAGE_SIDE:
                    raise PhotoError(_TOO_LONG)
                yield file
    except PhotoError:
        raise
    except Image.DecompressionBombError as error:
        raise PhotoError(_TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise PhotoError(f"the file is not a picture in a known format ({', '.join(formats)})") from error
    except MemoryError as error:
        raise PhotoError("the picture does not fit in this computer's memory; save a smaller copy") from error
    except Exception as error:  # Decoders report damage with almost every built-in exception.
        raise PhotoError(f"the picture is damaged or incomplete ({str(error).strip()}); get a new copy") from error


def _reduced(size: tuple[int, int], longest: int) -> tuple[int, int]:
    scale = longest / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _grey_or_rgb(file: Image.Image) -> Image.Image:
    """Apply only a CMYK profile. Any other would triple the time, to shift tones less than a lamp does."""
    image = _opaque(file)
    return _in_srgb(image, file.info.get("icc_profile")) if image.mode == "CMYK" else image


def _opaque(file: Image.Image) -> Image.Image:
    """Return the pixels in mode L, RGB or CMYK."""
    _rescale_colour_key(file)
    file.load()
    if file.mode.startswith(("I", "F")):
        return _eight_bits(file)
    mode = "CMYK" if file.mode == "CMYK" else "L" if file.mode in ("1", "L", "LA") else "RGB"
    if not file.has_transparency_data:
        return file if file.mode == mode else file.convert(mode)
    layer = file.convert(mode + "A")
    paper = Image.new(mode, file.size, "white")
    paper.paste(layer, mask=layer)
    return paper


def _rescale_colour_key(file: Image.Image) -> None:
    """Scale a PNG's transparent colour to 8 bits. Pillow scales the samples, but leaves that at the file's depth."""
    if not isinstance(file, PngImagePlugin.PngImageFile) or (key := file.info.get("transparency")) is None:
        return
    match file.tile[0].args:
        case "L;2":
            file.info["transparency"] = key * 85
        case "L;4":
            file.info["transparency"] = key * 17
        case "RGB;16B":
            file.info["transparency"] = tuple(sample >> 8 for sample in key)


def _eight_bits(file: Image.Image) -> Image.Image:
    """Scale deep grey to 8 bits. Pillow's own conversion would clip it to white."""
    samples = np.asarray(file)
    white = 1 if file.mode == "F" else 65535
    grey = cv2.convertScaleAbs(samples.astype(np.float32).clip(0), alpha=255 / white)
    if (key := file.info.get("transparency")) is not None:
        grey[samples == key] = 255
    return Image.fromarray(grey)


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        from PIL import ImageCms  # A door seldom gets here, and is spared its memory.

        # Viewers ignore a profile that is damaged or made for another mode, so the user has never seen it applied.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(io.BytesIO(profile), srgb, image.mode, "RGB").point(image)
    return image.convert("RGB")


def _upright(image: Image.Image, file: Image.Image) -> Image.Image:
    try:
        turn = _TO_UPRIGHT.get(file.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, struct.error):  # Damaged metadata leaves the pixels usable.
        return image
    return image if turn is None else image.transpose(turn)
