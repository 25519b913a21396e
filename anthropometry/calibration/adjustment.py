"""The mapping from a method's values and 90% half-widths (margins) to those of a user's tape."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from anthropometry.calibration.base_rows import BaseRows
from anthropometry.core.arrays import Array
from anthropometry.core.capture import STATED_HEIGHT_ERROR
from anthropometry.core.distribution import Marginal
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.learning.kernel_ridge import NamedKernelRidge
from anthropometry.learning.novelty import NoveltyDetector

# The calibration weight falls from 1 to 0 between these novelty z-scores. About 3% of
# in-distribution photos exceed the first.
FULL_WEIGHT_NOVELTY, ZERO_WEIGHT_NOVELTY = 3.0, 5.0
# A wider interval costs less than a worse value, so the intervals fall back sooner.
FALLBACK_START_NOVELTY, FALLBACK_END_NOVELTY = 0.0, 3.0
# The regressions' inputs must have comparable scales. The feature block, whatever its length, has
# about the total variance of the values over the height, and the sex that of one such value.
FEATURE_BLOCK_SCALE, MALE_INPUT_SCALE = 0.25, 0.04


@dataclass(frozen=True)
class Rule:
    """tape = ratio * anchor + offset + the sex's offset + a regression's output, if any.

    A built-in measurement is its own anchor. A custom one is anchored to its best predictor.
    The field names are keys in calibration files.
    """

    anchor: str
    ratio: float = 1.0
    offset_cm: float = 0.0
    sex_offsets_cm: dict[str, float] = field(default_factory=dict)
    regression: str | None = None
    scale: float = 1.0  # the margin, over the anchor's own
    plain_share: float = 0.0  # the margin that the offsets alone would need, over the value
    usual_share: float = 0.0  # the anchor's own margin on the taped people, over its value

    def compute_anchors(self, base: BaseRows) -> tuple[Array, Array]:
        """Return the anchor's values and margins times `ratio`, before any offset."""
        values_cm, margins_cm = base.values_cm[self.anchor], base.margins_cm[self.anchor]
        return self.ratio * values_cm, abs(self.ratio) * margins_cm

    def compute_offsets_cm(self, base: BaseRows) -> Array:
        return self.offset_cm + np.array([self.sex_offsets_cm.get(sex, 0) for sex in base.sex])


