"""The organiser's routes: the summary, the workbook, the QR sheet and erasing a person."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from math import inf

import segno
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from anthropometry.core.errors import InputError
from anthropometry.web.overview import Overview, measure_saved_record
from anthropometry.web.rendering import render_template
from anthropometry.web.workers import WorkerPool

_TIME_BUDGET_S = 2  # of measuring for each view of the summary, which then refreshes itself
_XLSX_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass(frozen=True, eq=False)
class OrganiserEndpoints:
    overview: Overview
    pool: WorkerPool
    save_lock: asyncio.Lock
    fingerprint: str | None
    _overview_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def create_routes(self) -> list[Route]:
        """Create the routes, under the organiser's token."""
        root = f"/{self.overview.team.organiser_token}"
        return [
            Route(f"{root}/", self.get_summary),
            Route(f"{root}/links", self.get_links),
            Route(f"{root}/order.xlsx", self.get_workbook),
            Route(f"{root}/erase", self.erase_person, methods=["GET", "POST"]),
        ]

    async def get_summary(self, request: Request) -> Response:
        async with self._overview_lock:
            try:
                unmeasured_ids = await self._update_overview(request, _TIME_BUDGET_S)
            except InputError as error:
                return _render_error(error)
            summary = await run_in_threadpool(self.overview.build_summary, unmeasured_ids)
            html = await run_in_threadpool(render_template, "organiser.html", **summary)
        return HTMLResponse(html)

    async def get_workbook(self, request: Request) -> Response:
        async with self._overview_lock:
            await self._update_overview(request, inf)
            content = await run_in_threadpool(self.overview.build_workbook)
        headers = {"Content-Disposition": 'attachment; filename="order.xlsx"'}
        return Response(content, media_type=_XLSX_MEDIA_TYPE, headers=headers)

    def get_links(self, request: Request) -> Response:
        links = {
            member: f"{request.base_url}{token}/"
            for token, member in self.overview.team.members.items()
        }
        cards = [
            (member.label, link, segno.make_qr(link, error="m").svg_data_uri(omitsize=True))
            for member, link in links.items()
        ]
        is_local = _is_loopback(request.url.hostname or "")
        return HTMLResponse(
            render_template(
                "links.html", cards=cards, fingerprint=self.fingerprint, is_local=is_local
            )
        )

    async def erase_person(self, request: Request) -> Response:
        """List what would be deleted of the person `id`, and on a POST delete it."""
        identifier, is_confirmed = request.query_params.get("id", ""), request.method == "POST"
        collection = self.overview.collection
        try:
            async with self.save_lock:
                plan = await run_in_threadpool(collection.erase_person, identifier, is_confirmed)
        except (InputError, OSError) as error:
            return _render_error(error)
        values = {"plan": plan, "identifier": identifier, "is_confirmed": is_confirmed}
        return HTMLResponse(render_template("erase.html", **values))

    async def _update_overview(self, request: Request, budget_s: float) -> list[str]:
        """Measure the changed rows until `budget_s` has passed, and return the others' ids."""
        async with self.save_lock:
            records = await run_in_threadpool(self.overview.reload_records)
        deadline = time.monotonic() + budget_s
        while records and time.monotonic() < deadline:
            key, record = records.popitem()
            self.overview.add_result(
                key, await self.pool.run(request, measure_saved_record, record)
            )
        return [record.entry.id for record in records.values()]


def _render_error(error: InputError | OSError) -> Response:
    return HTMLResponse(render_template("error.html", message=str(error)), 409)


def _is_loopback(hostname: str) -> bool:
    with suppress(ValueError):
        return ip_address(hostname).is_loopback
    return hostname == "localhost"
