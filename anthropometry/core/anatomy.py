"""The named parts and points of a body. Left and right are the person's own."""

from enum import IntEnum

SIDES = ("left", "right")


class Part(IntEnum):
    """The body part label of a silhouette pixel. Left and right are the person's own.

    Attributes
    ----------
    BACKGROUND, HEAD, TORSO, ARM_LEFT, ARM_RIGHT, LEG_LEFT, LEG_RIGHT : int
        0 to 6, in this order. `HEAD` includes the neck.
    """

    BACKGROUND = 0
    HEAD = 1
    TORSO = 2
    ARM_LEFT = 3
    ARM_RIGHT = 4
    LEG_LEFT = 5
    LEG_RIGHT = 6


# A landmark named after a girth is the centre of that girth's tape loop.
_MIDLINE_LANDMARK_PARTS = {
    "head_top": Part.HEAD,  # top of the skull, under any hair
    "head": Part.HEAD,
    "neck": Part.HEAD,
    "nape": Part.TORSO,  # the seventh neck vertebra
    "chest": Part.TORSO,
    "underbust": Part.TORSO,
    "waist": Part.TORSO,
    "abdomen": Part.TORSO,
    "hip": Part.TORSO,
    "crotch": Part.TORSO,
}
_PAIRED_LANDMARK_PARTS = {
    "shoulder": "TORSO",  # the acromion
    "armpit": "TORSO",
    "bicep": "ARM_{}",
    "elbow": "ARM_{}",
    "forearm": "ARM_{}",
    "wrist": "ARM_{}",
    "thigh": "LEG_{}",
    "knee": "LEG_{}",
    "calf": "LEG_{}",
    "ankle": "LEG_{}",
    "sole": "LEG_{}",  # the bare sole, straight below the ankle
}

LANDMARK_PARTS: dict[str, Part] = _MIDLINE_LANDMARK_PARTS | {
    f"{name}_{side}": Part[part.format(side.upper())]
    for name, part in _PAIRED_LANDMARK_PARTS.items()
    for side in SIDES
}
#: The 32 landmark names, in the row order of landmark arrays. Paired ones end in `_left` or
#: `_right`. A landmark named after a girth is the centre of that girth's loop.
LANDMARKS = tuple(LANDMARK_PARTS)


def mirror_name(name: str) -> str:
    """Swap the `_left` or `_right` suffix of a landmark or part name.

    >>> mirror_name("knee_left"), mirror_name("waist")
    ('knee_right', 'waist')
    """
    stem, _, side = name.rpartition("_")
    return f"{stem}_{SIDES[1 - SIDES.index(side)]}" if side in SIDES else name


MIRRORED_LANDMARKS = [LANDMARKS.index(mirror_name(name)) for name in LANDMARKS]
MIRRORED_PARTS = [Part[mirror_name(part.name.lower()).upper()] for part in Part]
