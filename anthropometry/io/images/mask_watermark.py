"""A summary of a saved mask's metadata, stored in its pixels, as editors drop PNG text chunks.

Each bit is the parity of one row's foreground pixel count. Setting it flips at most one pixel on
the outline, so the mask stays binary.
"""

import struct
import zlib

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Mask
from anthropometry.core.capture import MaskMetadata
from anthropometry.core.viewpoint import Viewpoint

WATERMARK_VERSION = 1  # the checksum's initial value, so another version reads as no watermark
# Six float16: the girth error, the second person and the viewpoint. Then a bit field of faults.
_PAYLOAD = struct.Struct("<6eB")
_FAULT_CODES = "too_dark", "blurred"
_CHECKSUM_SIZE = 4
_BIT_COUNT = 8 * (_PAYLOAD.size + _CHECKSUM_SIZE)


def embed_watermark(mask: Mask, metadata: MaskMetadata) -> Mask:
    """Return a copy of `mask` with a watermark, or without one if its figure has too few rows."""
    viewpoint = metadata.viewpoint
    payload = _PAYLOAD.pack(
        metadata.girth_error_cm,
        metadata.second_person,
        viewpoint.pitch_deg,
        viewpoint.focal_px,
        viewpoint.pitch_deviation_deg,
        viewpoint.focal_deviation,
        sum(1 << bit for bit, code in enumerate(_FAULT_CODES) if code in metadata.faults),
    )
    counts, marked = mask.sum(axis=1), mask.copy()
    bits = np.unpackbits(np.frombuffer(payload + _compute_checksum(payload, counts), np.uint8))
    density = cv2.blur(mask * np.uint8(255), (3, 3))
    for row, bit in zip(_select_rows(counts), bits, strict=False):
        if counts[row] % 2 != bit:
            # Adding a pixel to an even row or removing one from an odd row keeps `counts // 2`.
            columns = np.flatnonzero(mask[row] != bit)
            select_edge_pixel = np.argmax if bit else np.argmin
            marked[row, columns[select_edge_pixel(density[row, columns])]] = bit
    return marked


def read_watermark(mask: Mask) -> MaskMetadata | None:
    """Read the watermark. Return None if it is absent, or if the user has edited `mask`."""
    counts = mask.sum(axis=1)
    message = np.packbits(counts[_select_rows(counts)] % 2).tobytes()
    payload, checksum = message[: _PAYLOAD.size], message[_PAYLOAD.size :]
    if checksum != _compute_checksum(payload, counts):
        return None
    girth_error_cm, second_person, *camera, fault_bits = _PAYLOAD.unpack(payload)
    faults = tuple(code for bit, code in enumerate(_FAULT_CODES) if fault_bits >> bit & 1)
    viewpoint = Viewpoint(*camera)
    return MaskMetadata(None, second_person, "given", faults, viewpoint, None, girth_error_cm)


def _select_rows(counts: Array) -> Array:
    """Return the indices of `_BIT_COUNT` evenly spaced rows of the figure, or of none."""
    pair_counts = counts // 2
    rows = np.flatnonzero(pair_counts)
    if len(rows) < _BIT_COUNT:
        return rows[:0]
    return rows[np.arange(_BIT_COUNT) * len(rows) // _BIT_COUNT]


def _compute_checksum(payload: bytes, counts: Array) -> bytes:
    """Hash `payload` and the part of the row `counts` that embedding leaves unchanged."""
    checksum = zlib.crc32(payload + (counts // 2).astype("<u4").tobytes(), WATERMARK_VERSION)
    return checksum.to_bytes(_CHECKSUM_SIZE)
