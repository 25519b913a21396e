"""Compare our measurements with three surveys and GarmentCode, where definitions agree."""

import re

import numpy as np
import pandas as pd

from anthropometry.body.cloud import sample_upright_cloud
from anthropometry.body.files import read_scan
from anthropometry.body.population import sample_body
from anthropometry.body.registration import register_scan
from anthropometry.body.tailor import measure_body
from anthropometry.core.indices import compute_bmi
from anthropometry.core.measurements import DEFINITIONS
from anthropometry.core.rules import Arc, DownSpine, Drop, Joined, Level, OnLevelLoop, Taut
from anthropometry.training.body.surveys import read_nhanes
from anthropometry.training.prior import ASRAN_CODES, read_asran
from benchmarks.data import DATA_DIRECTORY
from benchmarks.tables import print_table, publish_table

MIN_PUBLISHED_CM = 2  # of the rows that ASRAN lacks, the manual lists only differences this large
SEXES = ("female", "male")
BODY_COUNT = 300
SURVEY_BMI_RANGE = (19, 35)
FROM_NAVEL = Taut("midline", OnLevelLoop("abdomen", "front", "crotch"), "forward", "crotch")
SEAT = OnLevelLoop(Level("hip"), "back", "crotch")
TO_BACK = Joined(
    Taut("midline", "crotch", "backward", SEAT),
    Taut("midline", SEAT, "backward", OnLevelLoop("abdomen", "back", "crotch")),
)

# Label -> (our measurement name, or our rule at the reference's waist level; reference formula).
ANSUR = {
    **{
        name: (name, f"{name}circumference")
        for name in ("head", "neck", "chest", "wrist", "thigh", "calf", "ankle")
    },
    "abdomen": ("abdomen", "waistcircumference"),
    "hip": ("hip", "buttockcircumference"),
    "shoulder_breadth": ("shoulder_breadth", "biacromialbreadth"),
    "arm_length": ("arm_length", "sleeveoutseam"),
    "inside_leg": ("inside_leg", "crotchheight"),
    "shoulder_to_crotch": ("shoulder_to_crotch", "acromialheight - crotchheight"),
    "neck_base": ("neck_base", "neckcircumferencebase"),
    "shoulder_length": ("shoulder_length", "shoulderlength"),
    "shoulder_to_elbow": ("shoulder_to_elbow", "acromionradialelength"),
    "heel": ("heel", "heelanklecircumference"),
    "crotch_length, from the navel": (Joined(FROM_NAVEL, TO_BACK), "crotchlengthomphalion"),
    "crotch_length, back part": (TO_BACK, "crotchlengthposterioromphalion"),
    "back_length, to the navel": (DownSpine("abdomen"), "waistbacklength"),
    "armpit_height": ("armpit_height", "axillaheight"),
    "knee_height": ("knee_height", "kneeheightmidpatella"),
    "waist_height": ("waist_height", "(tenthribheight + iliocristaleheight) / 2"),
    "hip_height": ("hip_height", "buttockheight"),
    "Seated crotch depth, from the navel": (
        Drop("abdomen", "crotch"),
        "waistheightomphalion - (stature - sittingheight)",
    ),
}
GARMENTCODE = {
    "chest": ("chest", "bust"),
    "chest_front": ("chest_front", "bust - back_width"),
    "waist": ("waist", "waist"),
    "natural_waist_back, at the waist": (Arc("waist", "back", "waist"), "waist_back_width"),
    "hip": ("hip", "hips"),
    "hip_back": ("hip_back", "hip_back_width"),
    "bust_span": ("bust_span", "bust_points"),
    "neck_point_to_bust": ("neck_point_to_bust", "bust_line"),
    "neck_point_to_waist_front, to the waist": (
        Taut("torso", "neck_point", "forward", OnLevelLoop("waist", "front", "neck_point")),
        "waist_over_bust_line",
    ),
    "back_length": ("back_length", "waist_line"),
    "waist_height - hip_height": (Drop("waist", DEFINITIONS["hip_height"].rule.upper), "hips_line"),
    "shoulder_slope (degrees)": ("shoulder_slope", "shoulder_incl"),
}


