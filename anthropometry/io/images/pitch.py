"""Reading the camera's pitch from EXIF data."""

import io
import math
from numbers import Real
from typing import Any

import PIL.Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

# Apple's maker note, as https://exiftool.org/TagNames/Apple.html describes it.
_SIGNATURE, _DIRECTORY_OFFSET = b"Apple iOS", 14
_ACCELERATION, _CAMERA_TYPE, _FRONT_CAMERA = 0x0008, 0x002E, 6
_MAX_ACCELERATION_ERROR_G = 0.1  # this much motion could shift the pitch by 6 degrees


def read_pitch_deg(exif: PIL.Image.Exif) -> float | None:
    """Return the camera's angle above the horizon, from the EXIF tag or Apple's maker note."""
    exif_tags = exif.get_ifd(IFD.Exif)
    angle_deg = exif_tags.get(Tag.CameraElevationAngle)
    if isinstance(angle_deg, Real) and abs(float(angle_deg)) <= 90:
        return float(angle_deg)
    return _read_iphone_pitch_deg(exif_tags)


def _read_iphone_pitch_deg(exif_tags: dict[int, Any]) -> float | None:
    """Return the angle of an iPhone's rear camera above the horizon.

    The acceleration `a` is given in the phone's own axes, with z along the rear camera's optical
    axis. The pitch is asin(z / |a|), whichever edge of the phone was uppermost.

    Return None for other phones, for a phone that was moving, and for the front camera, whose
    sign has not been checked against a real photo.
    """
    maker_note = exif_tags.get(Tag.MakerNote)
    if not isinstance(maker_note, bytes) or not maker_note.startswith(_SIGNATURE):
        return None
    file, tags = io.BytesIO(maker_note), ImageFileDirectory_v2(prefix=b"MM")
    file.seek(_DIRECTORY_OFFSET)
    tags.load(file)
    if "front" in str(exif_tags.get(Tag.LensModel)) or tags.get(_CAMERA_TYPE) == _FRONT_CAMERA:
        return None
    acceleration_g = tags.get(_ACCELERATION)
    if not isinstance(acceleration_g, tuple) or len(acceleration_g) != 3:
        return None
    magnitude_g = math.hypot(*acceleration_g)
    is_still = abs(magnitude_g - 1) <= _MAX_ACCELERATION_ERROR_G
    return math.degrees(math.asin(acceleration_g[2] / magnitude_g)) if is_still else None
