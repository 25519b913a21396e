"""Learning from the sizes that people kept: the hit rate, a garment's offset and the top-up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.io.tables.results import Row
from anthropometry.orders.order import ORDER_COLUMNS, Order, OrderItem
from anthropometry.orders.people import SizedPerson
from anthropometry.sizing.lookup import ChartSizer
from anthropometry.sizing.sampling import sample_measurements

# Offsets are in size steps, and positive for a garment that runs small. The prior's standard
# deviation is 2.4 cm on a chart of 8 cm steps, which is about what three people tell.
OFFSET_PRIOR_STD = 0.3
OFFSETS = np.linspace(-2, 2, 81)
# The probability that a kept size says nothing of the body, as after a typing error.
OUTLIER_PROBABILITY = 0.03
# An offset whose log posterior falls this far below the maximum is dropped for the other people.
MAX_LOG_POSTERIOR_DIFFERENCE = 50


@dataclass(frozen=True)
class GarmentFeedback:
    """What the kept sizes say of one garment.

    Attributes
    ----------
    sizer : ChartSizer
        As it was given.
    person_count, hit_count : int
        The people who were ordered for and reported a size, and those who kept the ordered one.
    expected_hit_count : float
        The sum of their sizes' probabilities.
    offset, offset_std : float
        The posterior mean and standard deviation, in size steps. Positive means "runs small".
    top_up : list of dict
        What to buy once returned garments have gone to whoever needs them, by `ORDER_COLUMNS`.
    """

    sizer: ChartSizer
    person_count: int
    hit_count: int
    expected_hit_count: float
    offset: float
    offset_std: float
    top_up: list[Row]

    @property
    def adjusted_sizer(self) -> ChartSizer:
        """The sizer with each chart's girths moved to the bodies that the sizes really fit."""
        charts = {sex: chart.shift_girths(-self.offset) for sex, chart in self.sizer.charts.items()}
        return replace(self.sizer, charts=charts)


def learn_from_kept_sizes(
    order: Order, sizer: ChartSizer, kept_sizes: dict[int, str]
) -> GarmentFeedback:
    """Compare one garment's ordered sizes with the kept ones.

    A garment with the offset d fits a body x as the chart says that it fits x + d. The likelihood
    of d is the product, over people, of the probability that their true body plus d has their
    kept size. A normal prior around zero shrinks the posterior mean when the people are few.

    Parameters
    ----------
    order : Order
    sizer : ChartSizer
        One of `order.sizers`.
    kept_sizes : dict of int to str
        A label of the chart, by `OrderItem.number`. Anyone else is taken to keep what was ordered.

    Returns
    -------
    GarmentFeedback
    """
    items = [item for item in order.items if item.garment == sizer.garment]
    reported = [item for item in items if item.number in kept_sizes]
    observations = [
        (order.people[item.number - 1], kept_sizes[item.number])
        for item in reported
        if item.recommendation.size and item.exclusion not in ("review", "failed")
    ]
    offset, offset_std = _estimate_offset(observations, sizer)
    ordered = [item for item in reported if not item.exclusion]
    return GarmentFeedback(
        sizer,
        len(ordered),
        sum(item.recommendation.size == kept_sizes[item.number] for item in ordered),
        sum(1 if (p := item.recommendation.probability) is None else p for item in ordered),
        offset,
        offset_std,
        _compute_top_up(reported, sizer, kept_sizes),
    )


def _estimate_offset(
    observations: Sequence[tuple[SizedPerson, str]], sizer: ChartSizer
) -> tuple[float, float]:
    """Return the offset's posterior mean and standard deviation, given each (person, kept size)."""
    offsets, log_posterior = OFFSETS, -((OFFSETS / OFFSET_PRIOR_STD) ** 2) / 2
    # In a table that is sorted, as by size, the first rows alone could drop the best offset.
    for index in np.random.default_rng(0).permutation(len(observations)):
        person, kept_size = observations[index]
        log_posterior += _compute_log_likelihood(person, sizer, kept_size, offsets)
        is_plausible = log_posterior > log_posterior.max() - MAX_LOG_POSTERIOR_DIFFERENCE
        offsets, log_posterior = offsets[is_plausible], log_posterior[is_plausible]
    weights = np.exp(log_posterior - log_posterior.max())
    mean = float(np.average(offsets, weights=weights))
    return mean, float(np.sqrt(np.average((offsets - mean) ** 2, weights=weights)))


def _compute_log_likelihood(
    person: SizedPerson, sizer: ChartSizer, kept_size: str, offsets: Array
) -> Array | float:
    """Return the log probability of `kept_size` at each of `offsets`, or 0 if it is unknown."""
    chart = sizer.get_chart(person.sizing_input.sex)
    if not chart or sizer.list_missing(person.sizing_input):
        return 0
    classifier = sizer.get_classifier(person.sizing_input)
    if not (samples := sample_measurements(classifier.sizing_input, classifier.names)):
        return 0
    # The classifier's names are the chart's decisive ones, in order, and primary ones come first.
    steps_cm = [chart.steps_cm[name] for name in chart.primary_measurements]
    steps_cm += [0] * len(chart.secondary_measurements)
    shifted = {
        name: samples[name] + step_cm * offsets[:, None]
        for name, step_cm in zip(classifier.names, steps_cm, strict=True)
    }
    is_kept = np.array(classifier.labels) == kept_size
    probabilities = is_kept[classifier.classify(shifted)].mean(axis=1)
    return np.log(probabilities + OUTLIER_PROBABILITY / len(chart.sizes))


def _compute_top_up(
    reported: Sequence[OrderItem], sizer: ChartSizer, kept_sizes: dict[int, str]
) -> list[Row]:
    shortfalls: Counter[tuple[str | None, str | None]] = Counter()
    for item in reported:
        shortfalls[item.cut, kept_sizes[item.number]] += item.recommendation.quantity
        if not item.exclusion:
            shortfalls[item.cut, item.recommendation.size] -= item.recommendation.quantity
    return [
        dict(zip(ORDER_COLUMNS, (sizer.garment, cut, size, shortfalls[cut, size]), strict=True))
        for cut in ("female", "male", None)
        for size in sizer.get_sizes(cut)
        if shortfalls[cut, size] > 0
    ]
