"""Fit the equations of `export.derivations`, and score the shipped ones on the same rows."""

import numpy as np
import pandas as pd

from anthropometry.body.population import sample_body
from anthropometry.body.tailor import measure_body
from anthropometry.core.rules import Arc, Loop
from anthropometry.export.derivations import (
    FREESEWING_DERIVATIONS,
    THUMB_CM,
    VALENTINA_DERIVATIONS,
)
from benchmarks.data import DATA_DIRECTORY
from benchmarks.tables import publish_table

BODY_COUNT = 300
ANSUR_FORMULAS = {
    "height": "stature",
    "wrist": "wristcircumference",
    "arm_length": "sleeveoutseam",
    "hand_circ": f"handcircumference + {THUMB_CM}",
    # Both caliper lengths run to the outside of an elbow that is bent at a right angle.
    "arm_shoulder_tip_to_wrist_bent": "shoulderelbowlength + forearmhandlength - handlength",
}
RULES = {
    "leg_ankle_circ": Loop("shin", "instep"),
    "waist_natural_arc_b": Arc("abdomen", "back", "abdomen"),
}


def read_ansur_rows():
    survey = pd.concat(map(pd.read_csv, (DATA_DIRECTORY / "tables").glob("ansur2_*"))) / 10
    return pd.DataFrame({name: survey.eval(text).values for name, text in ANSUR_FORMULAS.items()})


def generate_body_rows():
    rng = np.random.default_rng(0)
    for _ in range(BODY_COUNT):
        tailoring = measure_body(sample_body(rng))
        row = {name: tailoring.apply_rule(rule).value for name, rule in RULES.items()}
        yield row | tailoring.measurements_cm | {"biceps": tailoring.measure_value("full_bicep")}


def generate_fits():
    ansur, bodies = read_ansur_rows(), pd.DataFrame(generate_body_rows())
    for name, derivation in (VALENTINA_DERIVATIONS | FREESEWING_DERIVATIONS).items():
        rows = ansur if name in ansur else bodies
        design = rows[list(derivation.weights)].assign(intercept=1)
        coefficients = np.linalg.lstsq(design, rows[name])[0]
        errors = design @ [*derivation.weights.values(), derivation.intercept_cm] - rows[name]
        fitted = dict(zip(design, coefficients.round(3).tolist(), strict=True))
        print(f"{name}: least squares {fitted}, stated std {derivation.std_cm:.2f} cm")
        yield {
            "Theirs": f"`{name}`",
            "From ours": ", ".join(f"`{source}`" for source in derivation.weights),
            "Fitted on": "ANSUR II" if name in ansur else f"{BODY_COUNT} of our bodies",
            "RMS error, cm": f"{np.sqrt(np.mean(errors**2)):.1f}",
        }


def main():
    publish_table("derivations.equations", list(generate_fits()))


if __name__ == "__main__":
    main()
