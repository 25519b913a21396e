"""Person segmentation. Each step is a public function in its own module and can be called alone."""

from pathlib import Path

from anthropometry.core.capture import Capture
from anthropometry.core.errors import InputError
from anthropometry.core.silhouette import Segmenter, Silhouette
from anthropometry.models import load_model
from anthropometry.segmentation import network
from anthropometry.segmentation.auto import AutoSegmenter
from anthropometry.segmentation.baselines import CannySegmenter, GraphCutSegmenter
from anthropometry.segmentation.cascade import first_guess
from anthropometry.segmentation.colour import brightness_and_tints, colour_bins, colour_log_odds
from anthropometry.segmentation.cutout import ready_silhouette
from anthropometry.segmentation.detector import detect
from anthropometry.segmentation.edges import canny_edges, equalise
from anthropometry.segmentation.graphcut import graph_cut
from anthropometry.segmentation.guidance import Guidance
from anthropometry.segmentation.learned import Candidate, LearnedSegmenter
from anthropometry.segmentation.model import SegmenterModel
from anthropometry.segmentation.morphology import close_gaps, fill_holes, iou, remove_specks
from anthropometry.segmentation.network import NetworkSegmenter
from anthropometry.segmentation.plain_mask import convert_mask_to_silhouette
from anthropometry.segmentation.pose import PoseSegmenter
from anthropometry.segmentation.strokes import apply_strokes
from anthropometry.segmentation.window import Pyramid, Window

__all__ = [
    "Candidate",
    "Guidance",
    "Pyramid",
    "Window",
    "apply_strokes",
    "brightness_and_tints",
    "canny_edges",
    "close_gaps",
    "colour_bins",
    "colour_log_odds",
    "detect",
    "equalise",
    "fill_holes",
    "find_silhouette",
    "first_guess",
    "get_segmenter",
    "graph_cut",
    "iou",
    "ready_silhouette",
    "remove_specks",
]


def get_segmenter(name: str = "auto", model: Path | None = None) -> Segmenter:
    """Construct the segmenter called `name`.

    Parameters
    ----------
    name : {"auto", "learned", "network", "pose", "graphcut", "canny"}
    model : Path, optional
        Required by `pose`. The first three accept refitted trees, and `auto` and `network` also
        accept a refitted network.

    Returns
    -------
    Segmenter

    Raises
    ------
    InputError
        If `name` is unknown, or `model` is missing or invalid for that segmenter.
    """
    if model and name in ("canny", "graphcut"):
        raise InputError(f"The {name} segmenter takes no model file.")
    match name:
        case "auto":
            return AutoSegmenter(_load_network_segmenter(model))
        case "network":
            return _load_network_segmenter(model)
        case "learned":
            return LearnedSegmenter(SegmenterModel.load(model))
        case "canny":
            return CannySegmenter()
        case "graphcut":
            return GraphCutSegmenter()
        case "pose" if model:
            return PoseSegmenter(model, LearnedSegmenter(SegmenterModel.load()))
        case "pose":
            raise InputError(
                "The pose segmenter needs --segmenter-model pose_landmark_full.tflite, "
                "a file in the mediapipe 0.10.14 wheel."
            )
    raise InputError(
        f"There is no segmenter '{name}'. Choose auto, learned, network, pose, graphcut or canny."
    )


def _load_network_segmenter(model: Path | None) -> NetworkSegmenter:
    if model and load_model(model, "segmenter", network.NETWORK_KIND).kind == network.NETWORK_KIND:
        return NetworkSegmenter(LearnedSegmenter(SegmenterModel.load()), model)
    return NetworkSegmenter(LearnedSegmenter(SegmenterModel.load(model)))


def find_silhouette(capture: Capture, segmenter: Segmenter) -> Silhouette:
    """Return the input mask in `capture.cutout` if it is person-shaped, or else run `segmenter`.

    Parameters
    ----------
    capture : Capture
    segmenter : Segmenter

    Returns
    -------
    Silhouette
        On the (H, W) grid of `capture.image`. It is empty if no person was detected.
    """
    result = ready_silhouette(capture) or segmenter.segment(capture)
    return result if isinstance(result, Silhouette) else convert_mask_to_silhouette(result, capture)
