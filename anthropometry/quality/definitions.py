"""The definition of each check: its code, its message, and the measurements that it affects.

Retake lists are shared with other people, so no message contains a person's values.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from anthropometry.core.measurements import MEASUREMENTS, get_region_measurements
from anthropometry.core.result import Flag, Status

_TRUNK_MEASUREMENTS = get_region_measurements("chest", "waist")
_ARM_MEASUREMENTS = get_region_measurements("arms")
_LEG_MEASUREMENTS = get_region_measurements("legs")


@dataclass(frozen=True)
class CheckDefinition:
    code: str
    cause: str
    remedy: str
    affects: tuple[str, ...] = MEASUREMENTS
    views: tuple[str, ...] = ()  # for a check that is always about the same photo

    def make_flag(self, status: Status) -> Flag:
        return Flag(self.code, status, f"{self.cause} {self.remedy}", self.affects, self.views)

    def flag_if(self, condition: bool, status: Status = "review") -> list[Flag]:
        return [self.make_flag(status)] if condition else []

    def flag_if_above(
        self, value: float, review_threshold: float, failure_threshold: float = math.inf
    ) -> list[Flag]:
        """Return a flag with the status of the highest threshold that `value` exceeds, if any."""
        return self.flag_if(
            value > review_threshold, "failed" if value > failure_threshold else "review"
        )


# Image quality
TOO_SMALL = CheckDefinition(
    "too_small",
    "The person is too small in the picture.",
    "Retake it from closer, or send the original file.",
)
TOO_DARK = CheckDefinition("too_dark", "The picture is too dark.", "Retake it with the lights on.")
BLURRED = CheckDefinition(
    "blurred",
    "The person is blurred.",
    "Retake it in good light, with the camera steady and the person still.",
)

# Framing
SEVERAL_PEOPLE = CheckDefinition(
    "several_people",
    "There seems to be more than one person.",
    "Retake it with nobody else in view, and no mirror.",
)
NOT_A_PERSON = CheckDefinition(
    "not_a_person",
    "No whole person was found standing.",
    "Retake it with one person standing in front of a plain wall.",
)
HEAD_CUT_OFF = CheckDefinition(
    "head_cut_off", "The head is cut off.", "Retake it with space above the head."
)
FEET_CUT_OFF = CheckDefinition(
    "feet_cut_off",
    "The feet are cut off or hidden.",
    "Retake it with both feet in view, on a floor that they stand out from.",
)
SIDE_CUT_OFF = CheckDefinition(
    "side_cut_off",
    "Part of the person is beyond the picture's side.",
    "Retake it with the person in the middle.",
)
UNCERTAIN_OUTLINE = CheckDefinition(
    "uncertain_outline",
    "The person's outline is uncertain.",
    "Retake it a step away from a plain wall, in even light and clothes of another colour.",
)

# Stance
SIDEWAYS = CheckDefinition(
    "not_upright",
    "The person is upside down or lies sideways in the picture.",
    "Turn the picture the right way up, or retake it.",
)
STOOPED = CheckDefinition(
    "not_upright",
    "The person is bending, leaning or sitting.",
    "Retake it standing tall, with straight legs.",
)
BODY_TURNED = CheckDefinition(
    "turned",
    "The person stands at an angle.",
    "Retake it square to the camera: facing it for the front, a quarter turn for the side.",
)
RAISED_ARM = CheckDefinition(
    "raised_arm",
    "An arm is raised, bent or partly hidden, as in a mirror selfie.",
    "Retake it with both arms straight and low, using a timer or a helper.",
    (*_TRUNK_MEASUREMENTS, *_ARM_MEASUREMENTS, "neck", "shoulder_to_crotch"),
)
ARMS_AGAINST_BODY = CheckDefinition(
    "arms_against_body",
    "The arms are against the body, which hides its sides.",
    "Retake it with the hands two hand-widths from the hips.",
    (*_TRUNK_MEASUREMENTS, *_ARM_MEASUREMENTS),
)
LEGS_TOGETHER = CheckDefinition(
    "legs_together",
    "The legs are together, or under a skirt.",
    "Retake it in shorts or leggings, with the feet hip-width apart.",
    ("hip", *_LEG_MEASUREMENTS),
)

ARM_FORWARD = CheckDefinition(
    "arm_forward",
    "In the side photo an arm is ahead of the belly, and adds to the body's depth.",
    "Retake it with the arms hanging straight down.",
    _TRUNK_MEASUREMENTS,
    views=("side",),
)

CAMERA_ANGLE = CheckDefinition(
    "camera_angle",
    "The camera looks steeply up or down, which distorts the body.",
    "Retake it with the phone upright, at about waist height.",
)

# Clothing
LOOSE_CLOTHES = CheckDefinition(
    "loose_clothes",
    "Loose clothes seem to hide the body's shape.",
    "Retake it in close-fitting clothes.",
    (*_TRUNK_MEASUREMENTS, "bicep", "forearm", *_LEG_MEASUREMENTS),
)
LONG_SLEEVES = CheckDefinition(
    "loose_clothes",
    "A long-sleeved top, such as a jumper, may be hiding the body's shape.",
    "Retake it in close-fitting clothes, such as a tight T-shirt.",
    LOOSE_CLOTHES.affects,
)
HIGH_HAIR_OR_HAT = CheckDefinition(
    "high_hair_or_hat",
    "A hat or high hair hides the top of the head, which sets the scale.",
    "Retake it with no hat, and the hair flat or tied at the back.",
)
SHOES = CheckDefinition(
    "shoes",
    "Shoes or heels hide the soles of the feet, which set the scale.",
    "Retake it barefoot or in socks.",
)

# Consistency of the pair
FRONT_ONLY = CheckDefinition(
    "front_only",
    "There is no side photo, so depths are inferred and the intervals are wider.",
    "Add a side photo for closer values.",
    affects=(),  # the estimator already widens its intervals for a front photo alone
)
SIDE_LEFT_OUT = Flag("side_left_out", "ok", "The estimate rests on the front photo alone.")
NO_PHOTO = CheckDefinition(
    "roster_only",
    "No photo was used, so the values are those usual for the details given.",
    "Photos or a taped chest give closer ones.",
    affects=(),
)
TOO_LITTLE_INPUT = CheckDefinition(
    "too_little_input",
    "There is too little to estimate the body from.",
    "Give the weight, a taped chest, waist or hip, or photos.",
    affects=(),
)
TWO_FRONTS = CheckDefinition(
    "two_fronts",
    "Both photos show the person from the front.",
    "Retake the side photo after a quarter turn.",
    views=("side",),
)
NO_FRONT = CheckDefinition(
    "two_sides",
    "No photo shows the person from the front.",
    "Retake the front photo facing the camera, with the arms away from the body.",
    views=("front",),
)
DIFFERENT_CLOTHES = CheckDefinition(
    "different_clothes",
    "The front and side photos show different clothes, so they may be of two people.",
    "Check that they belong together, or retake both.",
)
DIFFERENT_PEOPLE = CheckDefinition(
    "different_people",
    "The front and side photos do not seem to show the same person.",
    "Check that they belong together, or retake both.",
)
STRETCHED = CheckDefinition(
    "stretched",
    "The picture seems to have been squeezed or widened.",
    "Send the original file, as the camera saved it.",
)

# Consistency with the person's metadata
NO_WEIGHT = CheckDefinition(
    "no_weight", "The photos alone leave the size open.", "Give the weight as well.", affects=()
)
NO_TAPE = CheckDefinition(
    "no_tape", "The photos leave the size open.", "Give the waist, measured by tape.", affects=()
)
UNDER_18 = CheckDefinition("under_18", "Only adults can be measured from photos.", "Use a tape.")
WEIGHT_MISMATCH = CheckDefinition(
    "weight_mismatch",
    "The body in the photos does not fit the weight and height given.",
    "Check both, and their units. If they are right, bulky clothes may be the cause.",
)
UNUSUAL_WEIGHT = CheckDefinition(
    "weight_mismatch",
    "Next to nobody has this weight at this height.",
    "Check both, and their units.",
)
HEIGHT_MISMATCH = CheckDefinition(
    "height_mismatch",
    "The body's proportions do not fit the height given.",
    "Check the height and its unit. If it is right, give the weight as well.",
)
UNUSUAL_BODY = CheckDefinition(
    "unusual_body",
    "The body is outside the range of adults that the method knows.",
    "Check the height, or use a tape.",
)

# The estimate compensates for these. They are reported only as advice to narrow a wide interval.
COMPENSATED_CODES = {
    fault.code
    for fault in (
        ARMS_AGAINST_BODY,
        LEGS_TOGETHER,
        ARM_FORWARD,
        LOOSE_CLOTHES,
        HIGH_HAIR_OR_HAT,
        SHOES,
        FRONT_ONLY,
    )
}


def make_tape_conflict_flag(names: Sequence[str], evidence: str = "photos") -> Flag:
    formatted_names = " and ".join(name.replace("_", " ") for name in names)
    cause = f"The {evidence} contradict the tape value given for the {formatted_names}."
    return CheckDefinition(
        "tape_conflict", cause, "Check it, and its unit.", tuple(names)
    ).make_flag("review")
