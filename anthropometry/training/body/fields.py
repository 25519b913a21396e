"""Displacement fields that span the variation of a body about its sex's base shape.

Each field is scaled to one prior standard deviation, so the fit prefers those of large magnitude.
The anny model supplies the anatomy; our smooth radial fields reach sizes where it self-intersects.
"""

import numpy as np
import trimesh

from anthropometry.body.model import BodyModel
from anthropometry.body.pose import compute_pose_transforms
from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.skinning import apply_skinning
from anthropometry.training.body.source import AnnySource
from anthropometry.training.body.template import compute_arm_weights, normalise_points

X_AXIS, Y_AXIS, Z_AXIS = np.eye(3)

# Phenotypes: the extreme settings, and the fraction of their displacement that is one std.
_PHENOTYPES = {
    "fat": ({"weight": 1.0, "muscle": 0.42}, 0.2),
    "thin": ({"weight": 0.0}, 0.15),
    "muscle": ({"muscle": 1.0}, 0.25),
    "age": ({"age": 1.0}, 0.3),
    "african": ({"african": 1.0, "asian": 0.0, "caucasian": 0.0}, 0.3),
    "asian": ({"african": 0.0, "asian": 1.0, "caucasian": 0.0}, 0.3),
    "cup": ({"cupsize": 1.0}, 0.22),
    "sag": ({"firmness": 0.0}, 0.12),
}
_LOCAL_CHANGES = {
    "measure-upperarm-length-incr": 0.4, "measure-lowerarm-length-incr": 0.4,
    "measure-shoulder-dist-incr": 0.6, "measure-neck-circ-incr": 0.5, "neck-double-incr": 0.25,
    "neck-back-scale-depth-incr": 0.3, "head-fat-incr": 0.25, "head-scale-vert-incr": 0.15,
    "head-scale-horiz-incr": 0.25, "head-scale-depth-incr": 0.25, "hand-scale-incr": 0.3,
    "foot-scale-depth-incr": 0.3, "foot-scale-horiz-incr": 0.15, "buttocks-volume-incr": 0.28,
    "stomach-pregnant-incr": 0.12, "stomach-navel-up": 0.2, "breast-trans-up": 0.3,
    "breast-dist-incr": 0.25, "breast-volume-vert-up": 0.2, "breast-point-incr": 0.2,
    "torso-vshape-incr": 0.2, "torso-muscle-dorsi-incr": 0.3, "torso-muscle-pectoral-incr": 0.25,
    "upperarm-shoulder-muscle-incr": 0.3, "upperarm-muscle-incr": 0.25, "upperarm-fat-incr": 0.3,
    "lowerleg-muscle-incr": 0.25, "upperleg-muscle-incr": 0.25, "upperleg-fat-incr": 0.15,
    "leg-valgus-incr": 0.15,
}  # fmt: skip

# Posture variations: degrees about x at each joint. The shrug and shoulder roll use other axes.
_POSTURES = {
    "sway": {"pelvis": 1.0, "ankle": -1.0},
    "hips_forward": {"pelvis": -1.6, "hip": 2.6, "ankle": -1.0, "neck": 1.6},
    "hollow_back": {"pelvis": 3.5, "hip": -3.5, "spine": -4.0, "chest": 0.5},
    "round_back": {"spine": -2.0, "chest": 4.5, "head": -2.5, "shoulder": -2.5},
    "head_forward": {"neck": 4.0, "head": -4.0},
    "locked_knees": {"hip": 1.1, "knee": -2.2, "ankle": 1.1},
}
_SHOULDER_POSTURES = {"shrug": 4.0 * Z_AXIS, "roll": 4.0 * Y_AXIS}

# Sampled from the prior and then held fixed, or the fit would bend a knee to shorten a leg.
UNFITTED_FIELDS = (
    *_POSTURES, "roll", "african", "asian", "age", "sag", "cup", "breast-point-incr", "yoke",
    "high_hip", "breast-volume-vert-up", "small_of_back", "thin", "closed_thighs", "apron",
    "love_handles", "leg-valgus-incr", "neck-double-incr", "head-fat-incr", "stance",
    "upperleg-fat-incr", "upperleg-muscle-incr", "stomach-navel-up", "stomach-pregnant-incr",
)  # fmt: skip


