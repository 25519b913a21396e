"""Running the server: on loopback over HTTP, or on a network with TLS and a token."""

import secrets
import socket
import ssl
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import click
import ifaddr
import segno
import uvicorn
from starlette.applications import Starlette

from anthropometry.core.errors import InputError
from anthropometry.web.api_schema import API_PREFIX
from anthropometry.web.app import create_app
from anthropometry.web.middleware import AccessPolicy
from anthropometry.web.service import MeasurementService
from anthropometry.web.team import Team
from anthropometry.web.workers import WorkerPool
lazy from anthropometry.web.tls import ensure_certificate

_MAX_CONNECTIONS = 1000  # a browser opens six, and a team may scan its codes all at once


@dataclass(frozen=True)
class ServerOptions:
    """The options of `serve` that apply on loopback and on a network alike."""

    port: int
    worker_count: int
    api_key: str | None = None
    origins: tuple[str, ...] = ()


def serve_localhost(service: MeasurementService, options: ServerOptions) -> None:
    pool = WorkerPool(service, options.worker_count)
    policy = AccessPolicy(
        service.team.tokens if service.team else (), options.api_key, options.origins
    )
    with _create_listener("127.0.0.1", options.port) as listener:
        pool.start()
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if service.team:
            click.echo("These links work on this computer only. For phones, add --host.")
            _print_team_links(origin, service.team)
        else:
            click.echo(f"Open {origin}/")
        click.echo(f"The JSON API is described at {origin}{API_PREFIX}/openapi.json")
        _run_server(_create_config(create_app(service, pool, policy)), listener)


def serve_network(
    service: MeasurementService,
    options: ServerOptions,
    host: str,
    certificate: Path | None,
    key: Path | None,
) -> None:
    team, names, fingerprint = service.team, get_reachable_hosts(host), None
    token, pool = secrets.token_urlsafe(16), WorkerPool(service, options.worker_count)
    api_key = options.api_key or (team.api_key if team else secrets.token_urlsafe(16))
    policy = AccessPolicy(team.tokens if team else {token}, api_key, options.origins)
    # The temporary directory is owner-only, and is deleted as soon as the key is loaded.
    # A team's key is persisted, because its fingerprint is printed beside the links.
    with tempfile.TemporaryDirectory() as directory:
        if certificate is None:
            certificate = (team.state_directory if team else Path(directory)) / "server.pem"
            fingerprint = ensure_certificate(certificate, names)
            click.echo("The browser will warn of a self-signed certificate. Check that it shows")
            click.echo(f"the SHA-256 fingerprint {fingerprint}")
        config = _create_config(create_app(service, pool, policy, fingerprint), certificate, key)
    with _create_listener(host, options.port) as listener:
        pool.start()
        for name in names:
            address = f"[{name}]" if ":" in name else name
            origin = f"https://{address}:{listener.getsockname()[1]}"
            if team:
                _print_team_links(origin, team)
            else:
                segno.make_qr(f"{origin}/{token}/").terminal(border=2)
                click.echo(f"Open {origin}/{token}/")
        key_text = "your key" if options.api_key else f"the key {api_key}"
        click.echo(f"The JSON API at {origin}{API_PREFIX}/ needs {key_text}")
        _run_server(config, listener)


def _print_team_links(origin: str, team: Team) -> None:
    link = f"{origin}/{team.organiser_token}/"
    click.echo(f"Open {link} to see who is done. Keep this link to yourself.")
    click.echo(f"Print the {len(team.members)} personal QR codes from {link}links")


def get_reachable_hosts(host: str) -> list[str]:
    """Return the addresses at which a phone can reach a server that listens on `host`."""
    if host != "0.0.0.0":
        return [host]
    adapters = ifaddr.get_adapters()
    addresses = [ip_address(str(ip.ip)) for item in adapters for ip in item.ips if ip.is_IPv4]
    usable = [str(item) for item in addresses if not (item.is_loopback or item.is_link_local)]
    if not usable:
        raise InputError("This computer is on no network. Join the phone's Wi-Fi first.")
    return usable


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Connections inherit this. Without it, each small response waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _create_config(
    app: Starlette, certificate: Path | None = None, key: Path | None = None
) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        log_level="warning",  # an access log would hold the token
        proxy_headers=False,
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    try:
        config.load()
    except ssl.SSLError as error:
        raise InputError(
            f"Cannot use {certificate}: it and its key must be PEM files that match."
        ) from error
    return config


def _run_server(config: uvicorn.Config, listener: socket.socket) -> None:
    click.echo("Press Ctrl-C to stop.")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
