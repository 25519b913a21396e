"""A person's sizes as cells of their row."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from anthropometry.core.size import Recommendation, append_sizing_notes, format_size_label

SIZED_AS_COLUMN = "sized_as"  # lets `size` detect a manually edited size
CORRELATIONS_COLUMN = "error_correlations"  # lets `size` reproduce `measure`'s probabilities
_CORRELATION = re.compile(r"(\w+)/(\w+) (-?[01]\.\d+)")


def get_size_column(garment: str, garments: Collection[str]) -> str:
    """Return the name of the column that holds a garment's size."""
    return "size" if len(garments) == 1 else f"size_{garment}"


def build_size_cells(sizes: Mapping[str, Recommendation]) -> dict[str, Any]:
    """Build `size`, and each garment's size, probability, runner-up and deciding measurement."""
    cells: dict[str, Any] = {"size": format_size_label(sizes)}
    for garment, recommendation in sizes.items():
        column = get_size_column(garment, sizes)
        cells |= {
            column: recommendation.size,
            f"{column}_probability": recommendation.probability,
            f"{column}_runner_up": recommendation.runner_up,
            f"{column}_decided_by": ", ".join(recommendation.decided_by) or None,
        }
    return cells


def build_provenance_cells(sizes: Mapping[str, Recommendation]) -> dict[str, str]:
    """Build the cells that are needed to size the row again.

    They hold each size as written, as in `shirt: M; trousers: 32R`, and the correlations behind
    the probabilities, as in `chest/neck 0.42`, where a chart reads several measurements.
    """
    correlations = {
        pair: value
        for recommendation in sizes.values()
        for pair, value in recommendation.correlations.items()
    }
    cells = {
        SIZED_AS_COLUMN: "; ".join(
            f"{name}: {recommendation.size or '-'}" for name, recommendation in sizes.items()
        ),
        CORRELATIONS_COLUMN: ", ".join(
            f"{'/'.join(pair)} {value:.2f}" for pair, value in correlations.items()
        ),
    }
    return {column: text for column, text in cells.items() if text}


def build_resized_cells(
    row: Mapping[str, Any], sizes: Mapping[str, Recommendation]
) -> dict[str, Any]:
    """Build the cells that replace an existing row's sizes and sizing notes."""
    return build_size_cells(sizes) | {
        SIZED_AS_COLUMN: build_provenance_cells(sizes)[SIZED_AS_COLUMN],
        "message": append_sizing_notes(row.get("message") or "", sizes),
    }


def parse_size_labels(text: str | None) -> dict[str, str]:
    """Parse each garment's size from a list such as `shirt: M; trousers: 32R`."""
    parts = (part.partition(":") for part in (text or "").split(";"))
    return {garment.strip(): size.strip() for garment, colon, size in parts if colon}


def match_sizing_column(name: str) -> str | None:
    """Return the canonical name of a sizing option's column, or None if `name` is not one.

    >>> [match_sizing_column(name) for name in ("size_override", "shirt_qty", "role", "team")]
    ['size_override', 'quantity_shirt', 'role', None]
    """
    if match := re.fullmatch(r"(?:quantity|qty)(?:_(.+))?|(.+)_(?:quantity|qty)", name):
        return "_".join(filter(None, ("quantity", *match.groups())))
    return name if re.fullmatch(r"size_override(_.+)?|fit|role", name) else None


def read_correlations(row: Mapping[str, Any]) -> dict[tuple[str, str], float]:
    """Parse the correlations that `build_provenance_cells` wrote."""
    matches = _CORRELATION.findall(row.get(CORRELATIONS_COLUMN) or "")
    return {(first, second): float(value) for first, second, value in matches}
