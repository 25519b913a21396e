"""Scenes of people who do not follow the photo guide.

The frequencies follow 48 real people's photos, model-labelled: a third prop the phone on the
floor and let their arms hang, most of the rest are photographed from above, and nearly all are
dressed.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from anthropometry.body.model import JOINTS, Body, load_body_model
from anthropometry.body.population import sample_body
from anthropometry.core.anatomy import Part
from anthropometry.core.capture import STATED_HEIGHT_ERROR, STATED_WEIGHT_ERROR, Person, Sex
from anthropometry.geometry.camera import Camera, aim
from anthropometry.synth.bmi import compute_body_bmi, morph_to_bmi
from anthropometry.synth.outfit import Bottom, Fit, Outfit, Shoes, Top, sample_outfit
from anthropometry.synth.sampling import sample_key
from anthropometry.synth.scene import (
    Scene,
    ViewConfig,
    compute_arm_reach_cm,
    compute_half_width_cm,
    sample_view_configs,
    zoom_to_fit_arms,
)
from anthropometry.synth.stance import Stance, perturb_stance

EVERYDAY_COUNT = 1000
_SLIM_FRACTION, _SLIM_BMI_RANGE = 0.4, (16.5, 24)
OVERHEAD_CAMERA_RANGE_CM = (160, 210)
_CAMERA_HEIGHTS_CM = {(3, 40): 30, (40, 110): 22, (110, 175): 43, (175, 215): 5}
_PHONE_FOV_DEG = (52, 80)  # over the long side, with no zoom


def everyday_scene(seed: int, index: int = 0) -> Scene:
    """Sample a scene with the clothes, stances and camera positions of unguided users.

    Parameters
    ----------
    seed : int
        Selects the series.
    index : int
        The person's index in the series. The scene is a function of `seed` and `index`.

    Returns
    -------
    Scene
    """
    return _sample_everyday_scene(np.random.default_rng([2, index, seed]), held_out=False)


def held_out_everyday_scene(index: int) -> Scene:
    """Return a scene of the fixed everyday test set, whose bodies and rooms no seed samples.

    Parameters
    ----------
    index : int
        From 0 to 999.

    Returns
    -------
    Scene
    """
    return _sample_everyday_scene(np.random.default_rng([3, index]), held_out=True)


def as_stated(scene: Scene) -> Person:
    """Simulate the self-reported height and weight of a scene's person.

    Each true value is multiplied by normal noise of mean 1, with a standard deviation of 0.9% for
    the height and 2.5% for the weight. The noise is seeded by the scene.

    Parameters
    ----------
    scene : Scene

    Returns
    -------
    Person
        With `height_cm` and `weight_kg` rounded to one decimal, and the true `sex`.
    """
    rng, body = np.random.default_rng([3, scene.outfit.seed]), scene.body
    height, weight = rng.normal(1, (STATED_HEIGHT_ERROR, STATED_WEIGHT_ERROR))
    return Person(round(height * body.height_cm, 1), round(weight * body.weight_kg, 1), body.sex)


def resample_everyday_camera(scene: Scene, rng: Generator) -> Scene:
    """Replace the camera of `scene` with one near the floor or above the head."""
    height_range_cm = sample_key(rng, {(3, 40): 3, OVERHEAD_CAMERA_RANGE_CM: 2})
    return resample_camera(scene, rng, rng.uniform(*height_range_cm))


def resample_camera(scene: Scene, rng: Generator, height_cm: float) -> Scene:
    """Replace the camera of `scene` with a phone at `height_cm` above the floor."""
    camera = _sample_camera(rng, scene.body, height_cm)
    camera = zoom_to_fit_arms(camera, compute_arm_reach_cm(scene.body, scene.front.stance))
    front, side = (replace(s, camera=camera, position_cm=(0, 0)) for s in (scene.front, scene.side))
    return replace(scene, front=front, side=side)


def resample_guided_stance(scene: Scene, rng: Generator) -> Scene:
    """Resample stance and camera to follow the guide. The outfit stays, but half become tight."""
    front, side = sample_view_configs(rng, scene.body, guided=True)
    is_tight = rng.random() < 0.5 and scene.outfit.top != "tunic"
    outfit = replace(scene.outfit, fit="tight") if is_tight else scene.outfit
    return replace(scene, outfit=outfit, front=front, side=side)


def _sample_everyday_scene(rng: Generator, held_out: bool) -> Scene:
    body_rng, rng = rng.spawn(2)
    body = sample_body(body_rng, held_out=held_out)
    if rng.random() < _SLIM_FRACTION and compute_body_bmi(body) < 32:
        body = morph_to_bmi(body, min(rng.uniform(*_SLIM_BMI_RANGE), compute_body_bmi(body)))
    return sample_everyday_conditions(rng, body, held_out)


def sample_everyday_conditions(rng: Generator, body: Body, held_out: bool = False) -> Scene:
    """Sample an unguided user's clothes, stances, cameras and room for `body`."""
    outfit = _sample_outfit(rng, body.sex)
    height_cm = rng.uniform(*sample_key(rng, _CAMERA_HEIGHTS_CM))
    front_stance, side_stance = _sample_stances(rng, body, outfit.fit, alone=height_cm < 40)
    arms_cm = compute_arm_reach_cm(body, front_stance)
    camera = zoom_to_fit_arms(_sample_camera(rng, body, height_cm), arms_cm)
    max_offset_cm = np.clip(compute_half_width_cm(camera) - arms_cm, 0, 0.15 * camera.distance_cm)
    x = rng.triangular(-1, 0, 1) * float(max_offset_cm)
    front = ViewConfig(front_stance, camera, rng.normal(0, 4), (x, 0))
    if height_cm > 110:  # handheld, so the camera moves between the photos
        height, tilt, roll = rng.normal((height_cm, camera.tilt_deg, 0), (2, 0.5, 1.5))
        camera = replace(camera, height_cm=height, tilt_deg=tilt, roll_deg=roll)
    position_cm = (0.7 * x + rng.normal(0, 5), rng.normal(-2, 6))
    side = ViewConfig(side_stance, camera, rng.choice([-90, 90]) + rng.normal(0, 7), position_cm)
    room_seed = 2 * int(rng.integers(2**40)) + held_out
    return Scene(body, outfit, front, side, room_seed, follows_guide=False, at_home=True)


