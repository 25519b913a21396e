"""The figures of docs/body-model.md and docs/measurements.md."""

from itertools import batched

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy.stats import gaussian_kde

from anthropometry.body import build_body
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.report.tape_figure import draw_tape_views

COLOURS = {"ours": "#d55e00", "ANSUR II": "#0072b2", "NHANES": "#009e73"}
PAIRS = (("height", "weight"), ("weight", "chest"), ("weight", "abdomen"), ("abdomen", "hip"))


def draw_distributions(populations, path):
    """Draw the density contours that enclose 50% and 95% of each population."""
    figure = Figure((12, 6), layout="constrained")
    for row, (sex, sources) in zip(figure.subplots(2, 4), populations.items(), strict=True):
        for axes, (x, y) in zip(row, PAIRS, strict=True):
            for source, people in sources.items():
                if y in people:
                    _draw_contours(axes, people[[x, y]].to_numpy().T, COLOURS[source])
                    axes.plot([], color=COLOURS[source], label=source)
            axes.set(xlabel=_format_label(x), ylabel=_format_label(y))
        row[0].legend(title=sex, loc="upper left")
    figure.savefig(path, dpi=75)


def _format_label(name):
    return f"{name} ({'kg' if name == 'weight' else 'cm'})"


def _draw_contours(axes, points, colour):
    density = gaussian_kde(points)
    grid = np.array(np.meshgrid(*np.linspace(*np.percentile(points, [0, 99.8], axis=1), 50).T))
    levels = np.percentile(density(points[:, ::3]), [5, 50])
    axes.contour(*grid, density(grid.reshape(2, -1)).reshape(50, 50), levels, colors=colour)


def draw_definitions(path):
    """Draw each measurement's tape path on an average body."""
    views = draw_tape_views(build_body({}, 172), {name: name for name in MEASUREMENTS})
    rows = list(batched(views.items(), 2, strict=False))
    figure = Figure((13, 19), layout="constrained")
    heights = [max(len(image) for _, image in row) for row in rows]
    for panel, row in zip(figure.subfigures(len(rows), height_ratios=heights), rows, strict=True):
        for axes, (view, image) in zip(panel.subplots(1, len(row)), row, strict=True):
            axes.imshow(image)
            axes.set_title(view.caption)
            axes.set_axis_off()
    figure.savefig(path, dpi=100)
    Image.open(path).convert("RGB").quantize(128).save(path)
