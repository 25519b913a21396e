"""The built-in charts."""

from itertools import pairwise

from anthropometry.sizing.chart import Chart
from anthropometry.sizing.lookup import ChartSizer

_EN_13402_SIZES = ("XXS", "XS", "S", "M", "L", "XL", "XXL", "3XL")


def _build_contiguous_chart(sizes: tuple[str, ...], **limits_cm: tuple[float, ...]) -> Chart:
    """Build a chart in which each size's lower limit is the previous size's upper limit."""
    ranges = {name: list(pairwise(limits)) for name, limits in limits_cm.items()}
    return Chart(
        {size: {name: ranges[name][index] for name in ranges} for index, size in enumerate(sizes)}
    )


_MEN_CHART = _build_contiguous_chart(
    _EN_13402_SIZES, chest=(70, 78, 86, 94, 102, 110, 118, 129, 141)
)
_WOMEN_CHART = _build_contiguous_chart(
    _EN_13402_SIZES, chest=(66, 74, 82, 90, 98, 107, 119, 131, 143)
)

EN_13402 = ChartSizer("en13402", {"female": _WOMEN_CHART, "male": _MEN_CHART})
BUILT_IN_SIZERS = {
    "en13402": EN_13402,
    "en13402-men": ChartSizer("en13402_men", {None: _MEN_CHART}),
    "en13402-women": ChartSizer("en13402_women", {None: _WOMEN_CHART}),
}
