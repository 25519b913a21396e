"""A fitted scikit-learn pipeline as an `Estimator`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
lazy import pandas as pd

from anthropometry.core.capture import Person
from anthropometry.core.errors import InputError
from anthropometry.core.estimate import Estimate
from anthropometry.core.result import Flag
from anthropometry.core.view import View

_INPUT_LABELS = {"side": "a usable side photo", "weight_kg": "the weight", "sex": "the sex"}


class FittedPipelineEstimator:
    """Predicts measurements with a regressor that holds a fitted `SilhouetteFeatures`.

    Raises
    ------
    InputError
        If `model` holds no such transformer, or its targets were not named `<name>_cm`.
    """

    name = "pipeline"

    def __init__(self, model: Any) -> None:
        transformers = list(_find_transformers(model))
        if not transformers:
            raise InputError(
                "A scikit-learn method must be a fitted pipeline that holds SilhouetteFeatures; "
                f"this {type(model).__name__} is not fitted, or has none."
            )
        columns = transformers[0].target_names_
        if not columns or not all(column.endswith("_cm") for column in columns):
            raise InputError(
                "Fit the pipeline on a DataFrame or Series y with names such as waist_cm; "
                f"got {', '.join(columns) or 'no names'}."
            )
        self.model = model
        self.target_names = [column.removesuffix("_cm") for column in columns]
        self.required_columns = {name for step in transformers for name in step.required_columns_}

    def estimate(self, front: View, side: View | None, person: Person) -> Estimate:
        row = {"front": front, "side": side, **vars(person)}
        if absent := [
            label
            for name, label in _INPUT_LABELS.items()
            if name in self.required_columns and row[name] is None
        ]:
            message = f"This method needs {' and '.join(absent)}."
            return Estimate({}, np.empty(0), flags=(Flag("missing_input", "failed", message),))
        values_cm = np.ravel(self.model.predict(pd.DataFrame([row]))).tolist()
        return Estimate(dict(zip(self.target_names, values_cm, strict=True)), np.empty(0))


def _find_transformers(value: object) -> Iterator[Any]:
    """Yield each fitted `SilhouetteFeatures` in a pipeline, a search or any other composite.

    It is recognised by its attribute, as `anthropometry.features` is in a higher layer.
    """
    if hasattr(value, "required_columns_"):
        yield value
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield from _find_transformers(list(vars(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _find_transformers(item)
