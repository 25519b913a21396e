"""The Python API for measuring a directory of photos into a DataFrame."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy import pandas as pd

from anthropometry.batch.cache import ResultCache, open_cache
from anthropometry.batch.run import Batch
from anthropometry.core.errors import InputError
from anthropometry.core.indices import INDEX_COLUMNS
from anthropometry.io.tables.data_frames import TableSource, resolve_table_source
from anthropometry.io.tables.health_cells import HEALTH_NUMBER_COLUMNS
from anthropometry.io.tables.results import select_measurement_columns
from anthropometry.io.tables.roster import resolve_roster
from anthropometry.io.tables.writing import convert_units, merge_columns
from anthropometry.pairing.matching import pair_source
from anthropometry.pipeline import Options
from anthropometry.pipeline.arguments import is_empty, to_count, to_list, to_path, to_text
from anthropometry.sizing import load_sizers
from anthropometry.sizing.loading import ChartSources


def measure_folder(
    folder: Path | str,
    roster: TableSource | None = None,
    *,
    id_column: str | None = None,
    keep: str | Sequence[str] = (),
    combine: bool = False,
    health: bool = False,
    chart: ChartSources | None = (),
    fit: str | None = None,
    labels: str | None = None,
    kit: TableSource | None = None,
    units: str = "cm",
    measurements: str | Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Measure everyone in a roster, as ``anthropometry measure FOLDER`` does, and resume likewise.

    Parameters
    ----------
    folder : path
        A folder or a zip file of photos, such as ``007_front.jpg`` and ``007_side.jpg``.
    roster : path or DataFrame, optional
        A table of ids and heights. By default ``roster.csv`` or ``roster.xlsx`` in the folder.
    id_column : str, optional
        The roster's key, if it is not ``id``.
    keep : str or sequence of str, optional
        Columns of the roster to copy to the results.
    combine : bool, optional
        Whether the rows that have the same ``person`` become one row, with one estimate.
    health : bool, optional
        Whether to add the BMI, the body fat and the ratios' bands.
    chart : str, path, DataFrame, or a sequence of them, optional
        A size chart or a size model for each garment. By default EN 13402.
    fit, labels, kit : optional
        As for `anthropometry.sizing.load_sizers`.
    units : {"cm", "in"}, optional
        Of the lengths that are returned.
    measurements : str or sequence of str, optional
        The measurements and indices to return columns for. By default all.
    jobs : int, optional
        The number of processes. By default one a core.
    scheduler : str, optional
        The address of a Dask cluster to measure on.
    **options
        `method`, `model`, `segmenter`, `segmenter_model` and `background`, as for `measure`.

    Returns
    -------
    pandas.DataFrame
        A row for each row of the roster, or each person, in its order. What could not be measured
        is NaN, and the columns ``status`` and ``message`` say why.

    Raises
    ------
    InputError
        If an argument, the roster or a model cannot be used.
    """
    if to_text("units", units) not in ("cm", "in"):
        raise InputError(f"The units must be cm or in, not {units}.")
    for name, value in (("combine", combine), ("health", health)):
        if value not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}.")
    batch = Batch(
        Options.from_arguments(**options),
        load_sizers(
            None if is_empty(chart) else chart,
            fit=to_text("fit", fit),
            labels=to_text("labels", labels),
            kit=None if kit is None else resolve_table_source(kit, "kit"),
        ),
        jobs=to_count("jobs", jobs),
        scheduler=to_text("scheduler", scheduler),
        combine=combine,
        health=health,
    )
    names = batch.parse_measurement_names(to_list("measurements", measurements))
    # Changes to a user-supplied estimator or segmenter object cannot be detected.
    is_resumable = all(
        isinstance(value, str | Path | None) for value in vars(batch.options).values()
    )
    with pair_source(
        to_path("folder", folder),
        resolve_roster(roster, to_path("folder", folder)),
        to_text("id_column", id_column),
        to_list("keep", keep),
        batch.options.background,
    ) as pairing:
        results = batch.measure(
            pairing.records, open_cache(pairing) if is_resumable else ResultCache(None)
        )
    pairing.log_unmatched_photos()
    if note := batch.build_order(results).validation_note:
        logging.getLogger(__name__).warning(note)
    rows = [
        convert_units(select_measurement_columns(result.row, names), units) for result in results
    ]
    table = pd.DataFrame(rows, columns=merge_columns(rows))
    numeric_columns = table.filter(regex=f"_({units}|deg|kg|probability)$|^age$").columns
    text_columns = [
        name for name in results[0].roster_columns if not name.endswith(("_tape_cm", "_tape_deg"))
    ]
    index_columns = table.columns.intersection([*INDEX_COLUMNS, *HEALTH_NUMBER_COLUMNS])
    dtypes = dict.fromkeys(numeric_columns.union(index_columns).difference(text_columns), float)
    return table.astype(dtypes).copy()  # consolidated, or pandas warns when a column is added
