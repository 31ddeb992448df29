"""The options of `firth evaluate`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from firth.search.resolution import MIN_COVERAGE, OovPolicy
from firth_trainer.settings import Encoding, Settings


class EvaluateSettings(Settings):
    task: Literal["tagging", "classification", "sts", "retrieval"] | None = Field(
        None, description="Evaluate on a downstream task instead of --set."
    )
    train: Path | None = Field(None, description="The task's training examples.")
    test: Path | None = Field(
        None, description="The task's test examples; for retrieval, a BEIR directory."
    )
    max_rank: int = Field(300_000, ge=1, description="For --set, use only the first N words.")
    oov: OovPolicy = Field(
        "error", description="How to resolve an unknown word; with error, its pair is skipped."
    )
    min_coverage: float = Field(
        MIN_COVERAGE,
        ge=0,
        le=1,
        description="The minimum n-gram coverage of an unknown word, as in a query.",
    )
    encoding: Encoding = "utf-8"

    @model_validator(mode="after")
    def _validate_task_options(self) -> Self:
        if not self.task and (self.train or self.test):
            raise ValueError("--train and --test require --task")
        if self.task == "retrieval" and (self.train or not self.test):
            raise ValueError("--task retrieval requires --test DIRECTORY, and takes no --train")
        if self.task and not (self.test and (self.train or self.task in ("sts", "retrieval"))):
            raise ValueError(f"--task {self.task} requires --train FILE and --test FILE")
        if self.task and {"max_rank", "oov", "min_coverage"} & self.model_fields_set:
            raise ValueError(
                "--max-rank, --oov and --min-coverage apply only to --set, not to --task"
            )
        return self
