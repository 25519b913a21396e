"""The figure of docs/accuracy.md, which `benchmarks.everyday` draws."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

INPUT_STYLES = {"height, sex": ("#d55e00", -0.17), "weight too": ("#0072b2", 0.17)}
TICKS_MM = (25, 50, 100, 200)
EXCLUDED_SLICES = ("outline", "status")  # these slices depend on the results, not on the subjects


def draw_figure(slices: Mapping[str, Mapping[str, pd.DataFrame]], output_path: Path) -> None:
    """Plot the mean absolute errors of `slices`, which are keyed by inputs and then by name."""
    figure = Figure((10, 5.5), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True, sharex=True)
    for inputs, (colour, offset) in INPUT_STYLES.items():
        names = [name for name in slices[inputs] if not name.startswith(EXCLUDED_SLICES)]
        for girth, axes in zip(("chest", "waist", "hip"), panels, strict=True):
            for column, source, face_colour in (
                (girth, "photos", colour),
                (f"{girth} guess", "no photo", "w"),
            ):
                errors_mm = [slices[inputs][name][column].abs().mean() for name in names]
                style = {
                    "color": colour,
                    "markerfacecolor": face_colour,
                    "label": f"{inputs}, {source}",
                }
                axes.plot(errors_mm, np.arange(len(names)) + offset, "o", markersize=5, **style)
            axes.set(title=girth.title(), xlabel="Mean absolute error, mm", xscale="log")
            axes.set_xticks(TICKS_MM, TICKS_MM)
            axes.set_yticks(range(len(names)), names)
            axes.minorticks_off()
            axes.grid(color="0.9")
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(output_path, dpi=90)
