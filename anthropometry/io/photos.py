"""Decoding photos at the working resolution, with their EXIF orientation applied."""

import io
import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
lazy import pillow_heif

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture
from anthropometry.core.errors import CaptureError, InputError
from anthropometry.io.images.marks import extract_binary_cutout, extract_strokes
from anthropometry.io.images.mask_metadata import read_mask_metadata
from anthropometry.io.images.pitch import read_pitch_deg
from anthropometry.io.warning_filters import suppress_warnings

type PhotoSource = Path | str | bytes | IO[bytes] | PIL.Image.Image | Array

PHOTO_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".png",
    ".heic",
    ".heif",
    ".avif",
    ".webp",
    ".tif",
    ".tiff",
    ".bmp",
)
HINT_SUFFIX = ".hint.png"
MAX_PIXELS = 260_000_000
MAX_PHOTO_BYTES = 700_000_000
WORKING_SIDE_PX = 1400  # a photo is reduced by an integer factor, to at least this long side
FILM_DIAGONAL_MM = math.hypot(36, 24)
_AXIS_SWAPPING_ORIENTATIONS = (5, 6, 7, 8)  # EXIF orientations that exchange width and height
# Pillow's preloaded formats come first, because trying any other imports every plugin.
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "AVIF")
_LIMIT_LOCK = threading.Lock()


