"""Declarative rules that define each measurement's path on a 3D body.

`body.tailor` interprets them. Names of points, surfaces and directions are those of
`body.landmarks`, without `_left` or `_right`. A girth's name also denotes its centre point.
"""

from dataclasses import dataclass
from typing import Literal

type Face = Literal["front", "back"]


@dataclass(frozen=True)
class Above:
    """The point `cm` above `origin`, or below it if `cm` is negative."""

    origin: PointSpec
    cm: float


@dataclass(frozen=True)
class Between:
    """The point interpolated linearly from `start` to `end` at `fraction`."""

    start: PointSpec
    end: PointSpec
    fraction: float = 0.5


@dataclass(frozen=True)
class Level:
    """The centre of the height range in which `girth` is near its extremum.

    On a nearly cylindrical body, the exact extremum is discontinuous in the vertices.
    """

    girth: str


@dataclass(frozen=True)
class OnLevelLoop:
    """The point of the horizontal torso loop at `level` that has the x of `in_line_with`."""

    level: PointSpec
    face: Face
    in_line_with: PointSpec


type PointSpec = str | Above | Between | Level | OnLevelLoop


@dataclass(frozen=True)
class Loop:
    """A section of the surface `around`, normal to `axis`: at `start`, or extremal up to `end`."""

    around: str
    start: PointSpec
    end: PointSpec | None = None
    extremum: Literal["largest", "smallest"] = "largest"
    axis: str = "up"
    optimise_tilt: bool = False  # minimise the girth over tilts, which is normal to the limb


@dataclass(frozen=True)
class Ring:
    """A closed curve on the skin, which need not be planar."""

    line: Literal["neckline", "armhole"]


@dataclass(frozen=True)
class Clamped:
    """`ring`, with each point moved toward `girth` until it is within `max_distance` of it."""

    ring: Ring
    girth: str
    max_distance: float  # as a fraction of the body's height


@dataclass(frozen=True)
class Arc:
    """The part of `girth` in front of or behind `seam`, a point on the side seam."""

    girth: str | Loop
    face: Face
    seam: PointSpec


@dataclass(frozen=True)
class Taut:
    """A taut path over the skin from `start` to `end`, through the point or direction `via`."""

    over: str  # a surface, or "midline"
    start: PointSpec
    via: PointSpec
    end: PointSpec


@dataclass(frozen=True)
class Straight:
    """A polyline through `points`."""

    points: tuple[str, ...]


@dataclass(frozen=True)
class DownSpine:
    """A path along the spine, from the nape to the height of `level`."""

    level: PointSpec


@dataclass(frozen=True)
class Drop:
    """The vertical distance from `upper` to `lower`, or to the floor."""

    upper: PointSpec
    lower: PointSpec | None = None


@dataclass(frozen=True)
class Slope:
    """The angle in degrees below horizontal of the line from `upper` to `lower`, in front view."""

    upper: PointSpec
    lower: PointSpec


@dataclass(frozen=True)
class Joined:
    """Two paths concatenated. `second` starts where `first` ends."""

    first: Rule
    second: Rule


type Rule = Loop | Ring | Clamped | Arc | Taut | Straight | DownSpine | Drop | Slope | Joined
