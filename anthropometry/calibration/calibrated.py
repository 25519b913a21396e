"""A method adjusted to a user's own tape by `anthropometry calibrate`."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from anthropometry.calibration.adjustment import Adjustment, Rule
from anthropometry.calibration.base_rows import BaseRows
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture, Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.estimate import Estimator
from anthropometry.core.result import Flag
from anthropometry.estimators.available_inputs import INPUT_COMBINATIONS, AvailableInputs
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.estimators.inference import DistributionEstimator, Inference, run_estimator
from anthropometry.learning.kernel_ridge import NamedKernelRidge
from anthropometry.learning.novelty import NoveltyDetector
from anthropometry.models import (
    ModelFile,
    cache_per_model_directory,
    compute_model_digest,
    get_model_path,
    save_model,
)

CALIBRATION_KIND = "calibration"
TRAINING_PHOTOS = Flag("calibrated_on", "ok", "These photos were used to calibrate the model.")
OUTDATED = Flag(
    "calibration_outdated",
    "review",
    "The model was calibrated on another edition of the shipped models, so only its offsets are "
    "used. Calibrate it again.",
)
UNLIKE = Flag(
    "calibration_unlike",
    "ok",
    "These photos are unlike those that the model was calibrated on, so less of the calibration "
    "is applied, and the intervals are wider.",
)
# Above this calibration weight, the fallback is too small to flag.
MIN_UNFLAGGED_WEIGHT = 0.75
# A custom measurement's error is partly its anchor's, and partly independent.
ANCHOR_CORRELATION = 0.7
_INPUT_LABELS = {"side": "a side photo", "weight": "weight", "sex": "sex"}


@dataclass(frozen=True, eq=False)
class CalibratedEstimator(DistributionEstimator):
    """A base method with a calibration applied. Uncalibrated measurements are unchanged."""

    base: Estimator
    adjustments: dict[AvailableInputs, Adjustment]
    fingerprints: Array  # of the photos that it was fitted on
    model_digest: str  # of the shipped models that it adjusts

    @property
    def name(self) -> str:
        return self.base.name

    @property
    def calibrated_names(self) -> set[str]:
        """The measurements that were taped, the user's own among them."""
        return {name for adjustment in self.adjustments.values() for name in adjustment.rules}

    def infer(self, evidence: PhotoEvidence, person: Person) -> Inference:
        available = AvailableInputs.from_person(evidence.side, person)
        used = next(
            inputs
            for inputs in INPUT_COMBINATIONS
            if inputs in self.adjustments and inputs.is_subset_of(available)
        )
        used_evidence, used_person = used.select_inputs(evidence, person)
        inference = run_estimator(self.base, evidence, person)
        base = (
            inference if used == available else run_estimator(self.base, used_evidence, used_person)
        )
        rows, adjustment = BaseRows.from_inferences([base], [used_person]), self.adjustments[used]
        flags = self._flag_missing_inputs(available)
        if self.model_digest != compute_method_digest(self.name) or not adjustment.is_compatible(
            rows
        ):
            adjustment, flags = adjustment.drop_regressions(), (*flags, OUTDATED)
        adjusted = adjustment.apply(rows)
        if adjusted.calibration_weight[0] < MIN_UNFLAGGED_WEIGHT:
            flags += (UNLIKE,)
        if compute_fingerprint(evidence.front.capture) in self.fingerprints:
            flags += (TRAINING_PHOTOS,)
        distribution = _replace_marginals(inference.distribution, adjustment, adjusted.get_row(0))
        return Inference(distribution, inference.features, inference.flags + flags)

    def _flag_missing_inputs(self, available: AvailableInputs) -> tuple[Flag, ...]:
        missing = [
            label
            for field, label in _INPUT_LABELS.items()
            if not getattr(available, field)
            and any(getattr(inputs, field) for inputs in self.adjustments)
        ]
        message = (
            f"The model was calibrated with {' and '.join(missing)}, missing here, "
            "so it is less exact."
        )
        return (Flag("calibration_input_missing", "ok", message),) if missing else ()

    def save(self, path: Path | str) -> None:
        arrays, adjustments = {"fingerprints": self.fingerprints}, {}
        for inputs, adjustment in self.adjustments.items():
            components = {**adjustment.regressions, "novelty": adjustment.novelty}
            for key, component in components.items():
                arrays |= component.to_arrays(f"{inputs.name}.{key}") if component else {}
            adjustments[inputs.name] = {
                "rules": {name: asdict(rule) for name, rule in adjustment.rules.items()},
                "regressions": list(adjustment.regressions),
                "growth": adjustment.growth if adjustment.novelty else None,
            }
        settings = {"method": self.name, "edition": self.model_digest, "adjustments": adjustments}
        save_model(Path(path), CALIBRATION_KIND, arrays, settings)

    @classmethod
    def from_file(cls, model: ModelFile, base: Estimator) -> CalibratedEstimator:
        adjustments = {
            inputs: _read_version_1(saved)
            if model.version == 1
            else _read_adjustment(saved, model.arrays, inputs.name)
            for inputs in INPUT_COMBINATIONS
            if (saved := model.settings["adjustments"].get(inputs.name))
        }
        return cls(base, adjustments, model.arrays["fingerprints"], model.settings["edition"])


def _read_adjustment(saved: dict[str, Any], arrays: dict[str, Array], name: str) -> Adjustment:
    rules = {measurement: Rule(**rule) for measurement, rule in saved["rules"].items()}
    if saved["growth"] is None:
        return Adjustment(rules)
    regressions = {
        key: NamedKernelRidge.from_arrays(arrays, f"{name}.{key}") for key in saved["regressions"]
    }
    novelty = NoveltyDetector.from_arrays(arrays, f"{name}.novelty")
    return Adjustment(rules, regressions, novelty, saved["growth"])


def _read_version_1(saved: dict[str, Any]) -> Adjustment:
    """Read only the anchors and offsets, as format 1's regressions use obsolete features."""
    shares = saved["margins"]["shares"]
    return Adjustment(
        {
            name: Rule(rule["anchor"], rule["ratio"], rule["offset_cm"], plain_share=shares[name])
            for name, rule in saved["rules"].items()
        }
    )


def _replace_marginals(
    base: MeasurementDistribution, adjustment: Adjustment, marginals: dict[str, Marginal]
) -> MeasurementDistribution:
    """Keep the base method's correlations. A new measurement inherits its anchor's, weakened."""
    anchors = {name: name for name in base.correlated_names}
    anchors |= {n: anchor for n in marginals if (anchor := adjustment.rules[n].anchor) in anchors}
    indices = [base.correlated_names.index(anchor) for anchor in anchors.values()]
    factors = [1 if anchor == name else ANCHOR_CORRELATION for name, anchor in anchors.items()]
    correlation = base.correlation[np.ix_(indices, indices)] * np.outer(factors, factors)
    np.fill_diagonal(correlation, 1)
    return MeasurementDistribution(base.marginals | marginals, tuple(anchors), correlation)


@cache_per_model_directory
def compute_method_digest(method: str) -> str:
    """Digest the model files that `method` depends on, so that a refit is detected."""
    members = ("corrected", "deep") if method == "ensemble" else (method,)
    names = ("camera", "templates", "landmarks", *members)
    files = [get_model_path(f"{name}.npz") for name in names]
    return "-".join(compute_model_digest(file) for file in files if file.exists())


def compute_fingerprint(capture: Capture) -> np.uint64:
    """Return a 64-bit hash, which identifies a photo without revealing its content."""
    digest = hashlib.blake2b(capture.image[::8, ::8].tobytes(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest))
