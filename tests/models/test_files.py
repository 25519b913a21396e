import numpy as np
import pytest

from anthropometry import InputError
from anthropometry.models import files as models


@pytest.fixture
def path(tmp_path):
    models.save_model(tmp_path / "model.bin", "toy", {"slopes": np.arange(3)}, {"unit": "cm"})
    return tmp_path / "model.bin"


def test_a_model_reads_back(path):
    model = models.load_model(path, "other", "toy")
    assert (model.kind, model.settings, model.arrays["slopes"].tolist()) == (
        "toy",
        {"unit": "cm"},
        [0, 1, 2],
    )


def test_another_kind_and_a_newer_format_are_rejected(path, monkeypatch):
    with pytest.raises(InputError, match="toy model"):
        models.load_model(path, "calibration")
    monkeypatch.setattr(models, "MODEL_FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer"):
        models.load_model(path, "toy")


@pytest.mark.parametrize("byte_count", [0, 10, 200])
def test_a_truncated_file_is_rejected(path, byte_count):
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(InputError, match="damaged"):
        models.load_model(path, "toy")


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.array({"kind": "toy"}, object))
    with pytest.raises(InputError, match="damaged"):
        models.load_model(tmp_path / "model.npz", "toy")
