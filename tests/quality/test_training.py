from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.estimators.view_regressions import CHECKS_FILE
from anthropometry.learning.kernel_ridge import KernelRidge
from anthropometry.models import SHIPPED_MODEL_DIRECTORY, load_model


def test_train_checks_writes_a_model_shaped_like_the_shipped_one(tmp_path):
    arguments = ["train", "checks", "-n", "10", "--jobs", "1", "-o", str(tmp_path)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    new, shipped = (
        load_model(p, "checks").arrays
        for p in (tmp_path / "checks.npz", SHIPPED_MODEL_DIRECTORY / CHECKS_FILE)
    )
    assert new.keys() == shipped.keys()
    for name in ("posture.front", "posture.side", "build.front", "build.side"):
        new_model, shipped_model = (
            KernelRidge.from_arrays(arrays, name) for arrays in (new, shipped)
        )
        assert new_model.linear_coefficients.shape == shipped_model.linear_coefficients.shape
