"""3D bodies: a population, a virtual tailor, and a body from measurements."""

lazy from anthropometry.body.model import load_body_model
lazy from anthropometry.body.parts import align, pieces, sew
lazy from anthropometry.body.population import sample_body
lazy from anthropometry.body.scan import measure_scan
lazy from anthropometry.body.shape_model import build_body, load_shape_model
lazy from anthropometry.body.tailor import measure_body

__all__ = [
    "align",
    "build_body",
    "load_body_model",
    "load_shape_model",
    "measure_body",
    "measure_scan",
    "pieces",
    "sample_body",
    "sew",
]
