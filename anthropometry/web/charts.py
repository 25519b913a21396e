"""The size charts of one API request. No text of a request is ever used as a path on disk."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from anthropometry.core.errors import InputError
from anthropometry.io.tables.text import clean_text
from anthropometry.sizing import Sizer, load_sizers
from anthropometry.sizing.sizer import normalise_garment_name
from anthropometry.sizing.standards import BUILT_IN_SIZERS
from anthropometry.web.form import attribute_errors_to

MAX_CHART_BYTES = 1_000_000


@dataclass(frozen=True)
class ChartFile:
    filename: str  # its stem names the garment, unless the chart does
    content: bytes


@dataclass(frozen=True)
class ChartChoice:
    """A request's `chart`, `fit` and `labels`. Text is a name, or CSV if it has several lines."""

    charts: Sequence[ChartFile | str] = ()
    fit: str | None = None
    labels: str | None = None


class _MemoryPath(Path):
    """A virtual path whose content is in memory, for the readers of table files."""

    content: bytes

    def with_segments(self, *segments: str | os.PathLike[str]) -> Any:
        return Path(*segments)

    def exists(self, **_: Any) -> bool:
        return True

    def stat(self, **_: Any) -> os.stat_result:
        return os.stat_result((0, 0, 0, 0, 0, 0, len(self.content), 0, 0, 0))

    def open(self, *_: Any, **__: Any) -> Any:
        return io.BytesIO(self.content)

    def read_bytes(self) -> bytes:
        return self.content


def resolve_sizers(choice: ChartChoice, server_sizers: Sequence[Sizer]) -> list[Sizer]:
    """Return a sizer for each garment of `choice`, or `server_sizers` if it has no chart."""
    named_sizers = BUILT_IN_SIZERS | {sizer.garment: sizer for sizer in server_sizers}
    sizers: list[Any] = [] if choice.charts else list(server_sizers)
    paths = []
    with attribute_errors_to("chart"):
        for number, chart in enumerate(choice.charts, 1):
            if isinstance(chart, ChartFile):
                paths.append(_to_memory_path(chart))
            elif "\n" in chart.strip():
                stem = f"chart_{number}" if len(choice.charts) > 1 else "chart"
                paths.append(_to_memory_path(ChartFile(stem, clean_text(chart).encode())))
            elif sizer := named_sizers.get(chart.strip().casefold()):
                sizers.append(sizer)
            else:
                names = ", ".join(named_sizers)
                raise InputError(f"There is no chart '{chart[:60]}'. Send one, or name {names}.")
        sizers += load_sizers(paths, labels=choice.labels) if paths else []
        if len({sizer.garment for sizer in sizers}) < len(sizers):
            raise InputError("Two charts are for the same garment. Rename one.")
    with attribute_errors_to("labels"):
        if choice.labels and not paths:
            raise InputError("It applies only to a chart that is sent with the request.")
    return [replace(sizer, fit=choice.fit) if choice.fit else sizer for sizer in sizers]


def _to_memory_path(file: ChartFile) -> Path:
    name = PurePosixPath(file.filename.replace("\\", "/")[-100:])
    # The content decides the format. These suffixes keep `load_sizers` from opening a model file.
    suffix = ".xlsx" if name.suffix.lower() == ".xlsx" else ".csv"
    path = _MemoryPath(normalise_garment_name(name.stem) + suffix)
    if len(file.content) > MAX_CHART_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_CHART_BYTES:,} bytes.")
    path.content = file.content
    return path
