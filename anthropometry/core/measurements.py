"""The one table of measurements. Columns, charts, exports and the virtual tailor derive from it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from anthropometry.core.anatomy import LANDMARKS
from anthropometry.core.rules import (
    Above,
    Arc,
    Between,
    Clamped,
    DownSpine,
    Drop,
    Joined,
    Level,
    Loop,
    OnLevelLoop,
    Ring,
    Rule,
    Slope,
    Straight,
    Taut,
)

type Region = Literal["head", "arms", "chest", "waist", "legs"]
type ColumnKind = Literal["", "low", "high", "tape"]  # value, interval bound or tape value
REGION_TITLES: dict[Region, str] = {
    "head": "Head and neck",
    "arms": "Shoulders and arms",
    "chest": "Chest and back",
    "waist": "Waist and hips",
    "legs": "Legs and feet",
}


@dataclass(frozen=True)
class Definition:
    """A measurement's definition, after ISO 8559-1 or the pattern program that uses it."""

    name: str
    kind: Literal["girth", "arc", "length", "angle"]  # an arc is part of a girth
    region: Region
    typical: float  # a rounded value for an average adult, used to detect a wrong unit
    text: str
    rule: Rule
    _: KW_ONLY
    paired: bool = False  # the mean of left and right
    is_primary: bool = False  # one of the few that most users need
    is_validated: bool = False  # compared with BodyM's real people
    synonyms: tuple[str, ...] = ()  # its other names in size charts and spreadsheets
    chart_synonyms: tuple[str, ...] = ()  # synonyms that apply only in a size chart
    # A program's name is given only where its definition agrees with ours.
    valentina: str | None = None  # Seamly2D shares these names
    freesewing: str | None = None

    @property
    def unit(self) -> str:
        """`cm`, or `deg` for an angle, which neither grows with height nor converts to inches."""
        return "deg" if self.kind == "angle" else "cm"


_HIP_JOINTS = Between("hip_joint_left", "hip_joint_right")
# FreeSewing takes every length to the natural waist.
_WAISTLINE = Level("natural_waist")
_SEAT = OnLevelLoop(Level("hip"), "back", "crotch")  # cloth bridges the gap between the buttocks
_TO_CROTCH = Taut("midline", OnLevelLoop(_WAISTLINE, "front", "crotch"), "forward", "crotch")
# A ruler or tape is pressed up into the crotch, about 1 cm above where the skin rests.
_PRESSED_CROTCH = Between("crotch", "head_top", 0.012)
# The rest pose holds the arms out, which lifts the shoulder points about 1.5 cm.
_RELAXED_SHOULDER = Between("shoulder", "crotch", 0.025)

