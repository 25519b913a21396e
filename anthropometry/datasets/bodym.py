"""BodyM (Ruiz et al. 2022): real people's silhouettes, with measurements from 3D scans."""

import tempfile
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.datasets.bunch import Dataset, build_dataset, validate_integer
from anthropometry.training.bodym import BODYM_COLUMNS, read_split, unpack_masks

PHOTO_MAP_FILE = "subject_to_photo_map.csv"
_DESCRIPTION = (
    "BodyM (Ruiz et al. 2022), CC BY-NC 4.0: silhouettes of real people. The targets are vertex "
    "paths on a mesh fitted to each 3D scan, in cm. Their girths are about 3 cm above a tape's."
)


def load_bodym(
    path: Path | str,
    split: str = "train",
    *,
    count: int | None = None,
    all_pairs: bool = False,
    return_X_y: bool = False,
) -> Dataset:
    """Load one split of your copy of BodyM. Nothing is downloaded.

    Parameters
    ----------
    path : path
        The publisher's download, which has a directory for each split, or one of those.
    split : str
        Such as "train", "testA" or "testB". It is ignored if `path` is itself a split.
    count : int, optional
        The maximum number of people, from the start of the split.
    all_pairs : bool
        Whether each pair of silhouettes has a row, instead of only each person's first. Then
        pass `data.person` as the `groups` of `GroupKFold`.
    return_X_y : bool
        Whether to return `(data, target)` instead of a Bunch.

    Returns
    -------
    Bunch
        As `anthropometry.datasets` describes, with 13 targets. Photos are paths, or PNG bytes if
        the split is run-length encoded.

    Raises
    ------
    InputError
        If `path` holds no such split, or its tables are not BodyM's.
    """
    root = Path(path).expanduser().absolute()
    directory = root if (root / PHOTO_MAP_FILE).exists() else root / split
    try:
        table = read_split(directory)
    except (OSError, LookupError, ValueError) as error:
        splits = sorted(file.parent.name for file in root.glob(f"*/{PHOTO_MAP_FILE}"))
        raise InputError(
            f"Cannot read a BodyM split from {directory}: {error}. "
            f"The splits in {root} are: {', '.join(splits) or 'none'}."
        ) from error
    if count is not None:
        validate_integer("count", count, 1)
        table = table[table.person.isin(table.person.unique()[:count])]
    if not all_pairs:
        table = table.drop_duplicates("person")
    with tempfile.TemporaryDirectory() as temporary_directory:
        mask_directory = unpack_masks(table, directory, Path(temporary_directory))
        photos = table[["front", "side"]].map(mask_directory.joinpath)
        if mask_directory != directory:
            photos = photos.map(Path.read_bytes)
    table = table.assign(**photos).set_index("id")
    return build_dataset(table, table[BODYM_COLUMNS], _DESCRIPTION, return_X_y)
