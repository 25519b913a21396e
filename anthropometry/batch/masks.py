"""Segmenting a photo or a directory of photos, and saving the masks."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from anthropometry.core.capture import MaskMetadata
from anthropometry.core.errors import CaptureError, InputError
from anthropometry.core.view import View
from anthropometry.estimators.outline_risk import predict_girth_error_cm
from anthropometry.io.images.mask_metadata import build_metadata_chunk
from anthropometry.io.images.mask_watermark import embed_watermark
from anthropometry.io.outputs import OUTPUT_MARKER, check_output, write_output
from anthropometry.io.photos import is_photo, read_photo
from anthropometry.pairing.filenames import list_files
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, load_components
from anthropometry.pipeline.view_extraction import extract_view
from anthropometry.quality.image_quality import check_exposure_and_blur
from anthropometry.quality.outfit import extract_outfit_colours

PLACEHOLDER_HEIGHT_CM = 170  # a mask does not depend on the scale


def save_masks(
    source: Path, output_directory: Path, options: Options, jobs: int | None = None
) -> list[str]:
    """Write each photo's mask to `output_directory/<relative path>.png`; return error messages."""
    load_components(options)
    path_pairs = _plan_mask_paths(source, output_directory, options)
    if not output_directory.exists() or not any(output_directory.iterdir()):
        output_directory.mkdir(parents=True, exist_ok=True)
        (output_directory / OUTPUT_MARKER).touch()
    errors = map_in_parallel(partial(_save_mask, options), path_pairs, jobs, "Segmenting")
    return [error for error in errors if error]


def _plan_mask_paths(
    source: Path, output_directory: Path, options: Options
) -> list[tuple[Path, Path]]:
    """Return (photo path, mask path) pairs, after checking that each mask is safe to write."""
    root, photos = source.parent, [source]
    if source.is_dir():
        background_path = options.background and options.background.resolve()
        root, photos = (
            source,
            [
                file
                for file in list_files(source)
                if is_photo(file) and file.resolve() != background_path
            ],
        )
    if not photos:
        raise InputError(f"There are no photos in {source}.")
    mask_paths = [
        output_directory / photo.relative_to(root).with_suffix(".png") for photo in photos
    ]
    path_counts = Counter(str(mask_path).casefold() for mask_path in mask_paths)
    inputs = {path.resolve(): path for path in (*photos, options.background) if path}
    for photo, mask_path in zip(photos, mask_paths, strict=True):
        check_output(mask_path, [photo, inputs.get(mask_path.resolve())])
        if path_counts[str(mask_path).casefold()] > 1:
            raise InputError(
                f"{photo} and another photo would both become {mask_path}. Rename one."
            )
    return list(zip(photos, mask_paths, strict=True))


def _save_mask(options: Options, paths: tuple[Path, Path]) -> str | None:
    photo, path = paths
    components = load_components(options)
    try:
        capture = read_photo(photo)
    except CaptureError as error:
        return error.message
    try:
        view = extract_view(capture, PLACEHOLDER_HEIGHT_CM, components)
    except CaptureError:
        with write_output(path) as temporary_path:
            PIL.Image.new("L", capture.original_size_px).save(temporary_path)
        return f"Nobody was found in {photo}, so its mask is blank."
    coverage = cv2.resize(view.silhouette.coverage, view.capture.original_size_px)
    metadata = _build_mask_metadata(view)
    mask = embed_watermark(coverage > 127, metadata) * np.uint8(255)
    with write_output(path) as temporary_path:
        PIL.Image.fromarray(mask).save(
            temporary_path,
            pnginfo=build_metadata_chunk(mask, metadata),
            compress_level=3,
        )
    return None


def _build_mask_metadata(view: View) -> MaskMetadata:
    silhouette, camera = view.silhouette, view.viewpoint
    return MaskMetadata(
        silhouette.doubt,
        silhouette.second_person,
        silhouette.source,
        tuple(flag.code for flag in check_exposure_and_blur(view)),
        replace(camera, focal_px=camera.focal_px / len(silhouette.coverage)),
        extract_outfit_colours(view),
        predict_girth_error_cm(view),
    )
