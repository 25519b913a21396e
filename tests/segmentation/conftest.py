from dataclasses import replace

import pytest

from anthropometry import synth
from anthropometry.geometry.camera import aim


@pytest.fixture(scope="session")
def views():
    """A front and a side photo that follow the guide, with their ground truth."""
    scene = synth.sample_scene(seed=404, index=1, follows_guide=True)
    camera = aim(scene.person.height_cm, distance_cm=280, height_cm=100)
    front, side = (
        replace(shot, camera=camera, position_cm=(0, 0)) for shot in (scene.front, scene.side)
    )
    return synth.render_photos(replace(scene, front=front, side=side), 800)


@pytest.fixture(scope="session")
def front(views):
    return views[0]