# fmt: off
_DEFINITION_TABLE = (
    Definition(
        "head", "girth", "head", 56,
        "Largest girth of the head, above the brows and ears.",
        Loop("head", "brow", Above("brow", 3)),
        valentina="head_circ", freesewing="head",
    ),
    Definition(
        "neck", "girth", "head", 37,
        "Smallest girth of the neck, just below the Adam's apple, square to the neck.",
        Loop("throat", "low_neck", "high_neck", "smallest", "neck", optimise_tilt=True),
        is_primary=True, synonyms=("collar",), valentina="neck_mid_circ", freesewing="neck",
    ),
    Definition(
        "chest", "girth", "chest", 98,
        "Largest level girth of the chest or bust, under the armpits.",
        Loop("trunk", Above("nipples", -2), Above("armpits", -2)),
        is_primary=True, is_validated=True, synonyms=("bust", "chest_bust", "bust_chest"),
        valentina="bust_circ", freesewing="chest",
    ),
    Definition(
        "underbust", "girth", "chest", 82,
        "Level girth just below the breasts or chest muscles.",
        Loop("trunk", "under_breasts"),
        synonyms=("under_bust",), valentina="lowbust_circ", freesewing="underbust",
    ),
    Definition(
        "waist", "girth", "waist", 82,
        "Level girth midway between the lowest rib and the top of the hip bone.",
        Loop("trunk", "flanks"),
        is_primary=True, is_validated=True, synonyms=("waistline",), valentina="waist_circ",
    ),
    Definition(
        "abdomen", "girth", "waist", 88,
        "Level girth at the navel.",
        Loop("trunk", "navel"),
        valentina="waist_natural_circ",  # defined at the side indentation, or just below the navel
    ),
    Definition(
        "hip", "girth", "waist", 100,
        "Largest level girth around the buttocks.",
        # The search is limited to the buttocks, or the belly or parted thighs would be larger.
        Loop("trunk", Above("buttocks", -4), Above("buttocks", 2)),
        is_primary=True, is_validated=True, synonyms=("hips", "seat", "low_hip", "full_hip"),
        valentina="hip_circ", freesewing="seat",
    ),
    Definition(
        "thigh", "girth", "legs", 58,
        "Largest girth of the thigh, just below the fold of the buttock.",
        Loop("thigh", Above("crotch", -2.5), Above("crotch", -6)),
        paired=True, is_validated=True, synonyms=("thighs",),
        valentina="leg_thigh_upper_circ", freesewing="upperLeg",
    ),
    Definition(
        "knee", "girth", "legs", 38,
        "Girth at the middle of the kneecap.",
        Loop("leg", "kneecap"),
        paired=True, valentina="leg_knee_circ", freesewing="knee",
    ),
    Definition(
        "calf", "girth", "legs", 37,
        "Largest girth of the calf.",
        Loop("leg", Between("ankle_joint", "knee_joint", 0.5),
             Between("ankle_joint", "knee_joint", 0.74), "largest", "shin", optimise_tilt=True),
        paired=True, is_validated=True, valentina="leg_calf_circ",
    ),
    Definition(
        "ankle", "girth", "legs", 22,
        "Smallest girth of the leg, just above the ankle bones.",
        Loop("shin", Between("ankle_joint", "knee_joint", 0.04),
             Between("ankle_joint", "knee_joint", 0.24), "smallest", "shin", optimise_tilt=True),
        paired=True, is_validated=True, valentina="leg_ankle_high_circ", freesewing="ankle",
    ),
    Definition(
        "bicep", "girth", "arms", 30,
        "Girth of the relaxed upper arm, midway between shoulder point and elbow.",
        # No `optimise_tilt`: on a heavy arm it would tilt the loop into the armpit.
        Loop("arm", Between("shoulder", "elbow"), axis="upper_arm"),
        paired=True, is_validated=True, synonyms=("biceps", "upper_arm"),
        valentina="arm_above_elbow_circ",
    ),
    Definition(
        "forearm", "girth", "arms", 26,
        "Largest girth of the relaxed forearm.",
        Loop("arm", Between("elbow", "wrist_joint", 0.1), Between("elbow", "wrist_joint", 0.35),
             "largest", "forearm", optimise_tilt=True),
        paired=True, is_validated=True, valentina="arm_lower_circ",
    ),
    Definition(
        "wrist", "girth", "arms", 16,
        "Girth at the wrist bones.",
        Loop("cuff", "wrist_joint", axis="forearm", optimise_tilt=True),
        paired=True, is_validated=True, valentina="arm_wrist_circ", freesewing="wrist",
    ),
    Definition(
        "shoulder_breadth", "length", "arms", 39,
        "Straight distance between the shoulder points.",
        Straight(("shoulder_left", "shoulder_right")),
        is_primary=True, is_validated=True, valentina="width_shoulder",
    ),
    Definition(
        "arm_length", "length", "arms", 58,
        "From the shoulder point, by the elbow, to the wrist bone.",
        Straight(("shoulder", "elbow", "wrist")),
        paired=True, is_primary=True, is_validated=True,
        valentina="arm_shoulder_tip_to_wrist", freesewing="shoulderToWrist",
    ),
    Definition(
        "back_length", "length", "chest", 43,
        "From the nape down the spine to the waist.",
        DownSpine("waist"),
        valentina="neck_back_to_waist_b",
    ),
    Definition(
        "shoulder_to_crotch", "length", "legs", 63,
        "Vertical distance from the shoulder points to the crotch, with the arms hanging.",
        Drop(_RELAXED_SHOULDER, _PRESSED_CROTCH),
        paired=True, is_validated=True,
    ),
    Definition(
        "inside_leg", "length", "legs", 78,
        "Vertical distance from a ruler held up against the crotch to the floor.",
        Drop(_PRESSED_CROTCH),
        is_primary=True, synonyms=("inseam", "pant_inseam", "pants_inseam", "trouser_inseam"),
        chart_synonyms=("leg", "inner_leg", "leg_length"),
        valentina="leg_crotch_to_floor", freesewing="inseam",
    ),
    Definition(
        "outside_leg", "length", "legs", 104,
        "From the side of the waist, over the hip, then straight down to the floor.",
        Joined(Straight(("waist_side", "hip_side")), Drop("hip_side")),
        is_validated=True, synonyms=("outseam", "pant_outseam", "pants_outseam", "trouser_outseam"),
        valentina="leg_waist_side_to_floor",
    ),
    Definition(
        "natural_waist", "girth", "waist", 80,
        "Smallest level girth between the hip bones and the ribcage.",
        Loop("trunk", "flanks", Between("flanks", "underbust", 0.6), "smallest"),
        freesewing="waist",
    ),
    Definition(
        "trouser_waist", "girth", "waist", 90,
        "Level girth where a belt sits, on the front points of the hip bones.",
        Loop("trunk", Between("flanks", _HIP_JOINTS)),
        synonyms=("low_waist", "pant_waist"), freesewing="hips",
    ),
    Definition(
        "neck_base", "girth", "head", 40,
        "Girth over the neck points, about 2.5 cm below the neck's girth in front and behind.",
        # Unclamped, the ring dips to the nape and the sternal notch, and on men it is 3 cm longer
        # than in ASRAN and ANSUR II. `max_distance` is chosen to match both surveys.
        Clamped(Ring("neckline"), "neck", max_distance=0.015),
        synonyms=("base_of_neck",), valentina="neck_circ",
    ),
    Definition(
        "high_bust", "girth", "chest", 96,
        "Girth close under the armpits, rising in front to pass above the breasts.",
        Loop("torso", Above("armpits", -1), axis="over_bust"),
        synonyms=("upper_bust", "upper_chest"), valentina="highbust_circ", freesewing="highBust",
    ),
    Definition(
        "high_hip", "girth", "waist", 90,
        "Level girth where the belly stands out most, at or below the navel.",
        Loop("trunk", "belly"),
        valentina="highhip_circ",
    ),
    Definition(
        "full_bicep", "girth", "arms", 32,
        "Largest girth of the relaxed upper arm, below the armpit.",
        Loop("arm", Between("shoulder", "elbow", 0.4), Between("shoulder", "elbow", 0.6),
             axis="upper_arm"),
        paired=True, freesewing="biceps",
    ),
    Definition(
        "armscye", "girth", "arms", 43,
        "Girth of the armhole, over the shoulder point and under the armpit.",
        Ring("armhole"),
        paired=True, valentina="armscye_circ",
    ),
    Definition(
        "mid_thigh", "girth", "legs", 50,
        "Level girth of the thigh, halfway from the crotch to the knee.",
        Loop("leg", Between("crotch", "kneecap")),
        paired=True, valentina="leg_thigh_mid_circ",
    ),
    Definition(
        "heel", "girth", "legs", 32,
        "Girth round the back of the heel and the front of the ankle.",
        Joined(Taut("shin", "heel_tip", "leftward", "instep"),
               Taut("shin", "instep", "rightward", "heel_tip")),
        paired=True, valentina="leg_ankle_diag_circ", freesewing="heel",
    ),
    Definition(
        "chest_front", "arc", "chest", 53,
        "The part of the chest's girth that is in front of the armpits.",
        Arc("chest", "front", "armpits"),
        valentina="bust_arc_f", freesewing="bustFront",
    ),
    Definition(
        "high_bust_front", "arc", "chest", 50,
        "The part of the high bust that is in front of the armpits.",
        Arc("high_bust", "front", "armpits"),
        valentina="highbust_arc_f", freesewing="highBustFront",
    ),
    Definition(
        "natural_waist_back", "arc", "waist", 40,
        "The part of the natural waist that is behind the middle of its depth.",
        Arc("natural_waist", "back", "natural_waist"),
        freesewing="waistBack",
    ),
    Definition(
        "hip_back", "arc", "waist", 54,
        "The part of the hip's girth that is behind the middle of the trouser waist's depth.",
        Arc(Loop("trunk", Level("hip")), "back", "trouser_waist"),
        valentina="hip_arc_b", freesewing="seatBack",
    ),
    Definition(
        "across_shoulder", "length", "arms", 43,
        "From one shoulder point to the other, over the top of the back.",
        Taut("yoke", "shoulder_left", "over_yoke", "shoulder_right"),
        synonyms=("across_shoulders", "shoulder_to_shoulder"),
        chart_synonyms=("shoulder", "shoulders", "shoulder_width"),
        valentina="shoulder_tip_to_shoulder_tip_b", freesewing="shoulderToShoulder",
    ),
    Definition(
        "across_shoulder_front", "length", "arms", 41,
        "From one shoulder point to the other, over the collarbones.",
        Taut("yoke", "shoulder_left", "forward", "shoulder_right"),
        valentina="shoulder_tip_to_shoulder_tip_f",
    ),
    Definition(
        "chest_between_armholes", "length", "chest", 34,
        "Across the chest from armhole to armhole, halfway from shoulder point to armpit.",
        Taut("yoke", "armhole_front_left", "forward", "armhole_front_right"),
        valentina="across_chest_f",
    ),
    Definition(
        "shoulder_length", "length", "arms", 14,
        "From the neck point to the shoulder point.",
        Taut("yoke", "neck_point", "up", "shoulder"),
        paired=True, valentina="shoulder_length",
    ),
    Definition(
        "shoulder_slope", "angle", "arms", 22,
        "How far the shoulder's outline falls below level, seen from the front.",
        Slope("ridge_inner", "ridge_outer"),
        paired=True, freesewing="shoulderSlope",
    ),
    Definition(
        "sleeve_length", "length", "arms", 80,
        "From the nape over the shoulder point, by the elbow, to the wrist bone.",
        Joined(Taut("yoke", "nape", "over_yoke", "shoulder"),
               Straight(("shoulder", "elbow", "wrist"))),
        paired=True, chart_synonyms=("sleeve",),
    ),
    Definition(
        "shoulder_to_elbow", "length", "arms", 32,
        "From the shoulder point to the elbow.",
        Straight(("shoulder", "elbow")),
        paired=True, valentina="arm_shoulder_tip_to_elbow", freesewing="shoulderToElbow",
    ),
    Definition(
        "neck_point_to_bust", "length", "chest", 28,
        "From the neck point straight down the front to the level of the nipples.",
        Taut("torso", "neck_point", "forward", OnLevelLoop("nipples", "front", "neck_point")),
        paired=True, valentina="neck_side_to_bust_f", freesewing="hpsToBust",
    ),
    Definition(
        "neck_point_to_waist_front", "length", "chest", 43,
        "From the neck point straight down the front to the natural waist.",
        Taut("torso", "neck_point", "forward", OnLevelLoop(_WAISTLINE, "front", "neck_point")),
        paired=True, freesewing="hpsToWaistFront",
    ),
    Definition(
        "neck_point_to_waist_back", "length", "chest", 42,
        "From the neck point straight down the back to the natural waist.",
        Taut("torso", "neck_point", "backward", OnLevelLoop(_WAISTLINE, "back", "neck_point")),
        paired=True, freesewing="hpsToWaistBack",
    ),
    Definition(
        "front_length", "length", "chest", 36,
        "From the notch between the collarbones, down between the breasts, to the waist.",
        Taut("midline", "neck_front", "forward", OnLevelLoop("waist", "front", "neck_front")),
        valentina="neck_front_to_waist_flat_f",
    ),
    Definition(
        "neck_front_to_bust", "length", "chest", 20,
        "From the notch between the collarbones to the middle of a tape across the nipples.",
        Taut("midline", "neck_front", "forward", OnLevelLoop("nipples", "front", "neck_front")),
        valentina="neck_front_to_bust_f",
    ),
    Definition(
        "bust_span", "length", "chest", 19,
        "Straight distance between the nipples.",
        Straight(("nipple_left", "nipple_right")),
        valentina="bustpoint_to_bustpoint", freesewing="bustSpan",
    ),
    Definition(
        "bust_to_underbust", "length", "chest", 7,
        "From the nipple straight down the curve of the breast to the underbust.",
        Taut("torso", "nipple", "forward", OnLevelLoop("underbust", "front", "nipple")),
        paired=True, valentina="bustpoint_to_lowbust", freesewing="bustPointToUnderbust",
    ),
    Definition(
        "crotch_length", "length", "waist", 74,
        "From the natural waist in front, between the legs and over the seat, to the back.",
        Joined(_TO_CROTCH, Joined(
            Taut("midline", "crotch", "backward", _SEAT),
            Taut("midline", _SEAT, "backward", OnLevelLoop(_WAISTLINE, "back", "crotch")))),
        synonyms=("cross_seam",), freesewing="crossSeam",
    ),
    Definition(
        "crotch_length_front", "length", "waist", 36,
        "From the natural waist in front down to the crotch.",
        _TO_CROTCH,
        freesewing="crossSeamFront",
    ),
    Definition(
        "armpit_height", "length", "chest", 127,
        "Height of the armpits above the floor.",
        Drop("armpits"),
        valentina="height_armpit",
    ),
    Definition(
        "underbust_height", "length", "chest", 118,
        "Height of the underbust above the floor.",
        Drop("underbust"),
    ),
    Definition(
        "natural_waist_height", "length", "waist", 109,
        "Height of the natural waist above the floor.",
        Drop(_WAISTLINE),
        freesewing="waistToFloor",
    ),
    Definition(
        "waist_height", "length", "waist", 106,
        "Height of the waist above the floor.",
        Drop("waist"),
        valentina="height_waist_side",
    ),
    Definition(
        "trouser_waist_height", "length", "waist", 98,
        "Height of the trouser waist above the floor.",
        Drop("trouser_waist"),
    ),
    Definition(
        "hip_height", "length", "waist", 87,
        "Height of the seat above the floor, 60% of the way from the crotch to the hip joints.",
        # Not `Level("hip")`: on men it is 3 cm above the seat level of ASRAN and ANSUR II.
        Drop(Between("crotch", _HIP_JOINTS, 0.6)),
        valentina="height_hip",
    ),
    Definition(
        "thigh_height", "length", "legs", 77,
        "Height of the thigh's girth above the floor.",
        Drop(Level("thigh")),
        paired=True,
    ),
    Definition(
        "knee_height", "length", "legs", 47,
        "Height of the middle of the kneecap, and of the fold behind it, above the floor.",
        Drop("knee"),
        paired=True, valentina="height_knee",
    ),
)
# fmt: on

