"""Checks for clothes, hair or shoes that occlude more than the estimate can compensate for."""

import numpy as np

from anthropometry.core.result import Flag
from anthropometry.core.view import View
from anthropometry.estimators.view_regressions import (
    DECISION_THRESHOLD,
    BodyPrediction,
    predict_heels,
)
from anthropometry.quality import definitions

MAX_CLOTH_FRACTION = 0.08  # of the area of the trunk, or of the legs
MAX_HAIR_HEIGHT = 0.04  # of the height; the landmarks find the skull under lower hair


def check_clothes(predictions: list[BodyPrediction]) -> list[Flag]:
    return definitions.LOOSE_CLOTHES.flag_if_above(
        get_max_cloth_fraction(BodyPrediction(*np.mean(predictions, axis=0))), MAX_CLOTH_FRACTION
    )


def get_max_cloth_fraction(prediction: BodyPrediction) -> float:
    return max(prediction.trunk_cloth, prediction.leg_cloth)


def check_scale(front: View, side: View | None) -> list[Flag]:
    """Flag hair or shoes beyond what landmark refinement corrects at the skull and soles."""
    return [
        *definitions.HIGH_HAIR_OR_HAT.flag_if_above(compute_hair_height(front), MAX_HAIR_HEIGHT),
        *definitions.SHOES.flag_if(side is not None and predict_heels(side) > DECISION_THRESHOLD),
    ]


def compute_hair_height(view: View) -> float:
    """Return the distance from the skull to the top of the outline, in person heights."""
    top_px = view.landmarks.outline_px[0][:, 1].min()
    return (view.landmarks["head_top"][1] - top_px) / view.height_px
