"""No row of a collection directory is lost or duplicated."""

import errno
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from anthropometry import pipeline
from anthropometry.batch import measure_folder
from anthropometry.core.capture import Capture, Person
from anthropometry.core.errors import InputError
from anthropometry.io.photos import read_photo
from anthropometry.pairing.matching import pair_directory
from anthropometry.sizing import load_sizers
from anthropometry.web.collection import ROLES, Collection
from anthropometry.web.identity import Identity, PossibleDuplicateError
from anthropometry.web.service import MeasurementService


def add_person(
    directory, name, shade, height_cm=170, roles=ROLES, unused_roles=(), **identity_options
):
    """Save through a new `Collection`, as after a restart. `shade` distinguishes the photos."""
    photos = {
        role: Capture(np.full((8, 6, 3), (shade, index, 0), np.uint8), (6, 8))
        for index, role in enumerate(roles)
        if role in ROLES  # any other only changes the next photo
    }
    return Collection(directory).save_person(
        Identity(name, **identity_options), Person(height_cm), photos, unused_roles
    )


def read_saved_people(directory):
    """Return each id's height and shade, as `measure` would pair them."""
    people = {}
    for record in pair_directory(directory).records:
        (shade,) = {read_photo(path).image[0, 0, 0] for path in (record.front, record.side)}
        people[record.entry.id] = (record.entry.person.height_cm, shade)
    return people


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def test_a_duplicate_name_needs_confirmation_and_replaces_no_row(tmp_path):
    add_person(tmp_path, "Sam", 1)
    with pytest.raises(PossibleDuplicateError) as error:
        add_person(tmp_path, "sam", 2, 180, previous_id="Sam")
    assert list(error.value.candidates) == ["Sam"]
    assert add_person(tmp_path, "Sam", 2, 180, is_new=True) == "Sam-2"
    assert add_person(tmp_path, "Sam", 3, 181, replaces_id="Sam-2") == "Sam-2"
    assert read_saved_people(tmp_path) == {"Sam": (170, 1), "Sam-2": (181, 3)}
    assert len(read_files(tmp_path)) == 5


def test_a_namesakes_own_row_is_offered_first(tmp_path):
    for shade, height_cm in enumerate((160, 180, 170)):
        add_person(tmp_path, "Sam", shade, height_cm, is_new=True)
    with pytest.raises(PossibleDuplicateError) as error:
        add_person(tmp_path, "Sam", 9, 180.3)
    candidates = error.value.candidates
    assert next(iter(candidates)) == "Sam-2"
    assert [candidate.has_same_height for candidate in candidates.values()] == [True, False, False]


@pytest.mark.parametrize("is_authenticated", [False, True])
@pytest.mark.parametrize(
    ("sent", "lost_roles"),
    [
        ({"roles": ["front"]}, ["side"]),
        ({"roles": ["front", "other", "side"], "unused_roles": ["side"]}, ["side"]),
        ({"roles": []}, ["front", "side"]),
    ],
)
def test_a_saved_photo_is_not_lost_without_confirmation(
    tmp_path, is_authenticated, sent, lost_roles
):
    add_person(tmp_path, "Sam", 1)
    before, sent = read_files(tmp_path), sent | {"is_authenticated": is_authenticated}
    with pytest.raises(PossibleDuplicateError) as error:
        add_person(tmp_path, "Sam", 1, previous_id="Sam", **sent)
    assert error.value.candidates["Sam"].lost_roles == lost_roles
    assert read_files(tmp_path) == before
    add_person(tmp_path, "Sam", 1, replaces_id="Sam", **sent)
    assert "Sam_side.png" not in read_files(tmp_path)


def test_a_row_without_photos_is_updated_from_its_own_page_only(tmp_path):
    add_person(tmp_path, "Sam", 1, roles=[])
    with pytest.raises(PossibleDuplicateError):
        add_person(tmp_path, "Sam", 1, 180, roles=[])
    add_person(tmp_path, "Sam", 1, 171, previous_id="Sam")
    assert read_saved_people(tmp_path) == {"Sam": (171, 1)}


