"""The check for a gross fault in an outline. Lesser doubt only widens the intervals."""

from anthropometry.core.result import Flag
from anthropometry.core.view import View
from anthropometry.estimators.outline_risk import predict_girth_error_cm
from anthropometry.quality import definitions

# Above it, a side view no longer improves on the front view alone.
GROSS_GIRTH_ERROR_CM = 3.0
# For a mask with no uncertainty map, whose shape is the only evidence. On real photos the residual
# follows the clothes and the pose, not the outline's IoU, so it is not applied to those.
MAX_OUTLINE_FIT_RESIDUAL = 0.014


def check_outline(view: View) -> list[Flag]:
    """Flag an outline whose predicted girth error, or else whose fit residual, is gross."""
    check = definitions.UNCERTAIN_OUTLINE
    if error_cm := predict_girth_error_cm(view):
        return check.flag_if_above(error_cm, GROSS_GIRTH_ERROR_CM)
    return check.flag_if_above(view.landmarks.misfit, MAX_OUTLINE_FIT_RESIDUAL)