def build_base_and_fields(
    source: AnnySource, model: BodyModel, sex: str
) -> tuple[Points, dict[str, Points]]:
    mesh = trimesh.Trimesh(model.mean_cm, model.faces, process=False)
    smoothing = trimesh.smoothing.laplacian_calculation(mesh).tocsr()

    def build_vertices(settings: dict[str, float]) -> Points:
        vertices, joints = source.build_body({"gender": float(sex == "female"), **settings})
        return normalise_points(vertices, vertices, joints)

    base = build_vertices({})
    fields = {
        name: std * (build_vertices(extreme_settings) - base)
        for name, (extreme_settings, std) in _PHENOTYPES.items()
    }
    fields |= {
        name: std * (build_vertices({name: 1}) - build_vertices({name: -1})) / 2
        for name, std in _LOCAL_CHANGES.items()
    }
    arm_weights = compute_arm_weights(model.skin_weights)
    for _ in range(3):  # fat creases would self-intersect when the field is doubled
        fields["fat"], arm_weights = smoothing @ fields["fat"], smoothing @ arm_weights
    fields |= (
        _build_trunk_and_leg_fields(model.mean_cm, arm_weights)
        | _build_arm_fields(model, arm_weights)
        | _build_posture_fields(model, base)
    )
    return base, fields


def compute_weight_prior(
    names: list[str], sex: str, waist_to_height: float, muscle: float
) -> tuple[Array, Array]:
    """Return each field weight's prior mean and std, given `waist_to_height` and `muscle`."""
    female = sex == "female"
    fatness = (
        waist_to_height - (0.4 if female else 0.44)
    ) / 0.14  # 0 is lean, 1 obese, 2 severely so
    obesity = max(fatness - 0.9, 0)
    means = {
        "fat": 5 * np.clip(fatness, 0, 2.0),
        "thin": 8 * np.clip(-fatness, 0, 0.5),
        "muscle": 5 * (muscle - 0.5),
        "age": 0.7,
        "neck-double-incr": 1.0 * obesity,
        "head-fat-incr": 0.8 * fatness,
        "belly": 1.2 * obesity,
        "locked_knees": 0.7,
        "head_forward": -0.4,
        "buttocks-volume-incr": 0.0 if female else 1.5,
        "hollow_back": 0.0 if female else 0.7,
        "breast-volume-vert-up": 2.5 if female else 0,
        "breast-point-incr": -3.0 - 0.7 * fatness if female else -fatness,
        "yoke": 1.9 if female else 1.1,
        "high_hip": 1.0 if female else 2.0,
        "small_of_back": 0.0 if female else 1.0,
        "cup": 0.7 + 0.45 * fatness,
        "closed_thighs": (1 if female else 2.5) + fatness,
        "thigh_root": 1.5,
        "apron": 0.6 * obesity,
        "stance": 0.8 * obesity - 1.5,
        "love_handles": 0.4 * max(fatness, 0),
    }
    stds = {"apron": 0.3 + 0.3 * obesity, "love_handles": 0.4 + 0.1 * obesity}
    return (
        np.array([means.get(name, 0.0) for name in names]),
        np.array([stds.get(name, 1.0) for name in names]),
    )


def _evaluate_gaussian(position: Array, centre: float, width: float) -> Array:
    return np.exp(-0.5 * ((position - centre) / width) ** 2)[:, None]


def _evaluate_smooth_step(position: Array, centre: float, width: float) -> Array:
    return (1 + np.tanh((position - centre) / width))[:, None] / 2


