"""One person's result as an image or as HTML: both views, the status and the measurements."""

import base64
import textwrap

import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont
lazy import jinja2

from anthropometry.core.arrays import Image
from anthropometry.core.measurements import BASIC_MEASUREMENTS, MEASUREMENTS
from anthropometry.core.result import Result
from anthropometry.drawing.views import BACKGROUND_COLOUR, draw_view, encode_png

WIDTH_PX, MIN_HEIGHT_PX, LINE_HEIGHT_PX = 380, 480, 19
COLUMNS_PX = (10, 150, 220)
_HTML_TEMPLATE = """\
<p><strong>{{ heading }}</strong><br>{{ message }}</p>
<div style="display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1em">
{% if png %}<img alt="Outlines and landmarks" src="data:image/png;base64,{{ png }}">{% endif %}
{% if rows %}<table style="margin: 0">
<thead><tr><th>Measurement</th><th>Value</th><th>90% interval</th></tr></thead>
<tbody>{% for name, value, interval in rows %}
<tr><th>{{ name }}</th><td>{{ value }}</td><td>{{ interval }}</td></tr>{% endfor %}
</tbody></table>{% endif %}
</div>"""


def format_result_html(result: Result) -> str:
    images = [draw_view(view) for view in (result.front, result.side) if view]
    return jinja2.Template(_HTML_TEMPLATE, autoescape=True).render(
        heading=_format_heading(result),
        message=result.message,
        png=base64.b64encode(encode_png(np.hstack(images))).decode() if images else None,
        rows=_format_measurements(result),
    )


def draw_result(result: Result) -> Image:
    lines = [_format_heading(result), *textwrap.wrap(result.message, 52)]
    rows = [*([line] for line in lines), *_format_measurements(result)]
    height_px = max(MIN_HEIGHT_PX, LINE_HEIGHT_PX * (len(rows) + 1))
    card = Picture.new("RGB", (WIDTH_PX, height_px), BACKGROUND_COLOUR)
    drawer, font = ImageDraw.Draw(card), ImageFont.load_default(14)
    for line, row in enumerate(rows):
        for x, text in zip(COLUMNS_PX, row, strict=False):
            drawer.text((x, 10 + line * LINE_HEIGHT_PX), text, "black", font)
    views = [draw_view(view, height_px=height_px) for view in (result.front, result.side) if view]
    return np.hstack([*views, np.asarray(card)])


def _format_heading(result: Result) -> str:
    return f"{result.status}, size {result.size}" if result.size else result.status


def _format_measurements(result: Result) -> list[list[str]]:
    """Format the name, value and interval of each measurement, except those only for patterns."""
    return [
        [
            name.replace("_", " "),
            f"{item.value_cm:.1f} cm",
            "" if np.isnan(item.low_cm) else f"{item.low_cm:.1f} to {item.high_cm:.1f}",
        ]
        for name, item in result.measurements.items()
        if name in BASIC_MEASUREMENTS or name not in MEASUREMENTS
    ]
