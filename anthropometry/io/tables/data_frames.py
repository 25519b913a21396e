"""DataFrames as table sources. This module never causes pandas to be imported."""

import re
import sys
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, TypeIs

import numpy as np
lazy import pandas as pd

from anthropometry.core.errors import InputError

type TableSource = Path | str | pd.DataFrame

_UNNAMED_COLUMN = re.compile(r"Unnamed: \d+(_level_\d+)?")  # pandas' label for an empty header


class DataFramePath(Path):
    """A virtual path, such as `roster.DataFrame`, whose content is a DataFrame.

    A table's path also labels its error messages, names a chart's garment and locates a roster's
    result cache. A DataFrame therefore gets a path too, and only `read_sheets` distinguishes it.
    """

    data_frame: pd.DataFrame

    def with_segments(self, *segments: str | PathLike[str]) -> Any:
        """Return a plain `Path`, because a derived path such as `parent` has no DataFrame."""
        return Path(*segments)


def is_data_frame(value: object) -> TypeIs[pd.DataFrame]:
    """Return whether `value` is a DataFrame, which is possible only if pandas is imported."""
    return "pandas" in sys.modules and isinstance(value, pd.DataFrame)


def resolve_table_source(source: object, name: str, directory: Path = Path()) -> Path:
    """Validate the table argument `name`, and return the path that `read_sheets` reads it from.

    A DataFrame's virtual path is in `directory`. Its stem is `source.attrs["name"]`, or `name`.
    """
    if is_data_frame(source):
        stem = re.sub(r"[/\\\0]", " ", str(source.attrs.get("name") or name))
        path = DataFramePath(directory, f"{stem}.DataFrame")
        path.data_frame = source
        return path
    if not isinstance(source, str | PathLike) or source == "" or "\0" in str(source):
        raise InputError(f"{name} must be a path or a DataFrame, not {source!r}.")
    return source if isinstance(source, Path) else Path(source)


def iterate_text_rows(data_frame: pd.DataFrame) -> Iterator[list[str]]:
    """Yield the header and then each row as text, with an empty string for a missing value.

    A named index level is a column, unless a column has that name. An unnamed level is one only
    if it holds strings, such as a chart's sizes. The default labels 0, 1, ... are not a header.
    """
    columns = []
    for position, name in enumerate(data_frame.index.names):
        level = data_frame.index.get_level_values(position)
        if name is None and level.inferred_type == "string":
            columns.append((data_frame.columns.name, level))
        elif name is not None and name not in data_frame.columns:
            columns.append((name, level))
    columns += data_frame.items()
    labels = [label for label, _ in columns]
    if labels != list(range(len(labels))):
        yield list(map(_format_label, labels))
    for values in zip(*(column.array for _, column in columns), strict=True):
        yield list(map(_format_value, values))


def _format_label(label: object) -> str:
    parts = map(_format_value, label if isinstance(label, tuple) else [label])
    return " ".join(part for part in parts if not _UNNAMED_COLUMN.fullmatch(part))


def _format_value(value: object) -> str:
    if pd.isna(value) is True:  # a list gives an array
        return ""
    if isinstance(value, float | np.floating):
        # One missing value makes an integer column float, so the id 7.0 must be read as "7".
        return np.format_float_positional(value, trim="-")
    return str(value)
