from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anthropometry.geometry.coverage import fill_rings
from anthropometry.segmentation import graphcut, morphology
from anthropometry.segmentation.colour import brightness_and_tints, colour_bins, colour_log_odds
from anthropometry.segmentation.edges import canny_edges, equalise
from anthropometry.segmentation.window import Pyramid, Window


def make_box_mask(shape, top, bottom, left, right):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


@given(st.integers(0, 10**6), st.floats(0, 6))
def test_the_cut_is_as_good_as_the_best_of_all_labellings(seed, smoothness):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (3, 4, 3), dtype=np.uint8)
    log_odds, edges = rng.normal(0, 2, (3, 4)), rng.random((3, 4)) < 0.2
    log_odds[rng.random((3, 4)) < 0.2] = graphcut.HARD_CONSTRAINT_LOGIT * rng.choice([-1, 1])
    pairs = graphcut.find_neighbour_pairs(np.abs(log_odds) < graphcut.HARD_CONSTRAINT_LOGIT)
    costs = smoothness * graphcut.compute_smoothness_term(image, pairs, edges)
    foreground_costs, background_costs = graphcut.compute_data_term(log_odds.ravel())

    def compute_energy(labels):
        is_cut = labels[:, pairs[0]] != labels[:, pairs[1]]
        return np.where(labels, foreground_costs, background_costs).sum(axis=1) + is_cut @ costs

    actual = graphcut.graph_cut(image, log_odds, smoothness, edges).reshape(1, -1)
    min_energy = compute_energy(np.array(list(product([False, True], repeat=12)))).min()
    assert compute_energy(actual)[0] == pytest.approx(min_energy, abs=1e-4)


def test_a_grid_has_each_pair_of_neighbours_once():
    pairs = graphcut.find_neighbour_pairs(np.ones((2, 3), bool))
    assert sorted(map(tuple, pairs.T)) == [(0, 1), (0, 3), (1, 2), (1, 4), (2, 5), (3, 4), (4, 5)]


def test_two_seeds_are_enough_to_cut_along_an_edge():
    truth = make_box_mask((30, 30), 5, 25, 10, 20)
    log_odds = np.zeros((30, 30))
    log_odds[15, 15], log_odds[0, 0] = (
        graphcut.HARD_CONSTRAINT_LOGIT,
        -graphcut.HARD_CONSTRAINT_LOGIT,
    )
    image = np.dstack([truth * np.uint8(90)] * 3)
    assert (graphcut.graph_cut(image, log_odds) == truth).all()


def test_equalisation_lets_canny_detect_a_low_contrast_edge():
    noise = np.random.default_rng(0).normal(0, 2, (200, 200))
    grey = (60 + 24 * make_box_mask((200, 200), 0, 200, 0, 110) + noise).astype(np.uint8)
    assert not canny_edges(grey).any()
    edges = canny_edges(equalise(np.dstack([grey] * 3)))
    assert edges[:, 109:111].any(axis=1).all()
    assert not edges[:, :100].any()


def test_morphology_turns_a_broken_outline_into_its_figure():
    figure = make_box_mask((60, 60), 10, 50, 20, 40)
    outline = figure & ~make_box_mask((60, 60), 15, 45, 25, 35)
    outline[30:32, 20:25] = False
    outline[3, 3] = True
    assert not morphology.fill_holes(outline)[20, 30]
    cleaned = morphology.remove_specks(morphology.fill_holes(morphology.close_gaps(outline, 2)), 1)
    assert cleaned[20, 30] and not cleaned[3, 3]
    assert (cleaned != figure).sum() < 12


def test_regions_come_largest_first():
    small, large = make_box_mask((20, 20), 0, 3, 0, 3), make_box_mask((20, 20), 10, 20, 10, 20)
    assert np.array_equal(morphology.find_largest_regions(small | large, 5), [large, small])


def test_chroma_is_invariant_to_shadow():
    lit, shaded = brightness_and_tints(np.uint8([[[200, 170, 140], [140, 119, 98]]]))[0].astype(int)
    assert lit[0] - shaded[0] > 45
    assert np.abs(lit[1:] - shaded[1:]).max() <= 2


def test_colour_model_corrects_the_initial_mask():
    truth, initial_mask = (
        make_box_mask((40, 40), 5, 35, 10, 25),
        make_box_mask((40, 40), 8, 38, 13, 28),
    )
    image = np.where(truth[..., None], np.uint8([180, 40, 40]), np.uint8([200, 200, 190]))
    log_odds = colour_log_odds(
        colour_bins(brightness_and_tints(image)), initial_mask, ~initial_mask
    )
    assert ((log_odds > 0) == truth).all()


@given(st.floats(0.5, 9), st.floats(0, 20), st.floats(0, 20))
def test_window_resampling_preserves_the_centroid(cell_px, left_px, top_px):
    y, x = np.indices((301, 203), np.float32)
    spot = np.exp(-((x - 97.3) ** 2 + (y - 140.6) ** 2) / 400)
    window = Window(left_px, top_px, cell_px, int(180 / cell_px), int(270 / cell_px))
    moments = cv2.moments(Pyramid(spot).view(window))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert window.to_photo(centre) == pytest.approx((97.3, 140.6), abs=0.1)


def make_circle(x, y, radius):
    angles = np.linspace(0, -2 * np.pi, 400, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def test_a_filled_ring_has_its_true_area_and_centre():
    coverage = fill_rings([make_circle(30.3, 25.6, 20), make_circle(30.3, 25.6, 7)[::-1]], (50, 60))
    moments = cv2.moments(coverage)
    assert moments["m00"] / 255 == pytest.approx(np.pi * (20**2 - 7**2), rel=1e-3)
    assert moments["m10"] / moments["m00"] == pytest.approx(30.3, abs=0.02)
    assert moments["m01"] / moments["m00"] == pytest.approx(25.6, abs=0.02)


@pytest.mark.parametrize("corner", [(-0.5, -0.5), (59.5, 49.5)])
def test_a_ring_is_cut_off_at_the_frame(corner):
    coverage = fill_rings([make_circle(*corner, 20)], (50, 60))
    assert coverage.sum() / 255 == pytest.approx(np.pi * 100, rel=5e-3)
