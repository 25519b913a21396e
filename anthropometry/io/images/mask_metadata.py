"""Metadata about a saved mask's source photo, stored in a text chunk of the PNG file."""

import base64
import json
import zlib

import numpy as np
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from anthropometry.core.arrays import Array
from anthropometry.core.capture import MaskMetadata
from anthropometry.core.viewpoint import Viewpoint
from anthropometry.io.images.mask_watermark import read_watermark

PNG_KEYWORD = "anthropometry"
MASK_FORMAT_VERSION = 1


def build_metadata_chunk(mask: Array, metadata: MaskMetadata) -> PngInfo:
    """Serialise `metadata` as JSON. The viewpoint's focal length is in frame heights."""
    uncertainty_map = None
    if metadata.doubt is not None:
        # The square root quantises small values most finely.
        levels = np.rint(255 * np.sqrt(metadata.doubt)).astype(np.uint8)
        uncertainty_map = {
            "rows": len(levels),
            "levels": base64.b64encode(levels.tobytes()).decode(),
        }
    payload = vars(metadata) | {"doubt": uncertainty_map, "viewpoint": vars(metadata.viewpoint)}
    payload["outfit"] = None if metadata.outfit is None else metadata.outfit.tolist()
    chunk = PngInfo()
    text = json.dumps(
        payload | {"version": MASK_FORMAT_VERSION, "mask": zlib.crc32(mask.tobytes())}
    )
    chunk.add_text(PNG_KEYWORD, text, zip=True)
    return chunk


def read_mask_metadata(image: PIL.Image.Image) -> MaskMetadata | None:
    """Read the text chunk, or else the watermark. Return None if the mask is edited or not ours."""
    grey = image.convert("L")
    if PNG_KEYWORD not in image.info:
        return read_watermark(np.asarray(grey) > 127)
    payload = json.loads(image.info[PNG_KEYWORD])
    if payload["mask"] != zlib.crc32(grey.tobytes()):
        return None
    uncertainty_map = payload["doubt"]
    if uncertainty_map:
        levels = np.frombuffer(base64.b64decode(uncertainty_map["levels"]), np.uint8)
        uncertainty_map = (levels.reshape(uncertainty_map["rows"], -1) / np.float32(255)) ** 2
    viewpoint = Viewpoint(
        **payload["viewpoint"] | {"sources": tuple(payload["viewpoint"]["sources"])}
    )
    outfit = payload["outfit"] and np.array(payload["outfit"], np.uint8)
    faults = tuple(payload["faults"])
    return MaskMetadata(
        uncertainty_map,
        payload["second_person"],
        payload["source"],
        faults,
        viewpoint,
        outfit,
        payload.get("girth_error_cm", 0.0),  # without it, it is predicted from the uncertainty map
    )
