"""The gain from the age in estimates without photos, cross-validated on ANSUR II."""

import numpy as np
from sklearn.model_selection import KFold

from anthropometry.core.capture import Person
from anthropometry.estimators.prior import compute_prior_distribution
from anthropometry.training.prior import TRUNK_GIRTHS, fit_age_effect, read_ansur_with_ages
from benchmarks.data import DATA_DIRECTORY
from benchmarks.tables import format_numbers, print_table


def summarise_errors(sex):
    people = read_ansur_with_ages(DATA_DIRECTORY / "tables", sex)
    bodies = (
        compute_prior_distribution(Person(p.height, p.weight, sex)) for p in people.itertuples()
    )
    estimates_cm = np.array([[body[name].value for name in TRUNK_GIRTHS] for body in bodies])
    log_offsets = np.zeros_like(estimates_cm)
    for train_indices, test_indices in KFold(10, shuffle=True, random_state=0).split(people):
        effect = fit_age_effect(people.iloc[train_indices], sex)
        log_offsets[test_indices] = [
            effect.compute_log_offsets(age, TRUNK_GIRTHS) for age in people.age.iloc[test_indices]
        ]
    cases = {"Without the age": estimates_cm, "With it": estimates_cm * np.exp(log_offsets)}
    return {"Sex": sex.title()} | {
        label: format_numbers(10 * (people[TRUNK_GIRTHS] - values_cm).abs().mean())
        for label, values_cm in cases.items()
    }


def main():
    rows = [summarise_errors(sex) for sex in ("female", "male")]
    print_table("Error of chest / abdomen / hip, in mm", rows)


if __name__ == "__main__":
    main()
