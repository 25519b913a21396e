"""Generated rooms: a floor, walls, skirting, and furniture that stands behind the person."""

import colorsys
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.core.mesh import Mesh
from anthropometry.synth.materials import (
    Material,
    sample_colour,
    sample_material,
    sample_pale_colour,
    sample_wood_colour,
)
from anthropometry.synth.sampling import sample_key
from anthropometry.synth.solids import (
    Solid,
    apply_material,
    build_box,
    build_ellipsoid,
    merge_solids,
    rotate_about_y,
)

WALL, FLOOR, TRIM, WOOD, GLOW = range(5)
_MISC_MATERIALS = range(5, 13)  # material indices of all other objects
_ROOM_HALF_EXTENT_CM = 900.0  # beyond any camera
_CLEARANCE_CM = 22.0  # between the person and the nearest furniture


@dataclass(frozen=True, eq=False)
class Room:
    shell: Solid  # floor, walls and ceiling
    furniture: Solid
    materials: list[Material]
    wall_colour: Array
    furniture_count: int  # excluding the trim


def sample_room(rng: Generator, furnished: bool = True) -> Room:
    """Sample a room around the origin. About a third are a bare wall close behind the person."""
    item_count = sample_key(rng, {0: 3, 2: 2, 6: 2, 14: 3})
    back_cm = -rng.uniform(28, 120) if item_count < 3 else -rng.uniform(70, 260)
    wall_colour = sample_pale_colour(rng) if rng.random() < 0.8 else sample_colour(rng)
    materials = _sample_materials(rng, wall_colour)
    shell, turn_deg = _build_shell(rng, back_cm), rng.normal(0, 7)
    furniture = _build_trim(rng, back_cm)
    for _ in range(item_count if furnished else 0):
        build = sample_key(
            rng,
            {
                _build_door: 1,
                _build_wall_fixture: 3,
                _build_cabinet: 2,
                _build_table: 2,
                _build_chair: 2,
                _build_stand: 1,
            },
        )
        furniture += build(rng, rng.uniform(-190, 150), back_cm)
    return Room(
        _merge_and_rotate(shell, turn_deg),
        _merge_and_rotate(furniture, turn_deg),
        materials,
        wall_colour,
        item_count,
    )


def add_home_backdrop(rng: Generator, room: Room) -> Room:
    """Add a typical home backdrop to `room`: a door, a curtain, wallpaper or nothing."""
    kind = sample_key(rng, {"wall": 4, "door": 4, "curtain": 1.5, "wallpaper": 1})
    back_cm, materials = -rng.uniform(26, 45), list(room.materials)
    if kind == "wall":
        return room
    if kind == "wallpaper":
        patterns = dict.fromkeys(("stripes", "checks", "blotches", "print", "tiles"), 1.0)
        materials[WALL] = sample_material(rng, room.wall_colour, patterns, 50)
        return replace(room, materials=materials)
    if kind == "door":
        low, high = (0.02, 0.3, 0.25), (0.1, 0.75, 0.75)  # varnished wood: the colours of skin
        colour = np.array(colorsys.hsv_to_rgb(*rng.uniform(low, high)))
        materials[WOOD] = sample_material(rng, colour, {"plain": 1, "mottle": 2, "planks": 1}, 80)
        behind = _build_door(rng, rng.normal(-42, 18), back_cm)
    else:
        x, material = rng.uniform(-150, 20), _sample_misc_material(rng)
        folds = x + np.cumsum(rng.uniform(5, 14, rng.integers(8, 25)))
        behind = [
            apply_material(build_ellipsoid((fold_x, 130, back_cm), (8, 400, 5)), material)
            for fold_x in folds
        ]
    furniture = merge_solids([room.furniture, *behind])
    return replace(
        room, furniture=furniture, materials=materials, furniture_count=room.furniture_count + 1
    )


def _merge_and_rotate(solids: list[Solid], turn_deg: float) -> Solid:
    merged = merge_solids(solids)
    return replace(
        merged, mesh=Mesh(rotate_about_y(merged.mesh.vertices_cm, turn_deg), merged.mesh.faces)
    )


