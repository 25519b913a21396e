"""From a silhouette to its outline, body parts and named points."""

from anthropometry.geometry.icp import closest_points, icp
from anthropometry.landmarks.align import fit_template
from anthropometry.landmarks.analysis import analyse
from anthropometry.landmarks.icp_finder import IcpLandmarkFinder
from anthropometry.landmarks.normalise import stand_upright
from anthropometry.landmarks.outline import trace_outline
from anthropometry.landmarks.parts import label_parts
from anthropometry.landmarks.templates import load_templates

__all__ = [
    "IcpLandmarkFinder",
    "analyse",
    "closest_points",
    "fit_template",
    "icp",
    "label_parts",
    "load_templates",
    "stand_upright",
    "trace_outline",
]
