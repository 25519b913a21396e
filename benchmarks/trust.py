"""The rate of the status `ok`, and the coverage of the intervals beside it."""

import zipfile
from collections import Counter
from functools import partial

import pandas as pd

from anthropometry import synth
from anthropometry.core.capture import Person
from anthropometry.core.indices import compute_bmi
from anthropometry.core.result import Result
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, build_result, load_components, measure_pair
from anthropometry.synth.scene import HELD_OUT_COUNT, make_held_out_scene
from anthropometry.training import bodym
from anthropometry.training.rendered import to_photo_capture
from benchmarks.bodym import unpack_bodym
from benchmarks.data import DATA_DIRECTORY
from benchmarks.everyday import score_result, summarise_slice
from benchmarks.rendered import preprocess_captures
from benchmarks.tables import print_table, publish_table

STATUSES = ("ok", "review", "failed")
BMI_BANDS = [0, 20, 25, 30, 35, 100], ["under 20", "20-25", "25-30", "30-35", "over 35"]
SKIN_BANDS = [0, 0.25, 0.5, 0.75, 1], ["palest", "pale", "dark", "darkest"]


def summarise_result(result: Result) -> dict:
    codes = {flag.code for flag in result.flags if flag.status != "ok"}
    person = result.person
    bmi = person.weight_kg and compute_bmi(person.weight_kg, person.height_cm)
    return {"status": result.status, "codes": codes, "bmi": bmi}


def evaluate_rendered_subject(index: int, is_plain: bool) -> list[dict]:
    """Score one pair of photos from the height alone, and then with the weight and sex."""
    scene, estimator = make_held_out_scene(index), load_components(Options()).estimator
    scene = synth.in_plain_room(scene) if is_plain else scene
    captures = [to_photo_capture(view) for view in synth.render_photos(scene)]
    pair, truth_cm = preprocess_captures(captures, scene.person), synth.true_measurements(scene)
    attributes = {
        "skin": scene.outfit.skin_tone,
        "bmi": compute_bmi(scene.person.weight_kg, scene.person.height_cm),
    }
    people = {"Height": Person(scene.person.height_cm), "Height, weight, sex": scene.person}
    return [
        {"given": inputs, **attributes}
        | score_result(build_result(pair, person, estimator), truth_cm)
        for inputs, person in people.items()
    ]


def summarise_statuses(name: str, table: pd.DataFrame) -> dict[str, object]:
    percent = {f"{status} %": f"{100 * (table.status == status).mean():.1f}" for status in STATUSES}
    return {"who": name, "pairs": len(table), **percent}


def group_by_band(table: pd.DataFrame, column: str, bands: tuple) -> list[tuple[str, pd.DataFrame]]:
    return list(table.groupby(pd.cut(table[column], bands[0], labels=bands[1]), observed=True))


def print_causes(table: pd.DataFrame) -> None:
    counts = Counter(code for codes in table.codes for code in codes).most_common(6)
    causes = (f"`{code}` {100 * count / len(table):.1f}%" for code, count in counts)
    print("\nMost common causes:", ", ".join(causes))


def score_guided_subjects(is_plain: bool) -> pd.DataFrame:
    """Score the test set's subjects who follow the guide, in their own rooms or in plain ones."""
    indices = [i for i in range(HELD_OUT_COUNT) if make_held_out_scene(i).follows_guide]
    subjects = map_in_parallel(partial(evaluate_rendered_subject, is_plain=is_plain), indices)
    return pd.DataFrame(row for rows in subjects for row in rows)


def summarise_rooms(table: pd.DataFrame) -> list[dict]:
    """Summarise each set of inputs, and then the height alone for two subgroups."""
    groups = dict(list(table.groupby("given")))
    height_only = groups["Height"]
    groups["Height; palest quarter"] = group_by_band(height_only, "skin", SKIN_BANDS)[0][1]
    groups["Height; BMI over 35"] = height_only[height_only.bmi > 35]
    return [
        {"Given": name, "Pairs": len(rows)} | summarise_slice(rows) for name, rows in groups.items()
    ]


def report_own_rooms() -> None:
    table = score_guided_subjects(is_plain=False)
    publish_table("trust.rooms", summarise_rooms(table))
    print_causes(table[table.given == "Height"])


def print_plain_rooms() -> None:
    print_table("The same before a plain wall", summarise_rooms(score_guided_subjects(True)))


def evaluate_bodym_record(record: SubjectRecord) -> dict:
    return summarise_result(measure_pair(record.front, record.side, record.entry.person, Options()))


def print_bodym() -> None:
    directory = unpack_bodym() / "train"
    records = bodym.build_subject_records(
        bodym.read_split(directory).groupby("person").head(1), directory
    )
    table = pd.DataFrame(map_in_parallel(evaluate_bodym_record, records))
    groups = [
        ("all", table),
        *((f"BMI {band}", t) for band, t in group_by_band(table, "bmi", BMI_BANDS)),
    ]
    print_table(
        "One pair of each person of BodyM train, with weight and sex",
        [summarise_statuses(*group) for group in groups],
    )
    print_causes(table)


def evaluate_street_pair(photos: tuple[bytes, bytes | None]) -> dict:
    return summarise_result(measure_pair(*photos, Person(height_cm=170), Options()))


def print_street() -> None:
    with zipfile.ZipFile(DATA_DIRECTORY / "street" / "test.zip") as archive:
        names = sorted(name for name in archive.namelist() if "images/" in name and name[-1] != "/")
        photos = [archive.read(name) for name in names]
    pairs = [
        (photos[index - step], photo) for step in (1, 2, 3) for index, photo in enumerate(photos)
    ]
    table = pd.DataFrame(map_in_parallel(evaluate_street_pair, pairs))
    print_table(
        "Street test photos passed off as pairs", [summarise_statuses("two strangers", table)]
    )
    front_only = map_in_parallel(evaluate_street_pair, [(photo, None) for photo in photos])
    passed_count = sum(summary["codes"] == {"front_only"} for summary in front_only)
    print(f"\nTaken alone, {passed_count} of {len(photos)} pass every check of a front photo.")


def main() -> None:
    report_own_rooms()
    print_plain_rooms()
    print_bodym()
    print_street()


if __name__ == "__main__":
    main()
