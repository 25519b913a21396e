"""Selecting one person's front and side photo from the files that match their id."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from anthropometry.core.errors import CaptureError
from anthropometry.pairing.filenames import ParsedPath


@dataclass(frozen=True)
class PhotoFile:
    path: Path
    label: str  # the path relative to the photo directory, for messages
    parsed: ParsedPath


def apply_retakes(photos: Sequence[PhotoFile]) -> list[PhotoFile]:
    """Drop the photos that a retake supersedes. A retake of one view keeps the other view."""
    latest_key = max(photo.parsed.retake_key for photo in photos)
    latest = [photo for photo in photos if photo.parsed.retake_key == latest_key]
    earlier = [photo for photo in photos if photo.parsed.retake_key != latest_key]
    if len(latest) > 1 or not earlier:
        return latest
    view = latest[0].parsed.view
    others = [photo for photo in earlier if photo.parsed.view != view]
    previous_key = max((photo.parsed.retake_key for photo in others), default=None)
    kept = [photo for photo in others if photo.parsed.retake_key == previous_key]
    if view is None or (kept and not any(photo.parsed.view for photo in kept)):
        raise CaptureError(
            "unclear_retake",
            f"It is not clear which photo {latest[0].label} replaces. Put both views in that "
            "folder, or name all of this person's photos front or side.",
        )
    return latest + kept


def select_views(photos: Sequence[PhotoFile]) -> tuple[PhotoFile, PhotoFile | None]:
    """Select the front and side. Unnamed photos may be in either order: the pipeline swaps them."""
    fronts, sides, unnamed = (
        [photo for photo in photos if photo.parsed.view == view] for view in ("front", "side", None)
    )
    if sorted(str(photo.parsed.view_word) for photo in sides) == ["left", "right"]:
        sides = sides[:1]  # left and right are not duplicates, and either is usable
    if not (fronts and sides) and len(photos) <= 2:
        (sides if fronts else fronts).extend(unnamed[:1])
        sides.extend(unnamed[1:])
    elif unnamed and not (fronts and sides):
        raise _build_duplicate_error(photos, "photos, not two")
    for view, candidates in (("front", fronts), ("side", sides)):
        if len(candidates) > 1:
            raise _build_duplicate_error(candidates, f"{view} photos")
    if not fronts:
        message = f"There is a side photo, {sides[0].label}, but no front photo. Add one."
        raise CaptureError("no_front_photo", message)
    return fronts[0], sides[0] if sides else None


def format_photo_list(photos: Sequence[PhotoFile], max_count: int = 6) -> str:
    ellipsis = ", ..." if photos[max_count:] else ""
    return ", ".join(photo.label for photo in photos[:max_count]) + ellipsis


def _build_duplicate_error(photos: Sequence[PhotoFile], description: str) -> CaptureError:
    labels = format_photo_list(photos)
    message = f"There are {len(photos)} {description}: {labels}. Remove those not to be used."
    return CaptureError("duplicate_photo", message)
