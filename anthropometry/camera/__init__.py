"""Estimation of the camera's pitch and focal length, and rectification to a level camera."""

from anthropometry.camera.fusion import find_viewpoint, fuse
from anthropometry.camera.level import level
from anthropometry.camera.lines import Keystone, room_keystone, upright_segments
from anthropometry.camera.proportions import predict_perspective

__all__ = [
    "Keystone",
    "find_viewpoint",
    "fuse",
    "level",
    "predict_perspective",
    "room_keystone",
    "upright_segments",
]