DEFINITIONS = {definition.name: definition for definition in _DEFINITION_TABLE}
#: The 57 measurement names, in column order. Values are in cm, except `shoulder_slope` in degrees.
#: `DEFINITIONS[name]` has each definition, after ISO 8559-1 or the pattern program that uses it.
MEASUREMENTS = tuple(DEFINITIONS)
GIRTHS = tuple(name for name in MEASUREMENTS if DEFINITIONS[name].kind == "girth")
LENGTHS = tuple(name for name in MEASUREMENTS if DEFINITIONS[name].kind == "length")
CHART_NAMES = {word: entry.name for entry in _DEFINITION_TABLE for word in entry.chart_synonyms}
PRIMARY_MEASUREMENTS = tuple(name for name in MEASUREMENTS if DEFINITIONS[name].is_primary)
# The first 20 lie on photo landmarks. They are the ellipse method's output and the 3D body's input.
BASIC_MEASUREMENTS = MEASUREMENTS[:20]
BASIC_GIRTHS = tuple(name for name in GIRTHS if {name, f"{name}_left"} & set(LANDMARKS))

# first <= second by definition, but they are equal so often that their estimates can cross.
_ORDERED_PAIRS = (
    ("natural_waist", "waist"),
    ("bicep", "full_bicep"),
    ("waist_height", "natural_waist_height"),
)

