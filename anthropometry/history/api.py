"""The Python API for comparing each person's visits."""

from collections.abc import Iterable, Sequence
from pathlib import Path

lazy import pandas as pd

from anthropometry.core.errors import InputError
from anthropometry.history.table import build_history_rows
from anthropometry.history.timeline import Timeline, build_timeline
from anthropometry.history.visits import read_visits
from anthropometry.io.tables.data_frames import TableSource, resolve_table_source
from anthropometry.io.tables.results import parse_measurement_names


def compare_visits(*results: TableSource, measurements: str | Sequence[str] = ()) -> pd.DataFrame:
    """Compare each person's visits with their first, as ``anthropometry history`` does.

    Parameters
    ----------
    *results : path or DataFrame
        Tables of results or of tape values. Rows are grouped by ``person``, or else by ``id``, and
        ordered by ``date``.
    measurements : str or sequence of str, optional
        The measurements to return columns for. By default all.

    Returns
    -------
    pandas.DataFrame
        A row for each visit. ``<name>_change_cm`` is the change since the first visit, and
        ``<name>_change_low_cm`` and ``<name>_change_high_cm`` are its 90% interval.

    Raises
    ------
    InputError
        If a table or a date cannot be read.
    """
    timelines = read_timelines([resolve_table_source(table, "results") for table in results])
    names = select_names(
        timelines, [measurements] if isinstance(measurements, str) else measurements
    )
    table = pd.DataFrame(build_history_rows(timelines, names, "cm"))
    return table.astype(dict.fromkeys(table.filter(regex="_(cm|deg|kg)$").columns, float)).copy()


def read_timelines(paths: Sequence[Path]) -> list[Timeline]:
    """Read one timeline for each person in the tables at `paths`."""
    if not paths:
        raise InputError("Give one table of results or more.")
    return list(map(build_timeline, read_visits(paths)))


def select_names(timelines: Sequence[Timeline], texts: Iterable[str] = ()) -> list[str]:
    """Return the measurements that `texts` name, or else all that any visit has."""
    available = dict.fromkeys(
        name
        for timeline in timelines
        for comparison in timeline.comparisons
        for name in comparison.visit.marginals
    )
    requested = parse_measurement_names(texts, available)
    if missing := [name for name in requested if name not in available]:
        raise InputError(f"No visit has the measurement {missing[0]}.")
    return list(dict.fromkeys(requested)) or list(available)
