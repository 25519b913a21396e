"""Display of values in Jupyter notebooks."""

# An import from a higher layer, so it is deferred until first use.
lazy from anthropometry.drawing import draw_png, format_html


class Drawable:
    """Base class of every value that `anthropometry.drawing.draw` can render."""

    def _repr_png_(self) -> bytes:
        return draw_png(self)

    def _repr_html_(self) -> str | None:
        return format_html(self)
