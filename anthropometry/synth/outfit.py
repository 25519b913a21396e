"""What a person wears, and their hair and skin."""

from dataclasses import dataclass
from typing import Literal

from numpy.random import Generator

from anthropometry.core.capture import Sex
from anthropometry.synth.sampling import sample_key

Fit = Literal["tight", "regular", "loose"]
Top = Literal["none", "bra", "vest", "t_shirt", "long_sleeves", "tunic"]
Bottom = Literal["none", "briefs", "shorts", "trousers", "skirt"]
Hair = Literal["bald", "short", "full", "bun", "ponytail", "long"]
Hat = Literal["none", "beanie", "cap"]
Shoes = Literal["none", "socks", "slippers", "shoes", "heels"]


@dataclass(frozen=True)
class Outfit:
    """A person's clothes, hair and skin. The default is unclothed and bald.

    Parameters
    ----------
    fit : {"tight", "regular", "loose"}
    top : {"none", "bra", "vest", "t_shirt", "long_sleeves", "tunic"}
    bottom : {"none", "briefs", "shorts", "trousers", "skirt"}
    hair : {"bald", "short", "full", "bun", "ponytail", "long"}
    hat : {"none", "beanie", "cap"}
    shoes : {"none", "socks", "slippers", "shoes", "heels"}
    skin_tone : float
        From 0, the palest, to 1, the darkest.
    seed : int
        Determines hems, ease, folds, colours and patterns.
    bottom_fit : {"tight", "regular", "loose"}, optional
        If set, the garments are ready-made, and `fit` applies to the top only.
    """

    fit: Fit = "tight"
    top: Top = "none"
    bottom: Bottom = "none"
    hair: Hair = "bald"
    hat: Hat = "none"
    shoes: Shoes = "none"
    skin_tone: float = 0.5  # 0 is the palest and 1 the darkest
    seed: int = 0  # determines hems, ease, folds, colours and patterns
    # If set, the garments are ready-made: each has its own fit, and sleeves and shorts flare.
    bottom_fit: Fit | None = None


def sample_outfit(rng: Generator, sex: Sex, follows_guide: bool) -> Outfit:
    """Sample an outfit. `follows_guide` means tight clothes, flat or tied hair, no hat or shoes."""
    female, unguided = sex == "female", not follows_guide
    fits: dict[Fit, float] = {"tight": 1, "regular": 3 * unguided, "loose": 1.5 * unguided}
    fit = sample_key(rng, fits)
    tight = fit == "tight"
    tops: dict[Top, float] = {
        "none": 4 * (tight and not female),
        "bra": 4 * (tight and female),
        "vest": 2 if tight else 0.5,
        "t_shirt": 3,
        "long_sleeves": 1.5 if tight else 4,
        "tunic": 2 * (fit == "loose"),
    }
    bottoms: dict[Bottom, float] = {
        "briefs": 2 * tight,
        "shorts": 4 if tight else 1,
        "trousers": 3 if tight else 5,
        "skirt": 1.2 * (female and not tight),
    }
    hair: dict[Hair, float] = {
        "bald": 0.1 if female else 1.5,
        "short": 2 if female else 6,
        "full": (1 if female else 2) * (1 if unguided else 0.5),
        "bun": 4 if female else 0.2,
        "ponytail": 2 if female else 0.2,
        "long": unguided * (6 if female else 0.3),
    }
    hats: dict[Hat, float] = {"none": 8, "beanie": 0.7 * unguided, "cap": 0.7 * unguided}
    shoes: dict[Shoes, float] = {
        "none": 2,
        "socks": 1,
        "shoes": 6 * unguided,
        "heels": 0.8 * (unguided and female),
    }
    return Outfit(
        fit=fit,
        top=sample_key(rng, tops),
        bottom=sample_key(rng, bottoms),
        hair=sample_key(rng, hair),
        hat=sample_key(rng, hats),
        shoes=sample_key(rng, shoes),
        skin_tone=rng.random(),
        seed=int(rng.integers(2**32)),
    )
