from pathlib import Path

import click

from anthropometry.commands import _options as options
lazy from anthropometry.batch.masks import save_masks
lazy from anthropometry.io.archives import open_as_directory
lazy from anthropometry.pipeline import Options


@click.command("segment")
@click.argument("source", metavar="PHOTO|FOLDER|ZIP", type=options.FILE_OR_DIRECTORY)
@click.option("-o", "--output", type=options.OUTPUT_DIRECTORY, required=True, help="For the masks.")
@options.segmenter
@options.segmenter_model
@options.background
@options.jobs
def command(
    source: Path,
    output: Path,
    segmenter: str,
    segmenter_model: Path | None,
    background: Path | None,
    jobs: int | None,
) -> None:
    """Save each photo's silhouette as a PNG: white for the person, at the photo's upright size."""
    pipeline_options = Options(
        segmenter=segmenter, segmenter_model=segmenter_model, background=background
    )
    with open_as_directory(source) as photo_path:
        error_messages = save_masks(photo_path, output, pipeline_options, jobs)
    for message in error_messages:
        click.echo(message, err=True)
    if error_messages:
        raise SystemExit(1)
