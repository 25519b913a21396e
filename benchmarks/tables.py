"""Markdown tables of benchmark results, and their publication in the manual.

A page reserves a region for the table `NAME` between `<!--figures:NAME-->` and `<!--/figures-->`.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from benchmarks.data import ROOT

TRUNK_COLUMNS = ["chest_cm", "waist_cm", "hip_cm"]
MANUAL_PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

type Rows = Sequence[Mapping[str, object]]


def format_numbers(numbers: Iterable[float], digits: int = 1) -> str:
    return " / ".join(f"{number:.{digits}f}" for number in numbers)


def format_table(rows: Rows) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    header, *body = (
        f"| {' | '.join(map(str, cells))} |"
        for cells in [columns, *([row.get(column, "") for column in columns] for row in rows)]
    )
    return "\n".join([header, "|---" * len(columns) + "|", *body])


def print_table(title: str, rows: Rows) -> None:
    print(f"\n### {title}\n\n{format_table(rows)}", flush=True)


def should_publish(is_full_size: bool) -> bool:
    """Return whether a run's figures are the manual's: full size, and of the shipped models."""
    return is_full_size and not os.environ.get("ANTHROPOMETRY_MODELS")


def publish_table(name: str, rows: Rows, *, is_full_size: bool = True) -> None:
    """Print `rows`, and write them into the manual's region `name` if `should_publish`."""
    print_table(name, rows)
    if not should_publish(is_full_size):
        return
    pattern = re.compile(rf"(?<=<!--figures:{re.escape(name)}-->\n).*?(?=<!--/figures-->)", re.S)
    for page in MANUAL_PAGES:
        text = page.read_text("utf-8")
        if match := pattern.search(text):
            text = f"{text[: match.start()]}\n{format_table(rows)}\n\n{text[match.end() :]}"
            page.write_text(text, "utf-8", newline="\n")
            return
    raise LookupError(f"No page of the manual has the region <!--figures:{name}-->.")
