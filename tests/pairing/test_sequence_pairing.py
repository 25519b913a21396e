import os
import shutil
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner
from PIL.ExifTags import IFD, Base

from anthropometry import Person
from anthropometry.commands import main
from anthropometry.estimators.view_regressions import compute_log_ponderal_index
from anthropometry.io import read_rows
from anthropometry.io.tables.roster import RosterEntry
from anthropometry.io.tables.writing import write_rows
from anthropometry.pairing.confirmed import PreviousPair
from anthropometry.pairing.contact_sheet import write_contact_sheet
from anthropometry.pairing.matching import pair_source
from anthropometry.pairing.photo_features import PhotoFeatures, sort_by_capture_time
from anthropometry.pairing.sequence_pairing import pair_features

WEIGHTS_KG = dict(zip("abcdefgh", (55, 95, 70, 120, 50, 85, 60, 110), strict=True))
COLOURS = dict(
    zip("abcdefghx", np.array(list(np.ndindex(2, 3, 2))) * (150, 90, 150) + 30, strict=False)
)
ORDERED_SEQUENCE = "aF aS bF bS cF cS dF dS eF eS fF fS gF gS hF hS"


def build_sequence(sequence, weights=True, has_uniform=False, previous_pairs=None):
    """Pair a sequence in which `aF` is the front photo of a, and x is not in the roster."""

    def make_features(name):
        outfit = np.tile(COLOURS["a" if has_uniform else name[0]], (4, 4, 1)).astype(np.uint8)
        body_features = {
            "bulk": 0.75 * compute_log_ponderal_index(WEIGHTS_KG.get(name[0], 75), 170)
        }
        return PhotoFeatures({"F": "front", "S": "side"}.get(name[1]), outfit, body_features)

    entries = [
        RosterEntry(id_, Person(170, kg if weights else None)) for id_, kg in WEIGHTS_KG.items()
    ]
    features = {name: make_features(name) for name in sequence.split()}
    return pair_features(features, entries, previous_pairs)


def pair_sequence(*arguments, **options):
    pairs = build_sequence(*arguments, **options).pairs
    return " ".join(
        name for pair in pairs for name in (pair.front, pair.side) if name and pair.is_confident
    )


@pytest.mark.parametrize("has_uniform", [False, True])
@pytest.mark.parametrize(
    ("original", "captured", "expected"),
    [
        ("cF cS", "cF cS", "cF cS"),
        ("cF cS", "cS cF", "cF cS"),
        ("cF cS", "cF", "cF"),
        ("cF cS", "cS", "cS"),
        ("cF cS", "cF cF2 cS", "cF2 cS"),
        ("cF cS", "cF x- cS", "cF cS"),
        ("cF cS ", "", ""),
    ],
)
def test_a_sequence_error_does_not_shift_other_assignments(
    original, captured, expected, has_uniform
):
    assert pair_sequence(
        ORDERED_SEQUENCE.replace(original, captured), has_uniform=has_uniform
    ) == ORDERED_SEQUENCE.replace(original, expected)


@pytest.mark.parametrize("captured", ["dF dS xF", "dF xF dS", "dF dS dF dS", "dF dS xF xS"])
def test_an_unlisted_person_is_excluded(captured):
    assert pair_sequence(ORDERED_SEQUENCE.replace("dF dS", captured)) == ORDERED_SEQUENCE


def test_a_photographer_who_takes_the_side_first():
    assert (
        pair_sequence(
            ORDERED_SEQUENCE.translate(str.maketrans("FS", "SF")), False, has_uniform=True
        )
        == ORDERED_SEQUENCE
    )


def test_an_ambiguous_absence_leaves_all_rows_unassigned():
    assert pair_sequence(ORDERED_SEQUENCE.replace("cF cS ", ""), weights=False) == ""


