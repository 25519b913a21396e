"""Robustness of `pair` to sequence errors, and detection of pairs with different clothes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from anthropometry import Person
from anthropometry.io.photos import read_photo
from anthropometry.io.tables.roster import RosterEntry, read_roster
from anthropometry.pairing.photo_features import PhotoFeatures, extract_photo_features
from anthropometry.pairing.sequence_pairing import pair_features
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, load_components, preprocess_pair
from anthropometry.quality.outfit import (
    MAX_OUTFIT_DISTANCE,
    compute_outfit_distance,
    extract_outfit_colours,
)
from anthropometry.synth.dataset import Series, write_people
from benchmarks.data import WORK_DIRECTORY
from benchmarks.tables import format_numbers, print_table, publish_table

PHOTO_DIRECTORY = WORK_DIRECTORY / "pairing"
SUBJECT_COUNT, SEED = 60, 78  # no constant was chosen on these people
SEQUENCE_COUNT, SUBJECTS_PER_SEQUENCE = 10, 20

# Each injects one error at subject `index` of `groups`. `extra` is an unlisted subject's photos.
SEQUENCE_ERRORS: dict[str, Callable[[list[list[str]], int, list[str]], object]] = {
    "None": lambda groups, index, extra: None,
    "A side is missed": lambda groups, index, extra: groups[index].pop(),
    "A front is missed": lambda groups, index, extra: groups[index].pop(0),
    "A shot is repeated": lambda groups, index, extra: groups[index].insert(
        1, f"{groups[index][0]} again"
    ),
    "A stranger's shot": lambda groups, index, extra: groups[index].append(extra[0]),
    "A person is absent": lambda groups, index, extra: groups.pop(index),
    "A person is not listed": lambda groups, index, extra: groups.insert(index, extra),
    "Neighbours change places": lambda groups, index, extra: groups.insert(
        index - 1, groups.pop(index)
    ),
    "The roster is in reverse order": lambda groups, index, extra: groups.reverse(),
}


def score_pairing(
    features: dict[str, PhotoFeatures], entries: list[RosterEntry], inject_error: Callable
) -> str:
    """Format the percentages of photographed subjects with correct, uncertain and wrong pairs."""
    rng, counts = np.random.default_rng(0), Counter[str]()
    for _ in range(SEQUENCE_COUNT):
        *roster, unlisted = (
            entries[index] for index in rng.permutation(len(entries))[: SUBJECTS_PER_SEQUENCE + 1]
        )
        *photo_groups, extra = (
            [f"{entry.id}_front", f"{entry.id}_side"] for entry in (*roster, unlisted)
        )
        inject_error(photo_groups, rng.integers(1, SUBJECTS_PER_SEQUENCE), extra)
        sequence = {
            name: features[name.split()[0]] for photo_group in photo_groups for name in photo_group
        }
        for pair in pair_features(sequence, roster).pairs:
            subject_ids = {name.split("_")[0] for name in (pair.front, pair.side) if name}
            if pair.is_confident:
                counts["right" if subject_ids == {pair.entry.id} else "wrong"] += 1
            elif any(name.startswith(pair.entry.id) for name in sequence):
                counts["doubt"] += 1
    return format_numbers(
        (100 * counts[kind] / counts.total() for kind in ("right", "doubt", "wrong")), 0
    )


def build_sequence_error_rows(
    features: dict[str, PhotoFeatures], entries: list[RosterEntry]
) -> list[dict[str, str]]:
    height_only_entries = [
        replace(entry, person=Person(entry.person.height_cm)) for entry in entries
    ]
    without_outfits = {
        name: replace(photo_features, outfit=None) for name, photo_features in features.items()
    }
    rng, fixed_camera = np.random.default_rng(0), {}
    for entry in entries:
        for name in (f"{entry.id}_front", f"{entry.id}_side"):
            size = np.log(entry.person.height_cm) + rng.normal(0, 0.02)
            fixed_camera[name] = replace(
                features[name], body_features=features[name].body_features | {"size_in_frame": size}
            )
    cases = {
        "Height, weight and sex": (features, entries),
        "... with clothes unseen": (without_outfits, entries),
        "Height alone": (features, height_only_entries),
        "... with a fixed camera": (fixed_camera, height_only_entries),
    }
    return [
        {"Slip": name}
        | {case: score_pairing(*arguments, inject_error) for case, arguments in cases.items()}
        for name, inject_error in SEQUENCE_ERRORS.items()
    ]


def extract_relit_outfit(entry: RosterEntry) -> np.ndarray | None:
    """Extract the side photo's outfit after a change of ±1 stop and ±10% in white balance."""
    capture, number = read_photo(PHOTO_DIRECTORY / f"{entry.id}_side.jpg"), int(entry.id[1:])
    gain = (2, 0.5)[number % 2] * np.array([1.1, 1, 1 / 1.1]) ** (1, -1)[number // 2 % 2]
    image = (capture.image * gain ** (1 / 2.2)).clip(0, 255).astype(np.uint8)
    view = preprocess_pair(
        replace(capture, image=image), None, entry.person, load_components(Options())
    ).front
    return extract_outfit_colours(view) if view else None


def format_flagged_count(pairs: list[tuple]) -> str:
    complete_pairs = [pair for pair in pairs if all(outfit is not None for outfit in pair)]
    count = sum(compute_outfit_distance(*pair) > MAX_OUTFIT_DISTANCE for pair in complete_pairs)
    return f"{count} of {len(pairs)}"


def main() -> None:
    if not PHOTO_DIRECTORY.exists():
        write_people(
            PHOTO_DIRECTORY,
            SUBJECT_COUNT,
            Series(SEED),
            partial(map_in_parallel, label="Rendering"),
        )
    entries, photos = (
        read_roster(PHOTO_DIRECTORY / "roster.csv"),
        sorted(PHOTO_DIRECTORY.glob("*.jpg")),
    )
    extracted = map_in_parallel(partial(extract_photo_features, options=Options()), photos)
    features = {
        photo.stem: photo_features for photo, photo_features in zip(photos, extracted, strict=True)
    }
    fronts, sides = (
        [features[f"{e.id}_{view}"].outfit for e in entries] for view in ("front", "side")
    )
    mismatched_pairs = [
        (fronts[a], sides[b]) for a, b in permutations(range(SUBJECT_COUNT), 2) if abs(a - b) <= 3
    ]
    rates = {
        "One person": format_flagged_count(list(zip(fronts, sides, strict=True))),
        "... relit": format_flagged_count(
            list(zip(fronts, map_in_parallel(extract_relit_outfit, entries), strict=True))
        ),
        "Two people": format_flagged_count(mismatched_pairs),
    }
    publish_table("pairing.clothes", [rates])
    rows = build_sequence_error_rows(features, entries)
    print_table("Percent right / in doubt / wrong", rows)
    headings = "Slip", "Height, weight and sex", "Height alone"
    publish_table("pairing.slips", [{key: row[key] for key in headings} for row in rows])


if __name__ == "__main__":
    main()