def test_reworded_headings_and_changed_units_keep_one_column_each(tmp_path):
    add_person(tmp_path, "Sam", 1, cells={"chest_cm": "100", "size_override": ""})
    roster = tmp_path / "roster.csv"
    header = "Staff no,Height (m),Weight,Gender,Front photo,Side photo,Bust (cm),Size override"
    roster.write_text(f"{header}\nSam,1.7,,,Sam_front.png,Sam_side.png,100,\n")
    add_person(tmp_path, "Kim", 2, 165, cells={"chest_in": "36", "size_override": "XL"})
    add_person(tmp_path, "Sam", 1, tape_cells={"chest_tape_cm": "102", "hip_tape_cm": "99"})
    assert roster.read_text("utf-8-sig").splitlines()[0] == f"{header},hip_tape_cm"
    sam, kim = (record.entry for record in pair_directory(tmp_path, id_column="Staff no").records)
    assert sam.person == Person(170, tape_cm={"chest": 102, "hip": 99})
    assert (kim.person, kim.values["size_override"]) == (
        Person(165, tape_cm={"chest": 91.44}),
        "XL",
    )


def test_whoever_is_replaced_through_the_shared_link_can_be_restored(tmp_path):
    add_person(tmp_path, "Sam", 1)
    add_person(tmp_path, "Sam", 2, 180, replaces_id="Sam")
    add_person(tmp_path, "Sam", 3, 181, replaces_id="Sam", is_authenticated=True)
    assert read_saved_people(tmp_path) == {"Sam": (181, 3)}
    (backup_directory,) = (tmp_path / ".anthropometry" / "replaced").iterdir()
    assert read_saved_people(backup_directory) == {"Sam": (170, 1)}


def test_the_same_name_and_photos_are_one_person(tmp_path):
    add_person(tmp_path, "sam", 1)
    add_person(tmp_path, "Sam", 1, 171)
    assert read_saved_people(tmp_path) == {"Sam": (171, 1)}


@pytest.mark.parametrize("evidence", [{"shade": 1}, {"shade": 2, "previous_id": "Sma"}])
def test_a_corrected_name_is_not_a_second_person(tmp_path, evidence):
    add_person(tmp_path, "Sma", 1)
    with pytest.raises(PossibleDuplicateError):
        add_person(tmp_path, "Sam", **evidence)
    add_person(tmp_path, "Sam", replaces_id="Sma", **evidence)
    assert read_saved_people(tmp_path) == {"Sam": (170, evidence["shade"])}
    assert set(read_files(tmp_path)) == {"roster.csv", "Sam_front.png", "Sam_side.png"}


@pytest.mark.parametrize("name", ["Total", "007", "=1+1", "a/b", "N/A", "id"])
def test_any_name_stays_in_the_roster(tmp_path, name):
    add_person(tmp_path, name, 1)
    add_person(tmp_path, "Sam", 2)
    with pytest.raises(PossibleDuplicateError) as error:
        add_person(tmp_path, name, 3)
    assert list(error.value.candidates) == [name]


def test_the_organisers_edits_stay(tmp_path):
    add_person(tmp_path, "Sam", 1)
    edited = "Choir\n\nid;height_cm;weight_kg;sex;front;side;part;\n"
    edited += "Sam;170,5;;;Sam_front.png;Sam_side.png;bass;café\n"
    (tmp_path / "roster.csv").write_text(edited, "cp1252")
    add_person(tmp_path, "Kim", 2, cells={"role": "lead"})
    add_person(tmp_path, "Sam", 3, 172, replaces_id="Sam")
    assert (tmp_path / "roster.csv").read_text("utf-8-sig").splitlines() == [
        "Choir",
        "",
        "id,height_cm,weight_kg,sex,front,side,part,,role",
        "Sam,172,,,Sam_front_2.png,Sam_side_2.png,bass,café,",
        "Kim,170,,,Kim_front.png,Kim_side.png,,,lead",
    ]


def test_an_id_whose_zeros_a_spreadsheet_dropped_is_still_known(tmp_path):
    add_person(tmp_path, "007", 1)
    roster = tmp_path / "roster.csv"
    roster.write_bytes(roster.read_bytes().replace(b"007,", b"7,"))
    add_person(tmp_path, "007", 2, replaces_id="007")
    assert read_saved_people(tmp_path) == {"007": (170, 2)}


