"""Redraw the README's overview image, and the pose examples of the manual and the phone page."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

import anthropometry
from anthropometry import drawing, synth
from anthropometry.geometry.camera import aim
from benchmarks.data import ROOT
from benchmarks.mishaps import CAPTURE_ERROR_CASES, ROLES

HEIGHT_PX, WIDTH_PX, CAPTION_PX = 300, 180, 24
GREEN, RED = (0, 120, 80), (190, 50, 0)
ERROR_CAPTIONS = {
    "arms against the body": "arms down",
    "skirt": "skirt",
    "loose clothes": "loose clothes",
    "mirror selfie": "arm raised",
    "front turned 30 degrees": "at an angle",
    "bent forward": "bending",
}


def build_compliant_scene() -> synth.Scene:
    scene = synth.sample_scene(527, 0, follows_guide=True)
    camera = replace(aim(scene.body.height_cm, 250, 110, fill=0.88), aspect=WIDTH_PX / HEIGHT_PX)
    return replace(
        scene,
        outfit=replace(scene.outfit, top="vest", bottom="shorts"),
        front=synth.ViewConfig(synth.Stance(arms_out=(24, 24), feet_apart_cm=28), camera),
        side=synth.ViewConfig(
            synth.Stance(arms_out=(10, 10), feet_apart_cm=16), camera, turn_deg=90
        ),
    )


def draw_captioned_tile(view: synth.Rendering, text: str, colour: tuple) -> np.ndarray:
    small = cv2.resize(view.image, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA)
    tile = np.pad(small, ((0, CAPTION_PX), (2, 2), (0, 0)), constant_values=255)
    corner = (4, len(tile) - 7)
    return cv2.putText(tile, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)


def draw_overview() -> np.ndarray:
    photos = [ROOT / "fixtures" / "demo" / f"p002_{role}.jpg" for role in ROLES]
    result = anthropometry.measure(*photos, height_cm=152.3, sex="female")
    views = [drawing.draw_view(view, photo=True) for view in (result.front, result.side)]
    card = drawing.draw(replace(result, front=None, side=None))
    return drawing.side_by_side([*views, card])


def draw_for_phone_page(directory: Path) -> None:
    scene = synth.sample_scene(1)
    camera = aim(scene.body.height_cm, distance_cm=250, height_cm=105, fill=0.9)
    scene = replace(
        scene,
        outfit=synth.Outfit(top="vest", bottom="shorts", hair="short", skin_tone=0.5),
        front=synth.ViewConfig(synth.Stance(feet_apart_cm=30), camera),
        side=synth.ViewConfig(synth.Stance(arms_out=(8, 8), feet_apart_cm=14), camera, turn_deg=90),
    )
    for role, photo in zip(ROLES, synth.render_photos(scene, 720, "blurred"), strict=True):
        PIL.Image.fromarray(photo.image).save(directory / f"{role}.jpg", quality=80)


def main() -> None:
    draw_for_phone_page(ROOT / "anthropometry" / "web" / "static")
    PIL.Image.fromarray(draw_overview()).save(ROOT / "docs" / "images" / "overview.jpg", quality=88)
    scene = build_compliant_scene()
    views = zip(synth.render_photos(scene), ROLES, strict=True)
    correct_tiles, incorrect_tiles = (
        [draw_captioned_tile(view, role, GREEN) for view, role in views],
        [],
    )
    for name, caption in ERROR_CAPTIONS.items():
        error_case = CAPTURE_ERROR_CASES[name]
        view = synth.render_photos(error_case.build_scene(scene))[ROLES.index(error_case.role)]
        incorrect_tiles.append(draw_captioned_tile(view, caption, RED))
    for name, tiles in {"right": correct_tiles, "wrong": incorrect_tiles}.items():
        path = ROOT / "docs" / "images" / f"photos-{name}.jpg"
        PIL.Image.fromarray(np.hstack(tiles)).save(path, quality=85)


if __name__ == "__main__":
    main()
