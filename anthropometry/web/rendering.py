"""The page's Jinja environment and its formatting filters."""

from typing import Any

import jinja2

from anthropometry.core.measurements import (
    CM_PER_INCH,
    DEFINITIONS,
    get_column_name,
    get_measurement_unit,
    group_by_region,
)
from anthropometry.core.result import BASIS_DESCRIPTIONS
from anthropometry.io.tables.quantities import KG_PER_UNIT


def _format_measurement(value: float, name: str, units: str) -> str:
    """Format a length in `units`, or an angle in degrees.

    >>> _format_measurement(101.6, "chest", "in"), _format_measurement(21.4, "shoulder_slope", "in")
    ('40.0', '21°')
    """
    if get_measurement_unit(name) == "deg":
        return f"{value:.0f}°"
    return f"{value / CM_PER_INCH if units == 'in' else value:.1f}"


def _split_feet_and_inches(height_cm: float | str) -> tuple[str, str]:
    """Format the feet and the inches of a height.

    >>> _split_feet_and_inches(170.18), _split_feet_and_inches(182.8)
    (('5', '7'), ('6', '0'))
    """
    feet, inches = divmod(round(float(height_cm) / CM_PER_INCH, 1), 12)
    return f"{feet:g}", f"{inches:g}"


def _format_name(name: str) -> str:
    """Format a measurement or chart name for display.

    >>> _format_name("inside_leg"), _format_name("en13402_men")
    ('Inside leg', 'EN 13402-3 men')
    """
    return name.replace("_", " ").capitalize().replace("En13402", "EN 13402-3")


def _format_garment(garment: str) -> str:
    """Format a garment's name. The built-in charts are named for their standard, and size tops.

    >>> _format_garment("dress_shirt"), _format_garment("en13402")
    ('Dress shirt', 'Tops (EN 13402-3)')
    """
    name = _format_name(garment)
    return f"Tops ({name})" if garment.startswith("en13402") else name


_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("anthropometry.web"), autoescape=True)
_TEMPLATES.globals |= {
    "definitions": DEFINITIONS,
    "get_column_name": get_column_name,
    "get_measurement_unit": get_measurement_unit,
    "group_by_region": group_by_region,
}
_TEMPLATES.filters |= {
    "format_measurement": _format_measurement,
    "split_feet_and_inches": _split_feet_and_inches,
    "format_percent": "{:.0%}".format,
    "to_pounds": lambda weight_kg: weight_kg / KG_PER_UNIT["lb"],
    "format_name": _format_name,
    "format_garment": _format_garment,
    "describe_basis": BASIS_DESCRIPTIONS.get,
}


def render_template(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