@pytest.mark.parametrize("failure", ["locked", "open in LibreOffice", "full disk"])
def test_a_save_that_fails_says_so_and_changes_nothing(
    tmp_path, monkeypatch, demo_subjects, failure
):
    def raise_os_error(*_):
        code = errno.EACCES if failure == "locked" else errno.ENOSPC
        raise OSError(code, os.strerror(code))

    def save():
        fields = {
            "name": "Sam",
            "replaces": "Sam",
            "height": str(demo_subjects[0].person.height_cm),
        }
        return service.build_response(
            "",
            service.measure_submission("", fields, {"front": demo_subjects[0].front.read_bytes()}),
        )

    add_person(tmp_path, "Sam", 1)
    service = MeasurementService(pipeline.Options(), load_sizers(), Collection(tmp_path))
    marker = tmp_path / ".~lock.roster.csv#"
    if failure == "open in LibreOffice":
        marker.touch()
    else:
        monkeypatch.setattr(
            *((Path, "replace") if failure == "locked" else (os, "fsync")), raise_os_error
        )
    before, response = read_files(tmp_path), save()
    assert read_files(tmp_path) == before
    assert "Not saved." in response["html"] and "Saved as" not in response["html"]
    monkeypatch.undo()
    marker.unlink(missing_ok=True)
    assert "Saved as" in save()["html"]
    assert (
        pair_directory(tmp_path).records[0].entry.person.height_cm
        == demo_subjects[0].person.height_cm
    )


def test_a_kill_during_a_save_loses_no_row(tmp_path):
    add_person(tmp_path, "Sam", 1)
    add_person(tmp_path, "Kim", 2)
    script = f"""
import os, pathlib, runpy
add_person = runpy.run_path({__file__!r})["add_person"]
pathlib.Path.replace = lambda *_: os._exit(9)
add_person(pathlib.Path({str(tmp_path)!r}), "Sam", 3, 190, replaces_id="Sam")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert read_saved_people(tmp_path) == {"Sam": (170, 1), "Kim": (170, 2)}
    add_person(tmp_path, "Sam", 3, 190, replaces_id="Sam")
    assert read_saved_people(tmp_path) == {"Sam": (190, 3), "Kim": (170, 2)}
    assert not list(tmp_path.glob(".*draft*"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_the_owner_can_read_what_is_saved(tmp_path):
    add_person(directory := tmp_path / "new", "Sam", 1)
    assert not any(path.stat().st_mode & 0o077 for path in (directory, *directory.iterdir()))


def test_another_roster_is_not_written_into(tmp_path):
    (tmp_path / "roster.csv").write_text("id,Height\n1,170")
    with pytest.raises(InputError, match="another folder"):
        Collection(tmp_path)


def test_a_directory_from_release_0_1_0_loads_and_accepts_new_rows(tmp_path):
    """That release saved the third person while the roster was locked."""
    directory = shutil.copytree(Path(__file__).parent / "saved_by_0_1_0", tmp_path / "old")
    photos = {
        name: content for name, content in read_files(directory).items() if name.endswith(".png")
    }
    captures = {role: read_photo(directory / f"Zoë-2_{role}.png") for role in ("front", "side")}
    collection, person = Collection(directory), Person(153, 45.9, "female")
    with pytest.raises(PossibleDuplicateError):
        collection.save_person(Identity("Zoe"), person, captures)
    mirrored = {
        role: replace(capture, image=capture.image[:, ::-1], cutout=capture.cutout[:, ::-1])
        for role, capture in captures.items()
    }
    assert collection.save_person(Identity("Zoë", is_new=True), person, mirrored) == "Zoë-3"
    results = measure_folder(directory, jobs=1).set_index("id")
    assert results["height_cm"].to_dict() == {
        "Zoë": 179,
        "Zoë-2": 152.3,
        "=007": 168.9,
        "Zoë-3": 153,
    }
    assert results["chest_cm"].notna().all()
    assert photos.items() <= read_files(directory).items()
