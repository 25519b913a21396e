from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from anthropometry.body import build_body
from anthropometry.body.tailor import measure_body
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.drawing.bodies import make_framing_camera
from anthropometry.drawing.tapes import find_leader_anchor
from anthropometry.geometry.curves import resample_ring
from anthropometry.report.tape_figure import TAPE_VIEWS, compute_view_paths, draw_tape_views


@pytest.mark.parametrize(
    ("height_cm", "sex", "weight_kg"),
    [(152, "female", 45), (165, "female", 110), (190, "male", 68), (172, "male", 125)],
)
def test_each_tape_is_drawn_once_and_no_other_hides_it(height_cm, sex, weight_kg):
    mesh, names = build_body({}, height_cm, sex, weight_kg), []
    tailoring = measure_body(mesh)
    for view in TAPE_VIEWS:
        pinhole = make_framing_camera(mesh, view.yaw_deg, round(1.06 * height_cm))  # 1 px per cm
        paths = {
            n: pinhole.project(p) for n, p in compute_view_paths(view, tailoring, mesh).items()
        }
        names += paths
        samples = {n: resample_ring(np.vstack([p, p[::-1]]), 400) for n, p in paths.items()}
        for first, second in combinations(paths, 2):
            distances_cm = cdist(samples[first], samples[second])
            hidden_fraction = max(np.mean(distances_cm.min(axis) < 0.7) for axis in (0, 1))
            assert hidden_fraction < 0.35, (first, second)
            ends = cdist(paths[first][[0, -1]], paths[second][[0, -1]])
            assert ends.min() > 1, (first, second)
        for margin_x_px in (0, pinhole.size_px[0]):
            anchors = [find_leader_anchor(paths, name, margin_x_px, 5) for name in paths]
            assert pdist(anchors).min() > 1.5, view.caption
    assert sorted(names) == sorted(MEASUREMENTS)


def test_only_the_views_of_the_labelled_measurements_are_drawn():
    views = draw_tape_views(build_body({}, 170), {"chest": "1", "knee_height": "2"})
    assert [view.caption for view in views] == ["Main girths", "Heights from the floor"]
