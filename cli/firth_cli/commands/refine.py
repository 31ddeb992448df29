"""`firth refine`."""

from typing import Any

import firth_trainer
from firth_cli.options import ModelArgument, OutputOption, add_options
from firth_cli.progress import run_pipeline
from firth_trainer.settings.lexicon import RefineSettings


@add_options(RefineSettings)
def refine_model(model: ModelArgument, output: OutputOption, **options: Any) -> None:
    run_pipeline(lambda progress: firth_trainer.refine(model, output, progress=progress, **options))
