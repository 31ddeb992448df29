"""`firth copy`."""

from typing import Annotated

import typer

import firth_trainer
from firth_cli.progress import print_model, report_progress


def copy_model(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A model or a version: models/wiki:3, s3://bucket/wiki."
        ),
    ],
    destination: Annotated[
        str,
        typer.Argument(
            metavar="DESTINATION",
            help="The model to publish it in: a path, or an s3://, gs:// or az:// URL.",
        ),
    ],
    serving_only: Annotated[
        bool, typer.Option("--serving-only", help="Omit the weights that only --from reads.")
    ] = False,
    replace_blocklist: Annotated[
        bool,
        typer.Option(
            "--replace-blocklist", help="Replace the destination's blocklist; do not add to it."
        ),
    ] = False,
) -> None:
    with report_progress():
        published = firth_trainer.copy_model(
            source, destination, serving_only=serving_only, replace_blocklist=replace_blocklist
        )
    if isinstance(published, str):
        print(published)
    else:
        print_model(published)
