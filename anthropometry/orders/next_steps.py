"""Ranking the people for whom one action avoids the most exchanges."""

from collections import defaultdict
from dataclasses import dataclass

from anthropometry.io.tables.results import Row
from anthropometry.orders.order import Order
from anthropometry.orders.people import LOW_PROBABILITY
from anthropometry.sizing.actions import Action, estimate_action_gains

MIN_AVOIDED_EXCHANGES = 0.03  # a smaller gain is within the sampling error


@dataclass(frozen=True)
class NextStep:
    """The most useful action for one person, and the most useful one that needs no tape.

    Each gain is an expected number of exchanges avoided, summed over the person's garments.
    """

    number: int  # the person's row in the table, from 1
    row: Row
    action: str
    gain: float
    alternative: str | None
    alternative_gain: float | None


def rank_next_steps(order: Order) -> list[NextStep]:
    """List the people whom an action would help, with the largest gain first.

    Parameters
    ----------
    order : Order
        Its counted garments are ranked, and those that only their probability excludes.

    Returns
    -------
    list of NextStep
    """
    sizers = {sizer.garment: sizer for sizer in order.sizers}
    gains: dict[int, dict[Action, float]] = defaultdict(lambda: defaultdict(float))
    for item in order.items:
        if item.exclusion in (None, LOW_PROBABILITY) and item.recommendation.probabilities:
            sizing_input = order.people[item.number - 1].sizing_input
            classifier = sizers[item.garment].get_classifier(sizing_input)
            for action, gain in estimate_action_gains(classifier).items():
                gains[item.number][action] += item.recommendation.quantity * gain
    steps = []
    for number, by_action in gains.items():
        ranked = sorted(by_action.items(), key=lambda pair: -pair[1])
        if useful := [pair for pair in ranked if pair[1] >= MIN_AVOIDED_EXCHANGES]:
            (action, gain), *others = useful
            alternatives = [
                (a.text, g) for a, g in others if action.needs_tape and not a.needs_tape
            ]
            alternative = alternatives[0] if alternatives else (None, None)
            steps.append(
                NextStep(number, order.people[number - 1].row, action.text, gain, *alternative)
            )
    return sorted(steps, key=lambda step: -step.gain)
