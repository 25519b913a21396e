"""Seeded scene descriptions: body, outfit, stances, cameras and room. They hold no pixels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from anthropometry.body.model import Body
from anthropometry.body.population import sample_body
from anthropometry.body.tailor import Tailoring, measure_body
from anthropometry.core.capture import Person
from anthropometry.geometry.camera import Camera, aim
from anthropometry.synth.outfit import Outfit, sample_outfit
from anthropometry.synth.sampling import sample_key
from anthropometry.synth.stance import Stance, sample_stances

HELD_OUT_COUNT = 600
MAX_SCENE_FOV_DEG = 82  # a little wider than a phone's main camera


@dataclass(frozen=True)
class ViewConfig:
    """The stance, camera and body placement of one photo.

    Parameters
    ----------
    stance : Stance
    camera : Camera
    turn_deg : float
        The body's yaw: 0 faces the camera, 90 the image's right and -90 its left.
    position_cm : tuple of float
        The body's offset to the right and toward the camera.
    """

    stance: Stance
    camera: Camera
    turn_deg: float = 0.0  # 0 faces the camera, 90 the image's right and -90 its left
    position_cm: tuple[float, float] = (0.0, 0.0)  # to the right, and toward the camera


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that determines a pair of renderings. Modify it with `dataclasses.replace`.

    Attributes
    ----------
    body : Body
    outfit : Outfit
    front, side : ViewConfig
    room_seed : int
        Determines the room, lighting and sensor noise. It is odd in the test sets.
    follows_guide : bool
        Whether the stances and outfit follow the photo guide.
    at_home : bool
        Whether a door, curtain or wallpaper may be added behind the person.
    floor_gloss : float
        The floor's specular reflectance, from 0 (matte) to 1 (a mirror).
    person : Person
        The true height, weight and sex.
    tailoring : Tailoring
        The measurements and landmarks of the unclothed body in the rest pose.
    """

    body: Body
    outfit: Outfit
    front: ViewConfig
    side: ViewConfig
    room_seed: int  # determines the room, lighting and sensor noise
    follows_guide: bool  # in stance and outfit; see `in_plain_room` for the room
    at_home: bool = False  # often before a door, a curtain or wallpaper
    floor_gloss: float = 0.0

    @property
    def person(self) -> Person:
        return Person(self.body.height_cm, self.body.weight_kg, self.body.sex)

    @cached_property
    def tailoring(self) -> Tailoring:
        """The tape measurements and landmarks of the naked body at rest."""
        return measure_body(self.body)


def true_measurements(scene: Scene) -> dict[str, float]:
    """Return the ground-truth measurements of a scene's unclothed body in the rest pose.

    Parameters
    ----------
    scene : Scene

    Returns
    -------
    dict of str to float
        All `MEASUREMENTS`, in cm, or in degrees for an angle.
    """
    return scene.tailoring.measurements_cm


def sample_scene(seed: int, index: int = 0, follows_guide: bool | None = None) -> Scene:
    """Sample a scene from the training split, as a function of `seed` and `index`.

    Parameters
    ----------
    seed : int
        Selects the series.
    index : int
        The person's index in the series.
    follows_guide : bool, optional
        Whether the stances and outfit follow the photo guide. By default, with probability 0.5.

    Returns
    -------
    Scene
    """
    return _sample_scene(np.random.default_rng([0, index, seed]), follows_guide, held_out=False)


def make_held_out_scene(index: int) -> Scene:
    """Build scene `index` of the fixed test set, whose bodies and rooms no seed samples."""
    return _sample_scene(np.random.default_rng([1, index]), None, held_out=True)


def held_out_scenes(count: int = HELD_OUT_COUNT) -> list[Scene]:
    """Return scenes of the fixed test set, whose bodies and rooms `sample_scene` never samples.

    Parameters
    ----------
    count : int
        The number of scenes, from the start of the set of 600.

    Returns
    -------
    list of Scene
    """
    return [make_held_out_scene(index) for index in range(count)]


def _sample_scene(rng: Generator, follows_guide: bool | None, held_out: bool) -> Scene:
    body_rng, rng = rng.spawn(2)
    body = sample_body(body_rng, held_out=held_out)
    random_guided = bool(rng.random() < 0.5)
    guided = random_guided if follows_guide is None else follows_guide
    outfit = sample_outfit(rng, body.sex, guided)
    front, side = sample_view_configs(rng, body, guided)
    room_seed = 2 * int(rng.integers(2**40)) + held_out  # odd seeds are the test set's
    return Scene(body, outfit, front, side, room_seed, guided)


def sample_view_configs(rng: Generator, body: Body, guided: bool) -> tuple[ViewConfig, ViewConfig]:
    front_stance, side_stance = sample_stances(rng, body, guided)
    arms_cm = compute_arm_reach_cm(body, front_stance)
    camera = zoom_to_fit_arms(_sample_camera(rng, body.height_cm, guided), arms_cm)
    max_offset_cm = compute_half_width_cm(camera) - arms_cm
    x = rng.triangular(-1, 0, 1) * float(np.clip(max_offset_cm, 0, 0.25 * camera.distance_cm))
    turn_deg = 2.5 if guided else 5
    front = ViewConfig(front_stance, camera, rng.normal(0, turn_deg), (x, 0))
    if rng.random() < 0.3:  # handheld, so the camera moves between the photos
        camera = replace(
            camera,
            height_cm=camera.height_cm + rng.normal(0, 1.5),
            tilt_deg=camera.tilt_deg + rng.normal(0, 0.3),
            roll_deg=camera.roll_deg + rng.normal(0, 0.7),
        )
    side_turn_deg = rng.choice([-90, 90]) + rng.normal(0, 1.5 * turn_deg)
    position_cm = (0.7 * x + rng.normal(0, 5), rng.normal(0, 4 if guided else 7))
    return front, ViewConfig(side_stance, camera, side_turn_deg, position_cm)


def compute_arm_reach_cm(body: Body, stance: Stance) -> float:
    """Return the distance from the body's axis to the farther hand, plus a margin."""
    return float(body.height_cm * (0.15 + 0.46 * np.sin(np.radians(max(stance.arms_out)))))


def zoom_to_fit_arms(camera: Camera, reach_cm: float) -> Camera:
    """Widen the field of view of `camera` until the frame's half-width is at least `reach_cm`."""
    while compute_half_width_cm(camera) < reach_cm:
        camera = replace(camera, fov_deg=camera.fov_deg + 1)
    return camera


def compute_half_width_cm(camera: Camera) -> float:
    """Return the frame's half-width at the person's distance."""
    return camera.distance_cm * camera.aspect * np.tan(np.radians(camera.fov_deg / 2))


def _sample_camera(rng: Generator, stature_cm: float, guided: bool) -> Camera:
    distance_cm = float(np.exp(rng.uniform(np.log(150), np.log(400))))
    height_cm = rng.triangular(70, 115, 165) if guided else rng.uniform(70, 170)
    fill, drop = rng.triangular(0.42, 0.92, 0.95 if guided else 1.04), rng.uniform(0.2, 0.8)
    aspect = sample_key(rng, {3 / 4: 6, 9 / 16: 3, 4 / 3: 1})
    roll_deg = rng.normal(0, 1 if guided else 2.2)
    while (
        camera := aim(stature_cm, distance_cm, height_cm, fill, drop)
    ).fov_deg > MAX_SCENE_FOV_DEG:
        fill += 0.02
    return replace(camera, roll_deg=roll_deg, aspect=aspect)