CM_PER_INCH = 2.54
INTERVAL_Z = 1.645  # half the width of a 90% interval, in standard deviations


def get_region_measurements(*regions: Region) -> tuple[str, ...]:
    """Return the names of the measurements in `regions`, in the order of `MEASUREMENTS`."""
    return tuple(name for name in MEASUREMENTS if DEFINITIONS[name].region in regions)


def group_by_region(names: Iterable[str]) -> dict[str, list[str]]:
    """Group `names` under display headings: the primary measurements, then the rest by region.

    >>> group_by_region(["wrist", "chest", "my_own"])
    {'Main measurements': ['chest'], 'Shoulders and arms': ['wrist'], 'Your own': ['my_own']}
    """
    names = list(names)
    groups = {"Main measurements": [name for name in PRIMARY_MEASUREMENTS if name in names]}
    for region, title in REGION_TITLES.items():
        groups[title] = [
            n
            for n in get_region_measurements(region)
            if n in names and n not in PRIMARY_MEASUREMENTS
        ]
    groups["Your own"] = [name for name in names if name not in DEFINITIONS]
    return {title: members for title, members in groups.items() if members}


def enforce_ordering(values: Mapping[str, float], taped: Container[str] = ()) -> dict[str, float]:
    """Clip `values` to the inequalities in `_ORDERED_PAIRS`, which hold on every body.

    Of a violating pair, the one later in `MEASUREMENTS` is adjusted, unless it is in `taped`.

    >>> enforce_ordering({"waist": 80.0, "natural_waist": 80.3, "bicep": 30.0, "full_bicep": 31.0})
    {'waist': 80.0, 'natural_waist': 80.0, 'bicep': 30.0, 'full_bicep': 31.0}
    >>> enforce_ordering({"bicep": 30.0, "full_bicep": 29.0}, taped=["full_bicep"])
    {'bicep': 29.0, 'full_bicep': 29.0}
    """
    ordered = dict(values)
    for pair in _ORDERED_PAIRS:
        if set(pair) <= ordered.keys() and ordered[pair[0]] > ordered[pair[1]]:
            fixed, adjusted = sorted(pair, key=lambda n: (n not in taped, MEASUREMENTS.index(n)))
            if adjusted not in taped:
                ordered[adjusted] = ordered[fixed]
    return ordered


def get_measurement_unit(name: str) -> str:
    """Return `cm` or `deg`. A user-defined measurement is a length."""
    return DEFINITIONS[name].unit if name in DEFINITIONS else "cm"


def get_column_name(name: str, kind: ColumnKind = "") -> str:
    """Return the results column of the measurement `name`.

    >>> get_column_name("chest"), get_column_name("shoulder_slope", "low")
    ('chest_cm', 'shoulder_slope_low_deg')
    """
    return "_".join(filter(None, (name, kind, get_measurement_unit(name))))
