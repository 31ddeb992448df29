"""`firth prune`."""

from typing import Annotated

import typer

from firth.versioning.pruning import prune_versions
from firth_cli.options import ModelArgument


def prune_model(
    model: ModelArgument,
    keep: Annotated[int, typer.Option(help="How many of the newest intact versions to keep.")],
) -> None:
    deleted = prune_versions(model, keep)
    print(f"deleted versions {', '.join(map(str, deleted))}" if deleted else "nothing to delete")
