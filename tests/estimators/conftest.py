import pytest

from anthropometry import synth
from anthropometry.core.silhouette import Silhouette
from anthropometry.landmarks import analyse
from anthropometry.training.rendered import build_mask_capture


@pytest.fixture(scope="session")
def render_views():
    def analyse_scene(scene, height_cm=None):
        return [
            analyse(
                build_mask_capture(truth.coverage),
                Silhouette(truth.coverage),
                height_cm or scene.person.height_cm,
            )
            for truth in synth.render_silhouettes(scene)
        ]

    return analyse_scene


@pytest.fixture(scope="session")
def rendered_subjects(render_views):
    """Rendered people whom no model was fitted on, each as (scene, front, side)."""
    scenes = [synth.sample_scene(8, index, follows_guide=True) for index in range(120)]
    return [(scene, *render_views(scene)) for scene in scenes]
