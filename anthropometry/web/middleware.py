"""Access control and security headers."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anthropometry.web.api_schema import API_PREFIX, build_error_response

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class AccessPolicy:
    """The credentials of the page and the API. Where there is none, the Host must be loopback.

    Attributes
    ----------
    tokens : collection of str
        Each path of the page starts with one. A cookie would also be sent to every other port.
    api_key : str, optional
        The API's bearer token.
    origins : collection of str
        The other web sites whose scripts may call the API. They can never use the page.
    """

    tokens: Collection[str] = ()
    api_key: str | None = None
    origins: Collection[str] = ()


@dataclass(frozen=True)
class AccessMiddleware:
    """Rejects a request that `policy` does not allow, before its body is read."""

    app: ASGIApp
    policy: AccessPolicy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        is_api = scope["path"].startswith(f"{API_PREFIX}/")
        denial = (self._check_api_request if is_api else self._check_page_request)(scope)
        await (denial or self.app)(scope, receive, send_with_headers)

    def _check_page_request(self, scope: Scope) -> Response | None:
        if self.policy.tokens:
            if scope["path"].removeprefix("/").partition("/")[0] not in self.policy.tokens:
                message = "This link is not in use. Ask for the current link or QR code."
                return PlainTextResponse(message, 403)
        elif not _has_loopback_host(scope):
            return PlainTextResponse("Open this page as 127.0.0.1 or localhost.", 403)
        if not _has_allowed_origin(scope, ()):
            return PlainTextResponse("Other web sites may not use this page.", 403)
        return None

    def _check_api_request(self, scope: Scope) -> Response | None:
        headers, key = Headers(scope=scope), self.policy.api_key
        if not _has_allowed_origin(scope, self.policy.origins):
            message = "This origin is not allowed. List it with --allow-origin."
            return build_error_response(403, "Origin", message)
        if not key:
            message = "Call 127.0.0.1 or localhost, or start the server with --api-key."
            return None if _has_loopback_host(scope) else build_error_response(403, "Host", message)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_valid = scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), key.encode())
        # A browser sends no credentials with a preflight, which the CORS middleware answers itself.
        is_preflight = scope["method"] == "OPTIONS" and all(
            name in headers for name in ("origin", "access-control-request-method")
        )
        if is_valid or is_preflight:
            return None
        message = "Send the API key in the header Authorization: Bearer KEY."
        cors_headers = (
            {"Access-Control-Allow-Origin": origin} if (origin := headers.get("origin")) else {}
        )
        return build_error_response(
            401, "Authorization", message, {"WWW-Authenticate": "Bearer"} | cors_headers
        )


def _has_loopback_host(scope: Scope) -> bool:
    """Prevent DNS rebinding: another site can resolve to this host, but cannot use its name."""
    return Headers(scope=scope).get("host", "").partition(":")[0] in ("127.0.0.1", "localhost")


def _has_allowed_origin(scope: Scope, other_origins: Collection[str]) -> bool:
    headers = Headers(scope=scope)
    own_origin = f"{scope['scheme']}://{headers.get('host', '')}"
    return headers.get("origin", own_origin) in (own_origin, *other_origins)