def read_photo(source: PhotoSource) -> Capture:
    """Read a photo, apply its EXIF orientation and reduce it to the working size.

    Parameters
    ----------
    source : path, bytes, open file, Pillow image, or (H, W), (H, W, 3) or (H, W, 4) array
        Arrays are grey, RGB or RGBA. With a path, any strokes in ``<stem>.hint.png`` are read too.

    Returns
    -------
    Capture
        The (h, w, 3) uint8 RGB image, reduced by an integer factor to a long side of at least
        1400 px, with the focal length in px and the pitch in degrees where the file gives them.

    Raises
    ------
    CaptureError
        If the photo is damaged or too large.
    InputError
        If `source` has an unsupported type.
    """
    if isinstance(source, np.ndarray):
        return _decode_array(source)
    if isinstance(source, PIL.Image.Image):
        with _translate_decode_errors("The photo"):
            source.load()  # or decoding it at a reduced size would shrink the caller's own image
            return _decode_image(source)
    if hasattr(source, "read"):
        source = _read_bytes(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return _decode_file(bytes(source), "The photo")
    if not isinstance(source, str | os.PathLike):
        kinds = "a path, bytes, an open file, a Pillow image or an array"
        raise InputError(f"A photo must be {kinds}, not {type(source).__name__}.")
    path = Path(source)
    capture = _decode_file(path, path.name)
    hint = get_hint_path(path)
    if hint.is_file():
        painted = _decode_file(hint, hint.name).image
        return replace(capture, hints=extract_strokes(capture.image, painted, hint.name))
    return capture


def read_capture_time(photo: Path) -> datetime | None:
    """Return the photo's EXIF capture time, by the camera's clock, or None if it has none."""
    with suppress(CaptureError), _translate_decode_errors(photo.name), photo.open("rb") as file:
        # A PNG's own `getexif` decodes every pixel, to search for a chunk after them.
        exif_tags = PIL.Image.Image.getexif(_open_image(file)).get_ifd(IFD.Exif)
        fraction = str(exif_tags.get(Tag.SubsecTimeOriginal, "")).strip("\0 ")[:6] or "0"
        time = str(exif_tags.get(Tag.DateTimeOriginal)).strip("\0 ")
        return datetime.strptime(f"{time}.{fraction}", "%Y:%m:%d %H:%M:%S.%f")
    return None


def get_hint_path(photo: Path) -> Path:
    """Return the path of the optional copy of `photo` that has strokes painted on it."""
    return photo.with_name(photo.stem + HINT_SUFFIX)


def is_photo(path: Path) -> bool:
    """Return whether `path` has a photo's suffix, and is neither hidden nor a hint file."""
    name = path.name.lower()
    is_image = path.suffix.lower() in PHOTO_SUFFIXES
    return is_image and not name.startswith(".") and not name.endswith(HINT_SUFFIX)


def _decode_array(pixels: Array) -> Capture:
    is_image = pixels.ndim >= 2 and pixels.shape[2:] in ((), (3,), (4,))
    if not (pixels.size and is_image and pixels.dtype.kind in "buif"):
        message = f"An array of {pixels.shape} {pixels.dtype} is not a grey, RGB or RGBA picture."
        raise CaptureError("unreadable_photo", message)
    return _decode_image(PIL.Image.fromarray(_to_uint8(pixels)))


def _read_bytes(file: Any) -> bytes:
    """Read all bytes of `file`. As in Pillow, a seekable file is rewound first."""
    if isinstance(file, io.TextIOBase) or getattr(file, "closed", False):
        raise InputError('A photo\'s file must be open for reading bytes, with the mode "rb".')
    with suppress(AttributeError, OSError):
        file.seek(0)
    with _translate_decode_errors("The photo"):
        return bytes(file.read())


def _decode_file(source: Path | bytes, name: str) -> Capture:
    with _translate_decode_errors(name):
        size_bytes = len(source) if isinstance(source, bytes) else source.stat().st_size
        if not size_bytes:
            raise CaptureError("unreadable_photo", f"{name} is empty. Send it again.")
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            if (
                size_bytes > MAX_PHOTO_BYTES
                or math.prod((pil_image := _open_image(file)).size) > MAX_PIXELS
            ):
                raise PIL.Image.DecompressionBombError
            if pil_image.format == "AVIF":  # its decoder applies the limit again
                with _override_pixel_limit():
                    pil_image.load()
            return _decode_image(pil_image)


@contextmanager
def _translate_decode_errors(name: str) -> Iterator[None]:
    try:
        with suppress_warnings():
            yield
    except CaptureError:
        raise
    except (PIL.Image.DecompressionBombError, MemoryError) as error:
        limits = (
            f"{MAX_PIXELS // 10**6} megapixels, {MAX_PHOTO_BYTES // 10**6} MB and the free memory"
        )
        message = f"{name} is too large: the limits are {limits}. Save it smaller."
        raise CaptureError("photo_too_large", message) from error
    except PIL.UnidentifiedImageError as error:
        message = (
            f"{name} is not a JPEG, HEIC, AVIF, PNG, WebP, TIFF or BMP picture. Send it again."
        )
        raise CaptureError("unreadable_photo", message) from error
    except Exception as error:  # each decoder has its own errors for a damaged file
        cause = getattr(error, "strerror", None) or "it is cut short or damaged"
        message = f"{name} cannot be read: {cause}. Send it again."
        raise CaptureError("unreadable_photo", message) from error


@contextmanager
def _override_pixel_limit() -> Iterator[None]:
    """Raise Pillow's limit temporarily. It rejects 200 MP photos, and gives AVIF only half."""
    with _LIMIT_LOCK:
        previous_limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, 2 * MAX_PIXELS
        try:
            yield
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = previous_limit


def _open_image(file: IO[bytes]) -> PIL.Image.Image:
    """Open `file` as one of `_FORMATS` or as HEIC, without registering a global HEIC opener."""
    with suppress(PIL.UnidentifiedImageError), _override_pixel_limit():
        return PIL.Image.open(file, formats=_FORMATS)
    file.seek(0)
    if not pillow_heif.is_supported(file):
        raise PIL.UnidentifiedImageError
    return pillow_heif.HeifImageFile(file)


def _decode_image(pil_image: PIL.Image.Image) -> Capture:
    size_px = pil_image.size
    factor = max(1, max(size_px) // WORKING_SIDE_PX)
    pil_image.draft(None, (max(1, size_px[0] // factor), max(1, size_px[1] // factor)))
    reduced = _reduce_image(pil_image)
    reduced.load()
    exif = pil_image.getexif()  # after decoding: the TIFF and HEIC decoders apply the rotation
    orientation = exif.get(Tag.Orientation, 1)
    if orientation in _AXIS_SWAPPING_ORIENTATIONS:
        size_px = (size_px[1], size_px[0])
    image, cutout = _split_image_and_cutout(np.asarray(_apply_orientation(reduced, orientation)))
    return Capture(
        image,
        size_px,
        _read_focal_px(exif, image),
        cutout,
        pitch_deg=read_pitch_deg(exif),
        mask_metadata=None if cutout is None else read_mask_metadata(pil_image),
    )


def _apply_orientation(image: PIL.Image.Image, orientation: int) -> PIL.Image.Image:
    """Return `image` transposed according to the EXIF `orientation`, without modifying it."""
    if orientation == 1:
        return image
    # `exif_transpose` serialises the remaining EXIF data, which raises on a malformed tag.
    upright = image.copy()
    upright.info.clear()
    upright.getexif()[Tag.Orientation] = orientation
    PIL.ImageOps.exif_transpose(upright, in_place=True)
    return upright


def _reduce_image(pil_image: PIL.Image.Image) -> PIL.Image.Image:
    """Convert `pil_image` to 8-bit grey, RGB or RGBA at its working size."""
    if pil_image.mode.startswith(("I", "F")):
        pil_image = PIL.Image.fromarray(_to_uint8(np.asarray(pil_image)))
    mode = "RGBA" if pil_image.has_transparency_data else "L" if pil_image.mode in "1L" else "RGB"
    if pil_image.mode != mode:
        pil_image = pil_image.convert(mode)
    factor = max(pil_image.size) // WORKING_SIDE_PX
    return pil_image.reduce(factor) if factor > 1 else pil_image


def _to_uint8(pixels: Array) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    peak = pixels.max()
    white = 1 if peak <= 1 else 255 if peak <= 255 else 65535
    return (pixels * np.float32(255 / white)).clip(0, 255).round().astype(np.uint8)


def _split_image_and_cutout(pixels: Array) -> tuple[Array, Array | None]:
    if pixels.ndim == 2:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), extract_binary_cutout(pixels)
    if pixels.shape[2] == 4:
        pixels, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.extractChannel(pixels, 3)
        if alpha.min() < 128 <= alpha.max():
            return pixels, alpha
    return pixels, extract_binary_cutout(pixels)


def _read_focal_px(exif: PIL.Image.Exif, image: Array) -> float | None:
    """Compute the focal length from its 35 mm equivalent, which is defined on the diagonal."""
    focal_mm = exif.get_ifd(IFD.Exif).get(Tag.FocalLengthIn35mmFilm)
    if not isinstance(focal_mm, int) or not 10 <= focal_mm <= 300:
        return None
    return focal_mm / FILM_DIAGONAL_MM * math.hypot(*image.shape[:2])


def build_focal_exif(focal_px: float | None, image: Array) -> PIL.Image.Exif:
    """Build EXIF data that holds only the image's focal length."""
    exif = PIL.Image.Exif()
    if focal_px:
        focal_mm = focal_px / math.hypot(*image.shape[:2]) * FILM_DIAGONAL_MM
        exif.get_ifd(IFD.Exif)[Tag.FocalLengthIn35mmFilm] = round(focal_mm)
    return exif


def build_capture_exif(capture: Capture) -> PIL.Image.Exif:
    """Build EXIF data that holds only the capture's focal length and pitch."""
    exif = build_focal_exif(capture.focal_px, capture.image)
    if capture.pitch_deg is not None:
        exif.get_ifd(IFD.Exif)[Tag.CameraElevationAngle] = round(capture.pitch_deg, 1)
    return exif
