"""Close-fitting layers, modelled by offsetting the skin along its normals."""

from enum import IntEnum

import numpy as np

from anthropometry.body.model import Body, load_body_model
from anthropometry.core.anatomy import Part
from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.raster import compute_vertex_normals
from anthropometry.synth.cut import Cut

_OUTSIDE_CM = -3.0


class Layer(IntEnum):
    """From the inside out. The outermost one that covers a point gives its colour."""

    SKIN = 0
    SHOES = 1
    BOTTOM = 2
    BELT = 3
    SLEEVES = 4
    TOP = 5
    HAIR = 6
    HAT = 7


def compute_layer_depths(body: Body, landmarks_cm: dict[str, Array], cut: Cut) -> Array:
    """Return the signed distance in cm inside each layer's edge, with shape (vertices, layers).

    Unlike a label, this can be interpolated, so hems stay smooth across the mesh's faces.
    """
    model, y = load_body_model(), body.vertices_cm[:, 1]
    arm = (model.parts == Part.ARM_LEFT) | (model.parts == Part.ARM_RIGHT)
    head = model.select_vertices("head")
    top = np.minimum(
        y - cut.top_hem_cm, _compute_neckline_depth(body.vertices_cm, landmarks_cm, cut)
    )
    arm_distance = _compute_arm_distance(body.vertices_cm, landmarks_cm)
    shoulder = arm | (y > landmarks_cm["armpit_left"][1])
    strap = landmarks_cm["shoulder_left"][0] + cut.sleeve_cm - np.abs(body.vertices_cm[:, 0])
    sleeve = np.where(shoulder, cut.sleeve_cm - arm_distance if cut.sleeve_cm > 0 else strap, 10)
    hair, hat = _compute_headwear_depths(body.vertices_cm - landmarks_cm["head"], cut)
    below_waist = cut.waistband_cm - y
    inside = {
        Layer.SKIN: (1, True),
        Layer.SHOES: (cut.shoe_top_cm - y, True),
        Layer.BOTTOM: (np.minimum(below_waist, y - cut.bottom_hem_cm), ~arm),
        Layer.BELT: (np.minimum(below_waist, cut.belt_cm - below_waist), ~arm),
        Layer.SLEEVES: (np.minimum(sleeve, arm_distance + 4), shoulder & (cut.sleeve_cm > 0)),
        Layer.TOP: (np.minimum(top, sleeve), ~arm & ~head),
        Layer.HAIR: (hair, head & (cut.hair_cm > 0)),
        Layer.HAT: (hat, head & (cut.hat_cm > 0)),
    }
    depths = np.full((len(y), len(Layer)), _OUTSIDE_CM, np.float32)
    for layer, (depth, where) in inside.items():
        np.copyto(depths[:, layer], depth, where=where)
    return depths


def _compute_neckline_depth(vertices_cm: Points, landmarks_cm: dict[str, Array], cut: Cut) -> Array:
    throat = landmarks_cm["neck"] + (0, 0, 2)
    radial_depth = np.linalg.norm(vertices_cm - throat, axis=1) - cut.neckline_cm
    return np.minimum(radial_depth, throat[1] + 1 - vertices_cm[:, 1])


def _compute_arm_distance(vertices_cm: Points, landmarks_cm: dict[str, Array]) -> Array:
    """Return each vertex's distance past the shoulder point, along the nearer arm."""
    shoulder, wrist = landmarks_cm["shoulder_left"], landmarks_cm["wrist_left"]
    mirrored = np.column_stack([np.abs(vertices_cm[:, 0]), vertices_cm[:, 1:]])
    return (mirrored - shoulder) @ (wrist - shoulder) / np.linalg.norm(wrist - shoulder)


def _compute_headwear_depths(from_centre_cm: Points, cut: Cut) -> tuple[Array, Array]:
    """Return the depths inside the hairline and the hat's rim, for head-centred vertices."""
    _, y, z = from_centre_cm.T
    hair = y - np.interp(z, [-6, -2.5, -1, 3, 7], [-11, -8, -2, -2, 3])
    beard = np.minimum(-9 - y + 0.3 * np.maximum(5 - z, 0), z - 0.5)
    return np.maximum(hair, np.minimum(beard, 1)) if cut.beard else hair, y + 1.5 - 0.25 * z


def offset_by_layers(
    body: Body, landmarks_cm: dict[str, Array], cut: Cut, depths_cm: Array
) -> Points:
    """Offset the rest-pose vertices of `body` to the surface of their outermost layer."""
    vertices = body.vertices_cm.astype(float)
    covered = np.clip(depths_cm / 0.5, 0, 1)
    folds = _sample_wave_noise(vertices, cut.top.seed, wavelength_cm=11)
    sleeve = covered[:, Layer.SLEEVES] * np.clip(
        _compute_arm_distance(vertices, landmarks_cm) / 12, 0, 1
    )
    thickness = np.maximum.reduce(
        [
            covered[:, Layer.SHOES] * 0.15,
            covered[:, Layer.BOTTOM] * (0.05 + 0.3 * cut.bottom.ease_cm),
            covered[:, Layer.SLEEVES : Layer.TOP + 1].max(axis=1) * (0.05 + 0.3 * cut.top.ease_cm),
            sleeve * (cut.top.ease_cm + cut.top.folds_cm * folds),
        ]
    )
    waistband = np.exp(-(((vertices[:, 1] - cut.waistband_cm + 1.5) / 2.5) ** 2))
    thickness -= cut.pinch_cm * waistband * (load_body_model().parts == Part.TORSO)
    normals = compute_vertex_normals(vertices, load_body_model().faces)
    hair = _compute_hair_offsets(vertices - landmarks_cm["head"], cut, depths_cm)
    return vertices + normals * thickness[:, None] + hair


def _compute_hair_offsets(from_centre_cm: Points, cut: Cut, depths_cm: Array) -> Points:
    """Return hair and hat offsets, radial from the skull's centre and largest on top."""
    outward = from_centre_cm / np.linalg.norm(from_centre_cm, axis=1, keepdims=True)
    variation = 1 + 0.22 * _sample_wave_noise(from_centre_cm, cut.bottom.seed, wavelength_cm=14)
    hair = np.clip(depths_cm[:, Layer.HAIR] / 2.5, 0, 1) * cut.hair_cm * variation
    hat = np.clip(depths_cm[:, Layer.HAT], 0, 1) * cut.hat_cm
    upward = 0.6 + 0.4 * outward[:, 1].clip(0)
    return outward * (np.maximum(hair, hat) * upward)[:, None]


def _sample_wave_noise(points_cm: Points, seed: int, wavelength_cm: float) -> Array:
    """Sample smooth 3-D noise with a standard deviation near 1, as a sum of random plane waves."""
    rng = np.random.default_rng(seed)
    waves = rng.normal(0, 2 * np.pi / wavelength_cm / np.sqrt(3), (3, 4))
    phases = (points_cm @ waves + rng.uniform(0, 2 * np.pi, 4)).astype(np.float32)
    return np.sin(phases) @ np.full(4, np.sqrt(0.5))
