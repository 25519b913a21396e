"""Visualisation of each pipeline step."""

from anthropometry.drawing.bodies import draw_body
from anthropometry.drawing.steps import draw, draw_png, format_html
from anthropometry.drawing.tapes import draw_tapes
from anthropometry.drawing.views import draw_view, side_by_side

__all__ = [
    "draw",
    "draw_body",
    "draw_png",
    "draw_tapes",
    "draw_view",
    "format_html",
    "side_by_side",
]
