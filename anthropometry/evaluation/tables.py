"""Format a study as text and tables, for both the terminal and the HTML report."""

import textwrap
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from anthropometry.core.measurements import MEASUREMENTS, PRIMARY_MEASUREMENTS, get_measurement_unit
from anthropometry.evaluation.ground_truth import Outlier
from anthropometry.evaluation.indices import INDEX_LAYOUTS
from anthropometry.evaluation.iso20685 import MIN_ISO_SUBJECT_COUNT
from anthropometry.evaluation.references import MIN_BASELINE_SUBJECT_COUNT

Study = dict[str, Any]  # an evaluation of one results table, or a comparison of several
TableRows = list[dict[str, str]]

PAGE_FILENAME = "evaluation.html"  # a `measure` report in the same directory uses index.html
_MAX_LISTED_ITEMS = 5

_LEGEND = (
    "Errors are estimate minus tape, in mm, or in degrees for an angle; an index's are in its "
    "own unit. "
    "Brackets hold 95% bootstrap intervals, by person. "
    "Limits are Bland and Altman's. TEM is the technical error of measurement. P50, P75 and P90 "
    "are percentiles of the absolute error. Cover is the share of tape values inside the 90% "
    "intervals. Retest is the standard deviation of one person's repeated estimates. "
    f"The ISO 20685 test needs {MIN_ISO_SUBJECT_COUNT} people, "
    f"and No photo {MIN_BASELINE_SUBJECT_COUNT}."
)


def format_headline(study: Study) -> list[str]:
    """Format a one-line summary for each of the main measurements."""
    if "studies" in study:
        return [
            f"{_format_name(name)}: {label} is {_format_error(name, difference['mae_mm'])} "
            f"off on average, and {study['reference']} "
            f"{_format_error(name, difference['reference_mae_mm'])}. "
            f"{_format_significance(difference)}"
            for label, differences in study["differences"].items()
            for name, difference in _select_main_measurements(differences).items()
        ]
    lines = []
    for name, groups in _select_main_measurements(study["measurements"]).items():
        stats = groups["all"]
        error = _format_error(name, stats["mae_mm"])
        line = f"{_format_name(name)}: {error} from the tape on average."
        if stats["coverage"] is not None:
            line += f" The 90% interval held {stats['coverage']:.0%} of the tape values."
        lines.append(line)
    return lines


def _select_main_measurements(by_name: dict[str, Any]) -> dict[str, Any]:
    names = [name for name in PRIMARY_MEASUREMENTS if name in by_name] or list(by_name)[
        :_MAX_LISTED_ITEMS
    ]
    return {name: by_name[name] for name in names}