@pytest.mark.parametrize(
    ("captured", "person_count"),
    [("cF cS", 8), ("cF", 8), ("cF cF2 cS", 8), ("", 7), ("cF cS xF xS", 9)],
)
def test_the_people_in_the_photos_are_counted(captured, person_count):
    sequence = build_sequence(ORDERED_SEQUENCE.replace("cF cS", captured))
    assert sequence.person_count == person_count
    assert bool(sequence.describe_count_mismatch()) == (person_count != 8)


def test_the_sheet_names_shared_guesses_and_the_counts_and_enlarges_a_photo(browser, tmp_path):
    sequence = build_sequence(ORDERED_SEQUENCE.replace("cF cS ", ""), weights=False)
    PIL.Image.new("RGB", (30, 40)).save(tmp_path / "a.jpg")
    thumbnail = (tmp_path / "a.jpg").read_bytes()
    sequence.features["aF"] = replace(sequence.features["aF"], thumbnail=thumbnail)
    write_contact_sheet(sequence, tmp_path / "paired.html", tmp_path / "paired.csv")
    page = browser.new_page(viewport={"width": 900, "height": 700})
    page.goto((tmp_path / "paired.html").as_uri())
    assert "about 7; rows in the roster: 8" in page.inner_text("body")
    first, second = next((a, b) for a, b in pairwise(sequence.pairs) if a.photos & b.photos)
    cards = dict(zip("abcdefgh", page.locator("article").all_inner_texts(), strict=False))
    assert f"same guess is made for {second.entry.id}." in cards[first.entry.id]
    assert f"same guess is made for {first.entry.id}." in cards[second.entry.id]
    for expected_height in (700, 176):
        page.locator("img").first.click()
        assert page.locator("img").first.bounding_box()["height"] == expected_height
    page.close()


def test_confirmed_rows_are_kept_and_constrain_their_neighbours():
    captured = ORDERED_SEQUENCE.replace("cF cS ", "")
    confirmed = {id_: PreviousPair(f"{id_}f", f"{id_}S", True) for id_ in "bd"}
    assert pair_sequence(captured, weights=False, previous_pairs=confirmed) == captured


def test_only_an_edited_pair_overrides_the_alignment():
    unedited, edited = ({"a": PreviousPair("bF", "bS", is_edited)} for is_edited in (False, True))
    assert pair_sequence(ORDERED_SEQUENCE, previous_pairs=unedited) == ORDERED_SEQUENCE
    first, second, *_ = build_sequence(ORDERED_SEQUENCE, previous_pairs=edited).pairs
    assert first.photos == {"bF", "bS"} and first.is_complete
    assert not second.photos & first.photos and not second.is_confident


def test_a_roster_in_another_order_pairs_nobody():
    assert pair_sequence(" ".join(ORDERED_SEQUENCE.split()[::-1])) == ""


def test_a_sequence_without_people():
    assert pair_sequence("x-") == ""


@pytest.mark.parametrize(
    "names",
    [
        ["IMG_9", "IMG_10", "img_11"],
        ["IMG-20261201-WA0009", "IMG-20261201-WA0010", "IMG-20261202-WA0001"],
        [
            f"WhatsApp Image 2026-12-01 at {time}"
            for time in ("9.59.00 AM", "12.01.00 PM", "1.05.09 PM", "1.05.09 PM (1)")
        ],
        ["f3a1c2d4-0b1e-4c2a-9d7e", "0c9b7a6e-55d1-4f00-8a1b", "a7e0d9c1-2b3f-4e4d-b6c5"],
    ],
)
def test_capture_order_without_exif_timestamps(tmp_path, names):
    photos = [tmp_path / f"{name}.jpg" for name in names]
    for second, photo in enumerate(photos):
        photo.touch()
        os.utime(photo, (second, second if "f3a1" in names[0] else -second + 9))
    assert sort_by_capture_time(sorted(photos, reverse=True)) == photos


