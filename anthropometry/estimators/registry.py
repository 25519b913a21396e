"""Looking up a method by its name or by its model file."""

from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.core.estimate import Estimator
from anthropometry.estimators import deep
from anthropometry.estimators.corrected import CorrectedEstimator
from anthropometry.estimators.ellipse import EllipseEstimator
from anthropometry.estimators.ensemble import EnsembleEstimator
from anthropometry.estimators.inference import DistributionEstimator
from anthropometry.estimators.interval_wrapper import IntervalWrapper
from anthropometry.models import load_model
lazy from anthropometry.calibration import calibrated  # the one upward import; see pyproject.toml

#: The shipped methods' classes, by the name that `--method` takes.
METHODS: dict[str, type[Estimator]] = {
    "corrected": CorrectedEstimator,
    "ellipse": EllipseEstimator,
    "deep": deep.DeepEstimator,
    "ensemble": EnsembleEstimator,
}


def get_estimator(method: str | None = None, model: Path | None = None) -> Estimator:
    """Return a shipped method with its intervals, or the method in a user's model file.

    Parameters
    ----------
    method : {"corrected", "ellipse", "deep", "ensemble"}, optional
        By default the method that `model` names, or else `corrected`.
    model : Path, optional
        A file from `calibrate` or `train deep`.

    Returns
    -------
    Estimator

    Raises
    ------
    InputError
        If `method` is unknown, or `model` is unreadable or for another method.
    """
    estimator: Estimator
    if model is None:
        if (method := method or "corrected") not in METHODS:
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
        estimator = METHODS[method]()
        has_intervals = isinstance(estimator, DistributionEstimator)
        return estimator if has_intervals else IntervalWrapper(estimator)
    file = load_model(model, calibrated.CALIBRATION_KIND, deep.DEEP_KIND)
    if file.kind == deep.DEEP_KIND:
        estimator = IntervalWrapper(deep.DeepEstimator(model))
    else:
        base = get_estimator(file.settings["method"])
        estimator = calibrated.CalibratedEstimator.from_file(file, base)
    if method not in (None, estimator.name):
        raise InputError(f"{model} is a model for the {estimator.name} method, not for {method}.")
    return estimator
