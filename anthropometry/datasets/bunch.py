"""The return value that every data set shares."""

from numbers import Integral

import pandas as pd
from sklearn.utils import Bunch

from anthropometry.core.errors import InputError

DATA_COLUMNS = ["front", "side", "height_cm", "weight_kg", "sex", "person"]

type Dataset = Bunch | tuple[pd.DataFrame, pd.DataFrame]


def build_dataset(
    table: pd.DataFrame, target: pd.DataFrame, description: str, return_X_y: bool, **extras: object
) -> Dataset:
    """Bundle the `DATA_COLUMNS` of `table` with `target`. `extras` become further attributes."""
    data = table[DATA_COLUMNS]
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        frame=data.join(target),
        feature_names=list(data),
        target_names=list(target),
        DESCR=description,
        **extras,
    )


def validate_integer(name: str, value: object, minimum: int) -> None:
    """Raise `InputError` unless the argument `name` is an integer of at least `minimum`."""
    if not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}; got {value!r}.")
