"""The application: the page's routes, with the organiser's routes and the JSON API beside them."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from anthropometry.core.errors import InputError
from anthropometry.web.api import create_api
from anthropometry.web.api_schema import API_PREFIX
from anthropometry.web.form import MAX_UPLOAD_MB, FieldError
from anthropometry.web.middleware import AccessMiddleware, AccessPolicy
from anthropometry.web.service import STATIC_DIRECTORY, MeasurementService
from anthropometry.web.upload import MAX_SMALL_UPLOAD_MB, admit_request, read_form
from anthropometry.web.workers import WorkerPool, raise_if_disconnected
lazy from anthropometry.web.organiser import OrganiserEndpoints
lazy from anthropometry.web.overview import Overview

# The Windows registry may map these to other types, which a browser refuses under `nosniff`.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".jpg": "image/jpeg"}


@dataclass(frozen=True, eq=False)
class _PageEndpoints:
    service: MeasurementService
    pool: WorkerPool
    frame_pool: WorkerPool  # separate, so that no frame waits behind a slow request
    save_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def create_routes(self, root: str) -> list[BaseRoute]:
        return [
            Route(f"{root}/", self.get_page),
            Route(f"{root}/check", self.post_check, methods=["POST"]),
            Route(f"{root}/frame", self.post_frame, methods=["POST"]),
            Route(f"{root}/measure", self.post_measure, methods=["POST"]),
            Route(f"{root}/body", self.post_body, methods=["POST"]),
            Mount(f"{root}/static", StaticFiles(directory=STATIC_DIRECTORY)),
        ]

    async def get_page(self, request: Request) -> Response:
        return HTMLResponse(self.service.render_page(self._get_token(request)))

    async def post_check(self, request: Request) -> Response:
        """Validate the typed fields before the guide starts."""
        with admit_request(request, self.frame_pool, MAX_SMALL_UPLOAD_MB) as admitted:
            fields, _ = await read_form(admitted)
            await run_in_threadpool(self.service.check_fields, self._get_token(request), fields)
        self.frame_pool.start_in_background()
        return JSONResponse({})

    async def post_frame(self, request: Request) -> Response:
        with admit_request(request, self.frame_pool, MAX_SMALL_UPLOAD_MB) as admitted:
            form = await read_form(admitted)
            advice = await self.frame_pool.run(request, MeasurementService.analyse_frame, *form)
        return JSONResponse(advice)

    async def post_measure(self, request: Request) -> Response:
        token, measure = self._get_token(request), MeasurementService.measure_submission
        with admit_request(request, self.pool, MAX_UPLOAD_MB) as admitted:
            measured = await self.pool.run(request, measure, token, *await read_form(admitted))
            async with self.save_lock:
                await raise_if_disconnected(request)
                response = await run_in_threadpool(self.service.build_response, token, measured)
        return JSONResponse(response)

    async def post_body(self, request: Request) -> Response:
        with admit_request(request, self.pool, MAX_SMALL_UPLOAD_MB) as admitted:
            fields, _ = await read_form(admitted)
            return JSONResponse(await self.pool.run(request, MeasurementService.build_body, fields))

    def _get_token(self, request: Request) -> str:
        token = str(request.path_params.get("token", ""))
        if self.service.team and token not in self.service.team.members:
            raise HTTPException(404)  # the organiser has no row
        return token


async def _handle_input_error(request: Request, error: Exception) -> Response:
    headers = {"X-Field": quote(error.field)} if isinstance(error, FieldError) else None
    return PlainTextResponse(str(error), 400, headers)


def create_app(
    service: MeasurementService,
    pool: WorkerPool,
    policy: AccessPolicy,
    fingerprint: str | None = None,
) -> Starlette:
    """Create the app, which closes `pool` at shutdown. `fingerprint` is for the QR sheet."""
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    page = _PageEndpoints(service, pool, WorkerPool(service, pool.max_worker_count))
    garments = [sizer.garment for sizer in service.sizers]
    routes: list[BaseRoute] = [Mount(API_PREFIX, create_api(pool, garments, policy.origins))]
    if service.team and service.collection:
        overview = Overview(service.team, service.collection, service.sizers)
        routes += OrganiserEndpoints(overview, pool, page.save_lock, fingerprint).create_routes()

    @asynccontextmanager
    async def close_pools(app: Starlette) -> AsyncIterator[None]:
        yield
        pool.close()
        page.frame_pool.close()

    return Starlette(
        routes=routes + page.create_routes("/{token}" if policy.tokens else ""),
        middleware=[Middleware(AccessMiddleware, policy=policy)],
        exception_handlers={InputError: _handle_input_error, ClientDisconnect: _handle_input_error},
        lifespan=close_pools,
    )
