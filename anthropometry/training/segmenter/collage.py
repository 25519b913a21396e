"""Synthetic training photos: real people composited into rooms, with shadows and clutter.

In street photos alone, the person is always central, large and sharper than the background.
"""

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array, Image
from anthropometry.synth.materials import PATTERNS, interpolate_skin_colour
from anthropometry.synth.sampling import sample_smooth_noise


def sample_resized_crop(
    rng: Generator, image: Image, size_px: tuple[int, int], min_scale: float
) -> Image:
    """Resize a random crop, at least `min_scale` of the largest that fits, to `size_px`."""
    scale = min(np.divide(image.shape[1::-1], size_px)) * rng.uniform(min_scale, 1)
    width, height = np.maximum(np.multiply(size_px, scale).astype(int), 1)
    left, top = rng.integers(0, np.subtract(image.shape[1::-1], (width, height)) + 1)
    return cv2.resize(image[top : top + height, left : left + width], size_px)


def add_clutter(rng: Generator, room: Image, images: list[Image]) -> Image:
    """Overlay `room` with plain or textured rectangles, which simulate furniture."""
    room = room.copy()
    frame = np.array(room.shape[1::-1])
    for _ in range(rng.integers(2, 14)):
        size = np.maximum(frame[1] * np.exp(rng.uniform(-4.5, -0.7, 2)), 2)
        width, height = np.minimum(size, frame).astype(int)
        left, top = rng.integers(0, frame - (width, height) + 1)
        panel = sample_resized_crop(rng, images[rng.integers(len(images))], (width, height), 0.3)
        if rng.random() < 0.5:
            panel = 0.25 * panel + 0.75 * np.clip(
                rng.uniform(0, 230) + rng.normal(0, 30, 3), 0, 255
            )
        room[top : top + height, left : left + width] = panel
    return room


def add_matching_background(rng: Generator, room: Image, photo: Image, coverage: Array) -> Image:
    """Add a wall, door or floor to `room`, in a colour sampled from the person in `photo`."""
    room, (height, width) = room.copy(), room.shape[:2]
    colours = cv2.blur(photo, (5, 5))[::4, ::4][coverage[::4, ::4] > 250]
    for _ in range(rng.integers(1, 3) if len(colours) else 0):
        colour = colours[rng.integers(len(colours))] * rng.uniform(0.6, 1.05) + rng.normal(0, 7, 3)
        left, right = np.sort(rng.uniform((-0.3, 0.5), (0.45, 1.3)).clip(0, 1) * width).astype(int)
        top, bottom = (rng.choice(np.array([[0, 0.85], [0, 1], [0.7, 1]])) * height).astype(int)
        panel = room[top:bottom, left:right]
        grey = cv2.cvtColor(panel, cv2.COLOR_RGB2GRAY) + np.float32(30)
        light = (grey / grey.mean()) ** rng.uniform(0.05, 0.7)
        light *= 1 + rng.uniform(0, 0.1) * sample_smooth_noise(rng, grey.shape, height / 3)
        if rng.random() < 0.5:  # the grain of wood, or the folds of a curtain
            grain = sample_smooth_noise(rng, (8, right - left), rng.uniform(2, 16))
            light *= 1 + rng.uniform(0, 0.16) * cv2.resize(grain, grey.shape[::-1])
        panel[:] = (light[..., None] * colour.astype(np.float32)).clip(0, 255)
    return room


def add_wallpaper(rng: Generator, room: Image) -> Image:
    """Overlay the upper part of `room` with a repeating pattern."""
    tile = list(PATTERNS.values())[rng.integers(1, len(PATTERNS))](rng).astype(np.float32)
    size = int(rng.integers(30, 200))
    rows = round(len(room) * rng.uniform(0.7, 1))
    alpha = np.pad(cv2.resize(tile, (size, size)), ((0, rows), (0, room.shape[1])), "wrap")
    alpha = alpha[:rows, : room.shape[1], None] * np.float32(rng.uniform(0.3, 1))
    wall = cv2.blur(room[:rows], (61, 61))
    patterned = wall + alpha * (rng.uniform(0, 255, 3).astype(np.float32) - wall)
    return np.vstack([patterned.astype(np.uint8), room[rows:]])


