"""How far a tight crop or a white border moves the girths, on the real front photos."""

import numpy as np
import pandas as pd

from anthropometry import Person
from anthropometry.core.arrays import Image
from anthropometry.io import read_photo
from anthropometry.pipeline import Options, measure_pair
from benchmarks.data import DATA_DIRECTORY
from benchmarks.everyday import TRUNK
from benchmarks.tables import publish_table

PERSON = Person(172)  # only differences are scored, so the true height is not needed
CROP_MARGIN, BORDER_WIDTH = 0.03, 0.1  # of the person's height, and of the photo's
MAX_SHIFT_CM = 3


def measure_shifts_cm(image: Image) -> dict[str, float]:
    """Return the largest change in a trunk girth for each reframing of `image`."""
    original = measure_pair(image, None, PERSON, Options())
    left, top, width, height = original.front.silhouette.box_px
    margin, border = round(CROP_MARGIN * height), round(BORDER_WIDTH * len(image))
    rows = slice(max(top - margin, 0), top + height + margin)
    variants = {
        "Crop": image[rows, max(left - margin, 0) : left + width + margin],
        "White border": np.pad(image, [(border, border)] * 2 + [(0, 0)], constant_values=255),
    }
    results = {name: measure_pair(v, None, PERSON, Options()) for name, v in variants.items()}
    return {
        name: max(abs(result[girth].value_cm - original[girth].value_cm) for girth in TRUNK)
        for name, result in results.items()
    }


def main() -> None:
    paths = sorted(DATA_DIRECTORY.glob("*door/images/*_front.jpg"))  # `door` and `indoor`
    shifts_cm = pd.DataFrame(measure_shifts_cm(read_photo(path).image) for path in paths)
    publish_table(
        "framing.shifts",
        [
            {
                "Change": name,
                "Median, cm": f"{column.median():.1f}",
                "Largest, cm": f"{column.max():.1f}",
                f"Over {MAX_SHIFT_CM} cm": f"{(column > MAX_SHIFT_CM).sum()} of {len(column)}",
            }
            for name, column in shifts_cm.items()
        ],
    )


if __name__ == "__main__":
    main()
