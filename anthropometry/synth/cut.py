"""Garment parameters of an outfit on one body: hem heights and drape."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.synth.drape import Cloth
from anthropometry.synth.outfit import Fit, Outfit

ABSENT_HEM_CM = 1000.0  # a hem at this height covers no vertex

# Minimum and maximum taper, ease, bridge and folds; see `Cloth`.
_CLOTH_RANGES = {
    "tight": ((0.45, 0.0, 1, 0.0), (1.2, 0.25, 7, 0.06)),
    "regular": ((0.1, 0.3, 6, 0.1), (0.3, 1.0, 14, 0.35)),
    "loose": ((0.0, 1.0, 10, 0.25), (0.1, 2.6, 20, 0.6)),
}
# For ready-made garments: minimum and maximum taper, ease, bridge, folds, slack and flare.
_SHIRT_RANGES = {
    "tight": ((0.15, 0.0, 3, 0.0, 0.0, 0.0), (0.9, 0.3, 10, 0.12, 0.4, 0.1)),
    "regular": ((0.0, 0.1, 8, 0.1, 0.0, -0.3), (0.2, 0.9, 16, 0.4, 2.2, 0.6)),
    "loose": ((0.0, 0.6, 12, 0.2, 0.8, -0.5), (0.06, 2.0, 20, 0.6, 3.8, 1.5)),
}
_TROUSER_RANGES = {
    "tight": ((0.4, 0.0, 1, 0.0, 0.0, 0.0), (1.2, 0.2, 6, 0.06, 0.0, 0.1)),
    "regular": ((0.1, 0.1, 4, 0.08, 0.0, -0.3), (0.35, 0.8, 14, 0.3, 0.5, 0.4)),
    "loose": ((0.0, 0.6, 10, 0.2, 0.0, -1.2), (0.1, 1.8, 20, 0.5, 1.0, 0.6)),
}
_FLARE_CM = {"tight": (0, 0.3), "regular": (0.3, 2.0), "loose": (1.2, 3.2)}  # sleeves and shorts
_HAIR_CM = {
    "bald": (0.0, 0.0),
    "short": (0.4, 3.0),
    "full": (2.0, 4.5),
    "bun": (0.6, 2.4),
    "ponytail": (0.6, 2.4),
    "long": (1.0, 2.5),
}
_SOLE_CM = {
    "none": (0, 0),
    "socks": (0.1, 0.3),
    "slippers": (0.8, 2.5),
    "shoes": (1.2, 3.5),
    "heels": (0.4, 1),
}


@dataclass(frozen=True)
class Cut:
    """Garment dimensions. Heights are measured from the bare soles in the rest pose."""

    top: Cloth
    bottom: Cloth
    top_hem_cm: float
    neckline_cm: float  # its radius
    sleeve_cm: float  # from the shoulder point; negative leaves only straps
    waistband_cm: float
    pinch_cm: float  # how far the waistband presses into the body
    belt_cm: float
    bottom_hem_cm: float
    shoe_top_cm: float
    sole_cm: float
    heel_deg: float
    hair_cm: float
    hat_cm: float
    beard: bool
    short_sleeve: Cloth | None = None  # set if the sleeve is a separate mesh


def sample_cut(outfit: Outfit, landmarks_cm: dict[str, Array], male: bool) -> Cut:
    rng = np.random.default_rng([0, outfit.seed])
    y = {name.removesuffix("_left"): point[1] for name, point in landmarks_cm.items()}
    arm_cm = np.linalg.norm(landmarks_cm["wrist_left"] - landmarks_cm["shoulder_left"])
    rise = rng.uniform(0.35, 0.8) if male else rng.uniform(0.35, 1.1)
    waistband = y["hip"] + rise * (y["waist"] - y["hip"])
    shirt_hem = waistband if rng.random() < 0.3 else rng.uniform(y["crotch"] + 2, waistband - 2)
    top_hems = {"none": ABSENT_HEM_CM, "bra": y["underbust"] - 2, "tunic": y["knee"] + 12}
    sleeves = {"t_shirt": (0.2, 0.5), "long_sleeves": (0.75, 1.02), "tunic": (0.6, 1.02)}
    bottom_hems = {
        "none": (ABSENT_HEM_CM, ABSENT_HEM_CM),
        "briefs": (y["crotch"] - 2, y["crotch"] - 1),
        "shorts": (y["knee"] + 3, y["crotch"] - 5),
        "trousers": (y["ankle"] - 5, y["ankle"] + 8),
        "skirt": (y["ankle"] + 10, y["knee"] + 15),
    }
    tight, clothed = outfit.fit == "tight", outfit.bottom != "none"
    cut = Cut(
        top=_sample_fitted_cloth(rng, outfit.fit),
        bottom=_sample_fitted_cloth(rng, outfit.fit),
        top_hem_cm=top_hems.get(outfit.top, shirt_hem),
        neckline_cm=rng.uniform(6, 10) if outfit.top in sleeves else rng.uniform(9, 13),
        sleeve_cm=arm_cm * rng.uniform(*sleeves.get(outfit.top, (-0.07, -0.03))),
        waistband_cm=waistband,
        pinch_cm=rng.uniform(0, 0.8) * (tight and clothed),
        belt_cm=3.5 * (rng.random() < 0.4 and clothed),
        bottom_hem_cm=rng.uniform(*bottom_hems[outfit.bottom]),
        shoe_top_cm=y["ankle"] + rng.uniform(-4, 4) - ABSENT_HEM_CM * (outfit.shoes == "none"),
        sole_cm=rng.uniform(*_SOLE_CM[outfit.shoes]),
        heel_deg=rng.uniform(10, 25) * (outfit.shoes == "heels"),
        hair_cm=rng.uniform(*_HAIR_CM[outfit.hair]),
        hat_cm=rng.uniform(1.5, 5.5 if outfit.hat == "beanie" else 2.5) * (outfit.hat != "none"),
        beard=rng.random() < 0.3 and male and outfit.hair != "bald",
    )
    if outfit.shoes == "slippers":
        cut = replace(cut, shoe_top_cm=rng.uniform(2, 5))
    return _sample_ready_made_cut(rng, cut, outfit, y) if outfit.bottom_fit else cut


def _sample_ready_made_cut(rng: Generator, cut: Cut, outfit: Outfit, y: dict[str, float]) -> Cut:
    """Resample `cut` for ready-to-wear garments, whose shape is independent of the wearer."""

    def sample_cloth(low: tuple[float, ...], high: tuple[float, ...]) -> Cloth:
        taper, ease, bridge, folds, slack, flare = rng.uniform(low, high)
        return Cloth(taper, ease, round(bridge), folds, int(rng.integers(2**32)), slack, flare)

    bottom_fit = outfit.bottom_fit or outfit.fit
    top, bottom = (
        sample_cloth(*_SHIRT_RANGES[outfit.fit]),
        sample_cloth(*_TROUSER_RANGES[bottom_fit]),
    )
    if cut.top_hem_cm == cut.waistband_cm:  # tucked in, which draws it to the waist
        top = replace(top, taper=top.taper + 0.1, slack_cm=top.slack_cm / 3, flare_cm=-top.ease_cm)
    elif outfit.top in ("t_shirt", "long_sleeves") and outfit.fit != "tight":
        cut = replace(cut, top_hem_cm=cut.top_hem_cm - rng.uniform(0, 8))
    if outfit.bottom == "shorts":
        taper = bottom.taper if bottom_fit == "tight" else rng.uniform(0, 0.08)
        bottom = replace(bottom, taper=taper, flare_cm=rng.uniform(*_FLARE_CM[bottom_fit]))
        cut = replace(cut, bottom_hem_cm=rng.uniform(y["knee"] - 2, y["crotch"] - 6))
    if outfit.top == "t_shirt":
        flare_cm = rng.uniform(*_FLARE_CM[outfit.fit])
        sleeve = Cloth(0.3 if outfit.fit == "tight" else 0.05, 0.1, 8, flare_cm=flare_cm)
        cut = replace(cut, short_sleeve=sleeve)
    pinch_cm, hair_cm = cut.pinch_cm * (bottom_fit == "tight"), cut.hair_cm * rng.uniform(1, 1.4)
    return replace(cut, top=top, bottom=bottom, pinch_cm=pinch_cm, hair_cm=hair_cm)


def _sample_fitted_cloth(rng: Generator, fit: Fit) -> Cloth:
    taper, ease_cm, bridge_cm, folds_cm = rng.uniform(*_CLOTH_RANGES[fit])
    return Cloth(taper, ease_cm, round(bridge_cm), folds_cm, int(rng.integers(2**32)))
