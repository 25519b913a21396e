from dataclasses import astuple, replace

import cv2
import numpy as np
import PIL.Image
import pytest

from anthropometry.core.capture import MaskMetadata
from anthropometry.core.viewpoint import Viewpoint
from anthropometry.io import read_photo
from anthropometry.io.images.mask_watermark import embed_watermark, read_watermark

METADATA = MaskMetadata(
    None, 0.25, "auto", ("blurred",), Viewpoint(-5.5, 0.75, 2, 0.125), None, 2.5
)


@pytest.fixture(scope="module")
def mask(demo_directory):
    return np.asarray(PIL.Image.open(demo_directory / "masks" / "p001_front.png")) > 127


@pytest.mark.parametrize(
    ("mode", "suffix", "scale"), [("L", "png", 1), ("RGB", "bmp", 1), ("1", "tif", 3)]
)
def test_watermark_survives_saving_in_a_lossless_format(mask, tmp_path, mode, suffix, scale):
    marked = embed_watermark(mask.repeat(scale, axis=0).repeat(scale, axis=1), METADATA)
    PIL.Image.fromarray(marked).convert(mode).save(path := tmp_path / f"mask.{suffix}")
    assert astuple(read_photo(path).mask_metadata) == astuple(replace(METADATA, source="given"))


def test_watermark_flips_only_one_edge_pixel_in_a_row(mask):
    changed = embed_watermark(mask, METADATA) != mask
    edge = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    assert changed.sum(axis=1).max() == 1 and edge[changed].all()


def test_unmarked_edited_or_tiny_mask_has_no_watermark(mask):
    edited = embed_watermark(mask, METADATA)
    edited[500, :2] = True
    tiny = embed_watermark(mask[::10, ::10], METADATA)
    assert [read_watermark(pixels) for pixels in (mask, edited, tiny)] == [None] * 3