def darken_skin(rng: Generator, photo: Image) -> Image:
    """Darken the pixels with a skin hue, since most people in the street photos have light skin."""
    hue, saturation, value = cv2.split(cv2.cvtColor(photo, cv2.COLOR_RGB2HSV))
    skin = ((hue < 22) | (hue > 174)) & (saturation > 25) & (saturation < 170) & (value > 70)
    alpha = cv2.GaussianBlur(skin.astype(np.float32), (0, 0), 1)[..., None]
    gain = (interpolate_skin_colour(rng.uniform(0.4, 1)) / interpolate_skin_colour(0.15)).astype(
        np.float32
    )
    return (photo * (1 + alpha * (gain - 1))).astype(np.uint8)


def transfer_shading(rendered: Image, textured: Image) -> Image:
    """Multiply `rendered` by the high-frequency shading of `textured`, a real person's clothes."""
    grey = cv2.cvtColor(textured, cv2.COLOR_RGB2GRAY) + np.float32(40)
    return (rendered * (grey / cv2.blur(grey, (25, 25)))[..., None]).clip(0, 255).astype(np.uint8)


def apply_keystone(rng: Generator, image: Image, coverage: Array) -> tuple[Image, Array]:
    """Apply the keystone distortion of a low or high camera to `image` and `coverage`."""
    height, width = coverage.shape
    to_centred = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
    keystone = np.array([[0.85, 0, 0], [0, 0.85, 0], [0, rng.uniform(-0.45, 0.45) / height, 1]])
    transform = np.linalg.inv(to_centred) @ keystone @ to_centred
    return (
        cv2.warpPerspective(image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE),
        cv2.warpPerspective(coverage, transform, (width, height)),
    )


def reframe_photo(rng: Generator, image: Image, coverage: Array) -> tuple[Image, Array]:
    """Crop tightly (18%), pad as in a screenshot or scan (7%), or return the inputs unchanged."""
    variate, (left, top, width, height) = rng.random(), cv2.boundingRect(coverage)
    if variate < 0.18:
        leading_margins, trailing_margins = (height * rng.uniform(0, 0.25, (2, 2)) ** 2).astype(int)
        rows, columns = max(top - leading_margins[0], 0), max(left - leading_margins[1], 0)
        window = np.s_[
            rows : top + height + trailing_margins[0], columns : left + width + trailing_margins[1]
        ]
        return image[window].copy(), coverage[window].copy()
    if variate < 0.25:
        background_value = rng.choice([255, 255, 245, 0])
        margins = (len(image) * rng.uniform(0, 0.5, (2, 2))).astype(int).tolist()
        if rng.random() < 0.3:  # also remove the background
            image = (
                background_value + coverage[..., None] / 255 * (image - float(background_value))
            ).astype(np.uint8)
        return np.pad(image, [*margins, (0, 0)], constant_values=background_value), np.pad(
            coverage, margins
        )
    return image, coverage


def extract_background_strips(photo: Image, coverage: Array) -> list[Image]:
    """Return the background strips to the left and right of the person."""
    left, _, width, _ = cv2.boundingRect(coverage)
    return [strip for strip in (photo[:, :left], photo[:, left + width :]) if strip.shape[1] > 50]


