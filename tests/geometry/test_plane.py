import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ellipe

from anthropometry.geometry.chords import compute_chords
from anthropometry.geometry.curves import apply, compute_ring_normals, resample_ring
from anthropometry.geometry.ellipse import ellipse_perimeter
from anthropometry.geometry.expansion import compute_potts_energy, expand_label, run_alpha_expansion
from anthropometry.geometry.icp import icp
from anthropometry.learning.robust_pca import RobustPCA


@given(st.floats(5, 60), st.floats(0.3, 1))
def test_ellipse_perimeter_matches_the_elliptic_integral(width, ratio):
    exact = 2 * width * ellipe(1 - ratio**2)
    assert ellipse_perimeter(width, width * ratio) == pytest.approx(exact, rel=1e-6)


def test_resampled_square_has_even_steps_and_outward_normals():
    ring = resample_ring(np.array([[0, 0], [0, 2], [2, 2], [2, 0.0]]), 16)
    assert np.allclose(np.linalg.norm(np.diff(ring, axis=0), axis=1), 0.5)
    assert (np.sum(compute_ring_normals(ring) * (ring - 1), axis=1) > 0).all()


def make_points_with_outliers():
    rng = np.random.default_rng(0)
    target = rng.uniform(-1, 1, (60, 2))
    cos, sin = np.cos(0.1), np.sin(0.1)
    motion = np.array([[cos, -sin, 0.05], [sin, cos, -0.04]])
    source = (target - motion[:, 2]) @ motion[:, :2]
    return np.vstack([source, rng.uniform(2, 3, (15, 2))]), target, motion


def test_icp_recovers_a_known_motion_despite_outliers():
    source, target, motion = make_points_with_outliers()
    fit = icp(source, target, max_distance=0.3)
    assert np.allclose(fit.transform, motion, atol=1e-9)
    assert np.allclose(apply(fit.steps[0], source), source)


def test_icp_needs_a_matching_distance_neither_too_large_nor_too_small():
    source, target, motion = make_points_with_outliers()
    assert np.abs(icp(source, target, max_distance=10).transform - motion).max() > 0.1
    assert len(icp(source, target, max_distance=1e-6).steps) == 1


def test_a_chord_is_the_piece_at_or_nearest_its_centre():
    letter_u = np.array([[0, 0], [0, 9], [9, 9], [9, 0], [6, 0], [6, 6], [2, 6], [2, 0.0]])
    centres = np.array([[1, 3], [5, 3], [4, 8], [4, 20.0]])
    ends = compute_chords([letter_u], centres, np.tile([1.0, 0], (4, 1)))
    assert np.allclose(ends[:3, :, 0], [[0, 2], [6, 9], [0, 9]])
    assert np.isnan(ends[3]).all()


@given(st.integers(0, 1000))
def test_expansion_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    pairs = np.array([[0, 1, 3, 4, 0, 1, 2], [1, 2, 4, 5, 3, 4, 5]])
    problem = rng.random((6, 3)), pairs, rng.random(7) * 0.6
    start = rng.integers(0, 3, 6)
    moves = (np.where(move, 1, start) for move in itertools.product([0, 1], repeat=6))
    best_move = min(compute_potts_energy(move, *problem) for move in moves)
    assert compute_potts_energy(expand_label(1, start, *problem), *problem) == pytest.approx(
        best_move
    )

    labellings = map(np.array, itertools.product(range(3), repeat=6))
    best = min(compute_potts_energy(labels, *problem) for labels in labellings)
    assert (
        compute_potts_energy(run_alpha_expansion(*problem), *problem) <= 2 * best
    )  # the proven bound


def test_robust_pca_removes_a_local_outlier():
    rng, positions = np.random.default_rng(0), np.linspace(0, 3, 60)
    curves = rng.normal(size=(300, 2)) @ [np.sin(positions), np.cos(positions)]
    curves += rng.normal(0, 0.01, curves.shape)
    corrupted = curves[0] - 0.8 * (abs(positions - 1) < 0.1)
    assert RobustPCA.fit(curves[1:], component_count=2).denoise(corrupted) == pytest.approx(
        curves[0], abs=0.05
    )
