"""Parallel map on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2

from anthropometry.core.errors import InputError, build_missing_extra_error
from anthropometry.models.digests import compute_program_digest

_CONNECT_TIMEOUT_S = 30  # for the scheduler, and then for its first worker


def map_on_cluster(
    function: Callable, items: Sequence, address: str, on_worker_death: Callable | None
) -> Iterator[tuple[int, Any]]:
    """Implement `map_unordered` on the scheduler at `address`. Dask retries after worker deaths."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise build_missing_extra_error("cluster", error.name) from error
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_S)
            program_digests = set(client.run(_initialise_worker).values())
        except (TimeoutError, ImportError) as error:
            raise InputError(f"{address} has no worker with anthropometry: {error}") from error
        if program_digests != {compute_program_digest()}:
            raise InputError("The workers must all have this machine's anthropometry and models.")
        indices = {
            future: item_index
            for item_index, future in enumerate(client.map(function, items, pure=False))
        }
        for future in as_completed(indices, loop=client.loop):
            index = indices.pop(future)  # releases the future's result on the cluster
            if on_worker_death and isinstance(future.exception(), KilledWorker):
                yield index, on_worker_death(items[index])
            else:
                yield index, future.result()


def _initialise_worker() -> str:
    cv2.setNumThreads(1)
    return compute_program_digest()