def _sample_materials(rng: Generator, wall_colour: Array) -> list[Material]:
    wall = {"plain": 12, "mottle": 1, "stripes": 1, "tiles": 1, "planks": 0.5, "blotches": 0.5}
    floor = {"tiles": 3, "planks": 3, "mottle": 3, "plain": 1, "blotches": 0.5, "checks": 0.3}
    misc = {"plain": 6, "print": 3, "stripes": 1, "blotches": 1, "mottle": 1}
    floor_colour = sample_key(
        rng, {sample_wood_colour: 2, sample_pale_colour: 2, sample_colour: 1}
    )(rng)
    trim_colour = sample_key(rng, {sample_wood_colour: 1, sample_pale_colour: 2, sample_colour: 1})(
        rng
    )
    return [
        sample_material(rng, wall_colour, wall, 60),
        sample_material(rng, floor_colour * rng.uniform(0.7, 1), floor, 100),
        sample_material(rng, trim_colour, {"plain": 2, "mottle": 1}, 60),
        sample_material(rng, sample_wood_colour(rng), {"plain": 1, "mottle": 1, "planks": 1}, 80),
        sample_material(rng, sample_pale_colour(rng) * 2, {"plain": 1}, 60),
        *(sample_material(rng, sample_colour(rng), misc, 60) for _ in _MISC_MATERIALS),
    ]


def _sample_misc_material(rng: Generator) -> int:
    return int(rng.choice(_MISC_MATERIALS))


def _build_shell(rng: Generator, back_cm: float) -> list[Solid]:
    left, right, ceiling = -rng.uniform(130, 450), rng.uniform(130, 450), rng.uniform(240, 340)
    span = 2 * _ROOM_HALF_EXTENT_CM
    return [
        build_box((-_ROOM_HALF_EXTENT_CM, -1, back_cm), (span, 1, span), FLOOR),
        build_box((-_ROOM_HALF_EXTENT_CM, ceiling, back_cm), (span, 1, span), WALL),
        build_box((-_ROOM_HALF_EXTENT_CM, 0, back_cm - 1), (span, ceiling, 1), WALL),
        build_box((left - 1, 0, back_cm), (1, ceiling, span), WALL),
        build_box((right, 0, back_cm), (1, ceiling, span), WALL),
    ]


def _build_trim(rng: Generator, back_cm: float) -> list[Solid]:
    """Build the skirting, and optionally a rail, a floor band, a rug or a lamp."""
    span = 2 * _ROOM_HALF_EXTENT_CM
    rail_cm, rail_depth_cm = rng.uniform(70, 130), rng.uniform(3, 10)
    rug = rng.uniform((50, 40), (130, 120))
    extras = {
        build_box((-_ROOM_HALF_EXTENT_CM, rail_cm, back_cm), (span, rail_depth_cm, 2), TRIM): 0.1,
        build_box(
            (-_ROOM_HALF_EXTENT_CM, 0, back_cm), (span, rail_cm, 0.5), _sample_misc_material(rng)
        ): 0.1,
        build_box(
            (-_ROOM_HALF_EXTENT_CM, 0, back_cm + rng.uniform(10, 60)),
            (span, 0.1, 8),
            _sample_misc_material(rng),
        ): 0.15,
        build_box(
            (-rug[0], 0, -rug[1]), (2 * rug[0], 0.2, 2 * rug[1]), _sample_misc_material(rng)
        ): 0.15,
        build_box((rng.uniform(-150, 50), rng.uniform(205, 235), back_cm), (100, 6, 6), GLOW): 0.2,
    }
    skirting = build_box((-_ROOM_HALF_EXTENT_CM, 0, back_cm), (span, rng.uniform(2, 16), 1.5), TRIM)
    return [
        skirting,
        *(solid for solid, probability in extras.items() if rng.random() < probability),
    ]


def _build_door(rng: Generator, x: float, back_cm: float) -> list[Solid]:
    width, material = (
        rng.uniform(70, 95),
        sample_key(rng, {WOOD: 2, TRIM: 2, _sample_misc_material(rng): 1}),
    )
    return [
        build_box((x - 7, 0, back_cm), (width + 14, 210, 2), TRIM),
        build_box((x, 1, back_cm), (width, 202, 3), material),
        build_box((x + 5, 100, back_cm + 3), (12, 3, 5), _sample_misc_material(rng)),
    ]


