"""Bland-Altman plots, and the differences between methods."""

import textwrap
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from anthropometry.core.measurements import get_measurement_unit
from anthropometry.evaluation.agreement import compute_agreement
from anthropometry.evaluation.cohort import TapedResults
from anthropometry.evaluation.study import build_pairs_mm, get_error_scale

_COLOURS = {"female": "#d55e00", "male": "#0072b2", "sex not given": "#666666"}
_LINES = {"upper_limit_mm": "+1.96 SD", "bias_mm": "bias", "lower_limit_mm": "-1.96 SD"}
_LABEL_WIDTH, _LINE_HEIGHT_IN = 34, 0.18  # so many capitals fit over one panel


def bland_altman(cohort: TapedResults, name: str, label: str = "") -> Figure:
    """Plot each row's error against the mean of its estimate and tape value.

    Horizontal lines mark the bias and the 95% limits of agreement, ``bias +/- 1.96 * std(error)``
    (Bland and Altman, 1986), where ``error = estimate - tape``.

    Parameters
    ----------
    cohort : TapedResults
        Results joined to tape measurements by `join`.
    name : str
        The measurement, such as ``"waist"``.
    label : str, optional
        Appended to the title.

    Returns
    -------
    matplotlib.figure.Figure
        A scatter plot coloured by sex, with x in cm and y in mm, or both in degrees for an angle.
    """
    return plot_bland_altman_panels({label: cohort}, name)


def plot_bland_altman_panels(cohorts: Mapping[str, TapedResults], name: str) -> Figure:
    """Plot `bland_altman` for each of `cohorts` (keyed by label), side by side on shared axes."""
    titles = [
        _wrap_label(", ".join(filter(None, [name.replace("_", " "), label]))) for label in cohorts
    ]
    height = 3.6 + _LINE_HEIGHT_IN * max(title.count("\n") for title in titles)
    figure = Figure(figsize=(5.2 * len(cohorts), height), layout="constrained")
    panels = figure.subplots(1, len(cohorts), sharex=True, sharey=True, squeeze=False)[0]
    for axes, title, cohort in zip(panels, titles, cohorts.values(), strict=True):
        axes.set_title(title, parse_math=False, size=10)
        _draw_bland_altman(axes, cohort, name)
    handles = {points.get_label(): points for axes in panels for points in axes.collections}
    figure.legend(
        handles=list(handles.values()), loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def _wrap_label(label: str) -> str:
    """Wrap `label` at spaces, hyphens and underscores. A tab marks each break of the last kind."""
    wrapper = textwrap.TextWrapper(_LABEL_WIDTH, expand_tabs=False, replace_whitespace=False)
    return wrapper.fill(label.replace("_", "_\t")).replace("\t", "")


def _draw_bland_altman(axes: Axes, cohort: TapedResults, name: str) -> None:
    pairs, unit = build_pairs_mm(cohort, name), get_measurement_unit(name)
    axes.set_xlabel(f"mean of estimate and tape ({unit})")
    axes.set_ylabel(f"estimate - tape ({'mm' if unit == 'cm' else unit})")
    axes.tick_params(labelleft=True)
    for sex, rows in pairs.groupby(cohort.people["sex"].fillna("sex not given")):
        pair_means = (rows["estimate"] + rows["tape"]) / 2 / get_error_scale(name)
        error = rows["estimate"] - rows["tape"]
        area = 16 if len(pairs) < 500 else 4
        axes.scatter(pair_means, error, area, _COLOURS[sex], alpha=0.6, linewidths=0, label=sex)
    if len(pairs) > 1:
        stats = compute_agreement(pairs["estimate"].to_numpy(), pairs["tape"].to_numpy())
        for key, line_label in _LINES.items():
            level, style = float(stats[key]), "-" if key == "bias_mm" else "--"
            axes.axhline(level, color="black", linestyle=style, linewidth=0.8)
            transform = axes.get_yaxis_transform()
            axes.text(
                1.01, level, f"{line_label}: {level:+.0f}", transform=transform, va="center", size=8
            )


def plot_differences(comparison: dict[str, Any]) -> Figure:
    """Plot each method's MAE minus the reference method's, with its 95% confidence interval."""
    methods = comparison["differences"]
    names = list(dict.fromkeys(name for differences in methods.values() for name in differences))
    labels = [_wrap_label(label) for label in (comparison["reference"], *methods)]
    legend_height = _LINE_HEIGHT_IN * sum(label.count("\n") + 1.5 for label in labels)
    height = 1.3 + legend_height + 0.22 * len(names) * len(methods)
    figure = Figure(figsize=(6.4, height), layout="constrained")
    axes = figure.add_subplot(xlabel="difference in mean absolute error (mm); left is better")
    lines = [axes.axvline(0, color="black", linewidth=0.8)]
    for index, differences in enumerate(methods.values()):
        offset, colour = 0.6 * ((index + 0.5) / len(methods) - 0.5), f"C{index}"
        rows = [names.index(name) + offset for name in differences]
        lines += axes.plot(
            [difference["difference_mm"] for difference in differences.values()],
            rows,
            "o",
            c=colour,
        )
        for row, difference in zip(rows, differences.values(), strict=True):
            if difference["ci95"]:
                axes.hlines(row, *difference["ci95"], color=colour)
    axes.set_yticks(range(len(names)), [name.replace("_", " ") for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5 - (not names))
    legend = figure.legend(lines, labels, loc="outside lower center", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
