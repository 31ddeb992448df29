"""`firth export`."""

from typing import Annotated

import typer

import firth
from firth.exporters.vectors import ExportFormat
from firth_cli.options import ForceOption, ModelArgument
from firth_cli.progress import report_progress


def export_model(
    model: ModelArgument,
    path: Annotated[
        str, typer.Argument(metavar="PATH", help="A file; for the projector, a directory.")
    ],
    format: Annotated[ExportFormat, typer.Option(help="The format to write.")],
    force: ForceOption = False,
) -> None:
    with report_progress():
        firth.load(model).export(path, format, force)