def transfer_texture(outline: Array, photo: Image, coverage: Array) -> Image:
    """Warp the person in `photo` onto `outline`, row by row.

    Street photos lack abducted arms, and rendered sleeves lack realistic folds.
    """
    source, target = cv2.erode(coverage, np.ones((5, 5))) > 127, outline > 0
    source_rows, target_rows = np.flatnonzero(source.any(1)), np.flatnonzero(target.any(1))
    x, y = np.zeros((2, *outline.shape), np.float32)
    for row, fraction in zip(target_rows, np.linspace(0, 1, len(target_rows)), strict=True):
        y[row] = source_row = source_rows[round(fraction * (len(source_rows) - 1))]
        columns = np.flatnonzero(source[source_row])
        x[row] = columns[target[row].cumsum() * (len(columns) - 1) // target[row].sum()]
    return cv2.remap(photo, cv2.blur(x, (1, 7)), y, cv2.INTER_LINEAR)


def paste_person(
    rng: Generator,
    room: Image,
    photo: Image,
    coverage: Array,
    max_stretch: float,
    floor_gloss: float,
) -> tuple[Image, Array]:
    """Composite the person into `room` at a random position and scale.

    The width is stretched by a factor of at most `max_stretch`. `floor_gloss` is the opacity of
    the reflection at the soles.
    """
    height, width = room.shape[:2]
    left, top, box_width, box_height = cv2.boundingRect(coverage)
    height_fraction = (
        rng.triangular(0.36, 0.85, 1.0) if rng.random() < 0.94 else rng.uniform(1, 1.3)
    )
    zoom = height_fraction * height / box_height
    stretch = zoom * rng.uniform(0.95, max_stretch)
    free_width = max(width - stretch * box_width, 0)
    x = free_width * rng.triangular(0, 0.5, 1) - stretch * left
    y = (1 - height_fraction) * height * rng.uniform(0.1, 0.9) - zoom * top
    transform = np.array([[stretch, 0, x], [0, zoom, y]])
    # Erode the loose masks, or a rim of the source background would leak the edge's position.
    alpha = cv2.GaussianBlur(coverage, (0, 0), 1.2).astype(np.float32)
    alpha = np.clip(
        (cv2.warpAffine(alpha, transform, (width, height)) - 205) / 50 * zoom + 0.5, 0, 1
    )
    person = _match_lighting(rng, cv2.warpAffine(photo, transform, (width, height)), room)
    soles_px = y + zoom * (top + box_height)
    scene = room * _render_shadows(rng, alpha, soles_px)[..., None]
    if floor_gloss:
        decay = np.exp(-np.abs(np.arange(height) - soles_px) / (0.35 * zoom * box_height))
        mirror = np.array([[1, 0, 0], [0, -1, 2 * soles_px - 4]])
        reflection, opacity = (
            cv2.blur(cv2.warpAffine(plane, mirror, (width, height)), (3, 3))
            for plane in (person, alpha)
        )
        scene += (floor_gloss * decay[:, None] * opacity)[..., None] * (reflection - scene)
    scene += alpha[..., None] * (person - scene)
    return scene.clip(0, 255).astype(np.uint8), (255 * alpha).round().astype(np.uint8)


def _match_lighting(rng: Generator, person: Image, room: Image) -> Array:
    """Dim `person`, and tint it toward the mean colour of `room`."""
    light = np.array(cv2.mean(room)[:3]) + 20
    gain = (light / light.mean()) ** rng.uniform(0, 0.8) * rng.uniform(0.55, 1.0)
    return person * gain.astype(np.float32) + np.float32(rng.uniform(0, 18))


def _render_shadows(rng: Generator, person: Array, soles_px: float) -> Array:
    """Return the per-pixel light attenuation from shadows on the wall and the floor."""
    height, width = person.shape
    light = np.ones_like(person)
    transforms = [
        np.array([[1, 0, rng.normal(0, 0.04) * height], [0, 1, rng.uniform(-0.02, 0.07) * height]])
        for _ in range(rng.integers(0, 3))
    ]
    shear, vertical_scale = rng.normal(0, 0.3), rng.uniform(0.05, 0.3)
    transforms.append(
        np.array(
            [
                [1, -shear, shear * soles_px],
                [0, vertical_scale, (1 - vertical_scale) * soles_px - 4],
            ]
        )
    )
    for transform in transforms:
        blur = (int((height / 14) ** rng.uniform(0.2, 1)),) * 2
        shadow = cv2.blur(cv2.blur(cv2.warpAffine(person, transform, (width, height)), blur), blur)
        light *= 1 - rng.triangular(0.05, 0.2, 0.75) * shadow
    return light


def jitter_camera_response(rng: Generator, image: Image) -> Image:
    """Randomise the exposure, white balance, saturation and sharpening of `image`."""
    saturation = rng.uniform(0.6, 1.3) * (rng.random() > 0.015)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    image = cv2.transform(image, mixing * rng.normal(1, 0.04, (3, 1)) * rng.uniform(0.75, 1.1))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.18))
    image = cv2.LUT(image, curve.round().astype(np.uint8))
    sharpening = rng.uniform(-0.6, 0.7)
    return cv2.addWeighted(
        image, 1 + sharpening, cv2.GaussianBlur(image, (0, 0), 1.1), -sharpening, 0
    )