def _build_trunk_and_leg_fields(neutral: Points, arm_weights: Array) -> dict[str, Points]:
    """Build fields that vary the size, shape and height of the trunk's and legs' cross-sections."""
    x, y, z = neutral.T.astype(float)
    axis_x = (
        np.interp(y, [50, 72], [11, 13])
        * np.tanh(x / 4)
        * (1 - _evaluate_smooth_step(y, 85, 8)[:, 0])
    )  # the axis forks into the legs
    axis_z = np.interp(y, [8, 32, 50, 72, 90, 105, 135, 150], [0, -0.5, 2.5, 4.5, 5, 7, 5.5, 6])
    trunk = (
        (1 - arm_weights[:, None])
        * _evaluate_smooth_step(y, 6, 3)
        * (1 - _evaluate_smooth_step(y, 148, 4))
    )
    radial = np.c_[x - axis_x, 0 * y, z - axis_z] * trunk
    angle = np.arctan2(radial[:, 2] / 0.7, radial[:, 0])[:, None]
    forms = {
        "girth": 0.009 * radial,
        "flatness": 0.008 * radial * (X_AXIS - Z_AXIS),
        "front": 0.011 * radial * Z_AXIS * np.sin(angle),
        "corners": -0.0035 * radial * np.cos(4 * angle),
    }
    fields: dict[str, Points] = {}
    for name, form in forms.items():
        fields |= {
            f"{name}_{centre}": form * _evaluate_gaussian(y, centre, 6)
            for centre in range(14, 140, 8)
        }
        fields |= {
            f"wide_{name}_{centre}": 3 * form * _evaluate_gaussian(y, centre, 14)
            for centre in range(10, 140, 20)
        }
    fields |= {
        f"size_{centre}": 0.04 * radial * _evaluate_gaussian(y, centre, 14)
        for centre in (30, 78, 104, 126)
    }
    fields["size"] = 0.08 * radial * _evaluate_gaussian(y, 96, 38)

    level = np.minimum(
        (1 - arm_weights) * y + arm_weights * 137, 151
    )  # arms and head translate rigidly
    fields |= {
        f"rise_{centre}": 0.8 * Y_AXIS * _evaluate_gaussian(level, centre, 8)
        for centre in range(96, 152, 11)
    }
    fields |= {
        f"rise_{centre}": 1.2 * Y_AXIS * _evaluate_gaussian(level, centre, 14)
        for centre in (48, 66, 84)
    }
    belly = _evaluate_smooth_step(z, 9, 5) * _evaluate_gaussian(x, 0, 12) * trunk
    fields["apron"] = (
        (1.2 * Z_AXIS - 1.4 * Y_AXIS)
        * belly
        * _evaluate_gaussian(y, 98, 8)
        * _evaluate_smooth_step(y, 92, 5)
    )
    fields["belly"] = 1.2 * Z_AXIS * belly * _evaluate_gaussian(y, 108, 13)
    inward = X_AXIS * _evaluate_smooth_step(-np.sign(x) * radial[:, 0], 0, 3)
    fields["thigh_root"] = (
        0.05 * radial * (0.6 * Z_AXIS + 1.8 * inward) * _evaluate_gaussian(y, 78, 8)
    )
    fields["closed_thighs"] = (
        -0.11 * X_AXIS * x[:, None] * _evaluate_gaussian(x, 0, 6) * _evaluate_gaussian(y, 80, 7)
    )
    fields["small_of_back"] = (
        0.5 * Z_AXIS * _evaluate_gaussian(y, 106, 8) * _evaluate_smooth_step(-z, -4, 4) * trunk
    )
    fields["yoke"] = (0.06 * radial * Z_AXIS + 0.4 * Y_AXIS * trunk) * _evaluate_gaussian(
        y, 138, 6
    )  # top of the trunk
    fields["high_hip"] = 0.015 * radial * _evaluate_gaussian(y, 97, 6)
    fields["love_handles"] = (
        0.03 * radial * (_evaluate_gaussian(y, 104, 4) - 0.6 * _evaluate_gaussian(y, 95, 3))
    )
    fields["stance"] = (
        0.4 * X_AXIS * np.tanh(x / 6)[:, None] * (1 - _evaluate_smooth_step(level, 95, 10))
    )
    fields["broad_chest"] = (
        0.5 * X_AXIS * np.tanh(x / 14)[:, None] * _evaluate_gaussian(level, 133, 10)
    )
    return fields


def _build_arm_fields(model: BodyModel, arm_weights: Array) -> dict[str, Points]:
    joints = model.compute_joints(model.mean_cm)
    mirror = np.where(model.mean_cm[:, :1] < 0, [-1, 1, 1], 1)
    from_shoulder = model.mean_cm * mirror - joints["shoulder_left"]
    axis = joints["wrist_left"] - joints["shoulder_left"]
    along = from_shoulder @ axis / (axis @ axis)
    radial = (
        (from_shoulder - along[:, None] * axis)
        * mirror
        * arm_weights[:, None]
        * _evaluate_smooth_step(along, 0.03, 0.1)
    )
    fields = {
        f"arm_{centre}": 0.03 * radial * _evaluate_gaussian(along, centre, 0.14)
        for centre in (0.2, 0.45, 0.7, 0.95)
    }
    return fields | {
        "arm_size": 0.07 * radial * _evaluate_gaussian(along, 0.3, 0.35),
        "arm_flatness": 0.025
        * radial
        * (2 * Z_AXIS - X_AXIS - Y_AXIS)
        * _evaluate_gaussian(along, 0.3, 0.35),
    }


def _build_posture_fields(model: BodyModel, base: Points) -> dict[str, Points]:
    """Build fields of small joint rotations, which are nearly linear, with the feet fixed."""
    joints = model.compute_joints(base)
    postures = {
        name: {joint: angles_deg.get(joint.split("_")[0], 0) * X_AXIS for joint in joints}
        for name, angles_deg in _POSTURES.items()
    }
    for name, rotation in _SHOULDER_POSTURES.items():
        postures[name] = {"clavicle_left": rotation, "shoulder_left": -rotation}
        postures[name] |= {"clavicle_right": -rotation, "shoulder_right": rotation}
    fields = {}
    for name, angles in postures.items():
        motions = compute_pose_transforms(np.array(list(joints.values())), angles)
        displacements = apply_skinning(base, model.skin_weights, motions) - base
        fields[name] = displacements - displacements[
            model.select_vertices("foot_left", "foot_right")
        ].mean(axis=0)
    return fields
