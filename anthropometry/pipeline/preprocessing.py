"""Preprocessing: from photos to validated views, before estimation."""

from dataclasses import dataclass

from anthropometry import quality
from anthropometry.core.capture import Capture, Person
from anthropometry.core.errors import CaptureError
from anthropometry.core.result import Flag, get_worst_status
from anthropometry.core.view import View
from anthropometry.io.photos import PhotoSource, read_photo
from anthropometry.pipeline.options import PipelineComponents
from anthropometry.pipeline.view_extraction import extract_view
from anthropometry.quality.definitions import FRONT_ONLY
from anthropometry.quality.status import find_untrusted_views, has_fatal_flag

#: A path, bytes, an open file, a Pillow image, a grey, RGB or RGBA array, or a decoded `Capture`.
type PhotoInput = PhotoSource | Capture

VIEWS_SWAPPED_FLAG = Flag(
    "views_swapped", "ok", "The front and side photos were swapped, and put right."
)
PHOTO_ROTATED_FLAG = Flag(
    "photo_turned", "ok", "A photo lay on its side or upside down, and was turned."
)


@dataclass(frozen=True, eq=False)
class PreprocessedPair:
    """One person's views, with the flags of the capture checks.

    Attributes
    ----------
    front, side : View or None
        None if the photo is absent, or could not be read or segmented.
    flags : tuple of Flag
    failed : bool
        Whether any flag has the status ``"failed"``.
    """

    front: View | None
    side: View | None
    flags: tuple[Flag, ...]

    @property
    def failed(self) -> bool:
        return get_worst_status(self.flags) == "failed"

    @property
    def trusted_views(self) -> tuple[View | None, View | None]:
        """The front and the side view, or None for one that the estimate must leave out."""
        untrusted = find_untrusted_views(self.flags)
        if "front" in untrusted or has_fatal_flag(self.flags):
            return None, None
        return self.front, None if "side" in untrusted else self.side


def preprocess_pair(
    front: PhotoInput, side: PhotoInput | None, person: Person, components: PipelineComponents
) -> PreprocessedPair:
    """Read, segment, landmark and validate both photos. Rotated or swapped photos are corrected.

    Parameters
    ----------
    front, side : PhotoInput
        Arrays have shape (H, W), (H, W, 3) or (H, W, 4). `side` may be None.
    person : Person
        Its `height_cm` sets each view's scale.
    components : PipelineComponents
        From `load_components`.

    Returns
    -------
    PreprocessedPair
        A `CaptureError` becomes a failed flag, and is not raised.
    """
    flags = list(quality.check_person(person))
    if get_worst_status(flags) == "failed":
        return PreprocessedPair(None, None, tuple(flags))
    views: dict[str, View] = {}
    for role, photo in (("front", front), ("side", side)):
        try:
            if photo is not None:
                capture = photo if isinstance(photo, Capture) else read_photo(photo)
                views[role] = extract_view(capture, person.height_cm, components)
        except CaptureError as error:
            message = f"{role.title()} photo: {error.message}"
            flags.append(Flag(error.code, "failed", message, views=(role,)))
    if "front" in views:
        flags += [PHOTO_ROTATED_FLAG] * any(view.capture.quarter_turns for view in views.values())
        if [view.landmarks.facing == "front" for view in views.values()] == [False, True]:
            views = {"front": views["side"], "side": views["front"]}
            flags.append(VIEWS_SWAPPED_FLAG)
        view_flags = quality.check_views(views["front"], views.get("side"))
        flags += [flag for flag in view_flags if side is None or flag.code != FRONT_ONLY.code]
    return PreprocessedPair(views.get("front"), views.get("side"), tuple(flags))
