"""Validates the measurements requested for a mesh, and reports how well the mesh matches them."""

from collections.abc import Mapping

from anthropometry.body.shape_model import load_shape_model
from anthropometry.body.tailor import measure_body
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import BASIC_MEASUREMENTS
from anthropometry.core.mesh import Mesh

_MIN_REPORTED_DIFFERENCE_CM = 0.5


def validate_request(requested_cm: Mapping[str, float], sex: str | None) -> None:
    """Raise `InputError` for a value outside the adult range, usually inches entered as cm."""
    for name, value in requested_cm.items():
        low, high = load_shape_model(sex).get_limits(name)
        if not low <= value <= high:
            raise InputError(
                f"A {name} of {value:g} cm is outside the model's {low:.0f} to {high:.0f} cm. "
                "If that is in inches, write its unit, as in 38in."
            )


def describe_result(mesh: Mesh, requested_cm: Mapping[str, float]) -> list[str]:
    """Format a line for each measurement of `mesh`, with the requested value where it differs."""
    tailoring = measure_body(mesh)
    measured_cm = {"height": mesh.vertices_cm[:, 1].max()} | {
        n: tailoring.measure_value(n) for n in BASIC_MEASUREMENTS
    }
    lines = []
    for name, value in measured_cm.items():
        note = "" if name in requested_cm else "  filled in"
        if abs(requested_cm.get(name, value) - value) > _MIN_REPORTED_DIFFERENCE_CM:
            note = f"  NOT the {requested_cm[name]:g} cm asked for"
        lines.append(f"{name:<19}{value:6.1f} cm{note}")
    return lines
