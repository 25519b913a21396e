import re
from pathlib import Path

import click
lazy from loky import cpu_count

from anthropometry.commands import _options as options
from anthropometry.core.errors import InputError, build_missing_extra_error
lazy from anthropometry import pipeline
lazy from anthropometry.sizing import load_sizers
lazy from anthropometry.web.collection import Collection
lazy from anthropometry.web.service import MeasurementService
lazy from anthropometry.web.team import Team, read_members


def _parse_origins(
    _: click.Context, __: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...]:
    """Normalise each origin to the form in which a browser sends it."""
    origins = tuple(text.lower().removesuffix("/") for text in texts)
    for origin in origins:
        if not re.fullmatch(r"https?://([a-z\d.-]+|\[[a-f\d:]+\])(:\d+)?", origin):
            raise click.BadParameter(f"'{origin}' is not an origin such as https://shop.example.")
    return tuple(re.sub(r"^(https:.*):443$|^(http:.*):80$", r"\1\2", origin) for origin in origins)


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--host",
    metavar="[ADDRESS]",
    is_flag=False,
    flag_value="0.0.0.0",
    help="Let phones in, with TLS and a token: on every network, or at this address.",
)
@click.option("--cert", type=options.FILE, help="Your PEM certificate.  [default: a generated one]")
@click.option("--key", type=options.FILE, help="Its key, if that is in a file of its own.")
@click.option(
    "--api-key",
    metavar="KEY",
    envvar="ANTHROPOMETRY_API_KEY",
    show_envvar=True,
    help="The JSON API's key.  [default: a generated one with --host, and otherwise none]",
)
@click.option(
    "--allow-origin",
    "origins",
    metavar="URL",
    multiple=True,
    callback=_parse_origins,
    help="A web site whose scripts may call the JSON API; repeatable.",
)
@options.jobs
@click.option("--save", type=options.OUTPUT_DIRECTORY, help="Collect the photos and a roster here.")
@click.option("--roster", type=options.FILE, help="A team: each row gets a personal link.")
@options.id_column
@options.charts
@options.fit
@options.labels
@options.kit
@options.method
@options.models
@options.model
def command(
    port: int,
    host: str | None,
    cert: Path | None,
    key: Path | None,
    api_key: str | None,
    origins: tuple[str, ...],
    jobs: int | None,
    save: Path | None,
    roster: Path | None,
    id_column: str | None,
    charts: tuple[str, ...],
    fit: str | None,
    labels: str | None,
    kit: Path | None,
    method: str | None,
    model: Path | None,
) -> None:
    """Serve a page that measures two photos from a phone, and a JSON API."""
    if (cert and not host) or (key and not cert):
        raise InputError("--key needs --cert, and --cert needs --host.")
    if (roster and not save) or (id_column and not roster):
        raise InputError("--id-column needs --roster, and --roster needs --save.")
    try:
        from anthropometry.web import server
    except ModuleNotFoundError as error:
        raise build_missing_extra_error("web", error.name) from error
    sizers = load_sizers(charts, fit=fit, labels=labels, kit=kit)
    for sizer in sizers if charts else ():
        click.echo(sizer.describe(), err=True)
    members = read_members(roster, id_column) if roster else []
    collection = Collection(save, [member.id for member in members]) if save else None
    team = Team(members, collection.state_directory) if collection and members else None
    service = MeasurementService(pipeline.Options(method, model), sizers, collection, team)
    server_options = server.ServerOptions(port, jobs or cpu_count(), api_key, origins)
    if host:
        server.serve_network(service, server_options, host, cert, key)
    else:
        server.serve_localhost(service, server_options)
