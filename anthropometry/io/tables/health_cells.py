"""The columns that `--health` adds to a result row."""

from collections.abc import Mapping
from typing import Any

from anthropometry.core.health import BANDS, Health
from anthropometry.core.indices import INDICES, IndexLayout

HEALTH_NOTE = "health_note"
HEALTH_INDICES = {
    "bmi": IndexLayout("BMI", ("bmi", "bmi_low", "bmi_high"), 1),
    **{name: INDICES[name] for name in ("waist_height_ratio", "waist_hip_ratio")},
    "body_fat_percent": IndexLayout(
        "body fat %", ("body_fat_percent", "body_fat_low_percent", "body_fat_high_percent"), 1
    ),
}
_PROBABILITY_COLUMNS = {
    name: {band: f"{name}_{band}_probability" for band in bands.names}
    for name, bands in BANDS.items()
}
HEALTH_NUMBER_COLUMNS = frozenset(
    {column for layout in HEALTH_INDICES.values() for column in layout.columns}
    | {column for columns in _PROBABILITY_COLUMNS.values() for column in columns.values()}
)


def build_health_cells(health: Health) -> dict[str, Any]:
    """Build every health column, with None for what `health` lacks. The ratios are not repeated."""
    cells: dict[str, Any] = {}
    for name, layout in HEALTH_INDICES.items():
        if name not in INDICES:
            cells |= layout.build_cells(health.indices.get(name))
        if name in BANDS:
            cells[f"{name}_band"] = health.bands.get(name)
            probabilities = health.probabilities.get(name)
            for band, column in _PROBABILITY_COLUMNS[name].items():
                cells[column] = round(probabilities[band], 2) if probabilities else None
    return cells | {HEALTH_NOTE: " ".join(health.notes) or None}


def format_health_lines(row: Mapping[str, Any]) -> list[str]:
    """Format a sentence for each health index of `row`, and the note. Empty without `--health`."""
    if not row.get(HEALTH_NOTE):
        return []
    texts = {}
    for name, (title, columns, _) in HEALTH_INDICES.items():
        value, low, high = map(row.get, columns)
        if name not in INDICES and value:  # the ratios' values are shown with the volume
            title += f" {value:.1f}" + (f" ({low:.1f} to {high:.1f})" if high else "")
            texts[title] = _format_bands(row, name)
        elif bands := _format_bands(row, name):
            texts[title] = bands
    lines = [
        f"{title[0].upper()}{title[1:]}{': ' * bool(text)}{text}." for title, text in texts.items()
    ]
    return [*lines, row[HEALTH_NOTE]]


def _format_bands(row: Mapping[str, Any], name: str) -> str:
    """Format each band that has a probability, or else the value's band."""
    columns = _PROBABILITY_COLUMNS.get(name, {})
    texts = [f"{band} {row[column]:.0%}" for band, column in columns.items() if row.get(column)]
    return (", ".join(texts) or row.get(f"{name}_band") or "").replace("_", " ")
