import os

import cv2
import pytest

from anthropometry.parallel.mapping import map_in_parallel, map_unordered


def test_workers_are_other_processes_with_one_thread():
    def describe_worker(number):
        return number**2, os.getpid(), cv2.getNumThreads(), os.environ["OPENBLAS_NUM_THREADS"]

    squares, processes, *threads = zip(
        *map_in_parallel(describe_worker, range(20), jobs=2), strict=True
    )
    assert squares == tuple(number**2 for number in range(20))
    assert os.getpid() not in processes
    assert [set(counts) for counts in threads] == [{1}, {"1"}]


def test_only_an_item_that_crashes_twice_gets_the_fallback_value(tmp_path):
    def process_item(number):
        marker = tmp_path / "died once"
        if number == 9 or (number == 2 and not marker.exists()):
            marker.touch()
            os._exit(1)
        return number

    values = dict(map_unordered(process_item, range(14), jobs=2, on_worker_death=lambda _: "fatal"))
    assert values == {number: "fatal" if number == 9 else number for number in range(14)}


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_in_parallel(lambda number: 1 / number, range(4), jobs=2)
