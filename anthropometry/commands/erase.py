"""`anthropometry erase`"""

from pathlib import Path

import click

from anthropometry.commands import _options as options
from anthropometry.core.errors import InputError
lazy from anthropometry.erasure import erase_person, plan_erasure


@click.command("erase")
@click.argument(
    "directory", metavar="FOLDER", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.argument("identifier", metavar="ID")
@options.roster
@options.id_column
@click.option("--yes", is_flag=True, help="Delete without asking.")
def command(
    directory: Path, identifier: str, roster: Path | None, id_column: str | None, yes: bool
) -> None:
    """Delete everything that a folder holds of one person.

    It lists what it will delete and asks first. Then it names the outputs that need rewriting.

    The exit code is 1 if you decline, or a row is left for you to delete.
    """
    plan = plan_erasure(directory, identifier, roster, id_column)
    if plan.is_empty and plan.is_complete:
        raise InputError(f"{directory} holds nothing of '{identifier}'. Check the id.")
    if not plan.is_empty:
        _echo_list(f"To erase {', '.join(plan.ids)}, this will delete:", plan.format_deletions())
        if not yes:
            click.confirm("Delete them? This cannot be undone.", abort=True)
        plan = erase_person(directory, identifier, roster, id_column)
        click.echo("Deleted.")
    _echo_list("Not changed:", plan.format_remaining())
    click.echo(
        "Check any copies elsewhere, and what size, export, history or pair wrote from them."
    )
    raise SystemExit(0 if plan.is_complete else 1)


def _echo_list(title: str, lines: list[str]) -> None:
    if lines:
        click.echo("\n  ".join([title, *lines]).encode(errors="replace"))
