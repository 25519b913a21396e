import numpy as np
import pytest

from anthropometry.body.population import sample_body


@pytest.fixture(scope="session")
def held_out_bodies():
    rng = np.random.default_rng(7)
    return [sample_body(rng, held_out=True) for _ in range(12)]
