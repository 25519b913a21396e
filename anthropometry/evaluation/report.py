"""Write an evaluation report: an HTML page, its plots, and the statistics as JSON."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from anthropometry.evaluation import tables
from anthropometry.evaluation.cohort import TapedResults
from anthropometry.evaluation.plots import plot_bland_altman_panels, plot_differences
from anthropometry.io.outputs import check_output, write_output
from anthropometry.io.tables.text import to_safe_filename

_DIFFERENCES_FILENAME = "differences.png"


def write_report(
    cohorts: Mapping[str, TapedResults],
    study: tables.Study,
    output_directory: Path,
    inputs: Sequence[Path],
) -> None:
    """Write the report of `study`, the evaluation or comparison of `cohorts` (keyed by label)."""
    is_comparison = len(cohorts) > 1
    figure_factories: dict[str, Callable[[], Figure]] = {}
    plots = {}
    for name in dict.fromkeys(name for cohort in cohorts.values() for name in cohort.measurements):
        panels = {
            label if is_comparison else "": cohort
            for label, cohort in cohorts.items()
            if name in cohort.measurements
        }
        filename = f"bland-altman-{to_safe_filename(name)}.png"
        figure_factories[filename] = partial(plot_bland_altman_panels, panels, name)
        plots[filename] = name, len(panels)
    if is_comparison:
        figure_factories[_DIFFERENCES_FILENAME] = partial(plot_differences, study)
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
    page = templates.get_template("evaluation.html").render(
        remarks=tables.format_remarks(study),
        legend=tables.format_legend(study),
        headline=tables.format_headline(study),
        tables=tables.build_tables(study),
        overview=_DIFFERENCES_FILENAME if is_comparison else None,
        plots=plots,
    )
    texts = {tables.PAGE_FILENAME: page, "evaluation.json": json.dumps(study, indent=2)}
    for filename in (*figure_factories, *texts):
        check_output(output_directory / filename, inputs)
    for filename, make_figure in figure_factories.items():
        with write_output(output_directory / filename) as temporary_path:
            make_figure().savefig(temporary_path, dpi=130)
    for filename, text in texts.items():
        with write_output(output_directory / filename) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8")
