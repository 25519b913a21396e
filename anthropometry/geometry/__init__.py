"""Curves, meshes and cameras: general geometry, independent of anatomy."""

lazy from anthropometry.geometry.camera import aim
lazy from anthropometry.geometry.curves import apply
lazy from anthropometry.geometry.ellipse import ellipse_perimeter
lazy from anthropometry.geometry.sections import Surface, perimeter

__all__ = ["Surface", "aim", "apply", "ellipse_perimeter", "perimeter"]
