"""Saving the page's photos and a roster to a directory that `measure` can read.

A save writes the photos under unused names, and then replaces the roster atomically. After an
interruption at any point, every row still references the photos that were saved with it.
"""

import hashlib
import io
import logging
import os
import shutil
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import PIL.Image

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture, Person
from anthropometry.io.atomic import PRIVATE_MODE
from anthropometry.io.outputs import STATE_DIRECTORY, check_output_directory
from anthropometry.io.photos import build_capture_exif, get_hint_path
from anthropometry.io.state import REPLACED_DIRECTORY, list_replaced_directories, lock_roster
from anthropometry.io.tables.text import normalise_id, to_safe_filename
from anthropometry.io.tables.writing import write_csv
from anthropometry.web.identity import (
    Candidate,
    Identity,
    PossibleDuplicateError,
    assign_identifier,
    matches_name,
    select_candidate,
)
from anthropometry.web.saved_roster import Cells, SavedRoster, parse_cells
lazy from anthropometry import erasure

ROLES = ("front", "side")
_SAME_HEIGHT_TOLERANCE_CM = 1.5  # covers rounding to whole inches

log = logging.getLogger(__name__)


class Collection:
    """A directory of photos and `roster.csv`, which is reloaded for every save."""

    def __init__(self, directory: Path, member_ids: Sequence[str] = ()) -> None:
        check_output_directory(directory)
        self.directory, self.roster_path = directory, directory / "roster.csv"
        self._member_ids = member_ids
        self.read_roster()
        self.state_directory = directory / STATE_DIRECTORY
        for path in (directory, self.state_directory):
            path.mkdir(0o700, parents=True, exist_ok=True)
        with self._lock_roster():
            for temporary_path in directory.glob(".roster.*.draft.csv"):  # left by a killed server
                temporary_path.unlink()
        self._merge_legacy_rosters()

    def read_roster(self) -> SavedRoster:
        return SavedRoster(self.roster_path, self._member_ids)

    def save_person(
        self,
        identity: Identity,
        person: Person,
        captures: Mapping[str, Capture],
        unused_roles: Container[str] = (),
    ) -> str:
        """Save one person, and return their id. `unused_roles` were left out of the estimate.

        Raises
        ------
        PossibleDuplicateError
            If they must first confirm that an existing row is to be replaced.
        OSError
            If the save failed. The directory is then unchanged.
        """
        encoded = {role: _encode_capture(capture) for role, capture in captures.items()}
        digests = {role: _compute_pixel_digest(io.BytesIO(encoded[role][0])) for role in encoded}
        with self._lock_roster() as roster:
            rows = {row["id"]: row for row in roster.get_rows()}
            candidates = {
                identifier: self._compare_row(row, identity, person, digests, unused_roles)
                for identifier, row in rows.items()
                if self._is_candidate(row, identity, digests.get("front"))
            }
            old_id = select_candidate(candidates, identity)
            if candidates and not old_id and (identity.is_authenticated or not identity.is_new):
                raise PossibleDuplicateError(candidates)
            old_row = rows[old_id] if old_id else None
            identifier = assign_identifier(roster, identity.name, old_row)
            cells = build_person_cells(identifier, person) | dict.fromkeys(ROLES, "")
            with ExitStack() as rollback:
                for role, contents in encoded.items():
                    cells[role] = self._write_photo(identifier, role, contents, rollback)
                if old_id and (
                    old_id != identifier
                    or not (identity.is_authenticated or candidates[old_id].is_update)
                ):
                    self._back_up_row(rows[old_id], identifier, rollback)
                roster.upsert_row(cells if old_row else cells | identity.cells, old_id)
                roster.upsert_row(identity.tape_cells, identifier)
                roster.write()
                rollback.pop_all()
            if old_row:
                self._remove_photos(old_row, roster)
        return identifier

    def erase_person(self, identifier: str, is_confirmed: bool) -> erasure.ErasurePlan:
        """List everything that is saved of one person, and delete it if `is_confirmed`."""
        with self._lock_roster() as roster:
            if roster.restored_ids:  # `erasure` reads the ids from the file
                roster.write()
        run = erasure.erase_person if is_confirmed else erasure.plan_erasure
        return run(self.directory, identifier, id_column=roster.id_heading)

    @contextmanager
    def _lock_roster(self) -> Iterator[SavedRoster]:
        with lock_roster(self.directory):
            yield self.read_roster()

    def _is_candidate(self, row: Cells, identity: Identity, front_digest: bytes | None) -> bool:
        if identity.is_authenticated:
            return normalise_id(row["id"]) == normalise_id(identity.name)
        return (
            matches_name(row["id"], identity.name)
            or row["id"] == identity.previous_id
            or _has_digest(self.directory / row["front"], front_digest)
        )

    def _compare_row(
        self,
        row: Cells,
        identity: Identity,
        person: Person,
        digests: Mapping[str, bytes],
        unused_roles: Container[str],
    ) -> Candidate:
        paths = {role: self.directory / row[role] for role in ROLES}
        is_same = {role: _has_digest(paths[role], digests.get(role)) for role in ROLES}
        saved = parse_cells(row).person
        return Candidate(
            _get_save_time(paths["front"]),
            row["id"] == identity.previous_id,
            is_same["front"],
            bool(saved and abs(saved.height_cm - person.height_cm) < _SAME_HEIGHT_TOLERANCE_CM),
            [
                role
                for role in ROLES
                if paths[role].is_file() and not is_same[role]
                if role not in digests or role in unused_roles
            ],
        )

    def _write_photo(self, id_: str, role: str, contents: list[bytes], rollback: ExitStack) -> str:
        suffixes = (f"_{number}" if number > 1 else "" for number in count(1))
        paths = (
            self.directory / f"{to_safe_filename(id_)}_{role}{suffix}.png" for suffix in suffixes
        )
        photo = next(path for path in paths if not (path.exists() or get_hint_path(path).exists()))
        for path, content in zip((photo, get_hint_path(photo)), contents, strict=False):
            path.touch(PRIVATE_MODE, exist_ok=False)
            rollback.callback(path.unlink)
            with path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # durable before the roster references it
        return photo.name

    def _back_up_row(self, old_row: Cells, identifier: str, rollback: ExitStack) -> None:
        """Back up `old_row` and its photos, since anyone with the shared link can claim a name.

        This and all earlier backups are named by the new `identifier`, so that `erase` finds them.
        """
        (backup_root := self.directory / REPLACED_DIRECTORY).mkdir(0o700, exist_ok=True)
        prefix = to_safe_filename(identifier)
        for path in list_replaced_directories(self.directory, old_row["id"]):
            rollback.callback(path.rename(path.with_stem(prefix)).rename, path)
        directory = Path(mkdtemp(prefix=f"{prefix}.", dir=backup_root))
        rollback.callback(shutil.rmtree, directory)
        for name in (old_row[role] for role in ROLES if Path(old_row[role]).name == old_row[role]):
            for file in filter(
                Path.is_file, (self.directory / name, get_hint_path(self.directory / name))
            ):
                shutil.copy(file, directory)
        with (directory / "roster.csv").open("wb") as roster:
            write_csv(roster, [list(old_row), list(old_row.values())])
        log.warning(
            "%s is being replaced. The earlier photos and row are in %s.", old_row["id"], directory
        )

    def _remove_photos(self, old_row: Cells, roster: SavedRoster) -> None:
        in_use = {row[role] for row in roster.get_rows() for role in ROLES}
        for name in {old_row[role] for role in ROLES} - in_use:
            if name and Path(name).name == name:  # the organiser may have entered another path
                with suppress(OSError):  # the save succeeded, even if a viewer locks the old photo
                    (self.directory / name).unlink()
                    get_hint_path(self.directory / name).unlink()

    def _merge_legacy_rosters(self) -> None:
        """Merge the `roster.new-N.csv` files that 0.1.0 wrote while the roster was locked."""
        for path in sorted(self.directory.glob("roster.new-*.csv")):
            with self._lock_roster() as roster:
                for row in SavedRoster(path).get_rows():
                    if not roster.find_row(row["id"]) and (self.directory / row["front"]).is_file():
                        roster.upsert_row(row)
                        log.warning("%s was only in %s, and joins the roster.", row["id"], path)
                roster.write()
            path.replace(path.with_name(path.name.replace(".new-", ".merged-")))


