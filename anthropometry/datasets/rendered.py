"""Data sets of rendered people: six that ship with the package, and any number on demand."""

import tempfile
from pathlib import Path

import pandas as pd

from anthropometry.datasets.bunch import Dataset, build_dataset, validate_integer
lazy from anthropometry.synth.dataset import Series, write_people

DEMO_DIRECTORY = Path(__file__).parent / "demo"
MIN_HEIGHT_PX = 200  # a smaller image leaves the person too small to measure
_VIEWS = ("front", "side")
_DESCRIPTION = (
    "Rendered people with exact heights and weights. The targets are the virtual tailor's "
    "measurements of the unclothed body, in cm."
)


def load_demo(*, return_X_y: bool = False) -> Dataset:
    """Load colour photos of six rendered people who follow the photo guide.

    Parameters
    ----------
    return_X_y : bool
        Whether to return `(data, target)` instead of a Bunch.

    Returns
    -------
    Bunch
        As `anthropometry.datasets` describes, with paths as photos and 20 targets. It also has
        `masks`, the true `front` and `side` masks; `landmarks`, the true `<name>_x_px` and
        `<name>_y_px` by id and view; and the read-only `directory` of photos and `roster.csv`.

    Examples
    --------
    >>> load_demo().target.loc["p003", ["chest_cm", "waist_cm"]].tolist()
    [85.4, 73.1]
    """
    table, target, masks, landmarks = _read_directory(DEMO_DIRECTORY, ".jpg")
    extras = {"masks": masks, "landmarks": landmarks, "directory": DEMO_DIRECTORY}
    return build_dataset(table, target, _DESCRIPTION, return_X_y, **extras)


def make_people(
    count: int = 100,
    *,
    seed: int = 0,
    photos: bool = False,
    everyday: bool = False,
    height_px: int = 640,
    return_X_y: bool = False,
) -> Dataset:
    """Render random people, in memory.

    Parameters
    ----------
    count : int
        The number of people. A larger count extends the same series.
    seed : int
        Selects the series. Different seeds share no id, so their tables can be concatenated.
    photos : bool
        Whether to render colour photos in a room instead of silhouettes, which are faster.
    everyday : bool
        Whether people dress, stand and hold the camera as they like, or follow the photo guide.
    height_px : int
        The image height.
    return_X_y : bool
        Whether to return `(data, target)` instead of a Bunch.

    Returns
    -------
    Bunch
        As `anthropometry.datasets` describes, with JPEG or PNG bytes as photos. It also has
        `masks` and `landmarks`, as for `load_demo`.

    Raises
    ------
    InputError
        If `count`, `seed` or `height_px` is not an integer in range.
    """
    validate_integer("count", count, 1)
    validate_integer("seed", seed, 0)
    validate_integer("height_px", height_px, MIN_HEIGHT_PX)
    series = Series(
        seed,
        follows_guide=None if everyday else True,
        everyday=everyday,
        silhouettes=not photos,
        height_px=height_px,
    )
    with tempfile.TemporaryDirectory() as directory:
        write_people(Path(directory), count, series)
        tables = _read_directory(Path(directory), ".jpg" if photos else ".png")
        table, target, masks, landmarks = (
            frame.rename(index=lambda person_id: f"{seed}-{person_id}", level="id")
            for frame in tables
        )
        masks = masks.map(Path.read_bytes)
        table = table.assign(person=table.index, **table[list(_VIEWS)].map(Path.read_bytes))
    return build_dataset(table, target, _DESCRIPTION, return_X_y, masks=masks, landmarks=landmarks)


def _read_directory(directory: Path, suffix: str) -> tuple[pd.DataFrame, ...]:
    """Read the output of `write_people`: the roster with photo paths, tape, masks and landmarks."""
    roster, tape = (
        pd.read_csv(directory / name, index_col="id") for name in ("roster.csv", "tape.csv")
    )

    def list_paths(parent: Path, suffix: str) -> pd.DataFrame:
        paths = {
            view: [parent / f"{id_}_{view}{suffix}" for id_ in roster.index] for view in _VIEWS
        }
        return pd.DataFrame(paths, roster.index)

    return (
        roster.join(list_paths(directory, suffix)).assign(person=roster.index),
        tape.filter(regex="_cm$"),
        list_paths(directory / "masks", ".png"),
        pd.read_csv(directory / "masks" / "landmarks.csv", index_col=["id", "view"]),
    )