def measure_definitions(tailoring, comparisons):
    return {
        label: tailoring.measure_value(rule)
        if isinstance(rule, str)
        else tailoring.apply_rule(rule).value
        for label, (rule, _) in comparisons.items()
    }


def measure_population(sex):
    """Return the height, weight and measurements of our bodies within `SURVEY_BMI_RANGE`."""
    rng = np.random.default_rng(0)
    low, high = SURVEY_BMI_RANGE
    comparisons = {name: (name, None) for name in ASRAN_CODES} | ANSUR
    return pd.DataFrame(
        {"height": body.height_cm, "weight": body.weight_kg}
        | measure_definitions(measure_body(body), comparisons)
        for body in (sample_body(rng, sex=sex) for _ in range(BODY_COUNT))
        if low < compute_bmi(body.weight_kg, body.height_cm) < high
    )


def predict_survey_means(survey, people):
    """Fit each column of `survey` as a power law of height and weight; average it over `people`."""

    def build_design(rows):
        return np.log(rows[["height", "weight"]].assign(intercept=np.e))

    means = {}
    for name in survey.columns.difference(["sex", "height", "weight"], sort=False):
        if len(rows := survey.dropna(subset=name)):
            coefficients = np.linalg.lstsq(build_design(rows), np.log(rows[name]))[0]
            means[name] = np.exp(build_design(people) @ coefficients).mean()
    return pd.Series(means)


def compare_with_surveys(sex):
    """Return our bodies' means minus each survey's, at equal height and weight."""
    ansur = pd.read_csv(DATA_DIRECTORY / "tables" / f"ansur2_{sex}.csv.gz") / 10
    formulas = {"height": "stature", "weight": "weightkg"} | {n: f for n, (_, f) in ANSUR.items()}
    asran = read_asran(DATA_DIRECTORY / "tables")
    surveys = {
        "ASRAN": asran[asran.sex == sex],
        "ANSUR II": pd.DataFrame({name: ansur.eval(f) for name, f in formulas.items()}),
        "NHANES": read_nhanes(DATA_DIRECTORY / "tables", sex)[["height", "weight", "abdomen"]],
    }
    people = measure_population(sex)
    return {
        f"{sex}, {title}": (people.mean() - predict_survey_means(survey, people)).dropna()
        for title, survey in surveys.items()
    }


def compare_with_garmentcode(sex):
    """Measure GarmentCode's mean body as a scan, and compare with its published values."""
    stem = DATA_DIRECTORY / "bodies" / f"mean_{sex}"
    items = re.findall(r"(\w+): ([\d.]+)", stem.with_suffix(".yaml").read_text())
    published = {name: float(value) for name, value in items}
    reference = {
        label: pd.eval(name, local_dict=published) for label, (_, name) in GARMENTCODE.items()
    }
    body = register_scan(sample_upright_cloud(read_scan(stem.with_suffix(".ply")))).rest_mesh
    return {
        f"{sex}, ours": measure_definitions(measure_body(body), GARMENTCODE),
        f"{sex}, theirs": reference,
    }


def build_rows(compare):
    table = pd.DataFrame(compare(SEXES[0]) | compare(SEXES[1])).round(1) + 0  # no negative zero
    return table.astype(object).fillna("").reset_index(names="").to_dict("records")


def is_published(row):
    return row[""] in ASRAN_CODES or any(
        isinstance(cm, float) and abs(cm) >= MIN_PUBLISHED_CM for cm in row.values()
    )


def main():
    rows = build_rows(compare_with_surveys)
    print_table("Our mean less the survey's, in cm", rows)
    military_rows = [{key: cm for key, cm in row.items() if "NHANES" not in key} for row in rows]
    publish_table("definitions.surveys", list(filter(is_published, military_rows)))
    print_table("Beside GarmentCode, in cm", build_rows(compare_with_garmentcode))


if __name__ == "__main__":
    main()
