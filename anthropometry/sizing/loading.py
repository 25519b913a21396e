"""Loading sizers from built-in names, chart files and forest files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.io.tables.data_frames import (
    DataFramePath,
    TableSource,
    is_data_frame,
    resolve_table_source,
)
from anthropometry.models import get_model_path
from anthropometry.sizing.forest import ForestSizer, load_forest
from anthropometry.sizing.kit import read_kit
from anthropometry.sizing.lookup import ChartSizer
from anthropometry.sizing.reading.labels import extract_words
from anthropometry.sizing.sizer import FIT_OFFSETS, Sizer, normalise_garment_name
from anthropometry.sizing.standards import BUILT_IN_SIZERS
lazy from anthropometry.sizing.reading.charts import read_chart_file  # few runs need the readers

type ChartSources = TableSource | Sequence[TableSource]

FOREST_FILE = "sizes.npz"
_FOREST_NAME = "en13402-forest"


def load_sizers(
    charts: ChartSources | None = (),
    *,
    fit: str | None = None,
    labels: str | None = None,
    kit: TableSource | None = None,
) -> list[Sizer]:
    """Load a sizer for each garment.

    Parameters
    ----------
    charts : str, Path, DataFrame, or a sequence of them
        Built-in names, charts or forests. The default is the EN 13402-3 look-up. A DataFrame's
        ``attrs["name"]`` replaces the file name: by default `chart`, or `chart_1`, `chart_2`, ...
    fit : {"slim", "regular", "relaxed"}, optional
        Moves people who are near a chart's limit to the smaller or the larger size.
    labels : str, optional
        Which column names the sizes, such as `US`, in the charts that have it.
    kit : str, Path or DataFrame, optional
        A table of garment quantities by role and sex.

    Returns
    -------
    list of Sizer

    Raises
    ------
    InputError
        If a file cannot be read, or an argument would have no effect.
    """
    if fit is not None and fit not in FIT_OFFSETS:
        raise InputError(f"The fit must be one of {', '.join(FIT_OFFSETS)}, not {fit!r}.")
    sizers = [
        sizer for chart in _resolve_charts(charts) for sizer in load_chart_sizers(chart, labels)
    ]
    garment, count = Counter(sizer.garment for sizer in sizers).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} charts are for the garment {garment}. Rename one, or join them.")
    headings = [
        label_heading
        for sizer in sizers
        if isinstance(sizer, ChartSizer)
        for label_heading in sizer.label_headings
    ]
    if labels and not any(extract_words(labels) <= extract_words(heading) for heading in headings):
        raise InputError(f"No chart has a column of labels headed {labels}.")
    kit_lines = {}
    if is_data_frame(kit) or kit:
        kit_lines = read_kit(resolve_table_source(kit, "kit"), [sizer.garment for sizer in sizers])
    return [
        replace(sizer, fit=fit or "regular", kit=kit_lines.get(sizer.garment, ()))
        for sizer in sizers
    ]


def _resolve_charts(charts: object) -> list[Path]:
    """Return a path for each of `charts`, or the default chart's name if there are none."""
    if charts is None or (isinstance(charts, str) and not charts):
        charts = ()
    if is_data_frame(charts) or isinstance(charts, str | PathLike):
        charts = [charts]
    if not isinstance(charts, Iterable):
        raise InputError(f"chart must be a name, a path, a DataFrame or a list, not {charts!r}.")
    sources = list(charts) or ["en13402"]
    return [
        resolve_table_source(source, f"chart_{number}" if len(sources) > 1 else "chart")
        for number, source in enumerate(sources, 1)
    ]


def load_chart_sizers(path: Path, labels: str | None) -> Sequence[ChartSizer | ForestSizer]:
    """Load the sizers of one built-in name, chart file or forest file."""
    name = str(path).casefold()
    if name in BUILT_IN_SIZERS:
        return [BUILT_IN_SIZERS[name]]
    if name == _FOREST_NAME:
        return [load_forest(get_model_path(FOREST_FILE), normalise_garment_name(name))]
    if not (isinstance(path, DataFramePath) or path.exists()):
        names = ", ".join([*BUILT_IN_SIZERS, _FOREST_NAME])
        raise InputError(f"There is no chart {path}. Name a file, or one of {names}.")
    if path.suffix.casefold() == ".npz":
        return [load_forest(path, normalise_garment_name(path.stem))]
    return read_chart_file(path, labels)
