"""`anthropometry.evaluate`: compare results with ground-truth tape measurements."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from anthropometry.core.errors import InputError
from anthropometry.evaluation import study
from anthropometry.evaluation.cohort import join
from anthropometry.evaluation.comparison import compare_methods, join_common_rows
from anthropometry.evaluation.ground_truth import validate_ground_truth
from anthropometry.io.tables.data_frames import TableSource, resolve_table_source
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.truth import read_truth
from anthropometry.pipeline.arguments import to_path
lazy from anthropometry.evaluation.report import write_report  # Matplotlib is slow to import


def evaluate(
    results: TableSource | Sequence[TableSource] | Mapping[str, TableSource],
    truth: TableSource,
    *,
    report: Path | str | None = None,
) -> dict[str, Any]:
    """Compare results with tape values, as ``anthropometry evaluate`` does.

    Parameters
    ----------
    results : path, DataFrame, or a list or dict of them
        Tables as `measure_folder` gives them. Several are compared with the first, on the people
        whom all of them measured. A dict's keys name them.
    truth : path or DataFrame
        The tape values: ``id`` or ``person``, and columns such as ``waist_cm``.
    report : path, optional
        The output directory for an HTML report with plots.

    Returns
    -------
    dict
        What ``--json`` prints. For one table, the mean absolute error of the waist is under
        ``["measurements"]["waist"]["all"]["mae_mm"]``. For several, ``"studies"`` holds that for
        each, and ``"differences"`` how each differs from the first.

    Raises
    ------
    InputError
        If the tables share nothing, or the tape's units, columns or rows are evidently wrong.
    """
    sources = _label_sources(results)
    files = [resolve_table_source(truth, "truth")]
    files += [resolve_table_source(source, "results") for source in sources.values()]
    tape = read_truth(files[0])
    rows = {label: read_rows(file) for label, file in zip(sources, files[1:], strict=True)}
    is_single = len(rows) == 1
    cohorts = (
        {label: join(rows[label], tape) for label in rows}
        if is_single
        else join_common_rows(rows, tape)
    )
    reference = next(iter(cohorts.values()))
    validate_ground_truth(reference, tape)
    evaluation = study.evaluate(reference) if is_single else compare_methods(rows, cohorts)
    if report is not None:
        write_report(cohorts, evaluation, to_path("report", report), files)
    return evaluation


def _label_sources(results: Any) -> dict[str, TableSource]:
    """Label each source by its file stem, or by its full path if two stems are equal."""
    if isinstance(results, Mapping) and results:
        return {str(label): source for label, source in results.items()}
    sources = list(results) if isinstance(results, list | tuple) else [results]
    for get_label in (lambda path: Path(path).stem, str):
        labelled = {
            get_label(source) if isinstance(source, str | PathLike) else f"table {number}": source
            for number, source in enumerate(sources, 1)
        }
        if sources and len(labelled) == len(sources):
            return labelled
    raise InputError("Give one table of results or more, and each only once.")