def _format_name(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _format_error(name: str, error: float) -> str:
    return f"{error:.0f} mm" if get_measurement_unit(name) == "cm" else f"{error:.1f} degrees"


def _format_significance(difference: dict[str, Any]) -> str:
    if not difference["ci95"]:
        return "They are too few people to tell."
    low, high = difference["ci95"]
    return "The gap may be chance." if low <= 0 <= high else "The gap is beyond chance."


def format_remarks(study: Study) -> list[str]:
    """Format the counts of compared and excluded rows, and warnings about biased statistics."""
    if "studies" in study:
        return _format_comparison_remarks(study)
    counts = study["rows"]
    lines = [
        f"Compared {counts['compared']} of {counts['results']} rows, "
        f"from {counts['people']} people; under review among them: {counts['review']}.",
        f"Left out: {counts['failed']} failed, {counts['without_truth']} without tape values, "
        f"and {counts['truth_without_result']} tape rows without a result.",
    ]
    return [*lines, *_format_warnings(study)]


def _format_comparison_remarks(comparison: Study) -> list[str]:
    reference = comparison["studies"][comparison["reference"]]
    counts = reference["rows"]
    lines = [
        f"Compared on the {counts['compared']} taped rows, from {counts['people']} people, that "
        f"every table measured. A difference below 0 means smaller errors than "
        f"{comparison['reference']}'s."
    ]
    for label, rows in comparison["rows"].items():
        lines.append(f"{label}: {rows['failed']} of {rows['results']} rows failed.")
        lines += [
            f"{label}: {warning}" for warning in _format_warnings(comparison["studies"][label])
        ]
    return lines


def _format_warnings(study: Study) -> list[str]:
    counts = study["rows"]
    lines = [
        f"The tape column {name} is not compared, as {cause}.{format_suggestion(name)}"
        for name, cause in study["not_compared"].items()
    ]
    if outliers := [Outlier(**outlier) for outlier in study["outliers"]]:
        examples = format_truncated_list(outliers)
        lines.append(f"Counted, but far out; check the tape and the photos: {examples}.")
    if counts["calibrated_on"]:
        lines.append(
            f"Warning: {counts['calibrated_on']} rows are of people who were used to calibrate the "
            "model, so these errors are too small. Evaluate other people, or the out-of-fold "
            "predictions that calibrate can write."
        )
    return lines


def format_legend(study: Study) -> str:
    """Format the explanation of the table headings."""
    study = study["studies"][study["reference"]] if "studies" in study else study
    covariates = (
        ", ".join(name.split("_")[0] for name in study["baseline_from"]) or "nothing but the mean"
    )
    return f"{_LEGEND} No photo predicts each tape value from the others', given {covariates}."


def format_truncated_list(items: Sequence[object]) -> str:
    """Join the first `_MAX_LISTED_ITEMS` of `items`, and count the rest.

    >>> format_truncated_list(range(7))
    '0; 1; 2; 3; 4; and 2 more'
    """
    suffix = (
        [f"and {len(items) - _MAX_LISTED_ITEMS} more"] if len(items) > _MAX_LISTED_ITEMS else []
    )
    return "; ".join([*map(str, items[:_MAX_LISTED_ITEMS]), *suffix])


def format_suggestion(name: str) -> str:
    """Suggest measurement names that are close to a misspelt `name`.

    >>> format_suggestion("Wiast"), format_suggestion("waist"), format_suggestion("belt")
    (' Did you mean waist or wrist?', '', '')
    """
    matches = get_close_matches(name.casefold(), MEASUREMENTS, 2, cutoff=0.8)
    return (
        f" Did you mean {' or '.join(sorted(matches))}?" if matches and name not in matches else ""
    )


def build_tables(study: Study) -> dict[str, TableRows]:
    """Build the tables, keyed by title, with one row of formatted cells per measurement."""
    if "studies" in study:
        tables = {f"Differences from {study['reference']}": _build_difference_rows(study)}
        for label, method_study in study["studies"].items():
            tables |= {
                f"{label}: {group}": rows for group, rows in build_tables(method_study).items()
            }
        return {title: rows for title, rows in tables.items() if rows}
    by_group: dict[str, TableRows] = {}
    for name, groups in study["measurements"].items():
        for group, stats in groups.items():
            by_group.setdefault(group, []).append({"Measurement": name, **_format_cells(stats)})
    index_rows = [_format_index_cells(name, stats) for name, stats in study["indices"].items()]
    return by_group | ({"indices": index_rows} if index_rows else {})


def _format_index_cells(name: str, stats: dict[str, Any]) -> dict[str, str]:
    def format_value(key: str, spec: str = f".{INDEX_LAYOUTS[name].digits}f") -> str:
        return "-" if stats[key] is None else format(stats[key], spec)

    return {
        "Index": name,
        "Rows": str(stats["rows"]),
        "MAE": format_value("mae"),
        "Bias": format_value("bias"),
        "Limits": f"{format_value('lower_limit')} to {format_value('upper_limit')}",
        "ICC(2,1)": format_value("icc", ".3f"),
        "Cover": format_value("coverage", ".0%"),
        "Same band": format_value("same_band", ".0%"),
    }


def _build_difference_rows(comparison: Study) -> TableRows:
    return [
        {
            "Measurement": name,
            "Results": label,
            "Rows": str(difference["rows"]),
            "MAE": f"{difference['mae_mm']:.1f}",
            f"MAE of {comparison['reference']}": f"{difference['reference_mae_mm']:.1f}",
            "Difference": f"{difference['difference_mm']:+.1f}"
            + (" [{:+.1f}, {:+.1f}]".format(*difference["ci95"]) if difference["ci95"] else ""),
        }
        for label, differences in comparison["differences"].items()
        for name, difference in differences.items()
    ]


def _format_cells(stats: dict[str, Any]) -> dict[str, str]:
    def format_value(key: str, spec: str = ".1f") -> str:
        return "-" if stats[key] is None else format(stats[key], spec)

    def format_with_interval(key: str, spec: str = ".1f") -> str:
        bounds = stats["ci95"].get(key)
        return format_value(key, spec) + (
            f" [{bounds[0]:{spec}}, {bounds[1]:{spec}}]" if bounds else ""
        )

    lower, upper = (format_value(f"{bound}_limit_mm", ".0f") for bound in ("lower", "upper"))
    return {
        "Rows": str(stats["rows"]),
        "MAE": format_with_interval("mae_mm"),
        "No photo": format_value("baseline_mae_mm"),
        "Bias": format_with_interval("bias_mm"),
        "Limits": f"{lower} to {upper}",
        "TEM": format_value("tem_mm"),
        "ICC(2,1)": format_value("icc", ".3f"),
        "P50/75/90": "/".join(format_value(f"p{percent}_mm", ".0f") for percent in (50, 75, 90)),
        "Cover": format_with_interval("coverage", ".0%"),
        "Retest": format_value("retest_sd_mm"),
        "ISO 20685": {True: "pass", False: "fail", None: "-"}[stats["iso_20685"]["passed"]],
    }


def format_summary(study: Study) -> str:
    return "\n\n".join(
        "\n".join(lines) for lines in (format_headline(study), format_remarks(study)) if lines
    )


def format_study(study: Study) -> str:
    blocks = [format_summary(study)]
    for title, lines in build_tables(study).items():
        grid = [list(lines[0]), *(list(line.values()) for line in lines)]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        rows = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in grid)
        blocks.append("\n".join([f"== {title} ==", *rows]))
    return "\n\n".join([*blocks, textwrap.fill(format_legend(study), 100)])
