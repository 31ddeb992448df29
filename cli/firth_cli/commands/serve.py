"""`firth serve` and `firth demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from firth.storage.files import get_cache_directory
from firth.storage.model_directory import list_versions
from firth_cli.options import add_options
from firth_cli.progress import print_notice, run_pipeline
from firth_service import server
from firth_service.settings import ServeSettings

EXAMPLE_REQUESTS = (
    "neighbors?word=socket&k=5",
    "similarity?a=matrix&b=array",
    "analogy?a=minimum&b=maximum&c=smallest&k=3",
    "neighbors?word=eigensolvers&k=5",
)


@add_options(ServeSettings, skip={"api_keys"})
def serve_models(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...",
            help="A model or a directory of models: a path, or an s3://, gs:// or az:// URL.",
        ),
    ],
    **options: Any,
) -> None:
    server.serve(paths, ServeSettings.parse(options))


def _print_examples(url: str) -> None:
    print(f"\nOpen {url} to explore, or try:\n")
    print("".join(f"  curl '{url}/v1/{request}'\n" for request in EXAMPLE_REQUESTS), flush=True)


@add_options(ServeSettings, skip=ServeSettings.model_fields.keys() - {"http_port"})
def run_demo(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MODEL", help="Only train, into this directory."),
    ] = None,
    **options: Any,
) -> None:
    settings = None if output else ServeSettings.parse(options)
    directory = output or get_cache_directory() / "demo"
    if list_versions(directory):
        print_notice(f"using the model in {directory}")
    else:
        from firth_trainer.pipeline.demo import train_demo

        print_notice("training on the docstrings and comments of Python, NumPy and SciPy")
        run_pipeline(lambda progress: train_demo(directory, progress))
    if settings:
        server.serve([str(directory)], settings, _print_examples)
