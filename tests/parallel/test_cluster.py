import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from anthropometry import pipeline
from anthropometry.batch import measure_folder
from anthropometry.core.errors import InputError
from anthropometry.parallel import cluster as cluster_module

distributed = pytest.importorskip("distributed")


@dataclass(frozen=True)
class CrashOnceEstimator:
    """The default estimator, except that its second call kills the worker."""

    marker_directory: Path
    name = "corrected"

    def estimate(self, front, side, person):
        (self.marker_directory / f"began {person.height_cm} in {os.getpid()}").touch()
        if (
            len(list(self.marker_directory.glob("began *"))) >= 2
            and not (self.marker_directory / "died").exists()
        ):
            (self.marker_directory / "died").touch()
            os._exit(1)
        return pipeline.load_components(pipeline.Options()).estimator.estimate(front, side, person)


def test_a_cluster_gives_the_local_results_even_if_a_worker_dies(silhouette_directory, tmp_path):
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        method = CrashOnceEstimator(tmp_path)
        remote = measure_folder(
            silhouette_directory, scheduler=cluster.scheduler_address, method=method
        )
    assert (tmp_path / "died").exists()
    assert not list(tmp_path.glob(f"began * in {os.getpid()}"))
    assert remote["chest_cm"].notna().all()
    assert remote.equals(measure_folder(silhouette_directory, jobs=1))


def test_an_unreachable_or_workerless_scheduler_is_rejected(silhouette_directory, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_TIMEOUT_S", 1)
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=0, dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(InputError, match="no worker"):
            measure_folder(silhouette_directory, scheduler=address)
    with pytest.raises(InputError, match="Cannot reach"):
        measure_folder(silhouette_directory, scheduler=address)
