"""The virtual tailor: applies the rules of `core.measurements` to a body in the rest pose.

Girths are plane sections (Yan and Kämäräinen 2021, section 3.3). The template's anchors and
joints bound the search, and the girth's extremum selects the plane.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from anthropometry.body.landmarks import DIRECTIONS, UP, BodyLandmarks
from anthropometry.body.model import Body, BodyModel, load_body_model
from anthropometry.core import rules
from anthropometry.core.anatomy import LANDMARKS, SIDES
from anthropometry.core.arrays import Array, Points
from anthropometry.core.measurements import BASIC_GIRTHS, DEFINITIONS, MEASUREMENTS
from anthropometry.core.mesh import Mesh
from anthropometry.geometry.curves import clip_path, compute_path_length
from anthropometry.geometry.sections import compute_hull_path, perimeter, sample_stations

_GIRTH_SOFTMAX_SCALE = 0.005  # relative repeatability of a taped girth


@dataclass(frozen=True, eq=False)
class Tape:
    """The path of one measurement on the body, and its value."""

    points_cm: Points  # for a girth, the last point repeats the first
    value: float  # in the unit of its measurement
    level_cm: float = math.nan  # see `rules.Level`

    @classmethod
    def from_path(cls, points_cm: Points) -> Tape:
        return cls(points_cm, compute_path_length(points_cm))

    @classmethod
    def from_loop(cls, loop_cm: Points, level_cm: float = math.nan) -> Tape:
        return cls(np.concatenate([loop_cm, loop_cm[:1]]), perimeter(loop_cm), level_cm)

    @property
    def centre_cm(self) -> Array:
        return (self.points_cm.min(axis=0) + self.points_cm.max(axis=0)) / 2


def measure_body(body: Body | Mesh, model: BodyModel | None = None) -> Tailoring:
    """Measure a body with the virtual tailor.

    A girth is the convex-hull perimeter of a plane section (Yan and Kämäräinen 2021, section 3.3).

    Parameters
    ----------
    body : Body or Mesh
        In the rest pose, with the template's vertices in cm. Other meshes need `measure_scan`.
    model : BodyModel, optional
        The template. By default, the shipped one.

    Returns
    -------
    Tailoring
        With `measurements_cm`, `landmarks_cm`, and each measurement's path from `tapes(name)`.
    """
    return Tailoring(BodyLandmarks(model or load_body_model(), body.vertices_cm))


class Tailoring:
    """The measurements of one body, each computed on first use and cached."""

    def __init__(self, landmarks: BodyLandmarks) -> None:
        self._landmarks = landmarks
        self._tapes: dict[str, Tape] = {}
        self._level_loops: dict[float, Points] = {}

    @cached_property
    def measurements_cm(self) -> dict[str, float]:
        """Every measurement of the table, in its order. An angle is in degrees."""
        return {name: self.measure_value(name) for name in MEASUREMENTS}

    @cached_property
    def landmarks_cm(self) -> dict[str, Array]:
        soles = {f"sole_{side}": self._locate_point("ankle", side) * (1 - UP) for side in SIDES}
        centres = {name: tape.centre_cm for name, tape in self._get_basic_girths().items()}
        points = self._landmarks.points | centres | soles
        return {name: points[name] for name in LANDMARKS}

    @property
    def loops_cm(self) -> dict[str, Points]:
        """The (k, 3) loop of each girth that is also a landmark, by landmark name."""
        return {name: tape.points_cm[:-1] for name, tape in self._get_basic_girths().items()}

    def measure_value(self, name: str) -> float:
        """Return the measurement `name`. A paired one is the mean of left and right."""
        tapes = self.tapes(name).values()
        return float(sum(tape.value for tape in tapes) / len(tapes))

    def tapes(self, name: str) -> dict[str, Tape]:
        """Return the tape keyed by `name`, or two keyed by `<name>_left` and `<name>_right`."""
        return {_get_tape_key(name, side): self._get_tape(name, side) for side in SIDES}

    def apply_rule(self, rule: rules.Rule, side: str = "left") -> Tape:
        """Apply `rule`, which need not be in `DEFINITIONS`, on one `side` of the body."""
        match rule:
            case rules.Loop():
                return self._measure_loop(rule, side)
            case rules.Taut():
                return self._measure_taut(rule, side)
            case rules.Ring(line):
                return Tape.from_loop(self._landmarks.compute_ring(line, side))
            case rules.Clamped(ring, girth, max_distance):
                return _clamp_loop(
                    self.apply_rule(ring, side),
                    self._get_tape(girth, side),
                    max_distance * self._locate_point("head_top", side)[1],
                )
            case rules.Arc(girth, face, seam):
                loop = (
                    self._get_tape(girth, side)
                    if isinstance(girth, str)
                    else self.apply_rule(girth, side)
                )
                return Tape.from_path(
                    _extract_arc(loop.points_cm, self._locate_point(seam, side), face)
                )
            case rules.Straight(points):
                return Tape.from_path(
                    np.array([self._locate_point(point, side) for point in points])
                )
            case rules.DownSpine(level):
                spine = self._landmarks.spine
                return Tape.from_path(
                    clip_path(spine, spine[:, 1] - self._locate_point(level, side)[1])
                )
            case rules.Drop(upper, lower):
                top = self._locate_point(upper, side)
                drop_cm = top[1] - (self._locate_point(lower, side)[1] if lower else 0)
                return Tape(np.array([top, top - drop_cm * UP]), drop_cm)
            case rules.Slope(upper, lower):
                ends = np.array([self._locate_point(upper, side), self._locate_point(lower, side)])
                run, rise, _ = ends[0] - ends[1]
                return Tape(ends, np.degrees(np.arctan2(rise, abs(run))))
            case rules.Joined(first, second):
                first_tape, second_tape = (
                    self.apply_rule(first, side),
                    self.apply_rule(second, side),
                )
                return Tape.from_path(np.concatenate([first_tape.points_cm, second_tape.points_cm]))

    def _get_basic_girths(self) -> dict[str, Tape]:
        return {key: tape for name in BASIC_GIRTHS for key, tape in self.tapes(name).items()}

    def _get_tape(self, name: str, side: str) -> Tape:
        if (key := _get_tape_key(name, side)) not in self._tapes:
            self._tapes[key] = self.apply_rule(DEFINITIONS[name].rule, side)
        return self._tapes[key]

    def _measure_loop(self, rule: rules.Loop, side: str) -> Tape:
        surface, normal = (
            self._landmarks.get_surface(rule.around, side),
            self._landmarks.get_axis(rule.axis, side),
        )
        start, end = (
            self._locate_point(rule.start, side),
            self._locate_point(rule.end or rule.start, side),
        )
        if rule.optimise_tilt:
            normal = surface.find_min_girth_normal((start + end) / 2, normal)
        if rule.end is None:
            return Tape.from_loop(surface.compute_loop(start, normal), start[1])
        points = sample_stations(start, end)
        loops = [surface.compute_loop(point, normal) for point in points]
        girths = np.array([perimeter(loop) for loop in loops])
        scores = girths / girths.max() * (1 if rule.extremum == "largest" else -1)
        return Tape.from_loop(
            loops[scores.argmax()], softmax(scores / _GIRTH_SOFTMAX_SCALE) @ points[:, 1]
        )

    def _measure_taut(self, rule: rules.Taut, side: str) -> Tape:
        start, end = self._locate_point(rule.start, side), self._locate_point(rule.end, side)
        is_direction = isinstance(rule.via, str) and rule.via in DIRECTIONS
        direction = (
            DIRECTIONS[str(rule.via)]
            if is_direction
            else self._locate_point(rule.via, side) - start
        )
        if rule.over == "midline":
            section = self._landmarks.midline
        else:
            normal = np.cross(end - start, direction)
            section = self._landmarks.get_surface(rule.over, side).section(start, normal)
        return Tape.from_path(compute_hull_path(section, start, end, direction))

    def _locate_point(self, point: rules.PointSpec, side: str) -> Array:
        match point:
            case rules.Above(other, cm):
                return self._locate_point(other, side) + cm * UP
            case rules.Between(start, end, fraction):
                return (1 - fraction) * self._locate_point(
                    start, side
                ) + fraction * self._locate_point(end, side)
            case rules.Level(girth):
                tape = self._get_tape(girth, side)
                return np.where(UP, tape.level_cm, tape.centre_cm)
            case rules.OnLevelLoop(level, face, in_line_with):
                half = _extract_arc(*self._get_level_loop(self._locate_point(level, side)), face)
                half = half[half[:, 0].argsort()]
                x = self._locate_point(in_line_with, side)[0]
                return np.array([np.interp(x, half[:, 0], axis) for axis in half.T])
            case "waist_side" | "hip_side":
                return self._locate_side_point(point.removesuffix("_side"))
        landmark = self._landmarks.find_point(point, side)
        return self._get_tape(point, side).centre_cm if landmark is None else landmark

    def _get_level_loop(self, level: Array) -> tuple[Points, Array]:
        """Return the horizontal loop around the torso through `level`, and its centre."""
        if level[1] not in self._level_loops:
            self._level_loops[level[1]] = self._landmarks.get_surface("torso", "").compute_loop(
                level, UP
            )
        tape = Tape.from_loop(self._level_loops[level[1]])
        return tape.points_cm, tape.centre_cm

    def _locate_side_point(self, girth: str) -> Array:
        """Return the point at the level of `girth`, half its breadth out from the hip centre."""
        tape, (x, _, z) = self._get_tape(girth, "left"), self._locate_point("hip", "left")
        return np.array([x + np.ptp(tape.points_cm[:, 0]) / 2, tape.centre_cm[1], z])


def _get_tape_key(name: str, side: str) -> str:
    return f"{name}_{side}" if DEFINITIONS[name].paired else name


def _clamp_loop(loop: Tape, target: Tape, max_distance_cm: float) -> Tape:
    """Move each point of `loop` to within `max_distance_cm` of `target`, at constant azimuth."""
    points, target_points = loop.points_cm[:-1], target.points_cm[:-1]
    azimuths, target_azimuths = (
        np.arctan2(*(curve - target.centre_cm)[:, [0, 2]].T) for curve in (points, target_points)
    )
    origins = np.transpose(
        [np.interp(azimuths, target_azimuths, axis, period=math.tau) for axis in target_points.T]
    )
    distances = np.linalg.norm(points - origins, axis=1, keepdims=True)
    fractions = max_distance_cm / np.maximum(distances, max_distance_cm)
    return Tape.from_loop(origins + fractions * (points - origins))


def _extract_arc(loop: Points, seam: Array, face: rules.Face) -> Points:
    """Return the arc of the closed `loop` in front of or behind `seam`, according to `face`."""
    signed_depths = (loop[:-1, 2] - seam[2]) * (1 if face == "front" else -1)
    order = np.arange(len(loop)) + signed_depths.argmin()  # start on the other side, and end there
    return clip_path(loop[order % len(signed_depths)], signed_depths[order % len(signed_depths)])
