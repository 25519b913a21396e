"""The value types that pipeline steps exchange, and the measurement and landmark definitions."""

lazy from anthropometry.core.anatomy import LANDMARKS, Part
lazy from anthropometry.core.capture import Capture, Person
lazy from anthropometry.core.distribution import MeasurementDistribution
lazy from anthropometry.core.estimate import Estimate
lazy from anthropometry.core.indices import Index
lazy from anthropometry.core.measurements import MEASUREMENTS
lazy from anthropometry.core.mesh import Mesh
lazy from anthropometry.core.result import Flag, Measurement, Result
lazy from anthropometry.core.silhouette import Silhouette
lazy from anthropometry.core.view import View
lazy from anthropometry.core.viewpoint import Viewpoint

__all__ = [
    "LANDMARKS",
    "MEASUREMENTS",
    "Capture",
    "Estimate",
    "Flag",
    "Index",
    "Measurement",
    "MeasurementDistribution",
    "Mesh",
    "Part",
    "Person",
    "Result",
    "Silhouette",
    "View",
    "Viewpoint",
]
