"""The feature planes that the trees probe: uint8 maps, each the size of the window."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image, Mask
from anthropometry.core.compiled import jit_compile
from anthropometry.segmentation.colour import brightness_and_tints, colour_bins, colour_log_odds
from anthropometry.segmentation.edges import canny_edges
from anthropometry.segmentation.logit_map import LogitMap, PersonBox
from anthropometry.segmentation.morphology import compute_signed_distance_px

SHAPE_CELLS = 40


def compute_feature_planes(
    image: Image, logit_map: LogitMap, box: PersonBox, shapes: Array
) -> dict[str, Array]:
    """Compute every feature plane, keyed by name. `image` lies on `logit_map.window`."""
    colours = brightness_and_tints(image)
    return (
        compute_appearance_planes(colours)
        | compute_context_planes(logit_map)
        | compute_colour_model_planes(colours, logit_map)
        | compute_region_planes(colours, logit_map)
        | compute_shape_planes(colours, logit_map, box, shapes)
    )


def compute_appearance_planes(colours: Array) -> dict[str, Array]:
    """Compute colour, texture, and edge strength in four orientations."""
    grey, red, yellow = cv2.split(colours)
    blurred_grey, blurred_red, blurred_yellow = cv2.split(cv2.blur(colours, (3, 3)))
    padded = cv2.copyMakeBorder(colours, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    vertical = _compute_edge_strength(padded[1:-1, 2:], padded[1:-1, :-2])
    horizontal = _compute_edge_strength(padded[2:, 1:-1], padded[:-2, 1:-1])
    diagonal = _compute_edge_strength(padded[2:, 2:], padded[:-2, :-2])
    antidiagonal = _compute_edge_strength(padded[2:, :-2], padded[:-2, 2:])
    strength = cv2.max(vertical, horizontal)
    return {
        "grey": grey,
        "red": red,
        "yellow": yellow,
        "soft_grey": blurred_grey,
        "soft_red": blurred_red,
        "soft_yellow": blurred_yellow,
        "ridge": compute_contrast(grey, cv2.blur(grey, (7, 7))),
        "edge": strength,
        "texture": cv2.blur(strength, (7, 7)),
        "canny": cv2.blur(canny_edges(grey, 15, 45) * np.uint8(255), (3, 3)),
        "upright": cv2.blur(compute_contrast(vertical, horizontal), (3, 5)),
        "slanted": cv2.blur(compute_contrast(diagonal, antidiagonal), (3, 3)),
        "long_level": cv2.blur(compute_contrast(horizontal, vertical), (15, 1)),
        "long_upright": cv2.blur(compute_contrast(vertical, horizontal), (3, 21)),
    }


def compute_context_planes(logit_map: LogitMap) -> dict[str, Array]:
    """Pool the previous stage's output at several scales: auto-context (Tu and Bai 2010)."""
    probability = to_bytes(logit_map.probability, 255, 0)
    return {
        "belief": to_bytes(logit_map.log_odds, 15),
        "near_belief": cv2.blur(probability, (5, 5)),
        "wide_belief": cv2.blur(probability, (15, 15)),
        "column_belief": cv2.blur(probability, (3, 41)),
        "depth": to_bytes(compute_signed_distance_px(logit_map.log_odds > 0), 4),
    }


def compute_colour_model_planes(colours: Array, logit_map: LogitMap) -> dict[str, Array]:
    """Compute foreground and background colour scores: global, per band of rows, and local."""
    foreground, background = logit_map.probability**2, (1 - logit_map.probability) ** 4
    bins = colour_bins(colours)
    banded = to_bytes(colour_log_odds(bins, foreground, background, band_count=12), 16)
    planes = {
        "colour": to_bytes(colour_log_odds(bins, foreground, background), 16),
        "banded_colour": banded,
        "soft_colour": cv2.blur(banded, (5, 5)),
    }
    weighted_colours = [
        _pool_weighted_colours(colours, weights) for weights in (foreground, background)
    ]
    for name, size in {"near": (3, 3), "row": (13, 1)}.items():
        foreground_distance, background_distance = (
            compute_colour_distance(colours, _compute_local_mean(weighted, size, colours.shape))
            for weighted in weighted_colours
        )
        planes |= {
            f"{name}_room": background_distance,
            f"{name}_likeness": compute_contrast(background_distance, foreground_distance),
        }
    return planes


def compute_region_planes(colours: Array, logit_map: LogitMap) -> dict[str, Array]:
    """Compute connectivity within edges, which links a cell to the rest of a sleeve or a wall."""
    horizontal, vertical = compute_colour_gradients(colours)
    background_seeds = logit_map.log_odds < -3.5
    background_seeds[0] = background_seeds[:, 0] = background_seeds[:, -1] = True
    background_distance = compute_geodesic_distance(background_seeds, horizontal, vertical)
    foreground_distance = compute_geodesic_distance(logit_map.log_odds > 2, horizontal, vertical)
    planes = {
        "way_to_room": background_distance,
        "nearer_way": compute_contrast(background_distance, foreground_distance),
    }
    for name, edge_scale in {"patch_belief": 12, "region_belief": 45}.items():
        feedback = np.exp(-0.02 - np.arange(256, dtype=np.float32) / edge_scale)
        filtered = _apply_domain_transform(
            logit_map.probability, cv2.LUT(horizontal, feedback), cv2.LUT(vertical, feedback)
        )
        planes[name] = to_bytes(filtered, 255, 0)
    return planes


