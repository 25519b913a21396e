"""The learning-rate schedule of every fit by gradient descent."""


def compute_rate_factor(progress: float, warm_up_fraction: float) -> float:
    """Return a factor that rises linearly to 1 at `warm_up_fraction`, and falls to 0 at the end."""
    return min(progress / warm_up_fraction, (1 - progress) / (1 - warm_up_fraction))
