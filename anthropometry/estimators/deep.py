"""The network of Yan and Kämäräinen (2021, section 3.5), run from ONNX by `cv2.dnn`."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image
from anthropometry.core.capture import Person
from anthropometry.core.errors import InputError
from anthropometry.core.estimate import Estimate
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.core.view import Facing, View
from anthropometry.estimators.available_inputs import AvailableInputs
from anthropometry.estimators.photo_model import REFERENCE_HEIGHT_CM
from anthropometry.learning.inference import InferenceSession
from anthropometry.models import get_model_path, load_model

DEEP_KIND = "deep"
DEEP_FILE = "deep.npz"
FRAME_HEIGHT_CM = 210.0
HEIGHT_SCALE_CM = 10
BUILD_SCALE = 10  # on the logarithm of weight over height cubed
_FEATURE_SCALE = 0.01  # scales the hidden units to the magnitude of the other methods' features

InputKind = Literal["silhouette", "rgb"]


@dataclass(frozen=True)
class Frame:
    """The kind and size of the input image of each network branch."""

    kind: InputKind
    height_px: int
    width_px: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return 3 if self.kind == "rgb" else 1, self.height_px, self.width_px

    def crop(self, coverage: Array, image: Image | None, facing: Facing, height_cm: float) -> Array:
        """Crop the person, centred and scaled by `height_cm`. A side view is made to face right."""
        mask = (coverage > 127).view(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        moments = cv2.moments(mask[top : top + height, left : left + width])
        centre = np.array([left + moments["m10"] / moments["m00"] + 0.5, top + height / 2])
        window_height_px = height * FRAME_HEIGHT_CM / height_cm
        size = np.rint(
            [window_height_px * self.width_px / self.height_px, window_height_px]
        ).astype(int)
        shift = np.column_stack([np.eye(2), np.rint(size / 2 - centre)])
        source = image if image is not None and self.kind == "rgb" else coverage
        window = cv2.warpAffine(source, shift, size.tolist(), flags=cv2.INTER_NEAREST)
        resized = cv2.resize(window, (self.width_px, self.height_px), interpolation=cv2.INTER_AREA)
        return np.atleast_3d(resized[:, ::-1] if facing == "left" else resized).transpose(2, 0, 1)

    def crop_views(self, front: View, side: View | None, height_cm: float) -> Array:
        """Return a (2, channels, rows, columns) uint8 array. A missing side view is zero."""
        crops = np.zeros((2, *self.shape), np.uint8)
        for crop, view in zip(crops, (front, side), strict=True):
            if view:
                coverage, image = view.silhouette.coverage, view.capture.image
                crop[:] = self.crop(coverage, image, view.landmarks.facing, height_cm)
        return crops


def encode_person(person: Person) -> Array:
    """Encode the height, the ponderal index and whether it is known, and the sex (0 if unknown)."""
    log_ponderal_ratio = (
        math.log(person.weight_kg / person.height_cm**3 / 15.5e-6) if person.weight_kg else 0
    )
    sex = {"female": -1, None: 0, "male": 1}[person.sex]
    height = (person.height_cm - REFERENCE_HEIGHT_CM) / HEIGHT_SCALE_CM
    encoding = [height, BUILD_SCALE * log_ponderal_ratio, person.weight_kg is not None, sex]
    return np.array(encoding, np.float32)


class DeepEstimator:
    """The two-branch convolutional network of Yan and Kämäräinen (2021, section 3.5).

    Each view is cropped to a frame 210 cm high. For each measurement the network outputs y, and
    the value is exp(y) times the stated height, in cm.

    Parameters
    ----------
    path : Path, optional
        A file from ``anthropometry train deep``. By default the shipped network.

    Attributes
    ----------
    frame : Frame
        The input of each branch, of shape (channels, height_px, width_px).
    outputs : list of str
        The name of each output.
    relative_margins : dict
        The 90% half-width over the value, by input combination and measurement. It is empty for
        the shipped network, whose intervals `get_estimator` adds.

    Raises
    ------
    InputError
        If the file is unreadable, or OpenCV cannot run its network.
    """

    name = "deep"

    def __init__(self, path: Path | None = None) -> None:
        model = load_model(path or get_model_path(DEEP_FILE), DEEP_KIND)
        self.frame = Frame(**model.settings["frame"])
        self.outputs: list[str] = model.settings["outputs"]
        # The shipped network's errors on real people are known; another's only on its own data.
        self.relative_margins = model.settings["error_shares"] if path else {}
        try:
            self.network = InferenceSession(cv2.dnn.readNetFromONNX(model.arrays["onnx"]))
        except cv2.error as error:
            raise InputError(f"{path or DEEP_FILE} holds a network that cannot be run.") from error

    def estimate(self, front: View, side: View | None, person: Person) -> Estimate:
        outputs_cm, hidden = self.predict(
            self.frame.crop_views(front, side, person.height_cm), person
        )
        values_cm = {name: outputs_cm[name] for name in MEASUREMENTS if name in outputs_cm}
        fractions = self.relative_margins.get(AvailableInputs.from_person(side, person).name, {})
        margins_cm = {
            name: fraction * values_cm[name]
            for name, fraction in fractions.items()
            if name in values_cm
        }
        return Estimate(values_cm, hidden * _FEATURE_SCALE, margins_cm)

    def predict(self, crops: Array, person: Person) -> tuple[dict[str, float], Array]:
        """Return every output in cm, including the body parts', and the last hidden layer."""
        front, side = crops[:, None] / np.float32(255)
        inputs = {"front": front, "side": side, "person": encode_person(person)[None]}
        log_fractions, hidden = self.network.predict(inputs, ["log_shares", "hidden"])
        values_cm = np.exp(log_fractions[0]) * person.height_cm
        return dict(zip(self.outputs, values_cm.tolist(), strict=True)), hidden[0]
