"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterable, Iterator

lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

_LOG_INTERVAL_S = 10


def track_progress[T](items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield `items` while reporting progress on standard error.

    Parameters
    ----------
    items : iterable
    total : int
        The expected item count.
    label : str
        The text before the count.

    Yields
    ------
    object
        Each item, unchanged.
    """
    if total > 1 and sys.stderr.isatty():
        yield from _track_with_bar(items, total, label)
        return
    last_log_time = time.monotonic()
    for done_count, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_log_time > _LOG_INTERVAL_S:
            print(f"{label}: {done_count} of {total}", file=sys.stderr, flush=True)
            last_log_time = time.monotonic()


def _track_with_bar[T](items: Iterable[T], total: int, label: str) -> Iterator[T]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        yield from bar.track(items, total, description=label)