def build_person_cells(identifier: str, person: Person) -> Cells:
    values = {"height_cm": person.height_cm, "weight_kg": person.weight_kg, "sex": person.sex}
    return {"id": identifier} | {heading: str(value or "") for heading, value in values.items()}


def _has_digest(path: Path, digest: bytes | None) -> bool:
    """Compare by pixel digest, because PNG bytes differ between Pillow releases."""
    try:
        return bool(digest) and _get_cached_digest(path, path.stat().st_mtime_ns) == digest
    except OSError, PIL.Image.DecompressionBombError:  # not a photo that the page saved
        return False


@cache
def _get_cached_digest(path: Path, mtime_ns: int) -> bytes:
    """Memoise the digest by path and mtime, because every save compares all earlier photos."""
    return _compute_pixel_digest(path)


def _compute_pixel_digest(file: Path | io.BytesIO) -> bytes:
    with PIL.Image.open(file) as image:
        return hashlib.sha256(image.tobytes()).digest()


def _get_save_time(photo: Path) -> datetime | None:
    return datetime.fromtimestamp(photo.stat().st_mtime) if photo.is_file() else None


def _encode_capture(capture: Capture) -> list[bytes]:
    """Encode the photo as PNG, and a copy with any strokes. Neither has a location or timestamp."""
    image = capture.image
    images: list[Array] = [image if capture.cutout is None else np.dstack([image, capture.cutout])]
    if capture.hints is not None:
        images.append(painted := image.copy())
        painted[capture.hints > 0], painted[capture.hints < 0] = (0, 255, 0), (255, 0, 0)
    exif = build_capture_exif(capture).tobytes()  # a PNG needs it as bytes
    files = [io.BytesIO() for _ in images]
    for pixels, file in zip(images, files, strict=True):
        PIL.Image.fromarray(pixels).save(file, "PNG", exif=exif, compress_level=1)
    return [file.getvalue() for file in files]
