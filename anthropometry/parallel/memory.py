"""Allocator tuning, so that consecutive photos reuse memory."""

import ctypes
import sys
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_MEGABYTE = 2**20


@cache
def retain_freed_memory() -> None:
    """Stop glibc from returning each freed image to the kernel.

    Faulting those pages in again takes about as long as decoding the photo into them. The
    setting is process-wide, so only the command line and its workers apply it.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
        mallopt(_M_TRIM_THRESHOLD, 128 * _MEGABYTE)
