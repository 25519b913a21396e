"""Receiving a request's body: in memory, and within limits on size, time and queue length."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from starlette.types import Message

from anthropometry.core.errors import InputError
from anthropometry.web.form import MAX_UPLOAD_MB, Fields, Photos
from anthropometry.web.workers import RETRY_HEADERS, WorkerPool

MAX_SMALL_UPLOAD_MB = 2  # of a request with no full photo; a live frame is about 0.05
_RECEIVE_TIMEOUT_S = 60  # between two parts of a body, so that a lost client leaves the queue

# Starlette would write an upload of over 1 MB to a temporary file.
MultiPartParser.spool_max_size = MAX_UPLOAD_MB * 10**6


@contextmanager
def admit_request(request: Request, pool: WorkerPool, limit_mb: int) -> Iterator[Request]:
    """Count `request` in the queue of `pool`, and yield a copy whose body is limited.

    Raises
    ------
    HTTPException
        413 or 503, before any of the body is read. Reading it may raise 408, or 413 if it is
        chunked.
    """
    received_byte_count = 0

    def check_size(byte_count: int) -> None:
        if byte_count > limit_mb * 10**6:
            raise HTTPException(413, f"The upload must be under {limit_mb} MB in all.")

    async def receive_within_limits() -> Message:
        nonlocal received_byte_count
        try:
            async with asyncio.timeout(_RECEIVE_TIMEOUT_S):
                message = await request.receive()
        except TimeoutError as error:
            raise HTTPException(408, "The upload stalled. Send it again.") from error
        received_byte_count += len(message.get("body", b""))
        check_size(received_byte_count)
        return message

    check_size(int(request.headers.get("content-length", 0)))
    if pool.request_count >= pool.max_request_count:
        raise HTTPException(503, "The server is busy. Try again in a moment.", RETRY_HEADERS)
    pool.request_count += 1
    try:
        yield Request(request.scope, receive_within_limits)
    finally:
        pool.request_count -= 1


async def read_form(request: Request) -> tuple[Fields, Photos]:
    """Read the page's multipart form."""
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        raise InputError("Send the form as multipart/form-data.")
    fields, photos = {}, {}
    async with request.form(max_files=2) as form:
        for name, value in form.items():
            if isinstance(value, str):
                fields[name] = value
            elif value.filename:  # a button with no photo chosen sends a nameless file
                photos[name] = await value.read()
    return fields, photos