def test_exif_timestamps_override_filenames(tmp_path):
    times = {
        "IMG_9999": ("09:00:01", "25"),
        "IMG_0001": ("09:00:01", "7"),
        "DSC_5": ("09:01:00", ""),
    }
    for name, (time, fraction) in times.items():
        exif = PIL.Image.Exif()
        details = exif.get_ifd(IFD.Exif)
        details |= {Base.DateTimeOriginal: f"2026:12:01 {time}", Base.SubsecTimeOriginal: fraction}
        PIL.Image.new("RGB", (8, 8)).save(tmp_path / f"{name}.jpg", exif=exif)
    assert [photo.stem for photo in sort_by_capture_time(list(tmp_path.iterdir()))] == list(times)


def test_the_command_writes_a_roster_that_measure_reads_and_a_sheet(demo_directory, tmp_path):
    sources = "1_front 1_side 2_front 3_front 3_front 3_side wall 4_front 4_side"
    (directory := tmp_path / "roll").mkdir()
    for number, source in enumerate(sources.split(), 8):
        if source == "wall":
            PIL.Image.new("RGB", (300, 400), "tan").save(directory / f"IMG_{number}.jpg")
        else:
            shutil.copy(demo_directory / f"p00{source}.jpg", directory / f"IMG_{number}.jpg")
    archive = shutil.make_archive(directory, "zip", directory)
    lines = (demo_directory / "roster.csv").read_text("utf-8-sig").splitlines()[:5]
    (tmp_path / "staff.csv").write_text("\n".join(lines).replace("p001", "<b>007"))
    output = tmp_path / "paired.csv"
    arguments = ["pair", archive, "--roster", tmp_path / "staff.csv", "-o", output, "--jobs", 1]
    run = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    assert run.exit_code == 1 and "p002: The side photo is missing" in run.stderr
    with pair_source(directory.with_suffix(".zip"), output) as pairing:
        assert [record.labels for record in pairing.records] == [
            ("IMG_8.jpg", "IMG_9.jpg"),
            ("IMG_10.jpg", ""),
            ("IMG_12.jpg", "IMG_13.jpg"),
            ("IMG_15.jpg", "IMG_16.jpg"),
        ]
    for before, after in zip(read_rows(tmp_path / "staff.csv"), read_rows(output), strict=True):
        assert before.items() <= after.items()
    sheet = output.with_suffix(".html").read_text()
    assert sheet.count("<img") == 9 and "&lt;b&gt;007" in sheet and "Nobody was found" in sheet
    assert sys.platform == "win32" or not output.with_suffix(".html").stat().st_mode & 0o077


@pytest.mark.parametrize("files", [("staff.csv", "paired.csv"), ("paired.csv", "again.xlsx")])
def test_pairing_again_keeps_the_cells_that_the_user_edited(tmp_path, monkeypatch, files):
    def run_pair(roster, output):
        CliRunner().invoke(
            main, ["pair", ".", "--roster", roster, "-o", output], catch_exceptions=False
        )
        return read_rows(output)

    features = list(build_sequence("aF aS bF bS cF cS").features.values())
    monkeypatch.setattr(
        "anthropometry.pairing.sequence_pairing.map_in_parallel", lambda *_: features
    )
    monkeypatch.chdir(tmp_path)
    for number in range(6):
        PIL.Image.new("RGB", (8, 8)).save(f"{number}.jpg")
    (tmp_path / "staff.csv").write_text("id,height_cm,weight_kg\na,170,55\nb,170,95\nc,170,70")
    rows = run_pair("staff.csv", "paired.csv")
    assert [row["front"] for row in rows] == ["0.jpg", "2.jpg", "4.jpg"]
    rows[0] |= {"front": "2.jpg", "side": "3"}
    rows[1] |= {"front": "0.jpg", "side": "1.JPG"}
    write_rows(rows, tmp_path / "paired.csv")
    assert [(row["front"], row["side"]) for row in run_pair(*files)] == [
        ("2.jpg", "3.jpg"),
        ("0.jpg", "1.jpg"),
        ("4.jpg", "5.jpg"),
    ]
