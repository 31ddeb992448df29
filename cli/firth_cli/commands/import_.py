"""`firth import`."""

from typing import Annotated, Any

import typer

import firth_trainer
from firth_cli.options import OutputOption, add_options
from firth_cli.progress import run_pipeline
from firth_trainer.settings import ImportSettings


@add_options(ImportSettings)
def import_vectors(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A file, a URL, a name such as word2vec-google-news-300, or an encoder: hf:NAME.",
        ),
    ],
    output: OutputOption,
    counts: Annotated[
        list[str] | None,
        typer.Option(metavar="CORPUS", help="Order the words by their frequency in this text."),
    ] = None,
    **options: Any,
) -> None:
    run_pipeline(
        lambda progress: firth_trainer.import_vectors(
            source, output, counts=counts, progress=progress, **options
        )
    )
