"""`firth train`."""

from typing import Annotated, Any

import typer

import firth_trainer
from firth_cli.options import CorpusArgument, add_options
from firth_cli.progress import run_pipeline
from firth_trainer.methods.settings import TrainSettings


@add_options(TrainSettings)
def train_model(
    corpus: CorpusArgument,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="MODEL",
            help="The model's directory; by default, that of --from.",
        ),
    ] = None,
    **options: Any,
) -> None:
    run_pipeline(lambda progress: firth_trainer.train(corpus, output, progress=progress, **options))
