"""Sorting photos by capture time, and extracting the features that sequence pairing uses."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np

from anthropometry import pipeline
from anthropometry.core.arrays import Array, Image
from anthropometry.core.capture import Person
from anthropometry.core.errors import CaptureError
from anthropometry.core.view import View
from anthropometry.estimators.view_regressions import get_view_type, predict_body
from anthropometry.io.photos import read_capture_time, read_photo
from anthropometry.quality.outfit import extract_outfit_colours

THUMBNAIL_HEIGHT_PX = 640  # enough to recognise a face when the contact sheet enlarges it
_PLACEHOLDER_PERSON = Person(height_cm=170)  # no feature depends on the scale
_TWELVE_HOUR_TIME = re.compile(r"(\d\d?)(\.\d\d\.\d\d)\s?([ap])m")  # WhatsApp's "at 1.05.09 PM"
_RANDOM_NAME = re.compile(r"(?=[\d-]*[a-f])[\da-f]{8}-?[\da-f]{4}-?[\da-f]{4}")


@dataclass(frozen=True, eq=False)
class PhotoFeatures:
    """The features of one photo that help to identify its subject."""

    view: str | None = None  # "front", "side", or None if no person was detected
    outfit: Array | None = None
    # see `scoring.FEATURE_LIKELIHOODS`
    body_features: dict[str, float] = field(default_factory=dict)
    thumbnail: bytes = b""  # a JPEG file


def sort_by_capture_time(photos: list[Path]) -> list[Path]:
    """Sort by EXIF timestamp where present, and otherwise by filename.

    Messaging apps strip EXIF but number or date their files. If most names are random, mtime is
    used instead. A photo without a timestamp inherits that of its predecessor.
    """
    if sum(bool(_RANDOM_NAME.search(photo.stem.lower())) for photo in photos) > len(photos) / 2:
        photos = sorted(photos, key=lambda photo: photo.stat().st_mtime_ns)
    else:
        photos = sorted(photos, key=_get_natural_sort_key)
    time, times = datetime.min, {}
    for photo in photos:
        time = times[photo] = read_capture_time(photo) or time
    return sorted(photos, key=times.__getitem__)


def _get_natural_sort_key(photo: Path) -> list[list[str]]:
    """Return a key that orders IMG_9 < IMG_10, 11 AM < 1 PM, and `x` < `x (1)`."""

    def to_24_hour_time(match: re.Match) -> str:
        return f"{int(match[1]) % 12 + 12 * (match[3] == 'p')}{match[2]}"

    parts = (
        _TWELVE_HOUR_TIME.sub(to_24_hour_time, part.lower()) for part in photo.with_suffix("").parts
    )
    return [[word.zfill(20) for word in re.findall(r"\d+|\D+", part)] for part in parts]


def extract_photo_features(photo: Path, options: pipeline.Options) -> PhotoFeatures:
    """Segment the person in `photo`, and extract the view, outfit and body features."""
    try:
        capture = read_photo(photo)
    except CaptureError:
        return PhotoFeatures()
    preprocessed = pipeline.preprocess_pair(
        capture, None, _PLACEHOLDER_PERSON, pipeline.load_components(options)
    )
    thumbnail = _encode_thumbnail(capture.image)
    if not preprocessed.front or any(flag.code == "not_a_person" for flag in preprocessed.flags):
        return PhotoFeatures(thumbnail=thumbnail)
    return PhotoFeatures(
        get_view_type(preprocessed.front),
        extract_outfit_colours(preprocessed.front),
        _compute_body_features(preprocessed.front),
        thumbnail,
    )


def _compute_body_features(view: View) -> dict[str, float]:
    prediction = predict_body(view)
    features = {
        "bulk": prediction.log_ponderal_index,
        "proportions": prediction.height_cm,
        "size_in_frame": float(np.log(view.height_px / len(view.capture.image))),
    }
    chest_cm, hip_cm = view.chord_cm("chest"), view.chord_cm("hip")
    if get_view_type(view) == "front" and chest_cm and hip_cm:
        features["taper"] = float(np.log(chest_cm / hip_cm))
    return features


def _encode_thumbnail(image: Image) -> bytes:
    """Encode a JPEG thumbnail from pixels alone, so that it has no EXIF."""
    height, width = image.shape[:2]
    width_px = int(np.clip(THUMBNAIL_HEIGHT_PX * width / height, 1, 4 * THUMBNAIL_HEIGHT_PX))
    resized = cv2.resize(image, (width_px, THUMBNAIL_HEIGHT_PX), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", resized[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 65])[1].tobytes()
