import json

import numpy as np

import anthropometry
from anthropometry import Estimate


class Constant:
    name = "constant"

    def estimate(self, front, side, person):
        return Estimate({"chest": np.float32(100)}, features=np.empty(0))


def measure_demo_pair(directory, **arguments):
    masks = (directory / "masks" / f"p001_{view}.png" for view in ("front", "side"))
    return anthropometry.measure(*masks, height_cm=179, sex="male", **arguments)


def test_a_result_converts_to_strict_json(demo_directory):
    result = measure_demo_pair(demo_directory, tape_cm={"neck": 40})
    parsed = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert parsed == result.to_dict()
    assert parsed["measurements"]["waist"] == vars(result["waist"])
    assert (parsed["status"], parsed["size"]) == (result.status, result.size)
    assert parsed["sizes"]["en13402"]["probability"] == result.size_probability
    assert parsed["person"]["tape_cm"] == {"neck": 40}


def test_an_unknown_interval_is_null(demo_directory):
    values = measure_demo_pair(demo_directory, method=Constant()).to_dict()
    chest = json.loads(json.dumps(values, allow_nan=False))["measurements"]["chest"]
    assert chest == {"value_cm": 100, "low_cm": None, "high_cm": None}


def test_the_model_digest_changes_with_the_model_file(demo_directory):
    release = demo_directory.parent / "release_0_1_0"
    models = None, None, release / "calibration.npz", release / "calibration_ellipse.npz"
    digests = [measure_demo_pair(demo_directory, model=model).model_digest for model in models]
    assert digests[0] == digests[1] and len(set(digests)) == 3 and len(digests[0]) == 16