class Adjusted(NamedTuple):
    values_cm: dict[str, Array]
    margins_cm: dict[str, Array]
    calibration_weight: Array  # 1 for in-distribution photos, and 0 for very novel ones

    def get_row(self, index: int) -> dict[str, Marginal]:
        """Return the marginals of the measurements that have a value in row `index`."""
        return {
            name: Marginal(float(values[index]), float(self.margins_cm[name][index]) / INTERVAL_Z)
            for name, values in self.values_cm.items()
            if np.isfinite(values[index])
        }


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The fitted calibration for one combination of inputs."""

    rules: dict[str, Rule]
    regressions: dict[str, NamedKernelRidge] = field(default_factory=dict)
    novelty: NoveltyDetector | None = None  # None if the method's features have changed
    growth: float = 0.0  # the slope of the log margin on the novelty score

    def is_compatible(self, base: BaseRows) -> bool:
        """Return whether `base` has the features and values that the regressions were fitted on."""
        if not self.novelty or self.novelty.mean.shape != base.features.shape[1:]:
            return False
        input_names = build_regression_inputs(base, self.novelty).keys()
        return all(
            regression.inputs.shapes.keys() <= input_names
            for regression in self.regressions.values()
        )

    def drop_regressions(self) -> Adjustment:
        """Keep only the anchors and offsets, which remain valid after the method is refitted."""
        return Adjustment({name: replace(r, regression=None) for name, r in self.rules.items()})

    def apply(self, base: BaseRows) -> Adjusted:
        novelty = np.zeros(len(base))
        if self.novelty:
            novelty = self.novelty.score(base.features, base.log_relative_size)
        return self.blend(base, self.compute_shifts_cm(base), novelty)

    def compute_shifts_cm(self, base: BaseRows) -> dict[str, Array]:
        """Return the offset plus the regression's output, for in-distribution photos."""
        inputs = (
            build_regression_inputs(base, self.novelty) if self.novelty and self.regressions else {}
        )
        outputs = {key: regression.predict(inputs) for key, regression in self.regressions.items()}
        return {
            name: rule.compute_offsets_cm(base)
            + (outputs[rule.regression][name] if rule.regression else 0)
            for name, rule in self.rules.items()
            if rule.anchor in base.values_cm
        }

    def blend(self, base: BaseRows, shifts_cm: dict[str, Array], novelty: Array) -> Adjusted:
        """Interpolate toward the method's own values and margins as `novelty` increases.

        An offset may be due to the tape or to the calibration photos. So the interval of a novel
        photo is widened by the offset, and is valid in either case.
        """
        z_scores = novelty / (self.novelty.score_std if self.novelty else 1)
        calibration_weight = np.interp(z_scores, [FULL_WEIGHT_NOVELTY, ZERO_WEIGHT_NOVELTY], [1, 0])
        fallback_weight = np.interp(
            z_scores, [FALLBACK_START_NOVELTY, FALLBACK_END_NOVELTY], [0, 1]
        )
        values_cm, margins_cm = {}, {}
        for name, shift_cm in shifts_cm.items():
            rule = self.rules[name]
            (anchored_cm, base_margin_cm), offset_cm = (
                rule.compute_anchors(base),
                rule.compute_offsets_cm(base),
            )
            # Photos explain no more than the method's own margin; the rest is a difference of
            # definition. A custom measurement is meaningless without its offset, so keeps it all.
            clipped_offset_cm = offset_cm.clip(-base_margin_cm, base_margin_cm) * (
                rule.anchor == name
            )
            removed_cm = (1 - calibration_weight) * clipped_offset_cm
            values_cm[name] = (
                anchored_cm + offset_cm - removed_cm + calibration_weight * (shift_cm - offset_cm)
            )
            magnitude_cm = abs(anchored_cm + offset_cm)
            calibrated_cm = fallback_cm = np.maximum(
                base_margin_cm, rule.plain_share * magnitude_cm
            )
            if self.novelty:
                residual_margin_cm = rule.scale * base_margin_cm * np.exp(self.growth * novelty)
                # Variance beyond that of the calibration photos was not fitted, so is not reduced.
                excess_variance_cm2 = (
                    base_margin_cm**2 - (rule.usual_share * anchored_cm) ** 2
                ).clip(0)
                unscaled_variance_cm2 = excess_variance_cm2 * max(1 - rule.scale**2, 0)
                # The taped people's heights were measured, but a new one may be self-reported.
                height_cm = INTERVAL_Z * STATED_HEIGHT_ERROR * magnitude_cm
                calibrated_cm = np.sqrt(
                    residual_margin_cm**2 + unscaled_variance_cm2 + height_cm**2
                )
            margins_cm[name] = (1 - fallback_weight) * calibrated_cm + fallback_weight * (
                fallback_cm + abs(clipped_offset_cm)
            )
        return Adjusted(values_cm, margins_cm, calibration_weight)


def build_regression_inputs(base: BaseRows, novelty: NoveltyDetector) -> dict[str, Array]:
    """Build the input blocks: the values over the height, the metadata and the features."""
    features = novelty.standardise(base.features)
    inputs = {f"{name} share": cm / base.height_cm for name, cm in base.values_cm.items()}
    inputs |= {
        "height": np.log(base.height_cm) / 10,
        "bulk": np.log(base.weight_kg / base.height_cm**3) / 2,  # predicts girth over height
        "male": MALE_INPUT_SCALE * (base.sex == "male"),
        "features": FEATURE_BLOCK_SCALE * features / max(features.shape[1], 1) ** 0.5,
    }
    return {name: np.nan_to_num(block) for name, block in inputs.items()}
