"""Worker processes for the server. Each holds a copy of the service, and runs one job at a time."""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from anthropometry.parallel.mapping import create_worker
lazy from anthropometry.web.service import MeasurementService

MAX_REQUESTS_PER_WORKER = 16  # the last in a full queue waits for about 5 s
RETRY_HEADERS = {"Retry-After": "2"}
_IDLE_TIMEOUT_S = 3600  # an idle process then exits, and the next job restarts it

_service: MeasurementService  # set in worker processes only


class WorkerPool:
    """A FIFO queue of jobs. A process is added whenever a job has to wait, up to the maximum.

    Attributes
    ----------
    request_count : int
        The admitted requests that have not been answered. `admit_request` keeps it at or below
        `max_request_count`.
    """

    def __init__(self, service: MeasurementService, max_worker_count: int) -> None:
        self.request_count, self.max_request_count = 0, MAX_REQUESTS_PER_WORKER * max_worker_count
        self.max_worker_count = max_worker_count
        self._create_worker = partial(
            create_worker, _IDLE_TIMEOUT_S, partial(_set_service, service)
        )
        self._workers: list[Executor] = []
        self._idle_workers: asyncio.LifoQueue[Executor] = asyncio.LifoQueue()

    def start(self) -> None:
        """Start the first worker and wait for it, so that an unusable model raises here."""
        self._workers.append(worker := self._create_worker())
        worker.submit(_warm_up).result()
        self._idle_workers.put_nowait(worker)

    def start_in_background(self) -> None:
        """Start the first worker in the background, if there is none."""
        if not self._workers:
            self._add_worker()

    def close(self) -> None:
        for worker in self._workers:
            worker.shutdown()

    async def run[T](self, request: Request, function: Callable[..., T], *arguments: Any) -> T:
        """Return `function(service, *arguments)` from a worker, unless the client disconnects."""
        if self._idle_workers.empty() and len(self._workers) < self.max_worker_count:
            self._add_worker()
        worker = await self._idle_workers.get()
        try:
            for _ in range(2):  # the process may have been killed before this job
                await raise_if_disconnected(request)
                try:
                    return await asyncio.wrap_future(
                        worker.submit(_call_with_service, function, *arguments)
                    )
                except BrokenExecutor:
                    self._workers.remove(worker)
                    self._workers.append(worker := self._create_worker())
            raise HTTPException(503, "Measuring broke off, perhaps for lack of memory.")
        finally:
            self._idle_workers.put_nowait(worker)

    def _add_worker(self) -> None:
        self._workers.append(worker := self._create_worker())
        warm_up = asyncio.wrap_future(worker.submit(_warm_up))
        warm_up.add_done_callback(lambda _: self._idle_workers.put_nowait(worker))


async def raise_if_disconnected(request: Request) -> None:
    if await request.is_disconnected():
        raise ClientDisconnect


def _set_service(service: MeasurementService) -> None:
    global _service
    _service = service


def _warm_up() -> None:
    _service.warm_up()
    gc.freeze()  # loky collects between jobs, which would traverse every loaded module


def _call_with_service[T](function: Callable[..., T], *arguments: Any) -> T:
    return function(_service, *arguments)