def compute_shape_planes(
    colours: Array, logit_map: LogitMap, box: PersonBox, shapes: Array
) -> dict[str, Array]:
    """Compute each cell's position in `box`, its mirror cell's values, and the shape prior."""
    window = logit_map.window
    axis, top = window.from_photo(np.array([box.axis_px, box.top_px]) - 0.5)
    y, x = np.indices((window.rows, window.columns), np.float32)
    heights_per_cell = window.cell_px / box.height_px
    mirror_columns = np.clip(round(2 * axis) - np.arange(window.columns), 0, window.columns - 1)
    square = box.get_square_window(SHAPE_CELLS)
    observed = square.resample(logit_map.probability, window, fill_value=0)
    return {
        "across": to_bytes(x - np.float32(axis), 200 * heights_per_cell),
        "off_axis": to_bytes(np.abs(x - np.float32(axis)), 400 * heights_per_cell, 0),
        "down": to_bytes(y - np.float32(top), 200 * heights_per_cell, 28),
        "mirror_belief": to_bytes(logit_map.log_odds, 15).take(mirror_columns, axis=1),
        "mirror_colour": compute_colour_distance(colours, colours.take(mirror_columns, axis=1)),
        "shape": to_bytes(
            window.resample(compute_shape_prior(observed, shapes), square, fill_value=0), 255, 0
        ),
    }


def compute_shape_prior(observed: Array, shapes: Array) -> Array:
    """Average `shapes` with softmax weights that favour those closest to `observed`."""
    squared_distances = np.einsum("kij,kij->k", shapes, shapes) - 2 * np.tensordot(shapes, observed)
    weights = np.exp((squared_distances.min() - squared_distances) / 4)
    return np.tensordot(weights / weights.sum(), shapes, 1)


def to_bytes(values: Array, gain: float, offset: float = 128) -> Array:
    """Return gain * values + offset, rounded and clipped to 0..255."""
    return cv2.addWeighted(values, gain, values, 0, offset, dtype=cv2.CV_8U)


def compute_contrast(first: Array, second: Array) -> Array:
    return cv2.addWeighted(first, 1, second, -1, 128)


def compute_colour_distance(first: Array, second: Array) -> Array:
    """Sum the absolute differences over the three channels, saturating at 255."""
    luma, red, yellow = cv2.split(cv2.absdiff(first, second))
    return cv2.add(cv2.add(luma, red), yellow)


def compute_colour_gradients(colours: Array) -> tuple[Array, Array]:
    """Return each cell's colour distance from its left neighbour and from its upper neighbour."""
    left, above = np.roll(colours, 1, axis=1), np.roll(colours, 1, axis=0)
    return compute_colour_distance(colours, left), compute_colour_distance(colours, above)


def _compute_edge_strength(first: Array, second: Array) -> Array:
    # The square root amplifies weak edges, such as a pale sleeve against a pale wall.
    return cv2.LUT(
        compute_colour_distance(first, second), (16 * np.sqrt(np.arange(256))).astype(np.uint8)
    )


def _pool_weighted_colours(colours: Array, weights: Array) -> Array:
    """Multiply `colours` by `weights`, on a grid downsampled by 4."""
    weighted = cv2.multiply(
        cv2.cvtColor(colours[::2, ::2], cv2.COLOR_RGB2RGBA),  # the fourth plane sums the weights
        cv2.merge([weights[::2, ::2] + 1e-4] * 4),
        dtype=cv2.CV_32F,
    )
    return cv2.pyrDown(weighted)


def _compute_local_mean(weighted: Array, size: tuple[int, int], shape: tuple[int, ...]) -> Array:
    """Compute the weighted mean colour within `size` of each cell, upsampled to `shape`."""
    *sums, total = cv2.split(cv2.blur(cv2.blur(weighted, size), size))
    mean = cv2.merge([to_bytes(channel / total, 255, 0) for channel in sums])
    return cv2.resize(mean, shape[1::-1])


@jit_compile
def compute_geodesic_distance(seeds: Mask, horizontal: Array, vertical: Array) -> Array:
    """Compute the minimum sum of colour gradients on a path from a seed (Criminisi et al. 2008)."""
    rows, columns = seeds.shape
    distance = np.where(seeds, np.uint8(0), np.uint8(255))
    for y in range(1, rows):
        for x in range(1, columns):
            horizontal_cost = distance[y, x - 1] + max(horizontal[y, x] - 2, 0)
            vertical_cost = distance[y - 1, x] + max(vertical[y, x] - 2, 0)
            distance[y, x] = min(distance[y, x], horizontal_cost, vertical_cost)
    for y in range(rows - 2, -1, -1):
        for x in range(columns - 2, -1, -1):
            horizontal_cost = distance[y, x + 1] + max(horizontal[y, x + 1] - 2, 0)
            vertical_cost = distance[y + 1, x] + max(vertical[y + 1, x] - 2, 0)
            distance[y, x] = min(distance[y, x], horizontal_cost, vertical_cost)
    return distance


def _apply_domain_transform(values: Array, horizontal: Array, vertical: Array) -> Array:
    """Apply an edge-preserving blur: the domain transform (Gastal and Oliveira 2011)."""
    row_filtered = _filter_columns(cv2.transpose(values), cv2.transpose(horizontal))
    return _filter_columns(cv2.transpose(row_filtered), vertical)


@jit_compile
def _filter_columns(values: Array, feedback: Array) -> Array:
    for y in range(1, len(values)):
        for x in range(values.shape[1]):
            values[y, x] += feedback[y, x] * (values[y - 1, x] - values[y, x])
    for y in range(len(values) - 2, -1, -1):
        for x in range(values.shape[1]):
            values[y, x] += feedback[y + 1, x] * (values[y + 1, x] - values[y, x])
    return values
