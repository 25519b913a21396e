"""Coverage and width of the intervals of changes, on people outside their training set."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pandas as pd

from anthropometry import synth
from anthropometry.core.capture import Person
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.history.changes import compute_changes
from anthropometry.history.table import HEADLINE_NAMES
from anthropometry.history.visits import Visit
from anthropometry.io.tables.results import build_result_row
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, build_result, load_components, preprocess_pair
from anthropometry.synth.visits import sample_visits
from anthropometry.training import bodym
from anthropometry.training.changes import BODYM_PAIRS_PER_PERSON
from anthropometry.training.rendered import SILHOUETTE_HEIGHT_PX, to_mask_capture
from benchmarks.bodym import unpack_bodym
from benchmarks.tables import format_numbers, print_table, publish_table

SEED, SUBJECT_COUNT = 7302, 200  # no model was fitted on this seed
BODYM_SUBJECT_COUNT = 300
INPUTS = ("with weight", "without")
HEADINGS = {  # of the half-width and of the coverage
    "with weight": ("Half the interval, median cm", "Holds the true change, %"),
    "without": ("Without the weight, cm", "Holds, %"),
}
MIXED_GROUP = "Rendered, one of each"  # it is printed, but not published


def measure_visits(photos: list, person: Person) -> list[Visit]:
    """Return a visit for each of `INPUTS`."""
    components = load_components(Options())
    pair = preprocess_pair(*photos, person, components)
    results = (
        build_result(pair, stated, components.estimator)
        for stated in (person, replace(person, weight_kg=None))
    )
    return [Visit("", None, build_result_row("", result), Path()) for result in results]


def score_changes(group: str, first: list[Visit], later: list[Visit], truth: dict) -> list[dict]:
    """Score every change between two visits, for each of `INPUTS`. `truth` has the true changes."""
    return [
        {
            "people": group,
            "given": inputs,
            "name": name,
            "covered": change.low <= truth.get(name, 0) <= change.high,
            "half_width": (half_width := (change.high - change.low) / 2),
            "narrower": all(half_width < visit.marginals[name].half_width for visit in visits),
        }
        for inputs, *visits in zip(INPUTS, first, later, strict=True)
        for name, change in compute_changes(*visits).items()
    ]


def score_rendered_person(index: int) -> list[dict]:
    visits = sample_visits(SEED, index)
    first, later = (synth.true_measurements(visit.guided) for visit in visits)
    truth = {name: later[name] - first[name] for name in MEASUREMENTS}
    guided, everyday = (
        [
            measure_visits(
                list(map(to_mask_capture, synth.render_silhouettes(scene, SILHOUETTE_HEIGHT_PX))),
                visit.person,
            )
            for scene, visit in zip(scenes, visits, strict=True)
        ]
        for scenes in ([visit.guided for visit in visits], [visit.everyday for visit in visits])
    )
    return [
        *score_changes("Rendered, following the guide", *guided, truth),
        *score_changes("Rendered, everyday", *everyday, truth),
        *score_changes(MIXED_GROUP, guided[0], everyday[1], truth),
    ]


def measure_record(record: SubjectRecord) -> list[Visit]:
    return measure_visits(record.photos, record.entry.person)


def score_bodym() -> list[dict]:
    directory = unpack_bodym() / "train"
    table = bodym.read_split(directory)
    table = table[~bodym.select_interval_rows(table) & table.person.duplicated(keep=False)]
    table = table[table.person.isin(sorted(set(table.person))[:BODYM_SUBJECT_COUNT])]
    table = table.groupby("person").head(BODYM_PAIRS_PER_PERSON)
    visits = map_in_parallel(measure_record, bodym.build_subject_records(table, directory))
    return [
        score
        for indices in table.groupby("person").indices.values()
        for first, later in combinations(indices, 2)
        for score in score_changes("BodyM", visits[first], visits[later], {})
    ]


def main() -> None:
    rendered = map_in_parallel(score_rendered_person, range(SUBJECT_COUNT))
    scores = pd.DataFrame(score_bodym() + [score for person in rendered for score in person])
    published_rows, detail_rows = {}, []
    for (people, inputs), case in scores.groupby(["people", "given"], sort=False):
        by_name, trunk = case.groupby("name"), list(HEADLINE_NAMES)
        coverage = 100 * by_name.covered.mean()
        cells = (
            format_numbers(by_name.half_width.median()[trunk]),
            format_numbers(coverage[trunk], 0),
        )
        if people != MIXED_GROUP:
            row = published_rows.setdefault(people, {"People": people})
            row.update(zip(HEADINGS[inputs], cells, strict=True))
        detail_rows.append(
            {
                "people": people,
                "given": inputs,
                "covered: least / mean / most, %": format_numbers(
                    coverage.agg(["min", "mean", "max"]), 0
                ),
                "narrower than both visits, %": f"{100 * case.narrower.mean():.0f}",
            }
        )
    publish_table("history.changes", list(published_rows.values()))
    print_table("The 90% intervals of changes, over all measurements", detail_rows)


if __name__ == "__main__":
    main()
