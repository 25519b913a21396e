"""Thread-safe suppression of the warnings that file decoders emit."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_LOCK = threading.Lock()
_EXIT_STACK = ExitStack()
_active_count = 0


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Ignore warnings until every thread has left this context.

    `warnings.catch_warnings` saves and restores process-wide filters, so two overlapping uses can
    leave "ignore" installed permanently. Here, overlapping threads share a single use.
    """
    global _active_count
    with _LOCK:
        if not _active_count:
            _EXIT_STACK.enter_context(warnings.catch_warnings(action="ignore"))
        _active_count += 1
    try:
        yield
    finally:
        with _LOCK:
            _active_count -= 1
            if not _active_count:
                _EXIT_STACK.close()