def _build_wall_fixture(rng: Generator, x: float, back_cm: float) -> list[Solid]:
    """Build a picture, board, window or wall cupboard."""
    width, height, y = rng.uniform((15, 15, 80), (120, 100, 190))
    depth = sample_key(rng, {1.0: 3, 25.0: 1})
    face = GLOW if rng.random() < 0.12 else _sample_misc_material(rng)
    return [
        build_box(
            (x - 2, y - 2, back_cm), (width + 4, height + 4, depth), _sample_misc_material(rng)
        ),
        build_box((x, y, back_cm), (width, height, depth + 0.5), face),
    ]


def _sample_floor_position(rng: Generator, back_cm: float, depth_cm: float) -> tuple[float, float]:
    """Sample the z and depth of an item that fits between the wall and the person."""
    free_cm = -back_cm - _CLEARANCE_CM
    depth_cm = min(depth_cm, free_cm)
    return back_cm + (free_cm - depth_cm) * rng.random() ** 2, depth_cm


def _build_clutter(rng: Generator, x: float, y: float, z: float, width: float) -> list[Solid]:
    """Build up to four small objects on a surface at height `y`."""
    solids = []
    for _ in range(rng.integers(0, 5)):
        size, left = rng.uniform(4, (35, 40, 18)), x + rng.uniform(0, width - 10)
        if rng.random() < 0.7:
            solids.append(build_box((left, y, z), size, _sample_misc_material(rng)))
        else:
            mesh = build_ellipsoid(np.array([left, y, z]) + size / 2, size / 2)
            solids.append(apply_material(mesh, _sample_misc_material(rng)))
    return solids


def _build_cabinet(rng: Generator, x: float, back_cm: float) -> list[Solid]:
    width, height = rng.uniform((35, 35), (130, 195))
    z, depth = _sample_floor_position(rng, back_cm, rng.uniform(30, 60))
    material, front = (
        sample_key(rng, {WOOD: 1, _sample_misc_material(rng): 2}),
        _sample_misc_material(rng),
    )
    solids = [build_box((x, 0, z), (width, height, depth), material)]
    if rng.random() < 0.5:
        for y in np.arange(5, height - 30, 35):
            solids.append(build_box((x + 3, y, z + depth), (width - 6, 29, 0.5), front))
    return solids + _build_clutter(rng, x, height, z, width)


def _build_legs(x: float, z: float, size: Array, material: int) -> list[Solid]:
    width, height, depth = size
    corners = [(x + dx, 0, z + dz) for dx in (0, width - 3) for dz in (0, depth - 3)]
    return [build_box(corner, (3, height, 3), material) for corner in corners]


def _build_table(rng: Generator, x: float, back_cm: float) -> list[Solid]:
    width, height = rng.uniform((60, 45), (170, 90))
    z, depth = _sample_floor_position(rng, back_cm, rng.uniform(40, 80))
    top = build_box(
        (x, height, z), (width, 4, depth), sample_key(rng, {WOOD: 2, _sample_misc_material(rng): 1})
    )
    legs = _build_legs(x, z, np.array([width, height, depth]), _sample_misc_material(rng))
    return [
        top,
        *legs,
        *_build_clutter(rng, x, height + 4, z, width),
        *_build_clutter(rng, x, 0, z, width),
    ]


def _build_chair(rng: Generator, x: float, back_cm: float) -> list[Solid]:
    """Build a chair or a sofa."""
    width, cloth = sample_key(rng, {48.0: 3, 150.0: 1}), _sample_misc_material(rng)
    z, depth = _sample_floor_position(rng, back_cm, 48)
    seat = build_ellipsoid((x + width / 2, 46, z + depth / 2), (0.6 * width, 9, 0.6 * depth))
    backrest = build_ellipsoid((x + width / 2, 76, z + 4), (0.55 * width, rng.uniform(18, 36), 6))
    legs = _build_legs(x, z, np.array([width, 44, depth]), _sample_misc_material(rng))
    return [apply_material(seat, cloth), apply_material(backrest, cloth), *legs]


def _build_stand(rng: Generator, x: float, back_cm: float) -> list[Solid]:
    """Build a lamp, plant or coat on a stand."""
    height, (z, _) = rng.uniform(50, 170), _sample_floor_position(rng, back_cm, 30)
    crown = build_ellipsoid((x, height, z), rng.uniform(5, (25, 45, 15)))
    return [
        build_box((x - 1, 0, z), (2, height, 2), _sample_misc_material(rng)),
        apply_material(crown, _sample_misc_material(rng)),
    ]
