"""Rendered people, whose true measurements, masks, body parts and landmarks are known."""

from anthropometry.synth.dataset import Series, write_people
from anthropometry.synth.everyday import as_stated, everyday_scene, held_out_everyday_scene
from anthropometry.synth.mask_corruption import spoil
from anthropometry.synth.mask_noise import degrade
from anthropometry.synth.outfit import Outfit
from anthropometry.synth.photos import Background, render_photos, render_room
from anthropometry.synth.plain_room import in_plain_room
from anthropometry.synth.poses import make_held_out_posed_scene, make_posed_scene
from anthropometry.synth.scene import (
    Scene,
    ViewConfig,
    held_out_scenes,
    sample_scene,
    true_measurements,
)
from anthropometry.synth.silhouettes import Rendering, render_silhouettes
from anthropometry.synth.stance import Stance

__all__ = [
    "Background",
    "Outfit",
    "Rendering",
    "Scene",
    "Series",
    "Stance",
    "ViewConfig",
    "as_stated",
    "degrade",
    "everyday_scene",
    "held_out_everyday_scene",
    "held_out_scenes",
    "in_plain_room",
    "make_held_out_posed_scene",
    "make_posed_scene",
    "render_photos",
    "render_room",
    "render_silhouettes",
    "sample_scene",
    "spoil",
    "true_measurements",
    "write_people",
]
