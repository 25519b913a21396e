"""Reading a split of BodyM (Ruiz et al. 2022) in its publisher's layout."""

import lzma
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from anthropometry.core.capture import Person
from anthropometry.io.atomic import replace_atomically
from anthropometry.io.tables.roster import RosterEntry
from anthropometry.pairing.record import SubjectRecord

# BodyM name -> our name. BodyM measures paths on a fitted mesh, so each has an offset from ours.
MEASUREMENT_NAME_MAP = {
    **{name: name for name in ("chest", "waist", "hip", "thigh", "calf", "ankle")},
    **{name: name for name in ("bicep", "forearm", "wrist")},
    "shoulder-breadth": "shoulder_breadth",
    "arm-length": "arm_length",
    "shoulder-to-crotch": "shoulder_to_crotch",
    "leg-length": "outside_leg",
}
BODYM_MEASUREMENTS = list(MEASUREMENT_NAME_MAP.values())
BODYM_COLUMNS = [f"{name}_cm" for name in BODYM_MEASUREMENTS]
MASK_DIRECTORIES = ("mask", "mask_left")
PACKED_MASKS_FILE, MASK_SHAPE = "masks.runs.xz", (960, 720)


def read_split(directory: Path) -> pd.DataFrame:
    """Read one row per pair of masks: the roster columns, then `BODYM_COLUMNS`."""
    photos, people, measurements = (
        pd.read_csv(directory / f"{name}.csv", dtype={"subject_id": str, "photo_id": str})
        for name in ("subject_to_photo_map", "hwg_metadata", "measurements")
    )
    table = photos.merge(people).merge(measurements[["subject_id", *MEASUREMENT_NAME_MAP]])
    table = table.rename(columns={"photo_id": "id", "subject_id": "person", "gender": "sex"})
    table["front"], table["side"] = (f"{view}/" + table.id + ".png" for view in MASK_DIRECTORIES)
    return table.rename(columns=dict(zip(MEASUREMENT_NAME_MAP, BODYM_COLUMNS, strict=True)))


def unpack_masks(table: pd.DataFrame, directory: Path, cache_directory: Path) -> Path:
    """Return the directory of the masks in `table`: `directory`, or `cache_directory` if packed.

    A packed split is run-length encoded as little-endian uint32. For each row of the photo map,
    front then side, it holds the run count and the run lengths, row-major and background first.
    """
    if not (directory / PACKED_MASKS_FILE).exists():
        return directory
    values = np.frombuffer(lzma.decompress((directory / PACKED_MASKS_FILE).read_bytes()), "<u4")
    requested_ids, offset = set(table.id), 0
    for photo_id in pd.read_csv(directory / "subject_to_photo_map.csv", dtype=str).photo_id:
        for path in (cache_directory / view / f"{photo_id}.png" for view in MASK_DIRECTORIES):
            runs = values[offset + 1 : offset + 1 + int(values[offset])]
            offset += 1 + len(runs)
            if photo_id in requested_ids and not path.exists():
                levels = np.resize(np.array([0, 255], np.uint8), len(runs))
                with replace_atomically(path) as temporary_path:
                    cv2.imencode(".png", levels.repeat(runs).reshape(MASK_SHAPE))[1].tofile(
                        temporary_path
                    )
    return cache_directory


def build_subject_records(table: pd.DataFrame, directory: Path) -> list[SubjectRecord]:
    return [
        SubjectRecord(
            RosterEntry(row.id, Person(row.height_cm, row.weight_kg, row.sex)),
            directory / row.front,
            directory / row.side,
        )
        for row in table.itertuples()
    ]


def select_interval_rows(table: pd.DataFrame) -> pd.Series:
    """Select every second person to fit the shipped intervals. The others validate them."""
    return table.person.isin(sorted(set(table.person))[::2])
