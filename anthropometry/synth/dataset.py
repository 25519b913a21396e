"""Writes rendered people as a directory that `measure` and `evaluate` can read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import MEASUREMENTS, get_column_name
from anthropometry.io.atomic import replace_atomically
from anthropometry.io.outputs import check_output_directory
from anthropometry.io.photos import build_focal_exif, is_photo
from anthropometry.io.tables.writing import to_csv_bytes
from anthropometry.synth.everyday import everyday_scene, held_out_everyday_scene
from anthropometry.synth.photos import Background, render_photos
from anthropometry.synth.plain_room import in_plain_room
from anthropometry.synth.scene import Scene, make_held_out_scene, sample_scene, true_measurements
from anthropometry.synth.silhouettes import Rendering, render_silhouettes

Tables = dict[str, list[dict[str, Any]]]  # rows by filename


@dataclass(frozen=True)
class Series:
    """Selects the scenes that `write_people` renders, and the rendering options.

    Parameters
    ----------
    seed : int
    follows_guide : bool, optional
        Whether everyone follows the photo guide, or nobody. By default, half do.
    everyday : bool
        Whether to sample from `everyday_scene` instead of `sample_scene`.
    held_out : bool
        Whether to use the fixed test set, which ignores `seed`.
    silhouettes : bool
        Whether to write silhouettes instead of photos.
    height_px : int
        The image height.
    background : {"clear", "blurred", "noise", "black"}
    pictures : tuple of Path
        Images that replace the generated rooms.
    """

    seed: int = 0
    follows_guide: bool | None = None
    everyday: bool = False
    held_out: bool = False  # the fixed test set, which has no seed
    silhouettes: bool = False  # in place of photos
    height_px: int = 1280
    background: Background = "clear"
    pictures: tuple[Path, ...] = ()

    def make_scene(self, index: int) -> Scene:
        if self.everyday:
            return (
                held_out_everyday_scene(index)
                if self.held_out
                else everyday_scene(self.seed, index)
            )
        if self.held_out:
            return make_held_out_scene(index)
        scene = sample_scene(self.seed, index, self.follows_guide)
        return in_plain_room(scene) if self.follows_guide and not self.silhouettes else scene


def find_pictures(directory: Path) -> tuple[Path, ...]:
    pictures = tuple(
        sorted(path for path in directory.rglob("*") if path.is_file() and is_photo(path))
    )
    if not pictures:
        raise InputError(f"{directory} holds no pictures to use as backgrounds.")
    return pictures


def write_people(
    output_directory: Path,
    count: int,
    series: Series,
    map_function: Callable[[Callable[[int], Tables], Sequence[int]], Iterable[Tables]] = map,
) -> None:
    """Render people and write their images, `roster.csv`, `tape.csv` and `masks/`.

    Parameters
    ----------
    output_directory : Path
        It must be new or empty.
    count : int
        The number of people.
    series : Series
    map_function : callable
        A replacement for `map`, such as a parallel one, applied to the people's indices.

    Raises
    ------
    InputError
        If `output_directory` is not empty.
    """
    check_output_directory(output_directory)
    if output_directory.is_dir() and any(
        not path.name.startswith(".") for path in output_directory.iterdir()
    ):
        raise InputError(
            f"{output_directory} is not empty. Name a new folder, so that nothing is replaced."
        )
    people = list(map_function(partial(_write_person, output_directory, series), range(count)))
    for name in people[0]:
        with replace_atomically(output_directory / name) as temporary_path:
            temporary_path.write_bytes(
                to_csv_bytes([row for tables in people for row in tables[name]])
            )


def _write_person(output_directory: Path, series: Series, index: int) -> Tables:
    scene, person_id = series.make_scene(index), f"p{index + 1:03}"
    if series.silhouettes:
        views = render_silhouettes(scene, series.height_px)
    else:
        views = render_photos(scene, series.height_px, series.background, series.pictures)
    landmarks = []
    for name, view in zip(("front", "side"), views, strict=True):
        _write_view(output_directory, f"{person_id}_{name}", view)
        points = {
            f"{landmark}_{axis}_px": round(float(value), 1)
            for landmark, point in view.landmarks_px.items()
            for axis, value in zip("xy", point, strict=True)
        }
        landmarks.append({"id": person_id, "view": name, **points})
    person, truth_cm = scene.person, true_measurements(scene)
    roster = {"height_cm": person.height_cm, "weight_kg": person.weight_kg, "sex": person.sex}
    tape = {get_column_name(name): round(truth_cm[name], 1) for name in MEASUREMENTS}
    return {
        "roster.csv": [{"id": person_id, **roster, "fit": scene.outfit.fit}],
        "tape.csv": [{"id": person_id, **tape}],
        "masks/landmarks.csv": landmarks,
    }


def _write_view(output_directory: Path, stem: str, view: Rendering) -> None:
    exif = build_focal_exif(view.focal_px, view.coverage)
    files = {f"masks/{stem}.png": view.mask * np.uint8(255), f"masks/parts/{stem}.png": view.parts}
    files |= {f"{stem}.png": view.coverage} if view.image is None else {f"{stem}.jpg": view.image}
    for name, pixels in files.items():
        with replace_atomically(output_directory / name) as temporary_path:
            PIL.Image.fromarray(pixels).save(
                temporary_path, exif=exif, quality=90, compress_level=3
            )
