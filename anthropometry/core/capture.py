"""The inputs: decoded photos, and the person's metadata."""

from dataclasses import dataclass, field
from typing import Literal

from anthropometry.core.arrays import Array, Image
from anthropometry.core.drawable import Drawable
from anthropometry.core.viewpoint import Viewpoint

type Sex = Literal["female", "male"]
# Relative standard deviations of self-reported height and weight: about 1.5 cm and 2 kg.
STATED_HEIGHT_ERROR, STATED_WEIGHT_ERROR = 0.009, 0.025
TAPE_RELATIVE_STD = 0.005  # two tapings of one chest then mostly agree within 12 mm


@dataclass(frozen=True)
class Person:
    """One person's metadata: every input except the photos.

    Attributes
    ----------
    height_cm : float
        Barefoot stature.
    weight_kg : float, optional
    sex : {"female", "male"}, optional
    age : float, optional
        In years.
    tape_cm : dict of str to float
        Measurements taken by tape, by name.
    """

    height_cm: float
    weight_kg: float | None = None
    sex: Sex | None = None
    age: float | None = None
    tape_cm: dict[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, eq=False)
class MaskMetadata:
    """Metadata that `segment` embeds in a saved mask, so that the photo's checks still apply.

    The field names are the stored keys.
    """

    doubt: Array | None
    second_person: float
    source: str
    faults: tuple[str, ...]  # flag codes of the failed image checks
    viewpoint: Viewpoint  # with the focal length in units of the image height
    outfit: Array | None  # the clothes' colours, for comparing the two photos
    girth_error_cm: float = 0.0  # predicted from the source photo; 0 if unknown


@dataclass(frozen=True, eq=False)
class Capture(Drawable):
    """One decoded, upright photo with its metadata.

    A large file is decoded at reduced size, and all later pixel coordinates refer to `image`.

    Attributes
    ----------
    image : (H, W, 3) array of uint8
        RGB.
    original_size_px : tuple of int
        (width, height) of the file, upright.
    focal_px : float, optional
        The focal length in pixels of `image`.
    cutout : (H, W) array of uint8, optional
        Foreground coverage, where the input is already a mask.
    hints : (H, W) array of int8, optional
        User scribbles: 1 foreground, -1 background, 0 unlabelled.
    background : (H, W, 3) array of uint8, optional
        A photo of the empty room.
    pitch_deg : float, optional
        The camera's upward pitch, from the phone's sensor.
    mask_metadata : MaskMetadata, optional
        Present if the input is a mask saved by `segment`.
    quarter_turns : int
        Anticlockwise 90° rotations applied to make the image upright.
    """

    image: Image
    original_size_px: tuple[int, int]  # (width, height) of the file, upright
    focal_px: float | None = None
    cutout: Array | None = None  # uint8, 255 on the person: from alpha or a binary image
    hints: Array | None = None  # int8 strokes: 1 person, -1 not person, 0 unpainted
    background: Image | None = None  # the empty room
    pitch_deg: float | None = None  # upward pitch, from the phone's sensor
    mask_metadata: MaskMetadata | None = None
    quarter_turns: int = 0  # anticlockwise rotations applied to make the image upright
