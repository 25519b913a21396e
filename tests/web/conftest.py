from dataclasses import replace
from types import SimpleNamespace

import pytest

from anthropometry import synth
from anthropometry.geometry.camera import Camera
from anthropometry.io.tables.roster import read_roster
from tests.web.client import SHOP_ORIGIN, run_server


@pytest.fixture(scope="session")
def local_server():
    with run_server() as server:
        yield server


@pytest.fixture(scope="session")
def collection_server(tmp_path_factory):
    """A server with TLS, a token and one worker, which saves its submissions."""
    directory = tmp_path_factory.mktemp("saved")
    options = ["--host", "127.0.0.1", "--jobs", "1", "--allow-origin", f"{SHOP_ORIGIN}:443/"]
    with run_server(*options, "--save", str(directory)) as server:
        server.directory = directory
        yield server


@pytest.fixture(scope="session")
def demo_subjects(demo_directory):
    return [
        SimpleNamespace(
            person=entry.person,
            front=demo_directory / f"{entry.id}_front.jpg",
            side=demo_directory / f"{entry.id}_side.jpg",
        )
        for entry in read_roster(demo_directory / "roster.csv")
    ]


@pytest.fixture(scope="session")
def posed_subject():
    """One rendered person in front of a propped phone, in correct and incorrect poses."""
    scene = synth.in_plain_room(synth.sample_scene(1, follows_guide=True))
    scene = replace(
        scene, outfit=synth.Outfit(top="vest", bottom="shorts", hair="short", skin_tone=0.5)
    )
    camera, compliant = Camera(260, 90, 62), synth.Stance(feet_apart_cm=30)
    view_configs = {
        "front": synth.ViewConfig(compliant, camera),
        "side": synth.ViewConfig(
            synth.Stance(arms_out=(8, 8), feet_apart_cm=14), camera, turn_deg=90
        ),
        "near": synth.ViewConfig(compliant, camera, position_cm=(0, 115)),
        "far": synth.ViewConfig(compliant, camera, position_cm=(0, -130)),
        "aside": synth.ViewConfig(compliant, camera, position_cm=(70, 0)),
        "swaying": synth.ViewConfig(replace(compliant, lean=0.7), camera, position_cm=(0.5, 0)),
        "arms higher": synth.ViewConfig(replace(compliant, arms_out=(42, 42)), camera),
        "a step over": synth.ViewConfig(compliant, camera, position_cm=(15, 0)),
        "arms down": synth.ViewConfig(replace(compliant, arms_out=(4, 4)), camera),
        "feet together": synth.ViewConfig(replace(compliant, feet_apart_cm=9), camera),
    }
    images, names = {}, list(view_configs)
    for pair in zip(names[::2], names[1::2], strict=True):
        photos = synth.render_photos(
            replace(scene, front=view_configs[pair[0]], side=view_configs[pair[1]]), 720
        )
        images |= {name: photo.image for name, photo in zip(pair, photos, strict=True)}
    return SimpleNamespace(person=scene.person, images=images)
