"""Body model benchmarks: population against surveys, part PCA, round-trip error and scans.

With the argument `pictures`, redraws the figures in docs/images instead.
"""

import sys
import time

import numpy as np
import pandas as pd

from anthropometry.body import build_body
from anthropometry.body.population import sample_body
from anthropometry.body.scan import measure_scan
from anthropometry.body.shape_model import load_shape_model
from anthropometry.body.tailor import measure_body
from anthropometry.core.measurements import BASIC_MEASUREMENTS, GIRTHS, LENGTHS
from anthropometry.training.body.surveys import compute_survey_bmi, read_ansur, read_nhanes
from benchmarks.body_pictures import draw_definitions, draw_distributions
from benchmarks.data import DATA_DIRECTORY, ROOT
from benchmarks.scans import simulate_scan
from benchmarks.tables import print_table, publish_table

SEXES = ("female", "male")
TRUNK = ["chest", "waist", "hip"]


def load_populations(sex, count=1500):
    rng = np.random.default_rng(0)
    bodies = (sample_body(rng, sex=sex) for _ in range(count))
    sampled = [
        {"height": body.height_cm, "weight": body.weight_kg, **measure_body(body).measurements_cm}
        for body in bodies
    ]
    return {
        "ours": pd.DataFrame(sampled),
        "ANSUR II": read_ansur(DATA_DIRECTORY / "tables", sex),
        "NHANES": read_nhanes(DATA_DIRECTORY / "tables", sex),
    }


def generate_population_rows():
    """Yield mean ± std and, in brackets, the residual std given height and weight."""
    for sex in SEXES:
        for source, people in load_populations(sex).items():
            row = {"People": f"{sex}, {source}"}
            for name, values in (("height", people.height), ("BMI", compute_survey_bmi(people))):
                row[name] = f"{values.mean():.1f} ± {values.std():.1f}"
            design = np.c_[people.height, people.weight, np.ones(len(people))]
            for name in people.columns.intersection(["chest", "abdomen", "hip", "bicep"]):
                values = people[name]
                residuals = values - design @ np.linalg.lstsq(design, values)[0]
                row[name] = f"{values.mean():.1f} ± {values.std():.1f} ({residuals.std():.1f})"
            yield row


def generate_variance_rows():
    for sex in SEXES:
        variance_ratios = [
            part.explained[:4].sum() for part in load_shape_model(sex).parts.values()
        ]
        yield {
            "Four components": sex,
            "Mean of the parts": f"{np.mean(variance_ratios):.1%}",
            "Least": f"{min(variance_ratios):.1%}",
            "Most": f"{max(variance_ratios):.1%}",
        }


def build_uncorrected_body(measurements_cm, height_cm, sex):
    return load_shape_model(sex).build_mesh(measurements_cm | {"height": height_cm})


def generate_round_trip_rows(bodies):
    """Yield the MAE in mm of bodies built from held-out subjects' measurements."""
    truths = [measure_body(body).measurements_cm for body in bodies]
    cases = {
        "height": ([], build_body),
        "height, chest, waist, hip": (TRUNK, build_body),
        "height and all 20": (BASIC_MEASUREMENTS, build_body),
        "the same, uncorrected": (BASIC_MEASUREMENTS, build_uncorrected_body),
    }
    for label, (names, build) in cases.items():
        errors = []
        for body, truth in zip(bodies, truths, strict=True):
            mesh = build({name: truth[name] for name in names}, body.height_cm, body.sex)
            errors.append(pd.Series(measure_body(mesh).measurements_cm) - pd.Series(truth))
        errors_mm = 10 * pd.DataFrame(errors)[list(BASIC_MEASUREMENTS)].abs().mean()
        yield {
            "Given": label.capitalize(),
            **errors_mm[TRUNK].round(1).rename(str.title),
            "The other 17": round(errors_mm.drop(TRUNK).mean(), 1),
        }


def generate_scan_rows(bodies):
    """Yield absolute errors in mm, with 10% of the surface missing and 2 mm of noise."""
    rng, errors, statuses, seconds = np.random.default_rng(1), [], [], 0.0
    for body in bodies:
        scan = simulate_scan(body, rng)
        start = time.process_time()
        result = measure_scan(scan)
        seconds += time.process_time() - start
        measured_cm = pd.Series({name: m.value_cm for name, m in result.measurements.items()})
        errors.append(measured_cm - pd.Series(measure_body(body).measurements_cm))
        statuses.append(result.status)
    errors_mm = 10 * pd.DataFrame(errors).abs()
    groups = {name: [name] for name in TRUNK} | {"all girths": list(GIRTHS)}
    groups["lengths"] = list(LENGTHS)
    print(
        f"{statuses.count('ok')} of {len(bodies)} scans ok; {seconds / len(bodies):.1f} s each.\n"
    )
    aggregations = {
        "mean": np.nanmean,
        "95th percentile": lambda values: np.nanpercentile(values, 95),
        "worst": np.nanmax,
    }
    for label, aggregate in aggregations.items():
        yield {"Error": label.capitalize()} | {
            key.capitalize(): round(aggregate(errors_mm[names]), 1) for key, names in groups.items()
        }


def main():
    rng = np.random.default_rng(0)
    held_out = [sample_body(rng, held_out=True) for _ in range(100)]
    print_table("Population, in cm", list(generate_population_rows()))
    print_table("Variance explained", list(generate_variance_rows()))
    publish_table("body.round_trip", list(generate_round_trip_rows(held_out)))
    publish_table("body.scans", list(generate_scan_rows(held_out[:20])))


def draw_figures():
    directory = ROOT / "docs" / "images"
    directory.mkdir(exist_ok=True)
    draw_distributions({sex: load_populations(sex) for sex in SEXES}, directory / "population.png")
    draw_definitions(directory / "measurements.png")


if __name__ == "__main__":
    draw_figures() if sys.argv[1:] == ["pictures"] else main()
