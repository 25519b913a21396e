"""Concurrent calls give the results of serial calls."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import anthropometry
from anthropometry.io import read_roster
from anthropometry.io.warning_filters import suppress_warnings

# These two options run a `cv2.dnn.Net` for every photo. The defaults do so only for some.
NETWORK_OPTIONS = {"method": "deep", "segmenter": "network"}


def test_24_calls_on_four_threads_equal_serial_calls(demo_directory):
    entries = read_roster(demo_directory / "roster.csv")

    def measure_entry(index):
        entry, options = entries[index], NETWORK_OPTIONS if index % 3 else {}
        photos = [demo_directory / f"{entry.id}_{view}.jpg" for view in ("front", "side")]
        result = anthropometry.measure(
            *photos, height_cm=entry.person.height_cm, sex=entry.person.sex, **options
        )
        return result.measurements, result.flags, result.size

    with ThreadPoolExecutor(4) as executor:
        concurrent_results = list(executor.map(measure_entry, [*range(6)] * 4))
    serial_results = list(map(measure_entry, range(6)))
    assert all(measurements for measurements, _, _ in serial_results)
    assert concurrent_results == serial_results * 4


def test_dask_worker_with_four_threads_equals_a_serial_run(demo_directory, tmp_path):
    distributed = pytest.importorskip("distributed")
    roster = pd.read_csv(demo_directory / "roster.csv")
    for view in ("front", "side"):
        roster[view] = [str(demo_directory / f"{id_}_{view}.jpg") for id_ in roster["id"]]
    for name in ("remote", "local"):  # separate directories, so that no cache is shared
        (tmp_path / name).mkdir()
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=1, threads_per_worker=4, dashboard_address="127.0.0.1:0"
    ) as cluster:
        actual = anthropometry.measure_folder(
            tmp_path / "remote", roster, scheduler=cluster.scheduler_address, **NETWORK_OPTIONS
        )
    expected = anthropometry.measure_folder(tmp_path / "local", roster, jobs=1, **NETWORK_OPTIONS)
    assert actual["chest_cm"].notna().all()
    pd.testing.assert_frame_equal(actual, expected)


def test_overlapping_warning_suppression_restores_the_filters():
    original_filters = list(warnings.filters)
    has_entered, may_exit = threading.Event(), threading.Event()

    def suppress_until_signalled():
        with suppress_warnings():
            has_entered.set()
            assert may_exit.wait(timeout=30)

    with ThreadPoolExecutor(1) as executor:
        with suppress_warnings():  # the first to enter is also the first to exit
            future = executor.submit(suppress_until_signalled)
            assert has_entered.wait(timeout=30)
        may_exit.set()
        future.result()
    assert warnings.filters == original_filters
