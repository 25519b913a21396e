"""The three methods on the same rendered and real people, and the network's variants.

`python -m benchmarks.deep [--rgb MODEL] [--tuned MODEL]`. Only the height is given.
"""

import argparse
import time
from functools import cache, partial
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from anthropometry import synth
from anthropometry.body import build_body
from anthropometry.body.tailor import measure_body
from anthropometry.core.capture import Person
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.estimators import METHODS
from anthropometry.estimators.deep import DeepEstimator
from anthropometry.evaluation.references import fit_offsets, remove_offsets
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, PreprocessedPair, load_components, preprocess_pair
from anthropometry.synth.scene import HELD_OUT_COUNT, make_held_out_scene
from anthropometry.training import bodym
from benchmarks.batch import run_command_isolated
from benchmarks.bodym import unpack_bodym
from benchmarks.data import ROOT
from benchmarks.rendered import preprocess_silhouettes
from benchmarks.tables import TRUNK_COLUMNS, format_numbers, print_table

Values = dict[str, dict[str, float]]  # by the method, then by `<name>_cm` or "ms"


@cache
def load_estimators(tuned: Path | None = None) -> dict:
    shipped = {name: METHODS[name]() for name in ("ellipse", "corrected", "deep")}
    return shipped | ({"deep, tuned": DeepEstimator(tuned)} if tuned else {})


def to_columns(values_cm: dict[str, float]) -> dict[str, float]:
    return {f"{name}_cm": values_cm[name] for name in MEASUREMENTS if name in values_cm}


def run_estimators(
    preprocessed: PreprocessedPair, height_cm: float, tuned: Path | None = None
) -> Values:
    """Run every estimator on one pair. A pair that fails the capture checks is skipped by all."""
    estimates: Values = {name: {} for name in load_estimators(tuned)}
    for name, estimator in load_estimators(tuned).items() if not preprocessed.failed else ():
        started = time.process_time()
        values_cm = estimator.estimate(
            preprocessed.front, preprocessed.side, Person(height_cm)
        ).values_cm
        estimates[name] = to_columns(values_cm) | {"ms": 1000 * (time.process_time() - started)}
    return estimates


def measure_rendered_subject(index: int) -> Values:
    scene, network = make_held_out_scene(index), load_estimators()["deep"]
    preprocessed, height_cm = preprocess_silhouettes(scene)[1], scene.body.height_cm
    rebuilt_cm = {}
    if not preprocessed.failed:
        crops = network.frame.crop_views(preprocessed.front, preprocessed.side, height_cm)
        mesh = build_body(network.predict(crops, Person(height_cm))[0], height_cm)
        rebuilt_cm = measure_body(mesh).measurements_cm
    return run_estimators(preprocessed, height_cm) | {"deep, rebuilt mesh": to_columns(rebuilt_cm)}


def measure_real_subject(record: SubjectRecord, tuned: Path | None) -> Values:
    person = record.entry.person
    preprocessed = preprocess_pair(record.front, record.side, person, load_components(Options()))
    return run_estimators(preprocessed, person.height_cm, tuned)


def build_method_tables(subject_values: list[Values]) -> dict[str, pd.DataFrame]:
    return {
        method: pd.DataFrame([values[method] for values in subject_values])
        for method in subject_values[0]
    }


def summarise_errors(estimates: pd.DataFrame, truth: pd.DataFrame) -> pd.Series:
    errors_mm = 10 * (estimates.filter(like="_cm") - truth).abs().mean()
    return pd.concat([errors_mm, pd.Series({"pairs": estimates.chest_cm.count()})])


def evaluate_rendered(tight_indices: list[int], truth: pd.DataFrame) -> dict[str, pd.Series]:
    estimates = build_method_tables(map_in_parallel(measure_rendered_subject, tight_indices))
    return {
        f"rendered: {method}": summarise_errors(table, truth) for method, table in estimates.items()
    }


def evaluate_real(tuned: Path | None) -> dict[str, pd.Series]:
    """Evaluate on Test-A. Offsets are fitted on one pair per train subject, unless fine-tuned."""
    train = bodym.read_split(unpack_bodym() / "train").drop_duplicates("person", ignore_index=True)
    test = bodym.read_split(unpack_bodym() / "testA")
    train_tables, test_tables = (
        build_method_tables(
            map_in_parallel(
                partial(measure_real_subject, tuned=tuned),
                bodym.build_subject_records(truth, directory),
            )
        )
        for truth, directory in (
            (train, unpack_bodym() / "train"),
            (test, unpack_bodym() / "testA"),
        )
    )
    summaries = {}
    for method, estimates in test_tables.items():
        if method in METHODS:
            offsets = fit_offsets(train_tables[method], train[bodym.BODYM_COLUMNS], train.sex)
            estimates = remove_offsets(estimates, test.sex, offsets)
        summaries[f"Test-A: {method}"] = errors = summarise_errors(
            estimates, test[bodym.BODYM_COLUMNS]
        )
        errors["ms a pair, after the landmarks"] = estimates.ms.median()
        if method in METHODS:
            errors["peak MB of `measure`"] = measure_peak_memory_mb(method)
    return summaries


def measure_peak_memory_mb(method: str) -> float:
    pair = [ROOT / "fixtures" / "demo" / f"p001_{view}.jpg" for view in ("front", "side")]
    return run_command_isolated("measure", *pair, "--height", 179, "--method", method).peak_mb


@cache
def load_estimator(path: Path) -> DeepEstimator:
    return DeepEstimator(path)


def predict_from_photos(index: int, model: Path) -> Values:
    """Predict from RGB crops. As in the paper, the true silhouette only locates the crop."""
    scene, network, estimates = make_held_out_scene(index), load_estimator(model), {}
    for background in get_args(synth.Background):
        crops = [
            network.frame.crop(view.coverage, view.image, view.facing, scene.body.height_cm)
            for view in synth.render_photos(scene, 2 * network.frame.height_px, background)
        ]
        estimates[background] = to_columns(
            network.predict(np.stack(crops), Person(scene.body.height_cm))[0]
        )
    return estimates


def main(rgb: Path | None = None, tuned: Path | None = None) -> None:
    tight_indices = [
        index for index in range(HELD_OUT_COUNT) if make_held_out_scene(index).outfit.fit == "tight"
    ]
    truth = pd.DataFrame(
        [to_columns(synth.true_measurements(make_held_out_scene(index))) for index in tight_indices]
    )
    table = pd.DataFrame(evaluate_rendered(tight_indices, truth) | evaluate_real(tuned))
    order = list(truth.columns)
    table = table.loc[order + [name for name in table.index if name not in order]]
    table = table.rename(index=lambda name: name.removesuffix("_cm")).round(1).fillna("")
    title = "Mean error in mm: rendered people in tight clothes; BodyM Test-A, offsets removed"
    print_table(title, table.reset_index(names="").to_dict("records"))
    if rgb:
        estimates = build_method_tables(
            map_in_parallel(partial(predict_from_photos, model=rgb), tight_indices)
        )
        rows = [
            {
                "background": kind,
                "chest / waist / hip": format_numbers(
                    summarise_errors(values, truth)[TRUNK_COLUMNS]
                ),
            }
            for kind, values in estimates.items()
        ]
        print_table("The RGB network on rendered people in tight clothes, mm", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rgb", type=Path, help="a network from `train deep --input rgb`")
    parser.add_argument("--tuned", type=Path, help="a network tuned on BodyM train")
    from benchmarks import deep  # workers cannot find cached functions in `__main__`

    deep.main(**vars(parser.parse_args()))
