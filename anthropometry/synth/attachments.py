"""Meshes attached to the posed body: shirts, skirts, trouser legs, shoes and hair."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from anthropometry.body.model import load_body_model
from anthropometry.core.anatomy import SIDES, Part
from anthropometry.core.arrays import Array, Points
from anthropometry.core.mesh import Mesh
from anthropometry.synth.clothes import Layer
from anthropometry.synth.cut import Cut
from anthropometry.synth.drape import Cloth, drape_cloth
from anthropometry.synth.outfit import Outfit
from anthropometry.synth.solids import build_ellipsoid

_LEG_PARTS = (Part.LEG_LEFT, Part.LEG_RIGHT)


@dataclass(frozen=True, eq=False)
class Attachment:
    mesh: Mesh
    layer: Layer
    part: Part


def build_top(
    vertices_cm: Points, landmarks_cm: dict[str, Array], outfit: Outfit, cut: Cut
) -> Iterator[Attachment]:
    """Yield the mesh of the top, if any, of a posed body whose lowest point is at y = 0."""
    if outfit.top != "none":
        armpit_cm = min(landmarks_cm[f"armpit_{side}"][1] for side in SIDES)
        mesh = drape_cloth(_select_trunk(vertices_cm), armpit_cm, cut.top_hem_cm, cut.top)
        yield Attachment(mesh, Layer.TOP, Part.TORSO)


def _select_trunk(vertices_cm: Points) -> Points:
    parts = load_body_model().parts
    return vertices_cm[(parts == Part.TORSO) | (parts >= Part.LEG_LEFT)]


def build_garments(
    vertices_cm: Points, landmarks_cm: dict[str, Array], outfit: Outfit, cut: Cut
) -> Iterator[Attachment]:
    """Yield the meshes of the sleeves, bottom garment and shoes of a posed body."""
    parts, trunk = load_body_model().parts, _select_trunk(vertices_cm)
    if cut.short_sleeve:
        for side in SIDES:
            yield _build_sleeve(vertices_cm, landmarks_cm, side, cut.sleeve_cm, cut.short_sleeve)
    if outfit.bottom == "skirt":
        skirt = drape_cloth(
            trunk, cut.waistband_cm, cut.bottom_hem_cm, replace(cut.bottom, taper=0)
        )
        yield Attachment(skirt, Layer.BOTTOM, Part.TORSO)
    for side, part in zip(SIDES, _LEG_PARTS, strict=True):
        leg = vertices_cm[parts == part]
        if outfit.bottom in ("shorts", "trousers"):
            half = trunk[trunk[:, 0] * (1 if side == "left" else -1) > 0]
            half = half[half[:, 1] > landmarks_cm["crotch"][1]]
            axis = landmarks_cm[f"thigh_{side}"] - landmarks_cm[f"ankle_{side}"]
            points = np.concatenate([half, leg[leg[:, 1] > landmarks_cm[f"ankle_{side}"][1] - 2]])
            top_cm = max(landmarks_cm["hip"][1], landmarks_cm["crotch"][1] + 3)
            if outfit.top != "tunic" or cut.bottom_hem_cm < cut.top_hem_cm:
                cloth = replace(cut.bottom, taper=cut.bottom.taper + 0.05)
                yield Attachment(
                    drape_cloth(points, top_cm, cut.bottom_hem_cm, cloth, axis), Layer.BOTTOM, part
                )
        if outfit.shoes in ("slippers", "shoes", "heels"):
            shoe = drape_cloth(leg, cut.shoe_top_cm, -cut.sole_cm, Cloth(taper=0, ease_cm=0.5))
            yield Attachment(shoe, Layer.SHOES, part)


def _build_sleeve(
    vertices_cm: Points, landmarks_cm: dict[str, Array], side: str, length_cm: float, cloth: Cloth
) -> Attachment:
    """Build a cone around the upper arm. It rests on the arm, so its slack hangs beneath."""
    part, elbow = Part[f"ARM_{side.upper()}"], landmarks_cm[f"elbow_{side}"]
    arm_axis = elbow - landmarks_cm[f"bicep_{side}"]
    to_vertical = Rotation.align_vectors([0, -1, 0], arm_axis)[0]
    arm = to_vertical.apply(vertices_cm[load_body_model().parts == part] - elbow)
    shoulder_cm = to_vertical.apply(landmarks_cm[f"shoulder_{side}"] - elbow)[1]
    top_cm, hem_cm = shoulder_cm - 6, shoulder_cm - max(length_cm, 14)
    cone = drape_cloth(arm, top_cm, hem_cm, cloth)
    sag_cm = cloth.flare_cm * (top_cm - cone.vertices_cm[:, 1:2]) / (top_cm - hem_cm)
    vertices = to_vertical.apply(cone.vertices_cm, inverse=True) + elbow - sag_cm * (0, 1, 0)
    return Attachment(Mesh(vertices, cone.faces), Layer.SLEEVES, part)


def build_headwear(
    vertices_cm: Points, landmarks_cm: dict[str, Array], outfit: Outfit
) -> Iterator[Attachment]:
    """Yield the meshes of buns, ponytails, long hair and a cap's peak."""
    rng, head = np.random.default_rng([1, outfit.seed]), landmarks_cm["head"]
    if outfit.hat == "cap":
        yield Attachment(
            build_ellipsoid(np.add(head, (0, 1.5, 11)), (7.5, 0.7, 8)), Layer.HAT, Part.HEAD
        )
    if outfit.hair == "bun":
        up, radii = np.radians(rng.triangular(-55, -20, 80)), rng.uniform(2.5, 5.5, 3)
        centre = head + (9 + 0.7 * radii[2]) * np.array([0, 0.85 * np.sin(up), -np.cos(up)])
        yield Attachment(build_ellipsoid(centre, radii), Layer.HAIR, Part.HEAD)
    if outfit.hair == "ponytail":
        tie, length_cm = np.add(head, (0, rng.uniform(-7, 3), -10.5)), rng.uniform(8, 28)
        radii = np.array([rng.uniform(2, 4), length_cm / 2, rng.uniform(1.8, 3.2)])
        for mesh in (
            build_ellipsoid(tie, (2, 2, 3.5)),
            build_ellipsoid(tie - (0, radii[1] - 2, 2.5), radii),
        ):
            yield Attachment(mesh, Layer.HAIR, Part.HEAD)
    if outfit.hair == "long":
        x, _, z = (vertices_cm - head).T
        behind = vertices_cm[(np.abs(x) < 11) & (z < 1)]
        hair = Cloth(rng.uniform(0, 0.12), rng.uniform(0.3, 1.5), 10, 0.25, outfit.seed)
        yield Attachment(
            drape_cloth(behind, head[1], head[1] - rng.uniform(14, 48), hair), Layer.HAIR, Part.HEAD
        )
