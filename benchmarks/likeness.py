"""Similarity of rendered silhouettes to real ones: `python -m benchmarks.likeness`."""

import cv2
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict

from anthropometry import synth
from anthropometry.training.segmenter.sources import read_labelled_archive
from benchmarks.data import DATA_DIRECTORY, WORK_DIRECTORY
from benchmarks.tables import print_table

SUBJECT_COUNT, BAND_COUNT, HEIGHT_PX, WIDTH_PX = 500, 25, 200, 120


def normalise_mask(mask: np.ndarray) -> np.ndarray:
    """Scale the silhouette to `HEIGHT_PX` and centre it horizontally."""
    left, top, width, height = cv2.boundingRect(np.uint8(mask > 127))
    scale = HEIGHT_PX / height
    transform = np.array(
        [[scale, 0, WIDTH_PX / 2 - scale * (left + width / 2)], [0, scale, -scale * top]]
    )
    return cv2.warpAffine(mask, transform, (WIDTH_PX, HEIGHT_PX))


def compute_band_features(mask: np.ndarray) -> np.ndarray:
    """Compute the area and the span of each band of rows, as fractions of the height."""
    inside = mask > 127
    span = WIDTH_PX - inside.argmax(axis=1) - inside[:, ::-1].argmax(axis=1)
    return np.reshape([inside.sum(axis=1), span], (2 * BAND_COUNT, -1)).mean(axis=1) / HEIGHT_PX


def compute_nearest_distance(real: np.ndarray, rendered: np.ndarray) -> float:
    distances = np.abs(real[:, None] - rendered).mean(axis=2)
    return float(100 * distances.min(axis=1).mean())


def main() -> None:
    series = {
        "careless": lambda index: synth.sample_scene(9, index, follows_guide=False),
        "everyday": lambda index: synth.everyday_scene(9, index),
    }
    masks = {
        name: [
            normalise_mask(synth.render_silhouettes(make_scene(i), 480)[0].coverage)
            for i in range(SUBJECT_COUNT)
        ]
        for name, make_scene in series.items()
    }
    masks["street"] = [
        normalise_mask(mask)
        for _, mask in read_labelled_archive(DATA_DIRECTORY / "street/train.zip")
    ]
    masks["door"] = [
        normalise_mask(cv2.imread(str(p), 0)) for p in sorted(DATA_DIRECTORY.glob("door/masks/*"))
    ]
    features = {
        name: np.array([compute_band_features(normalised) for normalised in group])
        for name, group in masks.items()
    }
    rows = []
    for name in series:
        samples = np.vstack([features[name], features["street"][:SUBJECT_COUNT]])
        is_real = np.arange(len(samples)) >= SUBJECT_COUNT
        predictions = cross_val_predict(RandomForestClassifier(random_state=0), samples, is_real)
        distances = {
            real: compute_nearest_distance(features[real], features[name])
            for real in ("street", "door")
        }
        rows.append(
            {
                "rendered": name,
                "told from street, %": f"{100 * np.mean(predictions == is_real):.0f}",
            }
            | {
                f"{real} to nearest, % of height": f"{distance:.2f}"
                for real, distance in distances.items()
            }
        )
    print_table("Front outlines", rows)
    sheet = np.vstack([np.hstack((2 * group)[:12]) for group in masks.values()])
    cv2.imwrite(str(WORK_DIRECTORY / "likeness.png"), sheet)


if __name__ == "__main__":
    main()
