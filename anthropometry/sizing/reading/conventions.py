"""Trade conventions that determine what a chart's measurements mean."""

import re
from dataclasses import replace
from statistics import median

from anthropometry.sizing.chart import Chart

HEM_CLEARANCE_CM = 2.5  # a trouser leg ends about an inch above the floor
_TROUSERS = re.compile(r"trouser|pant(s|\b)|jean|chino|slacks|shorts|jogger|bottoms|cargo")
# Below this waist-to-hip ratio, a waist is the narrowest part of the trunk, not a lower waistband.
# The second ratio is for women, whose waist is about 0.78 of the hip, and their belt line 0.92.
_HIGH_WAIST_RATIOS = (0.8, 0.85)
# Sleeves are about 62 cm from the shoulder, and about 84 cm from the nape.
_MIN_NAPE_SLEEVE_CM = 72


def apply_trade_conventions(
    chart: Chart, name: str, sex: str | None, headings: dict[str, str]
) -> Chart:
    """Read a waist, an inseam and a sleeve as the trade means them.

    Parameters
    ----------
    chart : Chart
        With each measurement as its heading names it.
    name : str
        The garment's name and title.
    sex : str or None
        Whose sizes these are.
    headings : dict of str to str
        Each measurement's heading as printed.
    """
    measurements = set(chart.measurements)
    renamed: dict[str, str] = {}
    allowances_cm = {}
    if (
        "sleeve_length" in measurements
        and _compute_median_cm(chart, "sleeve_length") < _MIN_NAPE_SLEEVE_CM
    ):
        renamed["sleeve_length"] = "arm_length"
    is_trousers = "chest" not in measurements and bool(
        "inside_leg" in measurements or _TROUSERS.search(name)
    )
    is_womenswear = sex == "female" or "bust" in headings.get("chest", "").casefold()
    if "waist" in measurements:
        if is_trousers and "trouser_waist" not in measurements and not _is_high_waisted(chart, sex):
            renamed["waist"] = "trouser_waist"
        elif is_womenswear or _is_high_waisted(chart, sex):  # sized by the narrowest girth
            renamed["waist"] = "natural_waist"
    if "inside_leg" in measurements and _is_inseam(chart, headings["inside_leg"]):
        allowances_cm["inside_leg"] = HEM_CLEARANCE_CM
    names = {
        old_name: old_name if renamed.get(old_name, old_name) in measurements else renamed[old_name]
        for old_name in chart.measurements
    }
    return replace(
        chart,
        ranges_cm={
            size: {names[old_name]: bounds for old_name, bounds in ranges.items()}
            for size, ranges in chart.ranges_cm.items()
        },
        units={names[old_name]: unit for old_name, unit in chart.units.items()},
        allowances_cm=allowances_cm,
    )


def _compute_median_cm(chart: Chart, name: str) -> float:
    return median(bound for ranges in chart.ranges_cm.values() for bound in ranges[name])


def _is_high_waisted(chart: Chart, sex: str | None) -> bool:
    """Return whether a chart is sized by the narrowest girth rather than the belt line.

    Women's trousers are, and their waist is about 14 cm smaller than their belt line.
    """
    if "hip" not in chart.measurements:
        return sex == "female"
    max_ratio = _HIGH_WAIST_RATIOS[sex == "female"]
    return _compute_median_cm(chart, "waist") < max_ratio * _compute_median_cm(chart, "hip")


def _is_inseam(chart: Chart, heading: str) -> bool:
    """Return whether the inside leg is the garment's: headed `seam`, or one value for each size."""
    ranges = (ranges["inside_leg"] for ranges in chart.ranges_cm.values())
    return "seam" in heading.casefold() or all(low == high for low, high in ranges)