def _sample_outfit(rng: Generator, sex: Sex) -> Outfit:
    female = sex == "female"
    fits: dict[Fit, float] = {"tight": 2.5, "regular": 5.5, "loose": 2}
    fit = sample_key(rng, fits)
    tops: dict[Top, float] = {
        "bra" if female else "none": 2 * (fit == "tight"),
        "vest": 1,
        "t_shirt": 6,
        "long_sleeves": 3,
        "tunic": 1.5 * (fit == "loose"),
    }
    bottoms: dict[Bottom, float] = {"shorts": 3.5, "trousers": 6, "skirt": 0.7 * female}
    bottom_fits: dict[Fit, float] = {"tight": 4 if female else 1.5, "regular": 5, "loose": 1.3}
    bottom_fits[fit] += 3  # top and bottom fits are correlated
    shoes: dict[Shoes, float] = {"none": 3.5, "socks": 2, "slippers": 1.5, "shoes": 3.5}
    return replace(
        sample_outfit(rng, sex, follows_guide=rng.random() < 0.4),  # for hair, hat and skin
        fit=fit,
        top=sample_key(rng, tops),
        bottom=sample_key(rng, bottoms),
        bottom_fit=sample_key(rng, bottom_fits),
        shoes=sample_key(rng, shoes),
    )


def _sample_camera(rng: Generator, body: Body, height_cm: float) -> Camera:
    """Sample a camera that frames `body` with a phone's lens. One in eight may be zoomed in."""
    min_fov_deg = _PHONE_FOV_DEG[0] if rng.random() < 7 / 8 else 25
    while True:
        fill, drop = rng.triangular(0.5, 0.88, 1.02), rng.uniform(0.15, 0.85)
        camera = aim(body.height_cm, rng.uniform(120, 400), height_cm, fill, drop)
        if min_fov_deg < camera.fov_deg < _PHONE_FOV_DEG[1]:
            aspect = sample_key(rng, {3 / 4: 6, 9 / 16: 4})
            return replace(camera, roll_deg=rng.normal(0, 1.6), aspect=aspect)


def _sample_stances(rng: Generator, body: Body, fit: Fit, alone: bool) -> tuple[Stance, Stance]:
    resting = compute_resting_arm_deg(body) + {"tight": 0, "regular": 1, "loose": 3}[fit]
    together_cm = 10 + 0.4 * max(compute_body_bmi(body) - 20, 0)
    posture = Stance(slouch=rng.normal(1.5, 2.5), shoulders_forward=rng.normal(1, 4))

    def sample_stance(arms: str, feet_cm: float) -> Stance:
        bow_deg = rng.uniform(14, 50)
        out_deg, in_deg = {
            "resting": (resting + rng.uniform(-3, 3), rng.uniform(0, 6)),
            "pockets": (resting + rng.uniform(4, 10), rng.uniform(18, 36)),
            "narrow": (resting + rng.uniform(4, 16), rng.uniform(0, 5)),
            "wide": (rng.triangular(26, 35, 75), 0),
            "bowed": (resting + bow_deg, bow_deg * rng.uniform(0.6, 1.15)),
        }[arms]
        stance = perturb_stance(rng, posture, out_deg, feet_cm, noise_scale=1.3)
        return replace(
            stance,
            elbows_in=(in_deg, in_deg + rng.normal(0, 2)),
            palms_forward=tuple(rng.normal(rng.normal(-15, 35), 8, 2)),
            toes_out=rng.normal(13, 9),
            shrug=stance.shrug + rng.normal(-1, 3),
        )

    weights = {
        "resting": 14 if alone else 2,
        "pockets": 0.5,
        "narrow": 5,
        "wide": 2.5,
        "bowed": 1.7,
    }
    arms = sample_key(rng, weights)
    feet_cm = together_cm + rng.gamma(1.3, 4 if arms == "resting" else 8)
    side_arms = sample_key(rng, {"resting": 9} | ({} if arms == "resting" else {arms: 2}))
    side = sample_stance(side_arms, together_cm + rng.exponential(5))
    glance_deg = rng.normal(0, 35) * (rng.random() < 0.15)  # at the phone
    return sample_stance(arms, min(feet_cm, 52)), replace(
        side, head_turn=side.head_turn + glance_deg
    )


def compute_resting_arm_deg(body: Body) -> float:
    """Return the abduction at which a hanging arm touches the waist, hip or thigh."""
    parts = load_body_model().parts
    shoulder = body.joints_cm[JOINTS.index("shoulder_left")]
    x, y, _ = (body.vertices_cm[(parts == Part.TORSO) | (parts == Part.LEG_LEFT)] - shoulder).T
    beside = (-y > 0.17 * body.height_cm) & (-y < 0.4 * body.height_cm)
    forearm_radius_cm = 3
    return float(np.degrees(np.arctan2(x + forearm_radius_cm, -y)[beside].max()))
