"""Parallel map: in-process, on worker processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack
lazy from multiprocessing.pool import ThreadPool

import cv2
lazy from loky import (
    ProcessPoolExecutor,
    cpu_count,  # it honours a container's quota
)
lazy from threadpoolctl import threadpool_limits

from anthropometry.parallel.cluster import map_on_cluster
from anthropometry.parallel.memory import retain_freed_memory
from anthropometry.parallel.progress import track_progress

_MIN_ITEMS_PER_WORKER = 4  # worker start-up costs about as much as measuring this many people
_WORKER_IDLE_TIMEOUT_S = 10  # ends an orphaned worker on Windows, where getppid() never changes
_SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


def map_in_parallel[Item, Value](
    function: Callable[[Item], Value],
    items: Sequence[Item],
    jobs: int | None = None,
    label: str = "Measuring",
) -> list[Value]:
    """Apply `function` to each item in worker processes, and show progress on standard error.

    Parameters
    ----------
    function : callable
        Takes one item. It must be picklable with cloudpickle.
    items : sequence
    jobs : int, optional
        The number of processes. By default one for each core, or fewer for few items.
    label : str
        The text of the progress indicator.

    Returns
    -------
    list
        The return values, in the order of `items`.
    """
    values = dict(track_progress(map_unordered(function, items, jobs), len(items), label))
    return [values[index] for index in range(len(items))]


def map_unordered[Item, Value](
    function: Callable[[Item], Value],
    items: Sequence[Item],
    jobs: int | None = None,
    scheduler: str | None = None,
    on_worker_death: Callable[[Item], Value] | None = None,
) -> Iterator[tuple[int, Value]]:
    """Apply `function` to each item, and yield the results in completion order.

    Parameters
    ----------
    function, items, jobs
        As for `map_in_parallel`.
    scheduler : str, optional
        The address of a Dask scheduler to use instead of local processes.
    on_worker_death : callable, optional
        An item whose worker dies is retried. If that worker dies too, the item's value is
        `on_worker_death(item)`. By default the error is raised.

    Returns
    -------
    iterator of (int, object)
        Each item's index and value.
    """
    if scheduler and items:
        return map_on_cluster(function, items, scheduler, on_worker_death)
    if not jobs and len(items) >= 2 * _MIN_ITEMS_PER_WORKER:
        jobs = min(cpu_count(), len(items) // _MIN_ITEMS_PER_WORKER)
    worker_count = min(jobs or 1, len(items))
    return (
        _map_on_workers(function, items, worker_count, on_worker_death)
        if worker_count > 1
        else _map_in_process(function, items)
    )


def _map_in_process[Item, Value](
    function: Callable[[Item], Value], items: Sequence[Item]
) -> Iterator[tuple[int, Value]]:
    """Map in this process on one thread, like a worker, so results do not depend on `jobs`."""
    with threadpool_limits(1), ExitStack() as cleanup:
        cleanup.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        yield from enumerate(map(function, items))


def _map_on_workers[Item, Value](
    function: Callable[[Item], Value],
    items: Sequence[Item],
    worker_count: int,
    on_worker_death: Callable[[Item], Value] | None,
) -> Iterator[tuple[int, Value]]:
    """Map with one process for each thread, so a worker's death is attributable to one item."""
    thread_state = threading.local()

    def start_worker() -> None:
        thread_state.worker = executors.enter_context(create_worker())

    def run_item(index: int, is_retry: bool = False) -> tuple[int, Value]:
        try:
            return index, thread_state.worker.submit(function, items[index]).result()
        except BrokenExecutor:
            start_worker()
            if not is_retry:
                return run_item(index, is_retry=True)
            if not on_worker_death:
                raise
            return index, on_worker_death(items[index])

    with ExitStack() as executors, ThreadPool(worker_count, start_worker) as threads:
        yield from threads.imap_unordered(run_item, range(len(items)))


def create_worker(
    idle_timeout_s: float = _WORKER_IDLE_TIMEOUT_S, set_up: Callable[[], None] | None = None
) -> Executor:
    """Create an executor with one single-threaded process, which calls `set_up` at each start."""
    # Unlike multiprocessing's, loky's fresh processes need no `__main__` guard in users' scripts.
    worker: Executor = ProcessPoolExecutor(
        1,
        timeout=idle_timeout_s,
        initializer=_initialise_worker,
        initargs=(set_up,),
        env=_SINGLE_THREAD_ENVIRONMENT,
    )
    return worker


def _initialise_worker(set_up: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to handle
    cv2.setNumThreads(1)
    retain_freed_memory()
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    if set_up:
        set_up()


def _exit_with_parent(parent_id: int) -> None:
    """Exit when the parent process does, so that a killed run leaves no worker."""
    while os.getppid() == parent_id:
        time.sleep(1)
    os._exit(1)
