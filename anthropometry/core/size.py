"""A size recommendation for one garment, with its probability."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SIZING_NOTES_PREFIX = "Sizing: "
MIN_RUNNER_UP_PROBABILITY = 0.15  # from this probability, the person is between sizes


@dataclass(frozen=True)
class Recommendation:
    """What a sizer advises for one person and one garment.

    Parameters
    ----------
    size : str or None
        The label. Where there is none, the notes say why.
    probabilities : dict of str to float
        The chance that the true measurements give each size. Empty for a size chosen by hand.
    decided_by : tuple of str
        The measurements that settled the size, or ``("override",)``.
    notes : tuple of str
        Sentences for the person's message.
    correlations : dict of (str, str) to float
        The correlations of the person's own errors that went into the probabilities.
    quantity : int
        How many the person gets. It is 0 for a garment that does not apply to them.
    """

    size: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    decided_by: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    correlations: dict[tuple[str, str], float] = field(default_factory=dict)
    quantity: int = 1

    @property
    def probability(self) -> float | None:
        """The probability that `size` is correct."""
        return round(self.probabilities.get(self.size or "", 0), 2) if self.probabilities else None

    @property
    def runner_up(self) -> str | None:
        """The most probable other size, if it reaches `MIN_RUNNER_UP_PROBABILITY`."""
        others = {
            size: probability
            for size, probability in self.probabilities.items()
            if size != self.size and probability >= MIN_RUNNER_UP_PROBABILITY
        }
        return max(others, key=others.__getitem__, default=None)

    def to_dict(self) -> dict[str, Any]:
        """Return the recommendation as plain JSON values."""
        return {
            "size": self.size,
            "probability": self.probability,
            "runner_up": self.runner_up,
            "probabilities": dict(self.probabilities),
            "decided_by": list(self.decided_by),
            "notes": list(self.notes),
            "quantity": self.quantity,
        }


def format_size_label(sizes: Mapping[str, Recommendation]) -> str | None:
    """Format one garment's size, or several as `shirt: M; trousers: 32R`."""
    labels = [
        _format_garment_prefix(garment, sizes) + size.size
        for garment, size in sizes.items()
        if size.size
    ]
    return "; ".join(labels) or None


def append_sizing_notes(message: str, sizes: Mapping[str, Recommendation]) -> str:
    """Append the notes of `sizes` to `message`, replacing any earlier sizing notes."""
    message = message.partition(SIZING_NOTES_PREFIX)[0].strip()
    # Notes on garments with quantity 0 are shown only if no garment applies.
    applicable = {garment: size for garment, size in sizes.items() if size.quantity} or sizes
    notes = [
        _format_garment_prefix(name, sizes) + " ".join(size.notes)
        for name, size in applicable.items()
        if size.notes
    ]
    return f"{message} {SIZING_NOTES_PREFIX}{' '.join(notes)}".strip() if notes else message


def _format_garment_prefix(garment: str, sizes: Mapping[str, Recommendation]) -> str:
    return f"{garment}: " if len(sizes) > 1 else ""
