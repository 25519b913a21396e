"""MkDocs hooks that add the repository's root pages and the reference, and typeset math."""

import re
from collections.abc import Iterator
from pathlib import Path

import click
from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from anthropometry.commands import main

ROOT = Path(__file__).parents[2]
LINKED_FILE_PATTERNS = ("CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "notebooks/*.ipynb")
PUBLIC_PACKAGES = sorted(
    ".".join(path.parent.relative_to(ROOT).parts)
    for path in (ROOT / "anthropometry").rglob("__init__.py")
    if "__all__" in path.read_text("utf-8")
)


def generate_help_sections(group: click.Group, context: click.Context) -> Iterator[str]:
    """Yield a Markdown section with the `--help` of each command under `group`."""
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        child = click.Context(command, context, name)
        yield f"## {child.command_path}\n\n```text\n{command.get_help(child)}\n```"
        if isinstance(command, click.Group):
            yield from generate_help_sections(command, child)


def on_config(config: MkDocsConfig) -> None:
    packages = [{name: f"reference/{name}.md"} for name in PUBLIC_PACKAGES]
    config.nav.append({"Reference": ["reference/commands.md", *packages]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    paths = [path for pattern in LINKED_FILE_PATTERNS for path in ROOT.glob(pattern)]
    sources = {path.relative_to(ROOT).as_posix(): path for path in paths}
    for uri, path in (sources | {"index.md": ROOT / "README.md"}).items():
        files.append(File.generated(config, uri, abs_src_path=str(path)))
    for name in PUBLIC_PACKAGES:
        files.append(File.generated(config, f"reference/{name}.md", content=f"::: {name}"))
    sections = generate_help_sections(main, click.Context(main, info_name=main.name))
    content = "\n\n".join(["# Command options", *sections])
    files.append(File.generated(config, "reference/commands.md", content=content))


def on_page_markdown(markdown: str, **_: object) -> str:
    """Rewrite links across the `docs` directory's boundary, and turn `math` blocks into MathML."""
    markdown = re.sub(r"\]\((?:docs|\.\.)/", "](", markdown).replace("](README.md", "](index.md")
    return re.sub(
        r"^```math\n(.*?)^```",
        lambda match: f"<div>{convert(match[1].strip(), display='block')}</div>",
        markdown,
        flags=re.S | re.M,
    )
